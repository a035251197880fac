import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.authors import by
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.analysis import buckets, load_ratings, run_reports, run_summaries
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs import dead_ends, runs
from judgeforge_core.ui.common import controls, filters, frame, launching, run_results, text, urls
from judgeforge_core.ui.lab import run_form, scorecard
from judgeforge_core.ui.setup import rubric_editor

frame.open_page(
    "Golden runs", "Have judges score answers that are labelled already, and see how far they can be trusted."
)
dataset = frame.need_dataset()
catalog, labelled = Catalog(), load_ratings.labelled_scored_first(dataset)
recent, asked = run_results.to_choose_from(dataset, 30), urls.number("run")

launching.invite_a_model(catalog)
tried = {judge.id for run in recent.values() for judge in run.plan.judges}
untested = [judge.name for judge in catalog.model_judges() if judge.id not in tried and not dataset.simulated]
last = {each.name for run in list(recent.values())[:1] for each in run.plan.deciders}
as_last_time = [each.name for each in catalog.raters() if each.name in last]
opened = controls.fold(
    "New run",
    expanded=bool(untested) and not asked,
    icon=":material/add:",
    key=f"new run:{dataset.id}:{asked}",
)
if opened:
    with opened, text.problems():
        if started := run_form.show(dataset, catalog, list(labelled), untested[:1] or as_last_time):
            st.query_params.from_dict({"dataset": dataset.name, "run": str(started.id)})
            st.rerun()

if not (labelled or recent):
    st.info("This dataset has no labels, so there is nothing to test a judge against yet.")
    urls.link("data", "Import labels")
    urls.link("review", "Label some items yourself")
    urls.link("score", "Or score it without labels")
    st.stop()

options = ([run_results.CURRENT] if labelled else []) + list(recent)
titles = {
    key: f"Run {key}, {wording.moment(run.created_at)}{by(run.author)}: {run.title}" for key, run in recent.items()
}
left, right = st.columns([3, 2])
with left:
    running = next((key for key, run in list(recent.items())[:1] if runs.unfinished_judges(run)), None)
    shown = urls.pick(
        "Scores",
        options,
        "run",
        default=running,
        shown=lambda key: titles.get(key, "Every judge's current scores, recorded ones included"),
        resets=["judge", "cell", "page", "metric"],
    )
run = recent.get(shown)
if run and not launching.follow_until_results(run):
    st.stop()
if run:
    launching.show_spend(run)
    run_results.say_why_none(dead_ends.of_run(run))

metrics = (
    {each.name: each for each in run_reports.labelled_metrics(run)}
    if run
    else {name: catalog.get(Metric, name) for name in labelled}
)
views = ["Agreement with labels"] if metrics else []
if run:
    views += ["Totals", "What if"] if run.plan.rubric else ["Totals"]
view = urls.view(views, resets=["judge", "page"])

if run and view != "Agreement with labels":
    found = run_results.choose_results(run)
    if view == "What if":
        st.caption(
            "Change weights, floors or bucket rules. The figures are computed again from the stored scores, with "
            "no calls."
        )
        rubric_editor.what_if(run, found)
    else:
        weighing = run.plan.weighing
        if weighing.rubric.buckets and (card := buckets.card(found, weighing, run_summaries.bucket_labels(run, found))):
            rubric_editor.bucket_card(card, weighing.rubric)
        run_results.show_levels(dataset, run, found)
        run_results.show_worst(run, found)
    st.stop()

with right:
    metric = metrics[urls.pick("Metric", list(metrics), "metric", resets=["judge", "cell", "page", "against"])]
narrowing = st.container(horizontal=True, vertical_alignment="bottom")
with narrowing:
    selection = filters.split_and_segment(dataset)
ratings = (
    run_reports.ratings_of(run, metric, selection)
    if run
    else load_ratings.load(dataset, metric, selection, look="Scorecard")
)
with narrowing:
    reference = filters.reference(ratings)
others = [
    column
    for column in (ratings.columns if reference.column and not run else ratings.judges)
    if column is not reference.column
]
if not run:
    with_values = {column.name for column in ratings.judges if any(value is not None for value in column.values)}
    latest = next((each for each in recent.values() if any(m.id == metric.id for m in each.plan.metrics)), None)
    ends = dead_ends.of_run(latest) if latest else []
    run_results.say_why_none([end for end in ends if metric.name in end.metrics and end.judge not in with_values])
if not any(column.is_judge for column in others):
    st.info("No judge has scored these labelled items yet. Start a run above, or import a judge's ratings.")
else:
    with narrowing:
        chooser = st.container()
    judge = scorecard.show_judges(ratings, reference, others, chooser)
    with st.container(horizontal=True):
        urls.link("lab", "Improve the judge", metric=metric.name, judge=judge)
        urls.link("jury", "See whether a jury does better", metric=metric.name)
        urls.link("monitors", "Have it judge your bot's traffic")
