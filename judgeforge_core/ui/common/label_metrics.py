"""Add a metric for a sheet's column of labels, without leaving the import."""

from itertools import islice
from typing import Any, NamedTuple

import streamlit as st

from judgeforge_core.domain.errors import ConflictError, InputError, UserError
from judgeforge_core.domain.metrics import MAX_GRADES, Metric
from judgeforge_core.domain.text import name_key
from judgeforge_core.domain.values import Scale, expected, read_value, scale_of
from judgeforge_core.files.labels import LabelColumn, written_values
from judgeforge_core.files.rows import Table
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.setup import definitions
from judgeforge_core.ui.common import text, urls
from judgeforge_core.ui.common.upload_memory import UploadMemory
from judgeforge_core.ui.setup import editing


class _Question(NamedTuple):
    asked: str
    wanted: str  # for the error, when it has no answer


_LOOKED_AT = 200
_GOOD = "Good"
_ENDS = (_GOOD, "A problem")
_FIELDS = ("name", "question", "high_is", "low", "high", "good")
_QUESTIONS = {
    "pass or fail": _Question("When does an answer pass?", "when an answer passes"),
    "yes or no": _Question("When is the label yes?", "when the label is yes"),
    "numeric": _Question("What do the numbers mean?", "what the numbers mean"),
    "categorical": _Question("What do the categories mean?", "what the categories mean"),
    "pairwise": _Question("What makes one answer the better?", "what makes one answer the better"),
}


def offer(table: Table, label: LabelColumn, memory: UploadMemory, *, has_reference: bool) -> None:
    """If the column needs a metric, or another one, say why and offer one that fits its values."""
    metric = Catalog().get(Metric, label.metric).spec if label.metric else None
    or_add = f"another metric, or add one for '{label.column}'."
    if not metric:
        text.alert("info", f"To go on, choose the metric of '{label.column}', or add one.")
    elif _is_on_another_scale(table, label, metric, memory):
        why = f"'{metric.name}' takes {expected(metric)}, and the column holds other values."
        text.alert("warning", f"{why} Choose {or_add}")
    elif metric.requires_reference and not has_reference:
        why = f"Judges need a reference for '{metric.name}', and no column is chosen as that."
        text.alert("warning", f"{why} Choose one, or {or_add}")
    else:
        return
    kept = memory.key(f"scale:{label.column}")
    if kept not in st.session_state:  # it may read the whole file
        st.session_state[kept] = scale_of(written_values(table, label))
    if scale := st.session_state[kept]:
        _form(label, scale, memory)
    else:
        urls.link("metrics", "Create a metric on Metrics", "add", metric=editing.NEW, name=name_key(label.column))


def _is_on_another_scale(table: Table, label: LabelColumn, metric: Metric, memory: UploadMemory) -> bool:
    """Tell a column of other values from one with a typo, whose row the import names."""
    if metric.type == "pairwise":  # whether numbers stand for A and B depends on the other columns
        return False
    kept = memory.key(f"first values:{label.column}:{label.metric}")
    if kept not in st.session_state:
        st.session_state[kept] = list(islice(written_values(table, label), _LOOKED_AT))
    values = st.session_state[kept]
    return sum(read_value(metric, value).status != "ok" for value in values) > len(values) / 5


def _form(label: LabelColumn, scale: Scale, memory: UploadMemory) -> None:
    state = st.session_state

    def key(field: str) -> str:
        return memory.key(f"new {field}:{label.column}")

    def add() -> None:
        try:
            spec = _metric(scale, {field: state.get(key(field)) for field in _FIELDS})
            state[memory.key(f"metric:{label.column}")] = _save(spec)
        except UserError as error:
            state[key("error")] = str(error)

    with st.form(key("form")):
        name, asks = st.columns([1, 3])
        name.text_input(f"New {scale.kind} metric", name_key(label.column)[:100], key=key("name"))
        asks.text_input(_QUESTIONS[scale.kind].asked, key=key("question"))
        if scale.kind == "yes or no":
            st.radio("Yes is", _ENDS, None, horizontal=True, key=key("high_is"))
        elif scale.kind == "numeric":
            low, high, high_is = st.columns([1, 1, 2])
            low.number_input("From", value=scale.low, key=key("low"))
            high.number_input("To", value=scale.high, key=key("high"))
            high_is.radio("A high number is", _ENDS, None, horizontal=True, key=key("high_is"))
        elif scale.kind == "categorical":
            st.multiselect("Categories that count as good", scale.categories, key=key("good"))
        st.form_submit_button("Add the metric", on_click=add)
        if refusal := state.pop(key("error"), None):
            text.alert("error", refusal)


def _metric(scale: Scale, typed: dict[str, Any]) -> Metric:
    if not (question := typed["question"].strip()):
        raise InputError(f"Say {_QUESTIONS[scale.kind].wanted}: the judges are given those words.")
    common = {"name": typed["name"], "judge_instructions": question}
    if scale.kind == "pass or fail":
        return Metric.parse(type="boolean", **common)
    if scale.kind == "pairwise":
        return Metric.parse(type="pairwise", **common)
    if scale.kind == "categorical":
        return Metric.parse(type="categorical", categories=scale.categories, good=typed["good"], **common)
    if not typed["high_is"]:
        end = "a high number" if scale.kind == "numeric" else "yes"
        raise InputError(f"Choose whether {end} is good or a problem.")
    common["higher_is_better"] = typed["high_is"] == _GOOD
    if scale.kind == "yes or no":
        return Metric.parse(type="boolean", **common)
    low, high = typed["low"], typed["high"]
    if low > scale.low or high < scale.high or low == high:
        raise InputError(f"Widen 'From' and 'To'. The column goes from {scale.low} to {scale.high}.")
    step = scale.step if scale.step and (high - low) / scale.step < MAX_GRADES else None
    return Metric.parse(type="numeric", min=low, max=high, step=step, **common)


def _save(spec: Metric) -> str:
    try:
        return definitions.save(spec, based_on=0, join_default=False).stored.name
    except ConflictError:
        if not (known := Catalog().find(Metric, spec.name)):
            raise
    if known.spec != spec:  # else this was a second click
        raise ConflictError(f"There is already a metric named '{known.name}'. Choose it above, or type another name.")
    return known.name
