"""Code that sends a bot's traffic, ready to paste."""

import json
import shlex
from urllib.parse import urlsplit

import streamlit as st

from judgeforge_core.settings import settings
from judgeforge_core.ui.common import urls
from judgeforge_core.ui.monitor import feedback

_PYTHON = """\
import os
import requests

response = requests.post(
    {address},
    headers={{"X-API-Key": os.environ["INGEST_API_KEY"]}},
    json={{
        "dataset": {dataset},
        "id": "chat-2",  # your own id: sending it twice is harmless
        "input": [{{"role": "user", "content": "Can I return a helmet?"}}],
        "output": "Yes, within 30 days if it is unused.",
        "context": "Unused goods can be returned within 30 days.",
        "metadata": {{"topic": "returns"}},
    }},
    timeout=10,
)
response.raise_for_status()"""


def show(suggested: str) -> None:
    """Show code that sends an item. The key itself never reaches a page."""
    dataset = st.text_input(
        "The bot's dataset", suggested, max_chars=100, width=400, help="One for each bot; made on first use."
    )
    seen = urlsplit(st.context.url or settings().public_url)
    address = f"{seen.scheme}://{seen.netloc}/api/ingest"
    item = {
        "dataset": dataset,
        "id": "chat-1",
        "input": "Do you ship to Norway?",
        "output": "Yes, in 3 to 5 days.",
    }
    st.markdown(
        "Put the ingest key in the variable `INGEST_API_KEY`. An admin makes one on the Team page, and "
        "`judgeforge keys` prints the shared one. It can only send items, traces and feedback, and changes no "
        "item in a golden set."
    )
    curl = [
        f"curl {shlex.quote(address)}",
        '-H "X-API-Key: $INGEST_API_KEY"',
        "-H 'Content-Type: application/json'",
        f"-d {shlex.quote(json.dumps(item))}",
    ]
    st.code(" \\\n  ".join(curl), "bash", wrap_lines=True)
    st.code(_PYTHON.format(address=json.dumps(address), dataset=json.dumps(dataset)), "python")
    st.markdown('Send many at once as `{"items": [...]}`. The [API reference](/docs) has every field and limit.')
    feedback.snippet(f"{seen.scheme}://{seen.netloc}", dataset)
    st.caption(
        "With one model judge and no monitor, new items in `live` are judged on the default rubric. Any other "
        "dataset needs a monitor."
    )
    urls.link("monitors", "Monitors")
