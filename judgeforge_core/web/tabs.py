"""Who is behind each open tab, for the threads on which Streamlit runs its pages, callbacks and downloads."""

import re
import secrets
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import streamlit as st
from starlette.types import Scope
from streamlit.runtime.scriptrunner import get_script_run_ctx

from judgeforge_core.domain.actors import NOBODY, Actor
from judgeforge_core.services.setup import sign_ins

# Streamlit resumes a session only for the same value of this header, so nobody inherits another's drafts.
VISITOR_HEADER = "x-judgeforge-visitor"
_TAB_HEADER = "x-judgeforge-tab"
MAX_FILES_REMEMBERED = 100_000
_MEDIA = re.compile(rb"/media/([0-9a-f]+)")


@dataclass
class Tab:
    actor: Actor  # NOBODY once its sign-in has ended or changed


_open: dict[str, Tab] = {}
_own: ContextVar[Tab | None] = ContextVar("tab", default=None)
_offered: OrderedDict[tuple[Actor, bytes], None] = OrderedDict()


@contextmanager
def opened(tab: Tab, scope: Scope) -> Iterator[Scope]:
    """Give the websocket's scope, with headers by which its session finds the tab. A browser's own are dropped."""
    key = secrets.token_hex(16)
    ours = {_TAB_HEADER.encode(): key.encode(), VISITOR_HEADER.encode(): sign_ins.mark(tab.actor).encode()}
    headers = [(name, value) for name, value in scope["headers"] if name.lower() not in ours]
    _open[key] = tab
    token = _own.set(tab)  # a deferred download runs in a copy of this context
    try:
        yield {**scope, "headers": [*headers, *ours.items()]}
    finally:
        _own.reset(token)
        del _open[key]


def find_actor() -> Actor:
    tab = _own.get()
    if not tab and get_script_run_ctx(suppress_warning=True):
        tab = _open.get(st.context.headers.get(_TAB_HEADER, ""))
        _own.set(tab)  # for the threads that this run starts, and so that it can finish if the tab is closed
    return tab.actor if tab else NOBODY


def note_files(actor: Actor, sent: bytes) -> None:
    """Remember the images and downloads that a message offers. Streamlit gives them to whoever has the address."""
    for file in _MEDIA.findall(sent):
        _offered[actor, file] = None
        _offered.move_to_end((actor, file))
    while len(_offered) > MAX_FILES_REMEMBERED:
        _offered.popitem(last=False)


def was_offered(actor: Actor, path: str) -> bool:
    """Tell whether a page offered this file to this person, in the role that they have now."""
    found = _MEDIA.match(path.encode(errors="replace"))
    return found is not None and (actor, found[1]) in _offered
