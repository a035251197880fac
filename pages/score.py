import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.services import access
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import uploads
from judgeforge_core.services.review import spot_checks
from judgeforge_core.services.runs import dead_ends
from judgeforge_core.ui.common import controls, frame, importing, launching, run_results, score_form, text, urls

frame.open_page(
    "Score a file",
    "Have a judge score a sheet of answers, and take the sheet back with scores and explanations.",
)
catalog = Catalog()
if access.may("edit") or not frame.current():
    with st.expander("Import a new file", expanded=not frame.current() or bool(urls.get("upload"))):
        importing.form()
if not frame.current() or urls.get("upload") or importing.is_pending():  # what follows would be about another file
    st.stop()
dataset = frame.need_dataset()
recent = run_results.to_choose_from(dataset, 20)
file = uploads.latest_file(dataset)
asked_for = recent.get(urls.get("run") or "")
run = asked_for or file.latest_run(list(recent.values()))

launching.invite_a_model(catalog)
opened = controls.fold(
    f"Score {plain(dataset.name)} again" if run else f"Score {plain(dataset.name)}",
    expanded=not run,
    key=f"score:{dataset.id}:{run and run.id}",
)
rubrics = catalog.every(Rubric)
if opened and catalog.raters() and rubrics:
    with opened, text.problems():
        if started := score_form.show(dataset, catalog, file, last=next(iter(recent.values()), None)):
            urls.put(run=started.id)
            st.rerun()

if recent and not run:
    st.info("No run has judged all of this file as it stands now. Verdicts on unchanged items are reused for free.")
    urls.link("runs", "See its latest run", run=next(iter(recent)), view="Totals")

if run and launching.follow_until_results(run):
    text.heading(f"Run {run.id}: {run.title}")
    launching.show_spend(run)
    run_results.say_why_none(dead_ends.of_run(run))
    found = run_results.choose_results(run)
    if asked_for and (lacking := file.missing_from(run)):
        text.alert("warning", f"This run lacks {wording.count(lacking, 'item')} of the file. Score it again for all.")
    run_results.show_levels(dataset, run, found)
    validation = spot_checks.validate_run(dataset, run, found)
    if unchecked := validation.unchecked:
        with st.container(border=True):
            text.alert(
                "warning",
                f"This version of the judge is not yet validated on {wording.listed(unchecked)}: nobody knows how "
                "often it is right. Label some answers to find out.",
            )
            with st.container(horizontal=True, vertical_alignment="bottom"):
                metric = st.selectbox("Check it on", unchecked, width=300)
                if controls.button(f"Label {spot_checks.AUDIT_SIZE} at random", icon=":material/rate_review:"):
                    spot_checks.ensure_audit(dataset, metric, found.rater.id)
                    urls.go("review", metric=metric, lane="audit")
    for each in validation.validated:
        text.say(each.sentence)
        where = each.cards[0].basis.dataset
        about = {"dataset": where, "run": run.id if where == dataset.name else "current", "metric": each.metric}
        urls.link("runs", "See how far it agrees with the labels", **about, judge=found.rater.name)
    run_results.show_worst(run, found)
