"""Edit a rubric's weights, floors and bucket rules, and see at once what that does to a stored run."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeforge_core import wording
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.merging import on_top
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric, Weighing
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services import access
from judgeforge_core.services.analysis import buckets, run_summaries
from judgeforge_core.services.analysis.buckets import BucketCard
from judgeforge_core.services.analysis.results import Summary
from judgeforge_core.services.catalog import lookup
from judgeforge_core.services.setup import definitions
from judgeforge_core.ui.common import drafts, text
from judgeforge_core.ui.common.drafts import Draft
from judgeforge_core.ui.setup import editing

TOTAL = "the total"


def show() -> None:
    draft = editing.choose("Rubric", definitions.listing(Rubric, archived=True), "rubric", "New rubric…")
    opened = draft.opened
    listed = [entry.metric for entry in opened.spec.metrics] if opened else []
    # An archived metric keeps its place, for when it is restored.
    metrics = {m.name: m.spec for m in definitions.listing(Metric, archived=True) if not m.archived or m.name in listed}
    name = opened.name if opened else st.text_input("Name", max_chars=100, **draft.widget("name"))
    description = st.text_area("Description", opened.spec.description if opened else "", 80, **draft.widget("about"))
    chosen = st.multiselect("Metrics", list(metrics), listed, **draft.widget("metrics"))
    label = editing.version_note(draft)
    build = None
    with st.container(), text.problems():
        if chosen:
            st.caption(
                "A floor is the worst value at which an answer can still be good. For pass or fail, 1 demands a pass."
            )
            start = opened.spec if opened else Rubric.parse(name="-", metrics=chosen)
            weighing = controls(start, {each: metrics[each] for each in chosen}, draft)
            text.note(f"Totals run from {weighing.low:g} to {weighing.high:g}.")
            editing.show_affected_monitors(opened)
            build = partial(weighing.rubric.changed, name=name, description=description)
        else:
            st.caption("Choose at least one metric.")
    editing.save_buttons(draft, build, partial(definitions.save, label=label))
    editing.show_versions(opened)


def controls(
    rubric: Rubric, metrics: dict[str, Metric], draft: Draft[Any], unjudged: Sequence[Metric] = ()
) -> Weighing:
    """Draw weights, floors and rules, and give the weighing that they make. Raise `InputError` if they make none."""
    before = {entry.metric: entry for entry in rubric.metrics}
    entries = []
    for name, metric in metrics.items():
        label, weight, floor = st.columns([2, 1, 1], vertical_alignment="bottom")
        label.markdown(f"**{plain(name)}** :small[{plain(wording.measure(metric))}]")
        entries.append(
            {
                "metric": name,
                "weight": weight.number_input(
                    plain(f"Weight of {name}"),
                    0.0,
                    1e6,
                    float(before[name].weight) if name in before else 1.0,
                    0.05,
                    **draft.widget(f"weight:{name}"),
                ),
                "floor": _optional(
                    floor,
                    f"Floor of {name}",
                    draft.following(f"floor:{name}", before[name].floor if name in before else None),
                    disabled=not metric.has_direction,
                ),
            }
        )
    good, poor = st.columns(2)
    thresholds = {
        "good_at": _optional(good, "Good from a total of", draft.following("good", rubric.good_at), "70% of the scale"),
        "poor_at": _optional(
            poor, "Poor up to a total of", draft.following("poor", rubric.poor_at), "40% of the scale"
        ),
    }
    weighing = Weighing(
        rubric.changed(metrics=entries, buckets=_rules(rubric, list(metrics), draft), **thresholds), metrics, unjudged
    )
    weighing.check()
    for name, floor_value in weighing.blind_spots().items():
        with st.container(horizontal=True, vertical_alignment="center"):
            text.alert(
                "warning",
                f"An answer with the worst possible {name} is still good when the other metrics are at their best.",
            )
            st.button(
                plain(f"Set a floor of {floor_value:g}"),
                disabled=not access.may("edit"),
                key=draft.key(f"fix:{name}"),
                on_click=draft.enter,
                args=(f"floor:{name}", floor_value),
            )
    return weighing


def what_if(run: Run, found: Summary) -> None:
    """Show the run's totals and buckets under other settings, from its stored scores and with no call."""
    assert run.plan.rubric
    before, labels = run.plan.weighing, run_summaries.bucket_labels(run, found)
    result, draft = (
        st.container(),
        drafts.open_form("what if", str(run.id), stored=lookup.stored(Rubric, before.rubric.name)),
    )
    with text.problems():
        after = controls(
            run.plan.rubric.spec,
            {metric.name: metric.spec for metric in run.plan.metrics},
            draft,
            run.plan.unjudged,
        )
        with result:
            sides = {"As run": before, "With these settings": after}
            totals = {name: found.outcomes.totals(weighing) for name, weighing in sides.items()}
            cards = {name: buckets.card(found, weighing, labels) for name, weighing in sides.items()}
            rows: list[dict[str, object]] = [
                {"": "Mean total"} | {n: wording.figure(t.mean, t.interval) for n, t in totals.items()}
            ]
            rows += [
                {"": word.capitalize()} | {n: t.verdicts.get(word, 0) for n, t in totals.items()}
                for word in ("good", "fair", "poor")
            ]
            named = sorted({bucket for card in cards.values() if card for bucket in card.buckets})
            for bucket in (*named, None) if named else ():
                rows.append(
                    {"": f"Right on {bucket or 'all buckets'}"}
                    | {n: _right(card, bucket) for n, card in cards.items() if card}
                )
            text.table(rows)
        if after.rubric != before.rubric:
            _offer_to_save(draft, before.rubric, after.rubric)
    drafts.discard_button(draft)


