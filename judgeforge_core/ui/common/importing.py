"""Import a file: preview, column mapping, and label columns beside the items."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import PurePath

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError, ReplacesLabelsError
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.text import name_key, shorten
from judgeforge_core.files.ratings import looks_like_ratings, read_ratings
from judgeforge_core.files.row_lists import RowsError
from judgeforge_core.files.rows import ChoiceError, Table, cell_text
from judgeforge_core.files.streams import ENCODINGS, EncodingError
from judgeforge_core.files.tables import EXTENSIONS, SheetError, open_table
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import import_preview, imports, protection, span_files
from judgeforge_core.services.data.imports import Imported
from judgeforge_core.ui.common import controls, frame, import_choices, text, urls
from judgeforge_core.ui.common.upload_memory import UploadMemory
from judgeforge_core.ui.setup import editing

PREVIEW_ROWS = 6
_WHOLE = "(each record is a row)"
_DATE_ORDERS = {"As the file shows": None, "Day first": True, "Month first": False}


def is_pending() -> bool:
    """Tell whether a file is uploaded and not imported yet."""
    return bool(st.session_state.get(f"upload:{st.session_state.get('imports done', 0)}"))


def form() -> None:
    """Draw the import form. After an import, draw the page anew for the dataset that it went into."""
    if not access.may("edit"):
        controls.say_who_may("import a file")
        return
    round_ = st.session_state.setdefault("imports done", 0)
    file = st.file_uploader("A file of items or of ratings", list(EXTENSIONS), key=f"upload:{round_}")
    if not file:
        st.caption(
            "One row for each answer, with columns such as question, answer and expected, or with a conversation's "
            "messages. Other columns become metadata."
        )
        return
    with _problems(file.file_id):
        table, day_first = _read(file)
        key, stem = file.file_id, PurePath(file.name).stem
        of_ratings = looks_like_ratings(table.columns)
        done = _ratings(table, key, day_first) if of_ratings else _items(table, key, stem, day_first)
        if done:
            st.session_state["imports done"] = round_ + 1
            frame.switch_to(done.dataset)
            st.session_state[f"imported:{done.dataset}"] = datetime.now(UTC)
            urls.put(run=None, upload=None)
            text.done(_sentence(done, "rating" if of_ratings else "item"))


def as_new_dataset(file: UploadedFile) -> str | None:
    """Draw the form for a file of answers that must join no other. Once it is imported, give its dataset's name."""
    with _problems(file.file_id):
        table, day_first = _read(file)
        if looks_like_ratings(table.columns):
            raise InputError("This is a file of ratings, which the Data page imports. Upload the bot's answers here.")
        free = datasets.free_name(PurePath(file.name).stem)
        if (offered := st.session_state.setdefault(f"{file.file_id}:first offered", free)) != free:
            text.alert("info", f"There is now a dataset named '{offered}', so this file needs another name.")
        if done := _items(table, file.file_id, free, day_first, only_new=True):
            text.flash(_sentence(done, "item"))
            return done.dataset
    return None


def _read(file: UploadedFile) -> tuple[Table, bool | None]:
    """Open the file and show its first rows. Give it with whether its dates have the day first."""
    key = file.file_id
    misread = _misread(key)
    with st.expander("Encoding and date order", expanded=bool(misread), type="compact"), st.container(horizontal=True):
        encoding = st.selectbox(
            "Encoding", list(ENCODINGS), format_func=lambda each: ENCODINGS[each], key=f"{key}:encoding"
        )
        day_first = _DATE_ORDERS[st.selectbox("Date order", list(_DATE_ORDERS), key=f"{key}:dates")]
    if encoding in misread:
        raise InputError(misread[encoding])
    table = _opened(file, encoding)
    rows = [
        [
            shorten(cell_text(row.cells.get(column)), 150) if row.cells.get(column) is not None else ""
            for column in table.columns
        ]
        for row in islice(table.rows(), PREVIEW_ROWS)
    ]
    st.dataframe(pd.DataFrame(rows, columns=table.columns), hide_index=True, alt="The first rows of the file")
    return table, day_first


def last_import_at(dataset: Dataset) -> datetime | None:
    """Tell when this visitor last imported into the dataset."""
    return st.session_state.get(f"imported:{dataset.name}")


def _misread(key: str) -> dict[str, str]:
    """Give the refusal of each encoding in which this file could not be read."""
    refusals: dict[str, str] = st.session_state.setdefault(f"{key}:misread", {})
    return refusals


@contextmanager
def _problems(key: str) -> Iterator[None]:
    """Show a refusal with the way out that this page has."""
    with text.problems():
        try:
            yield
        except EncodingError as error:  # its control is drawn by now, and opens only on another run
            _misread(key)[st.session_state[f"{key}:encoding"]] = error.on_page
            st.rerun()
        except ChoiceError as error:
            raise InputError(error.on_page) from None


def _opened(file: UploadedFile, encoding: str) -> Table:
    """Open the file, with a choice of its sheet or its list where it has several."""
    key, table = file.file_id, None
    try:
        table = open_table(file, file.name, encoding=encoding)
        if span_files.holds_spans(table):
            by_trace = st.checkbox("Make one item of each trace", True, key=f"{key}:traces")
            return span_files.turns_in(table) if by_trace else span_files.as_rows(table)
        lists = table.lists if table.rows_at else [_WHOLE, *table.lists]
    except SheetError as several:
        return open_table(file, file.name, sheet=st.selectbox("Sheet", several.sheets, key=f"{key}:sheet"))
    except RowsError as several:
        lists = several.lists
    usual = (table.rows_at or _WHOLE) if table else lists[0]
    chosen = usual
    if len(lists) > 1 and usual in lists:
        chosen = st.selectbox("List that holds the rows", lists, lists.index(usual), key=f"{key}:rows", width=400)
    return table if table and chosen == usual else open_table(file, file.name, encoding=encoding, rows_at=chosen)


