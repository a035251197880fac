"""Set up or change a monitor."""

from typing import Any

import streamlit as st

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.items import parse_filter
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.monitors import LIVE, Monitor, StoredMonitor
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.services import anchors, datasets, monitors, phrases
from judgeforge_core.services.catalog import Catalog
from judgeforge_core.services.demo import GOLDEN
from judgeforge_core.services.requests import calls_of
from judgeforge_core.ui import frame, text

NO_ANCHORS = "No anchors"


def show(catalog: Catalog, dataset: Dataset | None, monitor: StoredMonitor | None) -> None:
    raters, rubrics = [each.name for each in catalog.raters()], [each.name for each in catalog.every(Rubric)]
    if not (raters and rubrics):
        st.info("A monitor needs a judge and a rubric.")
        return
    usual = dataset.name if dataset and dataset.kind == "live" and not dataset.simulated else LIVE
    old = monitor.spec if monitor else Monitor(dataset=usual, judge=raters[0])
    key = f"monitor:{monitor.id if monitor else usual}"

    if monitor:  # one that is archived stays chosen, and says so, rather than give way to another
        raters, rubrics = list(dict.fromkeys([*raters, old.rater])), list(dict.fromkeys([*rubrics, old.rubric]))

    def choose(slot: Any, label: str, options: list[str], value: str) -> str:
        return str(
            slot.selectbox(label, options, options.index(value) if value in options else 0, key=f"{key}:{label}")
        )

    first, second, third = st.columns(3)
    name = first.text_input("Dataset", old.dataset, 100, f"{key}:dataset", disabled=bool(monitor))
    rubric, rater = (
        choose(second, "Rubric", rubrics, old.rubric),
        choose(third, "Judge or jury", raters, old.rater),
    )
    fields: dict[str, Any] = {
        "name": old.name,
        "dataset": name,
        "rubric": rubric,
        "jury" if catalog.find(Jury, rater) else "judge": rater,
    }
    fields["sample"] = (
        first.number_input("Percent of items to judge", 0.0, 100.0, old.sample * 100, 5.0, "%g", f"{key}:sample") / 100
    )
    fields["daily_calls"] = second.number_input(
        "Calls a day, at most", 0, 10**9, old.daily_calls, 500, key=f"{key}:calls"
    )
    fields["daily_cost"] = third.number_input(
        "US dollars a day, at most", 0.0, 1e9, float(old.daily_cost), 1.0, key=f"{key}:cost"
    )
    where = first.text_input(
        "Only items with this metadata",
        "; ".join(old.tags),
        key=f"{key}:where",
        placeholder="topic=billing; channel=chat",
    )
    fields["audit_size"] = second.number_input(
        "Audit items a week",
        0,
        1000,
        old.audit_size,
        10,
        key=f"{key}:audit",
        help="A random sample for people to label.",
    )
    fields["anchor_count"] = third.number_input("Anchors", 1, 1000, old.anchor_count, 10, key=f"{key}:count")
    with text.problems():
        plan = catalog.plan([rater], rubric=rubric)
        own = f"The first items of {name.strip()}"
        sources = {each.name: each.name for each in anchors.sources_for(plan) if each.name != GOLDEN} | {own: name}
        sources |= {old.anchors: old.anchors} if old.anchors and old.anchors not in sources.values() else {}
        before = next((label for label, source in sources.items() if source == old.anchors), NO_ANCHORS)
        source = sources.get(choose(st, "Take the anchors from", [*sources, NO_ANCHORS], before if monitor else ""))
        per_item = len(calls_of(plan)) * sum(judge.spec.makes_calls for judge in plan.judges)
        found = datasets.find(source) if source else None
        if found and datasets.size(found, 1):
            text.note(
                "The anchors are judged again each day, within the budget. Each day: "
                f"{phrases.estimate(anchors.daily_estimate(found, plan, fields['anchor_count']))}"
            )
        elif source:
            text.note(
                "The anchors are judged again each day, within the budget: up to "
                f"{per_item * fields['anchor_count']:,} calls a day."
            )
        text.note(
            f"Each new item is judged on {phrases.listed(each.name for each in plan.metrics)}, in up to "
            f"{phrases.count(per_item, 'model call')}. Items that are there already wait for a backfill."
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            fields["enabled"] = st.checkbox("Switched on", old.enabled, key=f"{key}:on")
            fields["pinned"] = st.checkbox(
                "Pin today's versions",
                old.pinned,
                key=f"{key}:pinned",
                help="Later edits of the metrics, rubric and judge then do not reach it.",
            )
            save = st.button("Save", type="primary", key=f"{key}:save")
            remove = monitor and st.button("Remove", key=f"{key}:remove", help="Its scores stay.")
        if save:
            tags = [parse_filter(part).partition("=") for part in where.split(";") if part.strip()]
            spec = Monitor.parse(**fields, anchors=source, where={tag[0]: tag[2] for tag in tags})
            monitors.save(spec, monitor, new=not monitor)
            frame.switch_to(datasets.get(name).name)
            text.done("The monitor is saved.")
        if remove and monitor:
            monitors.remove(monitor)
            text.done("The monitor has stopped.")
