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

_QUESTIONS: dict[BooleanWords, str] = {
    "pass or fail": "When does an answer pass?",
    "yes or no": "When is the label yes?",
}


def offer(table: Table, label: LabelColumn, memory: UploadMemory) -> None:
    """Say that the label's metric needs a reference, and offer one that fits the column's values."""
    text.alert(
        "warning",
        f"Judges need a reference for '{label.metric}', and no column is chosen as that. Choose one, or another "
        f"metric, or add one for '{label.column}'.",
    )
    if words := boolean_words(LabelReader(table, label).first_values()):
        _form(label, words, memory)
    else:
        urls.link("metrics", "Create a metric with its scale", "add", metric=editing.NEW, name=name_key(label.column))


def _form(label: LabelColumn, words: BooleanWords, memory: UploadMemory) -> None:
    parts = ("name", "asks", "yes", "error")
    of_name, of_question, of_yes, of_error = (memory.key(f"new {part}:{label.column}") for part in parts)

    def add() -> None:
        state = st.session_state
        try:
            state[memory.key(f"metric:{label.column}")] = _save(
                state[of_name], state[of_question], words, is_true_good=state.get(of_yes, "Good") == "Good"
            )
        except UserError as error:
            state[of_error] = str(error)

    with st.form(memory.key(f"new metric:{label.column}")):
        name, asks = st.columns([1, 3])
        name.text_input(f"New {words} metric", name_key(label.column)[:100], key=of_name)
        asks.text_input(_QUESTIONS[words], key=of_question)
        if words == "yes or no":
            st.radio("Yes is", ["Good", "A problem"], horizontal=True, key=of_yes)
        st.form_submit_button("Add the metric", on_click=add)
        if refusal := st.session_state.pop(of_error, None):
            text.alert("error", refusal)


def _save(name: str, question: str, words: BooleanWords, *, is_true_good: bool) -> str:
    if not question.strip():
        when = "an answer passes" if words == "pass or fail" else "the label is yes"
        raise InputError(f"Say when {when}: the judges are given those words.")
    spec = Metric.parse(name=name, type="boolean", judge_instructions=question.strip(), higher_is_better=is_true_good)
    known = Catalog().find(Metric, spec.name)
    if known and known.spec != spec:  # else this is a second click
        raise ConflictError(f"There is already a metric named '{known.name}'. Choose it above, or type another name.")
    return definitions.save(spec, based_on=None if known else 0, join_default=False).stored.name
