"""Say which metadata keys a dataset is broken down by, and let someone choose others."""

import streamlit as st

from judgeforge_core.domain.datasets import Dataset, DatasetEntry
from judgeforge_core.domain.segments import MAX_DECLARED_VALUES, MAX_KEYS
from judgeforge_core.services import access
from judgeforge_core.services.catalog import segments
from judgeforge_core.ui.common import drafts, text


def show(dataset: Dataset) -> None:
    state = segments.state(dataset)
    declared = list(state.declared or ())
    text.heading(f"Segments of {dataset.name}")
    if state.shown:
        text.say(f"Charts can be broken down by {', '.join(sorted(state.shown))}.")
    else:
        text.say("Charts are not broken down by any metadata key. Good ones have few values, like topic or language.")
    if state.being_counted:
        text.note(f"Still being counted: {', '.join(sorted(state.being_counted))}.")
    if crowded := state.crowded.intersection(declared):
        text.alert("warning", f"Left out, with over {MAX_DECLARED_VALUES} values: {', '.join(sorted(crowded))}.")
    if unseen := [key for key in declared if state.keys and key not in {each.name for each in state.keys}]:
        text.alert("warning", f"No item has the key {', '.join(unseen)} yet. Keys match letter for letter.")
    if not access.may("edit"):
        return
    offered = {key.name for key in state.keys if key.values and not key.crowded}
    draft = drafts.open_form("segments", dataset.name, stored=declared)
    chosen = st.multiselect(
        "Break down by",
        sorted(offered.union(declared, draft.opened)),
        draft.opened,
        max_selections=MAX_KEYS,
        accept_new_options=True,
        placeholder="Automatic: the keys with the fewest values" if state.declared != [] else "No key",
        **draft.widget("keys"),
    )
    if st.button("Save segments", help="With no key chosen, the choice is automatic."):
        keys = segments.merge_keys(draft.opened, chosen, declared)
        with text.problems():
            segments.declare(dataset, DatasetEntry.parse(name=dataset.name, segments=keys or "auto"))
            draft.close()
            text.done(f"The segments are saved: {', '.join(keys) or 'automatic'}. They cover earlier scores too.")
