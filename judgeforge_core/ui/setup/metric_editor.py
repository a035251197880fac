"""Create or edit a metric: its fields, its exact prompt, and a trial on a few items."""

from functools import partial
from typing import Any, get_args

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.errors import validated
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric, MetricType
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services import access
from judgeforge_core.services.catalog import conversations
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.scoring import trials
from judgeforge_core.services.setup import definitions, preview
from judgeforge_core.ui.common import controls, frame, items, text, urls
from judgeforge_core.ui.setup import editing, rewordings
from judgeforge_core.ui.setup.editing import Editor

TRIED_ITEMS = 3
_TYPES = {
    "boolean": "Pass or fail",
    "numeric": "A number",
    "categorical": "One of several categories",
    "text": "Free text",
    "pairwise": "Which of two answers is better",
}
_SCOPES = {"turn": "Each answer", "conversation": "Each whole conversation"}
_ON_THE_PAGE = {
    "min": "Lowest",
    "max": "Highest",
    "good": "Those that count as good",
    "judge_instructions": "Instructions for the judge",
    "explanation": "Explanation for people",
    "when_unchanged": "The value when the output equals the input",
}


def show() -> None:
    draft = editing.choose("Metric", definitions.listing(Metric, archived=True), "metric", "New metric…")
    opened, catalog = draft.opened, Catalog()
    if opened:
        rewordings.show(opened)
    fields = _fields(draft)
    label = editing.version_note(draft)
    metric, join, named = None, True, bool(fields["name"].strip())
    with st.container(), text.problems():
        if named:
            metric = validated(Metric, fields, _ON_THE_PAGE)
            if opened:
                _consequences(opened, metric, catalog)
            else:
                join = _offer_to_join(draft, metric)
    build = partial(Metric.parse, **fields) if metric or not named else None
    editing.save_buttons(draft, build, partial(definitions.save, label=label, join_default=join))
    if metric:
        with text.problems():
            _prompt_and_trial(metric, catalog)
    editing.show_versions(opened)


def _consequences(opened: Versioned[Metric], metric: Metric, catalog: Catalog) -> None:
    if metric.scope != opened.spec.scope:
        st.warning(
            "This changes the scope, which makes a new scale: a value for one answer is none for a conversation. "
            "Earlier scores and labels are kept, but are not averaged or compared with new ones."
        )
    elif metric.value_schema != opened.spec.value_schema:
        st.warning(
            "This changes the scale. Earlier scores and labels are kept, but are not averaged or compared "
            "with new ones."
        )
    elif metric.meaning != opened.spec.meaning:
        st.info("After this rewording, earlier audit labels correct the rate only once you confirm them here.")
    if own := [judge.name for judge in catalog.model_judges() if judge.spec.instructions.get(metric.name)]:
        text.alert(
            "warning",
            f"These instructions do not reach {' or '.join(own)}, which has its own from the Prompt lab. "
            "The Judges page can make it follow the metric again.",
        )
    editing.show_affected_monitors(opened)
    editing.regression_offer(opened, metric)


def _offer_to_join(draft: Editor[Metric], metric: Metric) -> bool:
    joining = definitions.would_join(metric)
    if not (joining and access.may("edit")):
        return False
    join = st.checkbox("Add it to the default rubric", True, **draft.widget("join"))
    if not join:
        st.caption("No monitor judges it until you put it in a rubric.")
    elif joining.monitors:
        text.alert(
            "info",
            "These monitors will judge it from their next item on, at their judges' cost: "
            f"{'; '.join(joining.monitors)}.",
        )
    else:
        st.caption("No monitor would judge it yet. Saving starts no calls.")
    return join


