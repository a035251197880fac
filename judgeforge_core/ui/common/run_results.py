"""What a run found, without labels: totals, levels, the worst answers, and the sheet to take away."""

import re
from collections.abc import Sequence

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.text import shorten
from judgeforge_core.services.analysis import run_summaries, sheets
from judgeforge_core.services.analysis.results import Summary
from judgeforge_core.services.runs import dead_ends, runs
from judgeforge_core.services.runs.dead_ends import DeadEnd
from judgeforge_core.ui.common import controls, items, text, urls

CURRENT = "current"  # in the address, for the current scores in place of a run
PAGE = 5
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def to_choose_from(dataset: Dataset, count: int) -> dict[str, Run]:
    """Give the newest runs by their number, and an older one that the address names. Say so if it names none."""
    found = {str(run.id): run for run in runs.recent(dataset, ["golden"], count)}
    if (asked := urls.get("run")) and asked not in (*found, CURRENT):
        if older := runs.of_dataset(dataset, int(urls.number("run") or 0)):
            found[str(older.id)] = older
        else:
            text.alert("warning", f"{dataset.name} has no run '{shorten(asked, 30)}'.")
    return found


def choose_results(run: Run) -> Summary:
    raters = {rater.title: rater for rater in run.plan.deciders}
    name = urls.pick("Scores of", list(raters), "judge", resets=["page"]) if len(raters) > 1 else next(iter(raters))
    return run_summaries.of_run(run, raters[name])


def say_why_none(ends: Sequence[DeadEnd]) -> None:
    for end in ends:
        text.alert("warning", dead_ends.sentence(end, on_a_page=True))


def show_levels(dataset: Dataset, run: Run, found: Summary) -> None:
    if found.changed:
        changed = wording.count(found.changed, "item")
        text.alert("warning", f"{changed} changed after this run. Its figures are of the earlier texts: score again.")
    weighing, unit = run.plan.weighing, "conversation" if run.plan.is_of_conversations else "answer"
    totals = found.totals
    if totals.n:
        counts = ", ".join(f"{totals.verdicts.get(word, 0):,} {word}" for word in ("good", "fair", "poor"))
        mean = wording.figure(totals.mean, totals.interval)
        text.lead(
            f"Of {wording.count(totals.n, unit)}{wording.from_units(totals.units)}: {counts}. "
            f"The mean total is {mean}, on a scale of {weighing.low:g} to {weighing.high:g}."
        )
    remarks = []
    if totals.missing and weighing.entries:
        missing = wording.count(totals.missing, unit if run.plan.is_of_conversations else "item")
        remarks.append(f"{missing} had a judge error, nothing to judge or no verdict yet, and no total.")
    if found.more:
        remarks.append(f"These figures are of the first {found.size:,} items; the sheet has all.")
    if remarks:
        text.note(" ".join(remarks))
    text.table(
        [
            {
                "Metric": m.name,
                "Measure": wording.measure(m.spec),
                "Level (95% interval)": wording.level_with_units(m.spec, level),
                "Judge errors": level.failed,
                "Skipped": level.skipped,
            }
            for m in run.plan.metrics
            if (level := found.levels[m.name])
        ]
    )
    partial = f"{totals.partial:,} totals leave out a metric that did not apply or was not run."
    text.how_we_know(partial if totals.partial else "", *map(wording.basis, found.bases.values()))
    name = re.sub(r"[^\w.-]+", "-", dataset.name)
    controls.download(
        "Download the scored sheet",
        lambda: sheets.scored_sheet(run, found.rater.version_id),
        f"{name}-scored.xlsx",
        mime=XLSX,
    )
    _reasons(found)


def show_worst(run: Run, found: Summary) -> None:
    if not found.worst:
        return
    text.heading("The worst conversations" if run.plan.is_of_conversations else "The worst answers")
    specs = {metric.name: metric.spec for metric in run.plan.metrics}
    for answer in run_summaries.answers(run, found, found.worst[urls.page_of(len(found.worst), PAGE)]):
        with st.container(border=True, gap="xsmall"):
            total, whole = answer.total, any(specs[name].scope == "conversation" for name in answer.scores)
            items.brief(answer.stored, "worst", whole=whole)
            floors = f", under the floor of {', '.join(total.under_floor)}" if total.under_floor else ""
            text.note(f"Total {total.value:.2f}: {total.verdict}{floors}")
            for metric, score in answer.scores.items():
                number = None if score.value is None else specs[metric].number(score.value)
                if number is not None and (specs[metric].goodness(number) < 0.7 or metric in total.under_floor):
                    items.verdict(specs[metric], score, "worst")


def _reasons(found: Summary) -> None:
    if reasons := run_summaries.reasons(found):
        with st.expander("Why some have no score"):
            text.table(
                [
                    {"Status": score.status, "Metric": score.metric, "Items": n, "Reason": score.explanation[:300]}
                    for score, n in reasons
                ]
            )