def _offer_to_save(draft: Draft[Versioned[Rubric]], as_run: Rubric, tried: Rubric) -> None:
    """Only what was tried is saved, so that edits made since the run stay."""
    current = draft.stored
    if [entry.metric for entry in current.spec.metrics] != [entry.metric for entry in tried.metrics]:
        st.caption("The rubric has other metrics than this run, so make the change on the Metrics page.")
    elif current.spec != (wanted := on_top(as_run, tried, current.spec)):
        seen, draft.shown = draft.shown, current
        text.code(definitions.difference(current.spec, wanted), "diff")
        editing.show_affected_monitors(current)
        if access.may("edit") and st.button("Save as the rubric's next version"):
            saved = definitions.save(wanted, based_on=seen.version)
            text.done(f"Saved version {saved.stored.version} of {saved.stored.name}.")


def bucket_card(card: BucketCard, rubric: Rubric) -> None:
    overall, asked = card.accuracy(), card.accuracy(with_prefiltered=False)
    text.lead(
        f"The judge is right on {card.correct():,} of {wording.count(overall.n, 'item')}: "
        f"{wording.rate(overall)}. Kappa is {wording.figure(card.kappa.value, card.kappa.interval)}."
    )
    text.note(
        f"Without the items that the pre-filter answered: {wording.rate(asked)}. A total between the rules counts "
        f"as wrong; {card.failed():,} failed and are left out."
    )
    rules = {buckets.folded(rule.bucket): str(rule) for rule in rubric.buckets}
    text.table(
        [
            {"Bucket": b, "Right when": rules[b], "Right": _right(card, b), "Judge errors": card.failed(b)}
            for b in card.buckets
        ]
    )


def _optional(
    slot: DeltaGenerator, label: str, field: dict[str, Any], empty: str = "None", *, disabled: bool = False
) -> float | None:
    """A number that can be cleared. Given as `value`, it would come back."""
    field = field | {"disabled": True} if disabled else field
    return slot.number_input(plain(label), value=None, step=1.0, format="%g", placeholder=empty, **field)


def _right(card: BucketCard, bucket: str | None) -> str:
    share = card.accuracy(bucket)
    return f"{card.correct(bucket):,} of {share.n:,} ({wording.percents(share.interval)})"


def _rules(rubric: Rubric, metrics: list[str], draft: Draft[Any]) -> list[dict[str, object]]:
    with st.expander("Bucket rules", expanded=bool(rubric.buckets)):
        st.caption(
            "For golden sets whose items carry a `bucket` or `label`: when the judge counts as right about each."
        )
        count = st.number_input("Buckets", 0, 12, len(rubric.buckets), width=140, **draft.widget("buckets"))
        rules: list[dict[str, object]] = []
        for place in range(count):
            old = rubric.buckets[place] if place < len(rubric.buckets) else None
            name, on, least, most = st.columns(4)
            options = list(dict.fromkeys([TOTAL, *metrics, *([old.metric] if old and old.metric else [])]))
            bucket = name.text_input("Bucket", old.bucket if old else "", **draft.widget(f"bucket:{place}"))
            metric = on.selectbox(
                plain(f"Rule for {bucket} is on"),
                options,
                options.index(old.metric) if old and old.metric in options else 0,
                **draft.widget(f"on:{place}"),
            )
            bounds = {
                "at_least": _optional(
                    least, f"{bucket} at least", draft.following(f"least:{place}", old and old.at_least)
                ),
                "at_most": _optional(most, f"{bucket} at most", draft.following(f"most:{place}", old and old.at_most)),
            }
            if bucket.strip():
                rules.append({"bucket": bucket, "metric": None if metric == TOTAL else metric, **bounds})
    return rules
