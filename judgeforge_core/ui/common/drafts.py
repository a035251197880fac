"""Keep what was entered in a form until it is saved or discarded, whichever page or dataset is shown meanwhile."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

import streamlit as st

from judgeforge_core.services import access
from judgeforge_core.ui.common import controls, text

T = TypeVar("T")
# Text that is typed just before a link is clicked can arrive after the next page.
GRACE_SECONDS = 30


@dataclass(kw_only=True)
class Draft(Generic[T]):
    """One form. Its widgets' keys never follow what is stored, since a new key drops the text and the click."""

    kind: str
    about: tuple[str, ...]  # which one of its kind
    opened: T  # what was stored when the form was opened
    stored: T  # what is stored now
    shown: T  # what the person was last shown as someone else's change
    touched: dict[str, float] = field(default_factory=dict)  # the fields that the person changed, and when
    entered: dict[str, Any] = field(default_factory=dict)  # their values
    followed: dict[str, Any] = field(default_factory=dict)  # what the fields of `following` hold until then
    drawn: bool = True  # in this run of the page
    away: bool = False  # in the run before
    left_at: float | None = None  # when a whole page was first drawn without it
    prefix: str = field(default_factory=lambda: uuid.uuid4().hex)

    def key(self, name: str) -> str:
        return f"{self.prefix}:{name}"

    def widget(self, name: str, *, disabled: bool = False) -> dict[str, Any]:
        """Give the arguments that make a widget one of its fields. A viewer can only read it."""
        return {
            "key": self.key(name),
            "persist_state": "session",
            "on_change": partial(self._touch, name),
            "disabled": disabled or not access.may("edit"),
        }

    def following(self, name: str, value: object, *, disabled: bool = False) -> dict[str, Any]:
        """Give the arguments of `widget` for a field that holds `value` until the person changes it."""
        key, self.followed[name] = self.key(name), value
        if name not in self.touched and (key not in st.session_state or st.session_state[key] != value):
            st.session_state[key] = value
        return self.widget(name, disabled=disabled)

    def enter(self, name: str, value: object) -> None:
        """Fill in a field for the person, before its widget is drawn."""
        st.session_state[self.key(name)] = value
        self._touch(name)

    def restore(self) -> None:
        """Put back what arrived after the page was left, which `persist_state` does not keep."""
        for name, value in list(self.entered.items()):
            if st.session_state.get(self.key(name)) != value:
                st.session_state[self.key(name)] = value

    def close(self) -> None:
        _every().pop((self.kind, self.about), None)
        for key in [key for key in st.session_state if str(key).startswith(self.prefix)]:
            del st.session_state[key]

    def _touch(self, name: str) -> None:
        untouched = name not in self.touched
        # Noted before the state is read, which is where a newer run can end this one.
        self.touched[name] = time.monotonic()
        self.entered.pop(name, None)
        if self.key(name) not in st.session_state:
            return
        value = st.session_state[self.key(name)]
        if untouched and name in self.followed and value == self.followed[name]:
            del self.touched[name]  # text that arrives late reports every field as changed
        else:
            self.entered[name] = value


def open_form(kind: str, *about: str, stored: T) -> Draft[T]:
    """Give this visit's draft, or start one from what is stored."""
    before = _every().get((kind, about))
    if before and before.left_at and not before.touched:
        before.close()
    draft = _every().setdefault(
        (kind, about), Draft(kind=kind, about=about, opened=stored, stored=stored, shown=stored)
    )
    if draft.away:
        draft.restore()
    draft.stored, draft.drawn, draft.left_at = stored, True, None
    return draft


def unsaved(*kinds: str) -> list[Draft[Any]]:
    """List the drafts that hold changes, the last one changed first."""
    found = [draft for draft in _every().values() if draft.kind in kinds and draft.touched]
    return sorted(found, key=lambda draft: -max(draft.touched.values()))


@contextmanager
def around_page() -> Iterator[None]:
    """Note which forms the page draws, and forget those that were left without a change."""
    for draft in _every().values():
        draft.away, draft.drawn = not draft.drawn, False
    yield
    now = time.monotonic()
    for draft in [each for each in _every().values() if not each.drawn]:
        draft.left_at = draft.left_at or now
        if not draft.touched and now - draft.left_at > GRACE_SECONDS:
            draft.close()


def discard_button(draft: Draft[Any]) -> None:
    if draft.touched:
        st.button("Discard unsaved changes", key=draft.key("discard"), type="tertiary", on_click=draft.close)


def conflict(draft: Draft[T], sentence: str, difference: str) -> T | None:
    """Show someone else's change. Once the person chooses to save on top of it, give the one that they saw."""
    seen, draft.shown = draft.shown, draft.stored
    with st.container(border=True):
        text.alert("warning", f"{sentence} What you entered is still here. Their change:")
        text.code(difference, "diff")
        st.caption("Saving on top keeps their change, except in the fields that you changed too.")
        with st.container(horizontal=True):
            pressed = controls.button("Save mine on top", key=draft.key("on top"))
            st.button("Open theirs", key=draft.key("theirs"), on_click=draft.close, help="Discards your changes.")
    return seen if pressed else None


def follow_until_touched(draft: Draft[T]) -> None:
    """For a form whose fields all come from `Draft.following`: it counts as opened now until the person changes one."""
    if not draft.touched:
        draft.opened = draft.stored


def is_overtaken(draft: Draft[T], sentence: str) -> bool:
    """On a click to save, say that someone else saved since the form was opened. The next click saves on top."""
    if draft.opened == draft.stored:
        return False
    draft.opened = draft.stored
    text.alert("warning", f"{sentence} Nothing was saved. Save again to replace that with what you entered.")
    return True


def _every() -> dict[tuple[str, tuple[str, ...]], Draft[Any]]:
    found: dict[tuple[str, tuple[str, ...]], Draft[Any]] = st.session_state.setdefault("drafts", {})
    return found
