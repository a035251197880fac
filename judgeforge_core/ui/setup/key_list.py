"""The named API keys: make one, and revoke one."""

from typing import get_args

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.accounts import ApiKey
from judgeforge_core.domain.actors import Role
from judgeforge_core.domain.monitors import LIVE
from judgeforge_core.services.setup import api_keys
from judgeforge_core.ui.common import confirming, frame, text

_MADE = "key just made"


def show() -> None:
    keys = api_keys.listing()
    with st.container():
        if made := st.session_state.pop(_MADE, None):
            text.alert("success", f"This is the key '{made[0]}'. Copy it now: it is not shown again.")
            text.code(made[1])
        if not keys:
            text.lead("There are no named keys yet. Give each bot and script its own, so that you can revoke it alone.")
        text.table([_row(key) for key in keys])
    text.note("INGEST_API_KEY and ADMIN_API_KEY work besides these. The command judgeforge keys prints them.")
    making, revoking = st.columns(2, gap="large")
    with making:
        _make()
    if in_use := [key.name for key in keys if not key.revoked_at]:
        with revoking:
            _revoke(in_use)


def _row(key: ApiKey) -> dict[str, str]:
    may = f"send to {key.dataset}" if key.dataset else f"act as {key.role}"
    return {
        "Name": key.name,
        "May": f"nothing: revoked {wording.moment(key.revoked_at)}" if key.revoked_at else may,
        "Made by": key.created_by,
        "Last used": wording.moment(key.last_used_at) if key.last_used_at else "never",
    }


def _make() -> None:
    text.heading("Make a key")
    name = st.text_input("Name", max_chars=100, placeholder="Who or what uses it", autocomplete="off")
    role = st.selectbox("Role", ["ingest", *reversed(get_args(Role))])
    dataset = None
    if role == "ingest":
        chosen = frame.current()
        dataset = st.text_input("Sends only to the dataset", chosen.name if chosen else LIVE, max_chars=100)
    if st.button("Make key", type="primary"):
        with text.problems():
            key, secret = api_keys.add(name, role, dataset)
            st.session_state[_MADE] = (key.name, secret)
            st.rerun()


def _revoke(names: list[str]) -> None:
    text.heading("Revoke a key")
    name = st.selectbox("Key", names, key="key to revoke")
    question = f"Revoke '{name}'? Whatever uses it is refused from now on."
    if confirming.confirmed(f"revoke:{name}", question, "Revoke the key", pressed=st.button("Revoke")):
        with text.problems():
            api_keys.revoke(name)
            text.done(f"The key '{name}' is revoked.")
