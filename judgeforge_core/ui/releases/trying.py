"""Try a prompt: the form, the try in hand, and the earlier ones."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.authors import by
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import NotFoundError
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.tries import Try
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.lab.tries import bots, lifecycle, sentences
from judgeforge_core.services.lab.tries.lifecycle import Standing
from judgeforge_core.services.runs import runs
from judgeforge_core.ui.common import controls, launching, text, urls
from judgeforge_core.ui.releases import trying_form


def show(dataset: Dataset | None, catalog: Catalog) -> None:
    if not dataset or dataset.simulated:
        st.info("Choose a golden set in the sidebar, or import your questions. Simulated traffic is never sent out.")
        urls.link("data", "Import a file")
        return
    every = [lifecycle.standing(each) for each in lifecycle.recent(dataset)]
    on_top = [each for each in every if each.state in ("answering", "judging") or each is every[0]]
    with st.container():
        for each in on_top:
            with st.container(border=True):
                text.bold(each.of.name)
                _try(dataset, each)
    with st.container():
        text.say(f"Put the questions of '{dataset.name}' to a new version of your bot. Its answers are then judged.")
        with text.problems():
            trying_form.show(dataset, catalog, [each.of for each in every])
    if earlier := [each for each in every if each not in on_top]:
        text.heading("Earlier tries")
        for each in earlier:
            made = wording.moment(each.of.created_at) + by(each.of.author)
            with st.expander(plain(f"{each.of.name} · {each.state} · {made}")):
                _try(dataset, each)


def _try(dataset: Dataset, now: Standing) -> None:
    of = now.of
    if now.state == "answering":
        st.fragment(_progress, run_every=1.5)(of.id)
        return
    if now.state == "finished":
        text.alert("success", now.sentence)
        if now.comparison:
            with st.container(border=True):
                urls.link("releases", "See the comparison: is this version better?", "compare_arrows", **now.comparison)
    elif now.state == "judging":
        text.say(now.sentence)
    else:
        text.alert("warning", now.sentence)
    if now.runs:
        has_ended = launching.follow([status.run for status in now.runs])
        if has_ended and now.state == "judging":
            st.rerun()
    else:
        with text.problems():
            _continue(of)
    with st.container(horizontal=True, vertical_alignment="center"):
        if of.answered or of.failed:
            urls.link("explorer", "Read the answers", dataset=of.name)
        controls.button("Start from this", key=f"from-try:{of.id}", on_click=trying_form.start_from, args=(dataset, of))
        if of.request.model:
            with st.popover("System prompt", key=f"prompt-of-try:{of.id}"):
                text.code(of.request.system_prompt)
    started = wording.moment(of.created_at) + by(of.author)
    text.note(f"Answered by {of.request.answerer}, judged by {of.request.judge}. Started {started}.")


def _progress(try_id: int) -> None:
    try:
        now = lifecycle.standing(lifecycle.get(try_id))
    except NotFoundError:  # its dataset was deleted
        st.rerun()
    if now.state != "answering":
        st.rerun()
    st.progress(1 - now.of.waiting / max(now.of.questions, 1), plain(now.sentence))
    if not runs.workers_alive():
        st.caption("No worker is running. If this stays, start one: `judgeforge worker`.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if controls.button("Cancel", key=f"cancel-try:{try_id}"):
            lifecycle.cancel(now.of)
            st.rerun()
        st.caption("It goes on if you close this tab.")


def _continue(of: Try) -> None:
    key, bot = "", of.request.bot
    if bot:
        with st.container(horizontal=True):
            key = st.text_input("New key, if that was wrong", type="password", key=f"key-of-try:{of.id}")
            seconds = st.number_input("Seconds to wait", 0.01, 3600.0, float(bot.timeout), 10.0, key=f"wait:{of.id}")
        bot = bot.changed(timeout=seconds)
    else:
        urls.link("judges", "Mend the connection on the Judges page", judge=of.request.model)
    cost = lifecycle.cost_to_continue(of)
    said = f"{sentences.answering_cost(of.request, cost)} Then the answers are judged."
    if launching.accept(cost, "Continue", f"continue-try:{of.id}", needs_items=False, said=said):
        if bot and bot != of.request.bot:
            bots.save(bot)
        lifecycle.resume(of, key, in_worker=True)
        st.rerun()
