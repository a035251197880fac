"""Set up or change a monitor."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.items import parse_filter
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.merging import on_top
from judgeforge_core.domain.monitors import MOST_QUIET_MINUTES, ONLY_TRACKED, Monitor, StoredMonitor
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.runs import Plan
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import edits
from judgeforge_core.services.demo.stage import GOLDEN
from judgeforge_core.services.monitoring import anchors, onboarding
from judgeforge_core.services.runs import monitors
from judgeforge_core.services.setup import definitions
from judgeforge_core.ui.common import confirming, controls, drafts, frame, text
from judgeforge_core.ui.common.drafts import Draft
from judgeforge_core.ui.setup import replacing

NO_ANCHORS = "No anchors"
_NO_RUBRIC = f"None: only {ONLY_TRACKED}"
_ANCHORS = "Take the anchors from"
_NEW = "new"
_SAVES = "monitors saved"
Form = Draft[StoredMonitor | None]


def edit(catalog: Catalog, monitor: StoredMonitor) -> None:
    if (fold := _fold("Edit" if access.may("edit") else "Settings", str(monitor.id))).open:
        with fold:
            _form(drafts.open_form("monitor", str(monitor.id), stored=monitor), catalog, monitor.spec.dataset)


def add(catalog: Catalog, dataset: Dataset | None, *, expanded: bool) -> None:
    if not access.may("edit"):
        return
    usual = onboarding.traffic_dataset_name(dataset)
    if (fold := _fold("New monitor", _NEW, expanded=expanded, icon=":material/add:")).open:
        with fold:
            _form(drafts.open_form("monitor", _NEW, stored=None), catalog, usual)


def removed_meanwhile(catalog: Catalog) -> None:
    """Keep the unsaved edits of monitors that are gone."""
    present = {_NEW, *(str(each.id) for each in monitors.listing())}
    for draft in drafts.unsaved("monitor"):
        if draft.about[0] not in present:
            spec = draft.opened.spec
            with st.container(border=True):
                text.alert("warning", f"Someone removed the monitor {spec.title} while you were editing it.")
                _form(drafts.open_form("monitor", *draft.about, stored=None), catalog, spec.dataset)


def _fold(label: str, about: str, *, expanded: bool = False, icon: str | None = None) -> Any:
    """Draw an expander that opens on unsaved changes, and closes after this person's save, not after another's."""
    key = f"monitor:{about}:{st.session_state.get(_SAVES, 0)}:{expanded}"
    if key not in st.session_state and any(draft.about == (about,) for draft in drafts.unsaved("monitor")):
        st.session_state[key] = True
    return st.expander(label, expanded=expanded, icon=icon, on_change="rerun", key=key)


def _form(draft: Form, catalog: Catalog, usual: str) -> None:
    monitor = draft.opened
    raters, rubrics = [each.name for each in catalog.raters()], [each.name for each in catalog.every(Rubric)]
    if not (raters and rubrics):
        st.info("A monitor needs a judge and a rubric.")
        return
    old = monitor.spec if monitor else Monitor(dataset=usual, judge=raters[0])

    tracked, old_rubric = monitor.tracked if monitor else (), old.rubric or _NO_RUBRIC
    if monitor:  # one that is archived stays chosen, and says so, rather than give way to another
        raters, rubrics = list(dict.fromkeys([*raters, old.rater])), list(dict.fromkeys([*rubrics, old_rubric]))

    first, second, third = st.columns(3)
    name = first.text_input("Dataset", max_chars=100, **draft.following("dataset", usual, disabled=bool(monitor)))
    rubric, rater = (
        _choose(draft, second, "Rubric", rubrics, old_rubric),
        _choose(draft, third, "Judge or jury", raters, old.rater),
    )
    fields: dict[str, Any] = {
        "name": old.name,
        "dataset": name,
        "rubric": None if rubric == _NO_RUBRIC else rubric,
        "jury" if catalog.find(Jury, rater) else "judge": rater,
    }
    percent = first.number_input(
        "Percent of items to judge", 0.0, 100.0, round(old.sample * 100, 10), 5.0, "%g", **draft.widget("sample")
    )
    fields["sample"] = old.sample if percent == round(old.sample * 100, 10) else percent / 100
    fields["daily_calls"] = second.number_input(
        "Calls a day, at most", 0, 10**9, old.daily_calls, 500, **draft.widget("calls")
    )
    fields["daily_cost"] = third.number_input(
        "US dollars a day, at most", 0.0, 1e9, float(old.daily_cost), 1.0, **draft.widget("cost")
    )
    where = first.text_input(
        "Only items with this metadata",
        "; ".join(old.tags),
        placeholder="topic=billing; channel=chat",
        **draft.widget("where"),
    )
    fields["audit_size"] = second.number_input(
        "Audit items a week",
        0,
        1000,
        old.audit_size,
        10,
        help="A random sample for people to label, of this size for each metric.",
        **draft.widget("audit"),
    )
    fields["anchor_count"] = third.number_input("Anchors", 1, 1000, old.anchor_count, 10, **draft.widget("count"))
    with st.container():
        if monitor and monitor.origin != "jury" and rater != old.rater:
            text.alert("info", "Saving another judge here restarts the trend. Try it first, and the trend goes on.")
            replacing.link(monitor, candidate=rater)
    source = old.anchors
    # While its field is out of sight, the stored value stays.
    fields["quiet_minutes"] = old.quiet_minutes
    with st.container(), text.problems():
        plan = catalog.plan([rater], rubric=fields["rubric"], metrics=() if fields["rubric"] else tracked)
        if tracked:
            plan = monitors.with_tracked(plan, tracked, catalog)
            text.note(f"Tracked on the Problems page, in one call each: {wording.listed(tracked)}.")
        if plan.conversation_metrics:
            fields["quiet_minutes"] = _quiet_minutes(draft, old)
        source = _anchors(draft, plan, old, name, fields["anchor_count"])
    row = st.container(horizontal=True, vertical_alignment="center")
    fields["enabled"] = row.checkbox("Switched on", old.enabled, **draft.widget("on"))
    fields["pinned"] = row.checkbox(
        "Pin today's versions",
        old.pinned,
        help="Later edits of the metrics, rubric and judge then do not reach it.",
        **draft.widget("pinned"),
    )

    def build() -> Monitor:
        return Monitor.parse(
            **fields, anchors=source, where=old.where if where == "; ".join(old.tags) else _metadata(where)
        )

    _buttons(draft, build, row)


def _quiet_minutes(draft: Form, old: Monitor) -> float:
    return st.number_input(
        "Minutes of quiet that end a conversation",
        0.0,
        float(MOST_QUIET_MINUTES),
        float(old.quiet_minutes),
        5.0,
        "%g",
        help="It is then judged as a whole, and again if it goes on.",
        width=320,
        **draft.widget("quiet"),
    )


def _metadata(typed: str) -> dict[str, str]:
    tags = [parse_filter(part).partition("=") for part in typed.split(";") if part.strip()]
    return {key: value for key, _, value in tags}


def _choose(draft: Form, slot: Any, label: str, options: list[str], value: str) -> str:
    return str(slot.selectbox(label, options, options.index(value) if value in options else 0, **draft.widget(label)))


def _anchors(draft: Form, plan: Plan, old: Monitor, name: str, count: int) -> str | None:
    """Offer the datasets to take anchors from, and say what the monitor will cost."""
    own = f"The first items of {name.strip()}"
    own_under_any_name: set[str] = st.session_state.setdefault(draft.key("own items"), set())
    own_under_any_name.add(own)
    chosen = st.session_state.get(draft.key(_ANCHORS), "")
    if chosen in own_under_any_name and chosen != own:  # the choice stays when the dataset is renamed
        draft.enter(_ANCHORS, own)
    sources = {each.name: each.name for each in anchors.sources_for(plan) if each.name != GOLDEN} | {own: name}
    if old.anchors and old.anchors not in sources.values() and datasets.find(old.anchors):
        sources[old.anchors] = old.anchors
    before = next((label for label, source in sources.items() if source == old.anchors), NO_ANCHORS)
    source = sources.get(_choose(draft, st, _ANCHORS, [*sources, NO_ANCHORS], before if draft.opened else ""))
    per_item = onboarding.most_calls_per_item(plan)
    found = datasets.find(source) if source else None
    if found and datasets.size(found, 1):
        text.note(
            "The anchors are judged again each day, within the budget. Each day: "
            f"{wording.expected_cost(anchors.daily_cost(found, plan, count))}"
        )
    elif source:
        text.note(f"The anchors are judged again each day, within the budget: up to {per_item * count:,} calls a day.")
    text.note(f"{_what_is_judged(plan, per_item)} Items that are there already wait for a backfill.")
    return source


def _what_is_judged(plan: Plan, calls: int) -> str:
    of_turns = [each.name for each in plan.metrics if each.spec.scope == "turn"]
    of_wholes = [each.name for each in plan.conversation_metrics]
    most = f"in up to {wording.count(calls, 'model call')}"
    if not of_wholes:
        return f"Each new item is judged on {wording.listed(of_turns)}, {most}."
    if not of_turns:
        return f"Each conversation is judged on {wording.listed(of_wholes)} once it is quiet, {most}."
    return (
        f"Each new item is judged on {wording.listed(of_turns)}, and each conversation on "
        f"{wording.listed(of_wholes)} once it is quiet, {most} for a last turn."
    )


def _buttons(draft: Form, build: Callable[[], Monitor], row: DeltaGenerator) -> None:
    opened, stored, theirs = draft.opened, draft.stored, None
    with row:
        label = "Save as a new monitor" if opened and not stored else "Save"
        save = controls.button(label, type="primary", key=draft.key(label))
        remove = bool(stored) and controls.button("Remove", key=draft.key("remove"), help="Its scores stay.")
        drafts.discard_button(draft)
    outcome = st.container()
    if opened and stored and opened.spec != stored.spec:
        sentence = "This monitor was changed after you opened it."
        theirs = drafts.conflict(draft, sentence, definitions.difference(opened.spec, stored.spec))
    with outcome, text.problems():
        if save or theirs:
            spec = build()
            if opened and theirs:
                edits.edit_monitor(theirs, on_top(opened.spec, spec, theirs.spec))
            elif opened and stored:
                edits.edit_monitor(opened, spec)
            else:
                monitors.save(spec, new=True)
            frame.switch_to(datasets.get(spec.dataset).name)
            _done(draft, "The monitor is saved.")
        if stored and confirming.confirmed(
            draft.key("removal"),
            f"Remove the monitor {stored.spec.title}? It stops judging, and its queued work is cancelled. Its "
            "scores stay.",
            "Yes, remove it",
            pressed=remove,
        ):
            monitors.remove(stored)
            _done(draft, "The monitor has stopped.")


def _done(draft: Form, sentence: str) -> None:
    draft.close()
    st.session_state[_SAVES] = st.session_state.get(_SAVES, 0) + 1
    text.done(sentence)
