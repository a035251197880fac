"""Point an instrumented bot at JudgeForge, and see what arrives."""

from urllib.parse import urlsplit

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain import acting
from judgeforge_core.domain.accounts import THIS_COMPUTER
from judgeforge_core.domain.errors import UnavailableError
from judgeforge_core.domain.monitors import LIVE
from judgeforge_core.services.data import trace_check
from judgeforge_core.settings import settings
from judgeforge_core.ui.common import text, urls
from judgeforge_core.ui.setup import trace_snippets

CHECK_SECONDS = 3
MOST_LINKS = 5


def show(suggested: str) -> None:
    with st.container(border=True):
        _check()
    with st.container(horizontal=True):
        stack = urls.pick("The bot's tracing", trace_snippets.STACKS, "stack")
        dataset = st.text_input(
            "The bot's dataset", suggested, max_chars=100, help="One for each bot; made on first use."
        )
    seen = urlsplit(st.context.url or settings().public_url)
    snippet = trace_snippets.for_stack(stack, f"{seen.scheme}://{seen.netloc}", dataset.strip() or LIVE)
    st.markdown(
        "Put the ingest key in the variable `INGEST_API_KEY`. An admin makes one on the Team page, and "
        "`judgeforge keys` prints the shared one."
    )
    st.code(snippet.shell, "bash", wrap_lines=True)
    if snippet.code:
        st.code(snippet.code, snippet.language, wrap_lines=True)
    text.note(snippet.note)
    text.note(
        "Each trace that holds a user's turn becomes one item. Wrap a turn in one span of your own, so that its "
        "retrieval, tool calls and answer stay together. Set its input and output to the user's question and the "
        "bot's answer (the attributes input.value and output.value), or the answer has to be guessed among the "
        "model's calls."
    )


@st.fragment(run_every=CHECK_SECONDS)
def _check() -> None:
    try:
        check = trace_check.check()
    except UnavailableError as error:  # a fragment's rerun is outside the page's own handling
        text.alert("error", str(error))
        return
    text.lead(check.summary)
    for problem in check.problems:
        text.alert("warning", problem.advice)
    if not check.arrived:
        text.note(
            "This looks again every few seconds. An exporter that speaks gRPC never shows here: it must use HTTP."
        )
        if acting.current() == THIS_COMPUTER:
            text.note("Until there is an account, only a bot on this computer, outside any container, is let in.")
        return
    text.table(
        [
            {
                "Dataset": each.dataset,
                "Traces": each.traces,
                "Items": each.items,
                "Waiting": each.waiting,
                "Made no item": sum(each.without_item.values()),
                "Last": f"{wording.age(each.last_at)} ago",
            }
            for each in check.arrived
        ]
    )
    with st.container(horizontal=True):
        for each in [each for each in check.arrived if each.items][:MOST_LINKS]:
            urls.link("explorer", f"Items of {each.dataset}", dataset=each.dataset)
        if unwatched := [problem.dataset for problem in check.problems if problem.kind == "no_monitor"]:
            urls.link("monitors", "Add a monitor", dataset=unwatched[0])
