"""Save a jury from Jury comparison, and ask before one of that name is replaced."""

from collections.abc import Callable

import streamlit as st

from judgeforge_core.domain.errors import ConflictError
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.ui.common import confirming, text
from judgeforge_core.ui.common.drafts import Draft


def save(draft: Draft[None], name: str, what: str, store: Callable[[bool], Versioned[Jury]], *, pressed: bool) -> None:
    """`store` is told whether it may overwrite."""
    with st.container(), text.problems():
        try:
            saved = store(False) if pressed else None
        except ConflictError as error:
            saved = None
            text.alert("error", str(error))
        question = f"Replace the jury {name} with {what}? Its monitors would follow from their next item on."
        if not saved and confirming.confirmed(f"replace jury:{name}", question, "Replace it", pressed=pressed):
            saved = store(True)
        if saved:
            draft.close()
            text.done(f"Saved as the jury {saved.name}. Choose it for a monitor or a run.")
