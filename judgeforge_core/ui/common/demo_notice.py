"""Say that the demo's data is simulated, and let an admin remove it."""

import streamlit as st

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.services import access
from judgeforge_core.services.demo import removal
from judgeforge_core.ui.common import text, urls

_WHAT_GOES = "Deletes its datasets, with any practice labels, and its judges and metrics. Your own data stays."


def show(dataset: Dataset | None) -> None:
    if not (dataset and removal.is_demo(dataset) and removal.is_loaded()):
        return
    with st.container(gap=None):
        st.caption(":material/science: Demo: simulated, model-written.")
        pressed = access.may("administer") and st.button("Remove the demo", type="tertiary", help=_WHAT_GOES)
    if pressed:
        kept = removal.remove()
        st.session_state.pop(urls.DATASET, None)
        st.query_params.clear()
        text.done("The demo is removed." + (f" These stay, since they are in use: {', '.join(kept)}." if kept else ""))
