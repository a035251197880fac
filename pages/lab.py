import streamlit as st

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.analysis import load_ratings
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.lab import experiments
from judgeforge_core.services.lab.experiments import Experiment
from judgeforge_core.ui.common import drafts, frame, launching, urls
from judgeforge_core.ui.lab import lab_checks, lab_variants

frame.open_page("Prompt lab", "Improve a judge on the dev items, and let the test items say whether it worked.")
if urls.get("view") == "Compare two bot versions":  # links to it are in circulation
    here = frame.need_dataset().name
    given = {name: value for name, value in st.query_params.items() if name != "view"}
    has_sides = any(name.endswith(("_set", "_where")) for name in given)
    urls.go("releases", **({"a_set": here, "b_set": here} if has_sides else {}) | given)
dataset = frame.need_dataset()
catalog = Catalog()
view = urls.view(["Experiments", "Tuner", "Health check"], resets=["page", "cell"])

recorded = experiments.recorded_with_variants(dataset, catalog) if view == "Experiments" else []
judges = {judge.name: judge for judge in (*catalog.model_judges(), *recorded)}
if not judges:
    launching.invite_a_model(catalog)
    st.stop()
labelled = load_ratings.labelled_scored_first(dataset)
metrics = labelled
if view == "Health check":
    metrics = list(
        dict.fromkeys([*labelled, *(each.name for each in catalog.every(Metric) if each.spec.type != "text")])
    )
if dataset.simulated or not metrics:
    st.info("The lab needs a golden set: real answers with labels. Choose one in the sidebar, or make one.")
    urls.link("data", "Import labelled answers")
    urls.link("review", "Label some yourself")
    st.stop()

if (unsaved := drafts.unsaved("variant")) and not (urls.get("judge") or urls.get("metric")):
    urls.put(judge=unsaved[0].about[0], metric=unsaved[0].about[1])
with st.container(horizontal=True):
    judge = judges[urls.pick("Judge", list(judges), "judge", resets=["a", "b", "page"])]
    metric = catalog.get(Metric, urls.pick("Metric", metrics, "metric", resets=["a", "b", "page"]))
experiment = Experiment(dataset, judge, metric)

if view == "Experiments":
    lab_variants.show(experiment)
elif view == "Tuner":
    lab_checks.tuner(experiment, list(judges))
else:
    lab_checks.health_check(experiment)
