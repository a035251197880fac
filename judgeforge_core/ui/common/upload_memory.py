"""A corrected file comes with the same name and headers, and starts from the choices made for the one before."""

from typing import Any, TypeVar

import streamlit as st

T = TypeVar("T")


class UploadMemory:
    """Each upload has widgets of its own. Shared ones would be reset in the browser, and not on the server."""

    def __init__(self, file_id: str, likeness: str) -> None:
        """`likeness` is the same for the uploads that take over each other's choices."""
        self._prefix = f"{file_id}:{likeness}"
        self._latest: dict[str, Any] = st.session_state.setdefault(f"choices:{likeness}", {})
        self._earlier: dict[str, Any] = st.session_state.setdefault(f"{self._prefix}:earlier", dict(self._latest))

    def key(self, field: str) -> str:
        return f"{self._prefix}:{field}"

    def start(self, field: str, default: T) -> T:
        """Give the value with which a field's widget begins."""
        found: T = self._earlier.get(field, default)
        return found

    def following(self, field: str, offered: str | None) -> str:
        """Give the key of a widget that holds what is offered now, unless the user has chosen something else."""
        state, key, last = st.session_state, self.key(field), self.key(f"offered {field}")
        if key not in state or state[key] == state.get(last) != offered:
            state[key] = offered
        state[last] = offered
        return key

    def keep(self, field: str, chosen: T) -> T:
        self._latest[field] = chosen
        return chosen

    def forget(self, field: str) -> None:
        self._latest.pop(field, None)
