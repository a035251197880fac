import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.analysis import agreement, jury_choice, jury_insight, jury_members, levels, load_ratings
from judgeforge_core.services.catalog import lookup
from judgeforge_core.services.runs import runs
from judgeforge_core.ui.common import controls, filters, frame, launching, text, urls
from judgeforge_core.ui.lab import cascade_view, jury_views, run_form, scorecard
from judgeforge_core.ui.setup import editing

frame.open_page("Jury comparison", "Which judges to trust, and whether several together beat the best one alone.")
dataset = frame.need_dataset()
labelled = load_ratings.labelled_metrics(dataset)
scored = {
    name: raters
    for name, raters in levels.who_scored(dataset).items()
    if lookup.stored(Metric, name).spec.type != "text"
}
comparable = sorted(scored, key=lambda name: (len(scored[name]) < 2, name not in labelled))

latest = runs.recent(dataset, ["golden"], 1)
opened = controls.fold(
    "Launch a comparison",
    expanded=not comparable,
    icon=":material/add:",
    key=f"compare:{dataset.id}:{latest and latest[0].id}",
)
if opened:
    with opened, text.problems():
        every = lookup.Catalog()
        if run_form.show(
            dataset,
            every,
            list(labelled),
            [judge.name for judge in every.model_judges()[:5] if not dataset.simulated],
        ):
            st.rerun()
running = bool(latest and runs.unfinished_judges(latest[0]) and not launching.follow(latest))
if not comparable:
    if not running:
        st.info("No judge has scored this dataset yet. Launch a comparison above, or import recorded ratings.")
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom"):
    metric = lookup.stored(
        Metric,
        urls.pick(
            "Metric", comparable, "metric", resets=["against", "members", "final", "first", "a", "b", "cell", "page"]
        ),
    )
    ratings = jury_choice.load(dataset, metric, filters.split_and_segment(dataset))
    reference = filters.reference(ratings)
everyone = jury_members.find(ratings)
names = [column.name for column in everyone.present]
if not names:
    st.info("No judge has scores here that can be compared yet.")
    jury_views.warn_of_missing(everyone.missing)
    st.stop()
asked = [name for name in st.query_params.get_all("members") if name in names]
st.session_state["members"] = asked
st.multiselect(
    "Judges",
    names,
    key="members",
    placeholder=f"All {len(names)}",
    on_change=jury_views.put_members_in_address,
)
chosen = jury_members.find(ratings, asked)
members = chosen.present
jury_views.warn_of_missing(everyone.missing)
if len(members) < 2:
    st.info("A comparison needs two judges' scores on this metric. One judge can still be calibrated.")
    urls.link("judges", "Add another judge", judge=editing.NEW)

views = ["What to use"] if reference.n else []
if len(members) > 1:
    views += ["Who agrees with whom", "Items that split them", cascade_view.TITLE]
if not views:
    st.stop()
view = urls.view(views, resets=["page", "cell"])
if not reference.n and view != cascade_view.TITLE:
    st.caption("Without labels this shows whether the judges agree, not who is right.")
    urls.link("review", "Label a sample", metric=metric.name)
if len(ratings.rows) >= jury_choice.UNLABELLED and view != cascade_view.TITLE:
    text.note(f"On the labelled items and the newest {jury_choice.UNLABELLED:,} others.")

people = agreement.among_people(ratings)
if people and people.warning:
    text.alert("warning", people.warning)

if view == "What to use":
    choice = jury_choice.choose(ratings, chosen, reference)
    jury_views.warn_of_missing({name: why for name, why in choice.missing.items() if name not in everyone.missing})
    jury_views.show_choice(choice)
elif view == cascade_view.TITLE:
    with text.problems():
        cascade_view.show(ratings, members, reference)
elif view == "Who agrees with whom":
    jury_views.show_agreement(ratings, members, reference)
else:
    rows = jury_insight.splitting_rows(ratings, members)
    text.lead(f"The judges differ on {wording.count(len(rows), 'item')}; the widest splits come first.")
    urls.link("review", "Label the disputed items blind", metric=metric.name, lane="disputed")
    scorecard.show_cases(ratings, rows, members[:9], reference)

if reference.n or view != cascade_view.TITLE:
    text.how_we_know(text.KAPPA, people.ceiling() if people and not people.warning else "", label="What kappa means")
scorecard.show_test_looks(ratings)
