"""Show text as text. Labels, captions, alerts and tables all render Markdown, so nothing reaches them unescaped."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeforge_core import wording
from judgeforge_core.domain import doors
from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.errors import UnavailableError, UserError
from judgeforge_core.domain.leads import first_and_rest
from judgeforge_core.domain.markdown import plain

KAPPA = (
    "Kappa is agreement beyond chance: 0 is what guessing would give, 1 is full agreement. From about 0.6 a judge "
    "is usable. On a graded scale it is weighted, so that a near miss costs less than a far one. Brackets hold the "
    "95% interval."
)
LONG_TEXT = 1200
LONGEST_SHOWN = 100_000
_FLASH = "flash"
Tone = Literal["info", "success", "warning", "error"]


def lead(sentences: str, *, opening: str = "") -> None:
    """Show the conclusion that a view opens with: its `opening` or first sentence in bold, and the rest plain."""
    first, rest = first_and_rest(sentences.strip())
    if opening and sentences.startswith(opening):
        first, rest = opening, sentences.removeprefix(opening)
    st.markdown(wording.sentences(f"**{plain(first)}**", plain(rest)) if first else "")


def bold(words: str) -> None:
    """Show someone's words as the title of what follows."""
    st.markdown(f"**{plain(words)}**" if words.strip() else "")


def say(sentence: str) -> None:
    st.markdown(plain(sentence))


def note(sentence: str) -> None:
    st.caption(plain(sentence))


def basis(of: Basis) -> None:
    note(wording.basis(of))


def how_we_know(*sentences: str, label: str = "How we know") -> DeltaGenerator:
    """Fold away method and fine print. Give the fold, for evidence that is more than sentences."""
    fold = st.expander(label, type="compact")
    for sentence in filter(None, sentences):
        fold.markdown(plain(sentence))
    return fold


def heading(words: str) -> None:
    st.subheader(plain(words), anchor=False)


def alert(tone: Tone, sentence: str) -> None:
    getattr(st, tone)(plain(sentence))


def block(label: str, content: str) -> None:
    """Show a user's or a model's text in full, scrolling when it is long."""
    with st.container(gap=None):
        note(label)
        shown = content[:LONGEST_SHOWN]
        if len(content) > LONGEST_SHOWN:
            shown += "\n… (export the item to read the rest)"
        with st.container(height=260 if len(content) > LONG_TEXT else "content", border=len(content) > LONG_TEXT):
            st.text(shown or "(empty)")


def code(content: str, language: str | None = None) -> None:
    st.code(
        content[:LONGEST_SHOWN],
        language=language,
        wrap_lines=True,
        height=360 if len(content) > 1500 else "content",
    )


def table(rows: Sequence[Mapping[str, object]]) -> None:
    """Draw a small table that wraps its cells."""
    if rows:
        cells = [{plain(name): plain(_cell(value)) for name, value in row.items()} for row in rows]
        st.table(pd.DataFrame(cells).fillna(""), hide_index=True, border="horizontal")


@contextmanager
def problems() -> Iterator[None]:
    """Show a user's error where it happened, and keep the rest of the page and what was typed."""
    try:
        with doors.entered("page"):
            yield
    except UnavailableError:
        raise
    except UserError as error:
        alert("error", str(error))


def done(sentence: str) -> None:
    """Draw the page anew, with this at its top."""
    flash(sentence)
    st.rerun()


def flash(sentence: str, tone: Tone = "success") -> None:
    st.session_state[_FLASH] = (tone, sentence)


def show_flash() -> None:
    """Show the message that `flash` left. It always takes one place, so that the widgets below keep theirs."""
    with st.container():
        if message := st.session_state.pop(_FLASH, None):
            alert(*message)


def _cell(value: object) -> str:
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)
