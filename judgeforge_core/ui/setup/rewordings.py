"""Ask whether a reworded metric still means the same, where audit labels wait for the answer."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.catalog import lookup, meanings
from judgeforge_core.services.setup import definitions
from judgeforge_core.ui.common import controls, text


def show(opened: Versioned[Metric]) -> None:
    metric = lookup.stored(Metric, opened.name)
    with st.container():  # always takes one place, so that the editor below keeps its own
        for worded in meanings.audited_wordings(metric):
            earlier, labels = worded.version, wording.count(worded.labels, "audit label")
            effect = "Counted in" if worded.confirmed else "Left out of"
            title = f"{effect} the corrected rate: {labels} given under the wording of version {earlier.version}"
            with st.expander(title, expanded=not worded.confirmed, icon=":material/compare_arrows:"), text.problems():
                text.code(definitions.difference(earlier.spec, metric.spec), "diff")
                st.caption("Confirm only if people would give every answer the same label under both wordings.")
                button = "Take the confirmation back" if worded.confirmed else "The meaning is the same"
                # The key names the version that the difference above was made against.
                if controls.button(button, key=f"meaning:{earlier.version_id}:{metric.version_id}:{worded.confirmed}"):
                    text.done(meanings.set_same(metric, earlier.version, same=not worded.confirmed).sentence)
