"""Two versions of the user's own bot, on the same inputs."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.analysis import releases
from judgeforge_core.services.analysis.releases import Release, ReleaseComparison
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.catalog.lookup import Catalog, stored
from judgeforge_core.services.runs import costs, runs
from judgeforge_core.ui.common import items, launching, text, urls
from judgeforge_core.ui.setup import editing

PAGE = 5


def show(dataset: Dataset, catalog: Catalog) -> None:
    st.caption(
        "Each version is a dataset, or the part of one with some metadata value. Answers are paired by their input, "
        "and equal inputs by id or context."
    )
    every = {each.name: each for each in datasets.listing()}
    arms = []
    for slot, side in zip(st.columns(2, border=True), "ab", strict=True):
        with slot:
            source = every[
                urls.pick(
                    f"Version {side.upper()}",
                    list(every),
                    f"{side}_set",
                    default=dataset.name,
                    resets=[f"{side}_where"],
                )
            ]
            tags = [tag for tags in datasets.segments(source).values() for tag in tags]
            tag = urls.pick_optional(f"Metadata of {side.upper()}", tags, f"{side}_where", "All its items")
            arms.append(Release(source, (tag,) if tag else ()))
    a, b = arms
    if a == b:
        st.info("Choose two different versions.")
        return
    with text.problems():
        outcome = (
            _by_scores(a, b)
            if urls.view(["By scores", "By a pairwise judge"], "by") == "By scores"
            else _head_to_head(a, b, catalog)
        )
        if outcome:
            _outcome(outcome)


def _by_scores(a: Release, b: Release) -> ReleaseComparison | None:
    common = releases.raters_in_common(a, b)
    if not common:
        st.info("No judge has scored both versions on one metric yet.")
        urls.link("score", "Score a file")
        return None
    with st.container(horizontal=True):
        metric = urls.pick("Metric", list(common), "metric")
        judge = urls.pick("Judge", common[metric], "judge")
    return releases.by_scores(a, b, stored(Metric, metric), judge)


def _head_to_head(a: Release, b: Release, catalog: Catalog) -> ReleaseComparison | None:
    metrics = [each.name for each in catalog.every(Metric) if each.spec.type == "pairwise"]
    raters = [each.name for each in catalog.raters() if getattr(each.spec, "makes_calls", True)]
    if not (metrics and raters):
        st.info("This needs a model judge, and a metric of the type 'which of two answers is better'.")
        urls.link("metrics", "Create the metric", metric=editing.NEW)
        return None
    with st.container(horizontal=True):
        metric, rater = urls.pick("Metric", metrics, "metric"), urls.pick("Judge", raters, "judge")
    pairs, plan = datasets.find(releases.pairs_name(a, b)), catalog.plan([rater], metrics=[metric])
    if st.button(
        "Pair the answers again" if pairs else "Pair the answers",
        help="Makes a dataset of pairs. Nothing is judged yet.",
    ):
        text.done(f"The pairs are in the dataset {releases.make_pairs(a, b).name}.")
    if not pairs or not launching.follow(runs.recent(pairs, ["golden"], 1)):
        return None
    if launching.accept(costs.expected_cost(pairs, plan), "Judge each pair in both orders", "judge pairs"):
        runs.launch(pairs, plan)
        st.rerun()
    return releases.head_to_head(a, b, plan.metrics[0], rater)


def _outcome(outcome: ReleaseComparison) -> None:
    text.lead(outcome.conclusion)
    for basis in outcome.bases:
        text.basis(basis)
    lists = {"Where B is worse": outcome.losses, "Where B is better": outcome.gains}
    pairs = lists[urls.view(list(lists), "show", resets=["page"])]
    text.note(wording.count(len(pairs), "input"))
    shown = pairs[urls.page_of(len(pairs), PAGE)]
    texts = explorer.stored_items([item_id for pair in shown for item_id in pair])
    whole = any(basis.scope == "conversation" for basis in outcome.bases)
    for place, pair in enumerate(shown):
        sides = list(dict.fromkeys(pair))
        for slot, item_id in zip(st.columns(len(sides), border=True), sides, strict=True):
            with slot:
                home = datasets.by_id(texts[item_id].dataset_id).name
                items.brief(texts[item_id], f"pair:{place}", whole=whole, dataset=home)