def _preview(shown: list[import_preview.Shown], key: str) -> None:
    if not shown:
        return
    with st.expander("As the judge will see it", expanded=True):
        by_place = {each.place: each for each in shown}
        item = by_place[st.selectbox("Item to preview", list(by_place), key=f"{key}:preview", width=200)]
        if item.remark:
            text.alert("warning", item.remark)
        text.code(item.text)
        text.note("A judge sees the context, the reference and the tools only for a metric that requires them.")


def _sentence(done: Imported, noun: str) -> str:
    parts = [f"Imported {wording.count(done.accepted, noun)} into {done.dataset}"]
    if done.duplicates:
        parts.append(f"{wording.count(done.duplicates, 'duplicate')} passed over")
    if done.labels:
        parts.append(f"with {wording.count(done.labels, 'label')}")
    return wording.sentences(f"{', '.join(parts)}.", done.remarks)


def _items(table: Table, key: str, stem: str, day_first: bool | None, *, only_new: bool = False) -> Imported | None:
    # A version's stem changes once its name is taken, so that a second click does not import under the next.
    reading = (stem, only_new, table.columns, table.sheet, table.rows_at, type(table).__name__)
    memory = UploadMemory(key, hashlib.sha256(repr(reading).encode()).hexdigest()[:20])
    asked = "Name of this version" if only_new else "Import into the dataset"
    name = st.text_input(asked, memory.start("name", stem[:100]), key=f"{key}:{stem}:name", width=400)
    existing = datasets.find(memory.keep("name", name))
    if existing and not only_new:
        text.note(
            f"{existing.name} exists. New ids are added to it, and an id with other content becomes a new revision."
        )
    # All choices are drawn before any refusal, since a widget that is left out forgets its value.
    mapping, labels = import_choices.columns(table, memory, None if only_new else existing)
    skip_empty = st.checkbox("Leave out rows without an input", memory.start("skip", False), key=memory.key("skip"))
    memory.keep("skip", skip_empty)
    if existing and only_new:
        raise InputError(f"There is already a dataset named '{existing.name}'. Give this version another name.")
    if not all(label.metric and label.rater.strip() for label in labels):  # the choice is asked for above
        return None
    shown, protected = None, protection.of_name(name)
    with _problems(key):
        shown = import_preview.first_items(
            table, mapping, labels, day_first=day_first, skip_empty=skip_empty, rule=protected.for_judges
        )
        _preview(shown, key)
    if notice := protected.notice(name):
        text.alert("info", notice)
    opened = frame.current()
    warning = protection.left_behind(opened, name) if opened else ""
    # A name that is typed and a click on Import come together, so that the warning may not have been seen.
    is_unwarned = bool(warning) and st.session_state.get(f"{key}:warned") == ""
    st.session_state[f"{key}:warned"] = warning
    if warning:
        text.alert("warning", warning)

    def start(*, replace_labelled: bool = False) -> Imported:
        done = imports.import_items(
            table,
            name,
            mapping=mapping,
            labels=labels,
            day_first=day_first,
            skip_empty=skip_empty,
            replace_labelled=replace_labelled,
        )
        # The next version's answers must not replace this one's, nor slip out from under its masking or expiry.
        if only_new or protected == protection.Protection():
            memory.forget("name")
        return done

    # The question holds for these very choices.
    question = f"{key}:replaces:{name}:{mapping}:{day_first}:{table.sheet}:{table.rows_at}:{skip_empty}"
    is_pressed = st.button("Import", type="primary", key=f"{key}:{stem}:import")
    if is_pressed and is_unwarned:
        text.alert("info", "Nothing is imported yet. Press Import again, or name another dataset.")
    elif is_pressed and shown is not None:  # else refused above
        try:
            with st.spinner("Importing"):
                return start()
        except ReplacesLabelsError as refusal:
            st.session_state[question] = refusal.what
    if question in st.session_state:
        text.alert(
            "warning", f"{st.session_state[question]} Nothing is imported yet: name another dataset, or confirm."
        )
        if st.button("Replace the labelled answers", key=f"{key}:{stem}:replace"):
            with st.spinner("Importing"):
                return start(replace_labelled=True)
    return None


def _ratings(table: Table, key: str, day_first: bool | None) -> Imported | None:
    names, current = [dataset.name for dataset in datasets.listing()], frame.current()
    if not current:
        raise InputError("This is a file of ratings. Import the items that it rates first.")
    st.markdown("**This is a file of ratings.**")
    target = st.selectbox("Dataset that it rates", names, names.index(current.name), key=f"{key}:target", width=400)
    catalog = Catalog()
    if f"{key}:names" not in st.session_state:
        st.session_state[f"{key}:names"] = list(
            dict.fromkeys(rating.metric for rating in islice(read_ratings(table, day_first=bool(day_first)), 50_000))
        )
    renamed = {}
    for name in [each for each in st.session_state[f"{key}:names"] if not catalog.find(Metric, each)][:20]:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            known = [metric.name for metric in catalog.every(Metric)]
            close = next((place for place, each in enumerate(known) if name_key(each).startswith(name_key(name))), None)
            if picked := st.selectbox(
                plain(f"There is no metric '{shorten(name, 60)}'. Import it as"),
                known,
                close,
                key=f"{key}:as:{name}",
                width=400,
            ):
                renamed[name] = picked
            urls.link("metrics", "Or create it", "add", metric=editing.NEW, name=name)
    if not st.button("Import", type="primary", key=f"{key}:import"):
        return None
    with st.spinner("Importing"):
        return imports.import_ratings(table, target, metrics=renamed, day_first=day_first)
