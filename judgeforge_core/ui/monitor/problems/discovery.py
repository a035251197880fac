"""How it fails: let a model propose problems and sort a sample, now or every week."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.discovery import DEFAULT_CALLS, MOST_CALLS, Allowance, Round
from judgeforge_core.domain.errors import NotFoundError, validated
from judgeforge_core.services import access
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.monitoring.problems import discovery, round_schedule, standings
from judgeforge_core.services.monitoring.problems.sentences import board as sizes
from judgeforge_core.services.monitoring.problems.sentences import discovery as sentences
from judgeforge_core.services.runs import runs
from judgeforge_core.ui.common import controls, launching, text, urls

FEWEST_CALLS = 10
SHOWN = 12  # problems
LISTED = 50  # rounds


def show(dataset: Dataset, author: str) -> None:
    catalog, last = Catalog(), discovery.latest(dataset)
    judges = [judge.name for judge in catalog.model_judges()]
    text.say(
        "A model reads your notes, the judges' reasons and the thumbs down, and names the mistakes that recur. "
        "Then it sorts a random sample of answers, to tell how common each one is."
    )
    launching.invite_a_model(catalog)
    if last and not last.ending:
        st.fragment(_progress, run_every=1.5)(last.id)
    else:
        if last:
            _outcome(dataset, last)
        if judges and access.may("edit"):
            with st.container(border=True), text.problems():
                _start(dataset, judges, last, author)
    _earlier(dataset, last)
    if judges or round_schedule.of_dataset(dataset):
        _schedule(dataset, judges)


def _start(dataset: Dataset, judges: list[str], last: Round | None, author: str) -> None:
    left, right = st.columns(2)
    with left:
        judge = urls.pick("Model", judges, "model", default=last.judge if last else None)
    calls = right.number_input("Most calls", FEWEST_CALLS, MOST_CALLS, DEFAULT_CALLS, 50, key="discovery:calls")
    allowed = Allowance(judge=judge, max_calls=calls)
    try:
        estimate = discovery.expected_cost(dataset, allowed)
    except discovery.NoEvidenceError as error:
        text.alert("info", str(error))
        urls.link("problems", "Read a sample", view="Read")
        urls.link("runs", "Judge the answers")
        return
    if launching.accept(estimate, "Find problems", f"discover:{dataset.id}"):
        discovery.start(dataset, allowed, author, in_worker=True)
        st.rerun()
    text.note(f"{sentences.at_most(calls)} Known problems are kept, and dismissed ones are not proposed again.")


def _progress(round_id: int) -> None:
    try:
        running = discovery.get(round_id)
    except NotFoundError:  # its dataset was deleted
        st.rerun()
    if running.ending:
        st.rerun()
    with st.container(border=True):
        st.progress(1 - running.waiting / running.drawn if running.drawn else 0.0)
        text.say(sentences.progress(running))
        if running.in_worker and not runs.workers_alive():
            st.caption("No worker is running. If this stays, start one: `judgeforge worker`.")
        with st.container(horizontal=True, vertical_alignment="center"):
            if controls.button("Stop", key=f"stop-round:{round_id}"):
                discovery.stop(running)
                st.rerun()
            st.caption("It goes on if you close this tab.")


def _outcome(dataset: Dataset, last: Round) -> None:
    if last.has_failed or last.can_continue or last.is_doubted or last.proposal == "unusable":
        text.alert("warning", sentences.outcome(last))
    else:
        text.lead(sentences.outcome(last))
    text.note(f"{wording.moment(last.started_at)}. {sentences.spend(last)}")
    if last.sample_id:
        with st.container(horizontal=True):
            _discard_or_keep(last)
    if last.can_continue:
        with text.problems():
            if launching.accept(discovery.cost_to_continue(last), "Continue", f"continue-round:{last.id}"):
                discovery.resume(last, in_worker=True)
                st.rerun()
    found = [each for each in standings.of_dataset(dataset) if each.problem.status != "dismissed"]
    if remark := sentences.other_shares(last, [each.size for each in found]):
        text.say(remark)
    for each in found[:SHOWN]:
        with st.container(border=True, gap="xsmall"):
            name = each.problem.name + (" (new)" if each.problem.id in last.added else "")
            urls.link("problems", name, problem=each.problem.id)
            text.say(each.problem.definition)
            text.lead(sizes.share(each.size))
            if each.size:
                text.note(sizes.stands_on(each.size))
    if found[SHOWN:]:
        urls.link("problems", f"All {len(found)} problems")
    if found:
        text.note("A model can be wrong. Open a problem to check its examples, or to rename, merge or dismiss it.")


def _earlier(dataset: Dataset, last: Round | None) -> None:
    earlier = [each for each in discovery.recent(dataset, LISTED) if each.sample_id and last and each.id != last.id]
    if earlier:
        with st.expander("Earlier rounds"):
            for each in earlier:
                with st.container(horizontal=True, vertical_alignment="center"):
                    text.say(sentences.in_brief(each))
                    _discard_or_keep(each)


def _discard_or_keep(of: Round) -> None:
    if not access.may("edit"):
        return
    with text.problems():
        if of.is_discarded:
            if st.button("Restore", key=f"restore-round:{of.id}"):
                discovery.restore(of)
                text.done("The round is restored.")
        elif st.button("Discard", key=f"discard-round:{of.id}", help="Its shares and examples then count nowhere."):
            discovery.discard(of)
            text.done("The round is discarded. Problems that it named stay until you dismiss them.")
    with text.problems():
        if of.is_doubted and not of.is_discarded and st.button("Keep it", key=f"keep-round:{of.id}"):
            discovery.keep(of)
            text.done("The round counts like any other.")


def _schedule(dataset: Dataset, judges: list[str]) -> None:
    if dataset.simulated:
        return
    stored = round_schedule.of_dataset(dataset)
    with st.expander(f"Every week: {'on' if stored else 'off'}"), text.problems():
        if stored:
            text.say(sentences.schedule(stored))
            if controls.button("Switch off"):
                round_schedule.switch_off(dataset)
                text.done("Weekly rounds are off.")
        if not (judges and access.may("edit")):
            return
        with st.form(f"discovery-schedule:{dataset.id}", border=False):
            first, second, third = st.columns(3)
            place = judges.index(stored.judge) if stored and stored.judge in judges else 0
            judge = first.selectbox("Weekly model", judges, place)
            calls = second.number_input(
                "Most calls a week", 1, MOST_CALLS, stored.max_calls if stored else DEFAULT_CALLS, 50
            )
            dollars = third.number_input(
                "Most dollars a week", 0.0, value=stored.max_cost if stored else None, placeholder="No limit"
            )
            st.caption("The first round starts within ten minutes, on the last full week.")
            if st.form_submit_button("Save" if stored else "Switch on"):
                fields = {"judge": judge, "max_calls": calls, "max_cost": dollars}
                names = {"max_calls": "Most calls a week", "max_cost": "Most dollars a week"}
                allowed = validated(Allowance, fields, names)
                round_schedule.switch_on(dataset, allowed)
                text.done(sentences.schedule(allowed))
