"""Make each press on the labelling page count once, and for the item that was meant.

A task's buttons take keys until the next task is drawn, and presses that come close together arrive in any order.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from judgeforge_core.domain.review import ReviewStep
from judgeforge_core.services.review.labelling import LabellingQueue
from judgeforge_core.ui.common import text

Act = Callable[[], object]


@dataclass
class _Presses:
    last_key: str = ""
    left: set[str] = field(default_factory=set)  # the tasks whose buttons no longer count
    on_screen: str = ""
    steps: int = 0  # labels and skips
    undo: tuple[ReviewStep | None, int] | None = None  # the step that the pressed button named, and `steps` then


def _own() -> _Presses:
    found: _Presses = st.session_state.setdefault("presses", _Presses())
    return found


def open_task(task_key: str) -> None:
    _own().left.discard(task_key)
    _own().on_screen = task_key


def once(task_key: str, act: Act) -> Act:
    """Guard a label or a skip."""

    def guarded() -> None:
        if task_key in _own().left:
            text.flash("One press came before the next item was shown, and was ignored. The others count.", "warning")
            return
        _own().left.add(task_key)
        _own().steps += 1
        act()

    return guarded


def button(draw: Callable[..., bool], key: str, act: Act) -> None:
    """Act on a press before the page is drawn. After a restart of the server, the first press calls no callback."""

    def pressed() -> None:
        _own().last_key = key
        act()

    if draw(key=key, on_click=pressed) and _own().last_key != key:
        pressed()
        st.rerun()


def undo_button(step: ReviewStep | None) -> None:
    steps = _own().steps

    def ask() -> None:
        _own().undo = (step, steps)

    button(
        partial(st.button, "Undo", shortcut="U", type="tertiary", disabled=not step), f"undo:{step and step.id}", ask
    )


def undo_if_asked(desk: LabellingQueue) -> None:
    """Do it after all other presses. A label that was given since the button was drawn is the one to take back."""
    own = _own()
    if own.undo:
        (step, steps), own.undo = own.undo, None
        desk.undo(step if steps == own.steps else None)
        own.left.add(own.on_screen)
        st.rerun()