def _fields(draft: Editor[Metric]) -> dict[str, Any]:
    opened = draft.opened
    old = opened.spec if opened else Metric(name="-", type="boolean")
    left, right = st.columns(2)
    types = sorted(get_args(MetricType), key=list(_TYPES).index)
    name = opened.name if opened else urls.get("name") or st.session_state.get(draft.key("name"), "")
    fields: dict[str, Any] = {
        "name": left.text_input("Name", max_chars=100, **draft.following("name", name, disabled=bool(opened))),
        "type": right.selectbox(
            "Type", types, types.index(old.type), lambda each: _TYPES[each], **draft.widget("type")
        ),
    }
    if fields["type"] != "pairwise":
        fields["scope"] = st.radio(
            "What it judges",
            list(_SCOPES),
            list(_SCOPES).index(old.scope),
            lambda each: _SCOPES[each],
            help="A conversation is the items that share a session_id, or one item without any. It gets one score.",
            horizontal=True,
            **draft.widget("scope"),
        )
    if fields["type"] == "numeric":
        scale = (old.min, old.max, old.step) if old.type == "numeric" else (1.0, 5.0, 1.0)
        for slot, end, label, value in zip(
            st.columns(3), ("min", "max", "step"), ("Lowest", "Highest", "Step"), scale, strict=True
        ):
            field = draft.following(end, None if value is None else float(value))
            fields[end] = slot.number_input(label, value=None, step=1.0, format="%g", placeholder="None", **field)
    if fields["type"] == "categorical":
        left, right = st.columns(2)
        fields["categories"] = left.multiselect(
            "Categories",
            old.categories,
            old.categories,
            accept_new_options=True,
            placeholder="Type one, then Enter",
            **draft.widget("categories"),
        )
        fields["good"] = right.multiselect(
            "Those that count as good",
            fields["categories"],
            [each for each in old.good if each in fields["categories"]],
            **draft.widget("good"),
        )
    fields["judge_instructions"] = st.text_area(
        "Instructions for the judge",
        old.judge_instructions,
        150,
        placeholder="Say what counts and what does not.",
        **draft.widget("instructions"),
    )
    fields["explanation"] = st.text_area(
        "Explanation for people, shown in the FAQ", old.explanation, 80, **draft.widget("explanation")
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        fields["requires_reference"] = st.checkbox(
            "Needs the reference", old.requires_reference, **draft.widget("reference")
        )
        fields["requires_context"] = st.checkbox("Needs the context", old.requires_context, **draft.widget("context"))
        fields["requires_steps"] = st.checkbox(
            "Needs the steps",
            old.requires_steps,
            help="The judge sees the tools that were offered, and each call with its result.",
            **draft.widget("steps"),
        )
        fields["sees_all"] = st.checkbox(
            "Sees all that there is",
            old.sees_all,
            help="The judge sees the reference, context and steps of the items that have them, in a call of its own.",
            **draft.widget("sees all"),
        )
        if fields["type"] in ("numeric", "boolean"):
            good_way = "Higher is better" if fields["type"] == "numeric" else "True is good"
            fields["higher_is_better"] = st.checkbox(good_way, old.higher_is_better, **draft.widget("direction"))
    if fields["type"] == "numeric" and fields["scope"] == "turn":
        with st.expander("For rewrites", type="compact"):
            fields["when_unchanged"] = st.number_input(
                "The value when the output equals the input, given without a call",
                value=None,
                step=1.0,
                format="%g",
                **draft.following("unchanged", old.when_unchanged),
            )
    return fields


def _prompt_and_trial(metric: Metric, catalog: Catalog) -> None:
    usable = {judge.name: judge.spec for judge in catalog.model_judges()}
    judge = usable[st.selectbox("With the judge", list(usable), width=400)] if usable else None
    dataset, unit = frame.current(), wording.unit(metric, "item")
    sample = preview.items_to_try(dataset, metric, TRIED_ITEMS) if dataset else []
    with st.expander("The exact prompt"):
        first = conversations.as_seen_by(metric, sample[0]) if sample else None
        shown = preview.preview(judge or Judge(name="-", provider="openai", model="-"), metric, first, dataset)
        text.note(f"System prompt (hash {shown.hash}). {shown.company}")
        text.code(shown.system)
        st.caption(f"The {unit}")
        text.code(shown.user)
    if not judge:
        controls.link("judges", "Connect a model to try this metric")
    elif not (sample and dataset) or dataset.simulated:
        st.caption("To try it, choose a dataset of real items that have what the metric needs.")
    elif controls.button(
        f"Try the draft on {wording.count(len(sample), unit)}", help="One call each. No score is stored."
    ):
        with st.spinner("Judging"):
            tried = trials.try_out(judge, metric, sample)
        for stored, trial in zip(sample, tried, strict=True):
            with st.container(border=True, gap="xsmall"):
                items.brief(stored, "tried", whole=metric.scope == "conversation")
                verdict = trial.verdict
                text.bold(metric.show(verdict.value) or verdict.status)
                st.text(verdict.explanation)
