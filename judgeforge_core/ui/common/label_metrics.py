"""Add a metric for a sheet's column of labels, without leaving the import."""

import streamlit as st

from judgeforge_core.domain.errors import ConflictError, InputError, UserError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.text import name_key
from judgeforge_core.domain.values import BooleanWords, boolean_words
from judgeforge_core.files.labels import LabelColumn, LabelReader
from judgeforge_core.files.rows import Table
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.setup import definitions
from judgeforge_core.ui.common import text, urls
from judgeforge_core.ui.common.upload_memory import UploadMemory
from judgeforge_core.ui.setup import editing

_GOOD = "Good"
_QUESTIONS: dict[BooleanWords, str] = {
    "pass or fail": "When does an answer pass?",
    "yes or no": "When is the label yes?",
}


def offer(table: Table, label: LabelColumn, memory: UploadMemory) -> None:
    """Say why the column needs another metric, and offer one that fits its values."""
    if label.metric:
        why = f"Judges need a reference for '{label.metric}', and no column is chosen as that. Choose one, or another"
        text.alert("warning", f"{why} metric, or add one for '{label.column}'.")
    else:
        text.alert("info", f"To go on, choose the metric of '{label.column}', or add one.")
    kept = memory.key(f"words:{label.column}")
    if kept not in st.session_state:  # it may read the whole file
        st.session_state[kept] = boolean_words(LabelReader(table, label).values())
    if words := st.session_state[kept]:
        _form(label, words, memory)
    else:
        urls.link("metrics", "Create a metric with its scale", "add", metric=editing.NEW, name=name_key(label.column))


def _form(label: LabelColumn, words: BooleanWords, memory: UploadMemory) -> None:
    parts = ("name", "asks", "yes", "error")
    of_name, of_question, of_yes, of_error = (memory.key(f"new {part}:{label.column}") for part in parts)

    def add() -> None:
        state = st.session_state
        try:
            spec = _metric(state[of_name], state[of_question], words, state.get(of_yes))
            state[memory.key(f"metric:{label.column}")] = _save(spec)
        except UserError as error:
            state[of_error] = str(error)

    with st.form(memory.key(f"new metric:{label.column}")):
        name, asks = st.columns([1, 3])
        name.text_input(f"New {words} metric", name_key(label.column)[:100], key=of_name)
        asks.text_input(_QUESTIONS[words], key=of_question)
        if words == "yes or no":
            st.radio("Yes is", [_GOOD, "A problem"], None, horizontal=True, key=of_yes)
        st.form_submit_button("Add the metric", on_click=add)
        if refusal := st.session_state.pop(of_error, None):
            text.alert("error", refusal)


def _metric(name: str, question: str, words: BooleanWords, yes_is: str | None) -> Metric:
    if not question.strip():
        when = "an answer passes" if words == "pass or fail" else "the label is yes"
        raise InputError(f"Say when {when}: the judges are given those words.")
    if words == "yes or no" and not yes_is:
        raise InputError("Choose whether yes is good or a problem.")
    is_true_good = words == "pass or fail" or yes_is == _GOOD
    return Metric.parse(name=name, type="boolean", judge_instructions=question.strip(), higher_is_better=is_true_good)


def _save(spec: Metric) -> str:
    try:
        return definitions.save(spec, based_on=0, join_default=False).stored.name
    except ConflictError:
        if not (known := Catalog().find(Metric, spec.name)):
            raise
    if known.spec != spec:  # else this was a second click
        raise ConflictError(f"There is already a metric named '{known.name}'. Choose it above, or type another name.")
    return known.name
