"""Choose which column of a file is which field, and which columns hold labels."""

import re
from contextlib import suppress
from typing import Any

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.text import name_key
from judgeforge_core.files import row_numbers
from judgeforge_core.files.labels import LabelColumn, label_paths
from judgeforge_core.files.mapping import ITEM_FIELDS, chosen_paths, place
from judgeforge_core.files.paths import paths_in
from judgeforge_core.files.rows import Table
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import earlier_labels, imports
from judgeforge_core.services.data.earlier_labels import EarlierLabels
from judgeforge_core.services.review import labelling
from judgeforge_core.ui.common import label_metrics, text
from judgeforge_core.ui.common.upload_memory import UploadMemory

NOT_USED = "(none)"
_MAIN_FIELDS = ("input", "output", "reference", "context", "id")
_LABEL_WORDS = ("label", "human", "verdict", "rating", "grade", "correct", "pass", "annotations")


def columns(table: Table, memory: UploadMemory, target: Dataset | None) -> tuple[dict[str, str], list[LabelColumn]]:
    """Give the choices that differ from the guesses, as the command would get them, and the label columns."""
    placement = place(table, {})
    guessed, inner = placement.names, list(map(str, paths_in(table.columns, table.sample())))
    options = list(dict.fromkeys([NOT_USED, *table.columns, *inner, *guessed.values()]))
    shown = {}
    offered = guessed if "id" in guessed else guessed | _id_column(table, memory.key("unique column"), target)

    def choose(slot: Any, field: str) -> None:
        name = f"{field}:{offered.get(field)}"  # the offer of an id follows the dataset
        start = memory.start(name, offered.get(field, NOT_USED))
        own = list(dict.fromkeys([*options, start]))
        label = field.replace("_", " ").capitalize()
        column = slot.selectbox(label, own, own.index(start), key=memory.key(name), accept_new_options=True)
        memory.keep(name, column or NOT_USED)
        shown[field] = "" if column in (NOT_USED, None) else column

    st.markdown("**Which column is which**")
    for slot, field in zip(st.columns(len(_MAIN_FIELDS)), _MAIN_FIELDS, strict=True):
        choose(slot, field)
    others = [field for field in ITEM_FIELDS if field not in _MAIN_FIELDS]
    with st.expander("More fields", expanded=any(field in guessed for field in others), type="compact"):
        for slot, field in zip([*st.columns(4), *st.columns(4)], others, strict=False):
            choose(slot, field)

    mapping = {field: column for field, column in shown.items() if column != guessed.get(field, "")}
    if mapping:  # one choice may change the guess for another field, and what is shown must hold
        placement = place(table, chosen_paths(table, mapping))
        mapping |= {field: column for field, column in shown.items() if column != placement.names.get(field, "")}
    if placement.task_input:
        text.note(f"The column '{placement.task_input}' follows the instruction, as part of the input.")
    if placement.has_conversations and not shown["output"]:
        text.note("The input holds conversations. Where one ends with the assistant, that turn is the output.")
    used = {*shown.values(), placement.task_input}
    free = [column for column in table.columns if column not in used]
    paths = [*map(str, label_paths(table)), *(path for path in inner if path not in used)]
    return mapping, _labels(table, free, paths, memory, target, has_reference=bool(shown["reference"]))


def _id_column(table: Table, kept: str, target: Dataset | None) -> dict[str, str]:
    """Offer a column of ticket numbers as the id. Finding it reads the whole file, so that is done once."""
    if kept not in st.session_state:
        st.session_state[kept] = None
        with suppress(InputError):  # the import reports a faulty row
            st.session_state[kept] = row_numbers.unique_column(table)
    column = st.session_state[kept]
    return {"id": column} if column and imports.may_take_ids_from(column, target) else {}


def _labels(
    table: Table,
    free: list[str],
    inner: list[str],
    memory: UploadMemory,
    target: Dataset | None,
    *,
    has_reference: bool,
) -> list[LabelColumn]:
    metrics = {name_key(metric.name): metric.name for metric in Catalog().every(Metric)}
    if not ((free or inner) and metrics):
        return []
    named = [column for column in free if name_key(column) in metrics]
    chosen = st.multiselect(
        "Columns that hold people's labels",
        [*free, *inner],
        [column for column in memory.start("labels", list[str]()) if column in (*free, *inner)],
        key=memory.key("labels"),
        placeholder="None: the other columns become metadata",
        accept_new_options=True,
    )
    memory.keep("labels", chosen)
    likely = named + [column for column in free if any(word in name_key(column) for word in _LABEL_WORDS)]
    if hinted := [column for column in likely if column not in chosen]:
        text.note(f"The column '{hinted[0]}' may hold labels. Choose it above to test judges against it.")
    labels, earlier = [], earlier_labels.of(target if chosen else None)
    for column in chosen:
        label = _label(column, metrics, memory, earlier)
        _say_whose(label, earlier)
        label_metrics.offer(table, label, memory, has_reference=has_reference)
        labels.append(label)
    return labels


def _label(column: str, metrics: dict[str, str], memory: UploadMemory, earlier: EarlierLabels) -> LabelColumn:
    """Ask for a column's metric and rater. What its header leaves open follows the dataset's earlier labels."""
    metric, rater = st.columns(2)
    names, of_metric, of_rater = list(metrics.values()), f"metric:{column}", f"rater:{column}"
    first = metrics.get(name_key(memory.start(of_metric, "") or column))
    if not first and _names_no_subject(column):
        first = earlier.only_metric if earlier.only_metric in names else names[0]
    picked = metric.selectbox(plain(f"Metric of '{column}'"), names, None, key=memory.following(of_metric, first)) or ""
    is_named_for_metric = name_key(column) in metrics
    # The commands name the rater after the column, and one person must not become two.
    usual = "reviewer" if is_named_for_metric and not labelling.has_labelled(column) else column[:100]
    if (is_named_for_metric or _names_no_subject(column)) and earlier.raters(picked):
        usual = ""  # only the user knows whether it corrects those labels, or is a second opinion
    offered = memory.start(of_rater, "") or usual
    who = rater.text_input(plain(f"Who labelled '{column}'"), key=memory.following(of_rater, offered))
    return LabelColumn(column, memory.keep(of_metric, picked), memory.keep(of_rater, who))


def _say_whose(label: LabelColumn, earlier: EarlierLabels) -> None:
    said = [] if label.rater.strip() else [f"To go on, say who labelled '{label.column}'."]
    if earlier.has(label.metric, label.rater):
        said.append(
            f"Where they differ, these labels replace those that '{label.rater}' gave on '{label.metric}'. Another "
            "name adds a second opinion."
        )
    elif raters := earlier.raters(label.metric):
        said.append(
            f"The dataset has labels on '{label.metric}' by {wording.listed(raters)}. To correct those, give the "
            "name that they were imported under. Another name adds a second opinion."
        )
    if said:
        text.alert("info", " ".join(said))


def _names_no_subject(column: str) -> bool:
    """Tell whether a header says only that its column holds labels, such as 'verdict' and not 'rude'."""
    words = re.findall(r"[^\W\d_]+", name_key(column))
    return all(word in _LABEL_WORDS or word.removesuffix("s") in _LABEL_WORDS for word in words)
