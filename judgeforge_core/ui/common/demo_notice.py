"""Say that the demo's data is simulated, and let an admin remove it."""

import streamlit as st

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.services import access
from judgeforge_core.services.demo import removal
from judgeforge_core.ui.common import text, urls

_WHAT_GOES = (
    "Deletes its datasets, judges and metrics, and the labels, edits and problems that you made on its simulated "
    "traffic. Your own data stays."
)


def show(dataset: Dataset | None) -> None:
    if access.may("read") and not removal.is_loaded():  # a labeller cannot list the datasets
        return
    with st.container(gap=None):
        if dataset and removal.is_demo(dataset):
            st.caption(":material/science: Demo: simulated, model-written.")
        pressed = access.may("administer") and st.button("Remove the demo", type="tertiary", help=_WHAT_GOES)
    if pressed:
        kept = removal.remove()
        st.session_state.pop(urls.DATASET, None)
        st.query_params.clear()
        text.done(kept.summary)
