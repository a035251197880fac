"""Widgets whose state is the page's address, so that every view can be linked to."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.text import clean

DATASET = "dataset"


def get(name: str) -> str | None:
    return clean(st.query_params.get(name) or "") or None


def number(name: str) -> float | None:
    try:
        value = float(get(name) or "")
    except ValueError:
        return None
    return value if abs(value) < 1e15 else None


def day(name: str) -> date | None:
    try:
        found = date.fromisoformat(get(name) or "")
    except ValueError:
        return None
    return found if 1971 <= found.year <= 2199 else None


def put(**values: object) -> None:
    """Write parameters into the address. None or '' takes a parameter out."""
    for name, value in values.items():
        if value is None or value == "":
            st.query_params.pop(name, None)
        else:
            st.query_params[name] = str(value)


def present(**changes: object) -> dict[str, object]:
    """Give the address's parameters with these changes, for a link that keeps the rest."""
    return {**st.query_params.to_dict(), **changes}


def changed(**changes: object) -> str:
    """Write this page's address with these changes. None takes a parameter out."""
    return f"?{urlencode(_query(present(**changes)))}"


def bound(name: str, value: object, resets: Sequence[str] = ()) -> dict[str, Any]:
    """Give the arguments that tie a widget to a parameter. Those in `resets` mean nothing after a change."""
    key = f"url:{name}"
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: put(**dict.fromkeys(resets), **{name: st.session_state[key]})}


def pick(
    label: str,
    options: Sequence[str],
    name: str,
    *,
    default: str | None = None,
    shown: Callable[[str], str] = str,
    resets: Sequence[str] = (),
) -> str:
    """Draw a list whose choice is the parameter `name`. `options` must not be empty."""
    value = next(each for each in (get(name), default, options[0]) if each in options)
    # Streamlit keeps `format_func` with the visitor's state, and a page's own function would keep all its variables.
    texts = {each: shown(each) for each in options}
    chosen = st.selectbox(label, options, format_func=lambda each: texts.get(each, each), **bound(name, value, resets))
    return str(chosen)


def pick_optional(
    label: str,
    options: Sequence[str],
    name: str,
    nothing: str,
    *,
    shown: Callable[[str], str] = str,
    resets: Sequence[str] = (),
) -> str | None:
    """Draw a list whose choice may be left open, which `nothing` then describes."""
    return pick(label, ["", *options], name, shown=lambda each: shown(each) if each else nothing, resets=resets) or None


def view(options: Sequence[str], name: str = "view", *, default: str | None = None, resets: Sequence[str] = ()) -> str:
    """Draw a choice of views: like tabs, but only the open one is computed. A single option needs no control."""
    if len(options) == 1:
        return options[0]
    value = next(each for each in (get(name), default, options[0]) if each in options)
    chosen = st.segmented_control(
        name,
        options,
        format_func=plain,
        required=True,
        label_visibility="collapsed",
        **bound(name, value, resets),
    )
    return str(chosen)


def search(label: str, name: str, placeholder: str = "", resets: Sequence[str] = ()) -> str:
    return st.text_input(label, placeholder=placeholder, max_chars=300, **bound(name, get(name) or "", resets)) or ""


def page_of(count: int, size: int, name: str = "page") -> slice:
    """Give the slice of the open page, and draw a pager when there are several."""
    pages = max(-(-count // size), 1)
    current = min(max(int(number(name) or 1), 1), pages)
    if pages > 1:
        st.pagination(pages, **bound(name, current))
    return slice((current - 1) * size, current * size)


def link(page: str, label: str, icon: str = "arrow_forward", /, **parameters: object) -> None:
    """Link to another view, of the same dataset unless another is named."""
    st.page_link(f"pages/{page}.py", label=plain(label), icon=f":material/{icon}:", query_params=_query(parameters))


def go(page: str, /, **parameters: object) -> None:
    st.switch_page(f"pages/{page}.py", query_params=_query(parameters))


def _query(parameters: dict[str, object]) -> dict[str, Any]:
    merged = {DATASET: get(DATASET), **parameters}
    return {name: str(value) for name, value in merged.items() if value is not None}
