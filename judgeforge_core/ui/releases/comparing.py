"""Two versions of a bot: the verdict, each metric's change, and the answers that changed."""

from functools import partial

import streamlit as st

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.services.analysis.releases import choices, diff, reports
from judgeforge_core.services.analysis.releases.diff import ReleaseDiff
from judgeforge_core.services.analysis.releases.release import Release
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.ui.common import controls, text, urls
from judgeforge_core.ui.releases import changed_answers, judge_both, pairwise, sides, verdict


def show(dataset: Dataset | None, catalog: Catalog) -> None:
    chosen = sides.choose(dataset)
    if not chosen or not judge_both.follow(*chosen):
        return
    a, b = chosen
    common, found, refusal = diff.scorers_in_common(a, b), None, None
    if common:
        try:
            found = _compare(a, b, common)
        except InputError as error:
            refusal = str(error)
    if not found and not choices.share_questions(a, b):
        text.alert(
            "warning", f"{a} and {b} share no question. Answers are paired by their input, so check that column."
        )
        return
    by_scores, head_to_head = st.columns([3, 2], border=True)
    with by_scores:
        text.note(f"By the scores of {found.judge}" if found else "By scores")
        if found:
            verdict.headline(found)
        else:
            text.lead(refusal or "No judge has scored both versions yet.")
        judge_both.form(a, b, catalog, found)
    contest = None
    with head_to_head, text.problems():
        st.caption("By a pairwise judge")
        contest = pairwise.show(a, b, catalog, found)
    if found or contest:
        exported = partial(reports.export, a, b, found, contest)
        controls.download("Download as Markdown", exported, "comparison.md", "read", mime="text/markdown")
    if found:
        verdict.evidence(found)
    if found or contest:
        changed_answers.show(found, contest)


def _compare(a: Release, b: Release, common: dict[str, list[str]]) -> ReleaseDiff:
    with st.container(horizontal=True):
        judge = choices.usual_scorer(b, list(common))
        if len(common) > 1:
            judge = urls.pick("Judge", list(common), "judge", default=judge, resets=["page"])
        metric = None
        if len(common[judge]) > 1:
            metric = urls.pick_optional("Compare on", common[judge], "metric", "All metrics", resets=["page", "on"])
    return diff.of_releases(a, b, judge, metric)
