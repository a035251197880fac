"""The part of a judge's form that a company's gateway needs: extra headers, open and secret."""

from typing import Any

import streamlit as st

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.markdown import plain
from judgeforge_core.services.setup import connections
from judgeforge_core.ui.common import controls, text
from judgeforge_core.ui.setup.editing import Editor


def show(fields: dict[str, Any], draft: Editor[Judge], old: Judge | None) -> dict[str, str]:
    """Fill in the headers, and give the secret values that were pasted."""
    provider = fields["provider"]
    with st.expander("Headers for a gateway", expanded=bool(old and (old.headers or old.secret_headers))):
        left, right = st.columns(2)
        fields["headers"] = left.text_area(
            "Headers, one a line",
            "\n".join(f"{name}: {value}" for name, value in old.headers.items()) if old else "",
            placeholder="X-Team: support",
            help="Anyone who can see the judge can read these.",
            **draft.widget(f"{provider}:headers"),
        )
        names = right.text_input(
            "Names of secret headers",
            ", ".join(old.secret_headers) if old else "",
            placeholder="Ocp-Apim-Subscription-Key",
            help="Separate them with commas. Each gets a field for its value.",
            **draft.widget(f"{provider}:secret headers"),
        )
        fields["secret_headers"] = [name.strip() for name in names.split(",") if name.strip()]
        with right:
            return _secret_values(fields, draft)


def parse_headers(typed: str) -> dict[str, str]:
    lines = [line.partition(":") for line in typed.split("\n") if line.strip()]
    if not all(colon for _, colon, _ in lines):
        raise InputError("Write each header on a line of its own, as Name: value.")
    headers = {name.strip(): value for name, _, value in lines}
    if len(headers) < len(lines):
        raise InputError("A header is given twice.")
    return headers


def _secret_values(fields: dict[str, Any], draft: Editor[Judge]) -> dict[str, str]:
    opened = draft.opened
    try:
        probe = Judge.parse(
            name=opened.name if opened else "-",
            model="-",
            **{field: fields[field] for field in ("provider", "base_url", "secret_headers")},
        )
    except InputError:
        return {}  # the form says what is wrong
    sources, pasted = connections.connect(probe).header_sources, {}
    for name in probe.secret_headers:
        source = sources.get(name)
        # Not kept in the draft, which would send the value back to the browser.
        pasted[name] = st.text_input(
            plain(f"Value of {name}"),
            type="password",
            autocomplete="off",
            placeholder="Using the stored value" if source == "pasted" else source and f"Using {source}",
            help="Stored encrypted, never shown again, and erased when the address changes.",
            key=draft.key(f"{probe.provider}:header:{name.lower()}"),
        )
        if opened and source == "pasted" and controls.button(plain(f"Forget {name}"), type="tertiary"):
            connections.forget_header(opened, name)
            text.done(f"The value of {name} is erased.")
    return {name: value for name, value in pasted.items() if value.strip()}
