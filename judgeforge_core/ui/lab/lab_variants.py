"""Variants of a judge: make them, run them side by side, compare two, and put one in use."""

import json
from dataclasses import replace

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.judging.prompt import DEFAULT_TEMPLATE
from judgeforge_core.services import access
from judgeforge_core.services.analysis import call_prices, comparison
from judgeforge_core.services.analysis.ratings_table import RatingsTable
from judgeforge_core.services.catalog import excerpts, explorer
from judgeforge_core.services.lab import experiments, rollbacks
from judgeforge_core.services.lab.experiments import IN_USE, Entry, Experiment
from judgeforge_core.services.runs import costs, runs
from judgeforge_core.services.setup import definitions
from judgeforge_core.ui.common import chat, confirming, controls, drafts, items, launching, text, urls
from judgeforge_core.ui.common.drafts import Draft
from judgeforge_core.ui.lab import scorecard
from judgeforge_core.ui.setup import judge_editor

MOST_OFFERED_EXAMPLES = 300
Variants = dict[str, Versioned[Judge]]


def show(experiment: Experiment) -> None:
    variants = {experiments.title(each): each for each in experiment.variants()}
    sides = experiment.sides()
    dev, test = sides["dev"], sides["test"]
    ratings = experiment.ratings(list(variants.values()), dev)
    board = experiment.leaderboard(ratings)
    if len(board) > 1:
        best, reference = board[0].card.name, ratings.reference()
        gain = comparison.of_columns(ratings, ratings.column(IN_USE), ratings.column(best), reference)
        text.lead("No variant beats the version in use on the dev items." if best == IN_USE else gain.conclusion)
    text.table([_row(entry) for entry in board])
    complete = {column.name for column in ratings.judges if len(column.asked) == len(ratings.rows)}
    if len(board) > 1 and (behind := [entry.card.name for entry in board if entry.card.name not in complete]):
        shared = wording.count(len(experiments.shared_rows(ratings)), "item")
        text.note(f"Ranked on the {shared} that all were run on. Run {', '.join(behind)} on the rest to use them all.")
    test_size = len(test.item_ids or ()) - len(dev.item_ids or ())
    text.note(f"{len(ratings.rows):,} labelled dev items; {test_size:,} more are held back for the test.")
    if board:
        left_out = "The examples in a variant's prompt are left out of its score."
        text.how_we_know(wording.basis(board[0].card.basis), left_out, text.KAPPA)
    if not experiment.judge.spec.makes_calls:
        if len(board) > 1:
            _compare(experiment, ratings, variants, [entry.card.name for entry in board])
        text.note("This judge's verdicts are recorded, so its variants can be read but not run or promoted.")
        controls.link("judges", "Connect a model to try your own")
        return

    draft = drafts.open_form("variant", experiment.judge.name, experiment.metric.name, stored=None)
    expanded = len(variants) == 1 or bool(draft.touched)
    if access.may("edit"):
        with st.expander("New variant", expanded=expanded, icon=":material/add:"), text.problems():
            _new_variant(draft, experiment, variants, ratings)
    active = [
        run
        for run in runs.recent(experiment.dataset, ["experiment"], 5)
        if experiment.judge.id in {j.id for j in run.plan.judges}
    ]
    if not active or launching.follow([run for run in active if runs.unfinished_judges(run)] or active[:1]):
        _run(experiment, variants, complete, dev)
    if len(board) > 1:
        _compare(experiment, ratings, variants, [entry.card.name for entry in board])
    _decide(experiment, variants, [entry.card.name for entry in board], test)
    scorecard.show_test_looks(ratings)


def _row(entry: Entry) -> dict[str, object]:
    price, latency = call_prices.of_usual_call(entry.card.column), entry.spend.median_latency_ms
    return {
        "Variant": entry.card.name,
        **scorecard.agreement_cells(entry.card),
        "Judge errors": entry.card.failed,
        "Cost of 1,000 calls": "unknown" if price is None else wording.money(price * 1000),
        "Latency": f"{latency / 1000:.2f} s" if latency is not None else None,
    }


def _new_variant(draft: Draft[None], experiment: Experiment, variants: Variants, ratings: RatingsTable) -> None:
    """The fields follow the variant that it starts from, until they are changed."""
    base = experiment.judge
    if len(variants) > 1:
        base = variants[st.selectbox("Start from", list(variants), width=300, **draft.widget("base"))]
    spec, metric, reference = base.spec, experiment.metric.spec, ratings.reference()
    shown, here = spec.examples.get(metric.name, ()), {(experiment.dataset.name, row.item_id) for row in ratings.rows}
    chosen = {example.item.id for example in shown if (example.dataset, example.item.id) in here}
    foreign = [example for example in shown if (example.dataset, example.item.id) not in here]
    labelled = [(row, label) for row, label in zip(ratings.rows, reference.values, strict=True) if label is not None]
    offered = sorted(labelled, key=lambda pair: pair[0].item_id not in chosen)[:MOST_OFFERED_EXAMPLES]
    usable = experiment.usable_as_examples([row.item_pk for row, _ in offered])
    starts = {stored.id: excerpts.answer(stored.item, 70) for stored in usable}
    offered = [(row, label) for row, label in offered if row.item_pk in starts]
    captions = {row.item_pk: f"{row.item_id} ({metric.show(label)}): {starts[row.item_pk]}" for row, label in offered}
    label = st.text_input("Name of the variant", max_chars=60, **draft.following("name", experiment.free_name()))
    worded = spec.instructions.get(metric.name) or metric.judge_instructions
    instructions = st.text_area("Instructions", height=150, **draft.following("instructions", worded))
    shots = st.multiselect(
        "Examples for the prompt, from the dev items",
        list(captions),
        format_func=lambda pk: captions[pk],
        max_selections=20,
        **draft.following(
            f"anchors:{experiment.dataset.id}", [row.item_pk for row, _ in offered if row.item_id in chosen]
        ),
    )
    chosen_items = explorer.stored_items(shots)
    for stored in (chosen_items[each] for each in shots if each in chosen_items):
        if metric.scope == "conversation" or chat.is_chat(stored.item):
            with st.container(border=True, gap="xsmall"):
                items.brief(stored, "anchor", whole=metric.scope == "conversation")
    keep = foreign and st.checkbox(
        f"Keep its {wording.count(len(foreign), 'example')} from elsewhere", True, **draft.widget("foreign")
    )
    first, second, third = st.columns(3)
    model = first.text_input("Model", **draft.following("model", spec.model))
    temperature = judge_editor.temperature_field(second, spec, draft, "temperature")
    parameters = third.text_input(
        "More parameters, as JSON",
        **draft.following("parameters", json.dumps(spec.parameters) if spec.parameters else ""),
    )
    template = st.text_area(
        "Prompt template",
        height=130,
        help="`{metrics}`, `{examples}` and `{format}` are filled in.",
        **draft.following("template", spec.template or DEFAULT_TEMPLATE),
    )
    with st.container(horizontal=True):
        pressed = st.button("Add the variant")
        drafts.discard_button(draft)
    if pressed:
        settings: experiments.VariedSettings = {
            "model": model,
            "temperature": temperature,
            "parameters": judge_editor.parse_parameters(parameters),
            "template": None if template.strip() in ("", DEFAULT_TEMPLATE) else template,
        }
        examples = [*(foreign if keep else ()), *experiment.examples(shots)]
        added = experiment.add_variant(label, experiment.varied(spec, instructions, examples, **settings))
        draft.close()
        urls.put(variant=None)
        text.done(f"Added {added.label}. Run it below.")


def _run(experiment: Experiment, variants: Variants, complete: set[str], every: Selection) -> None:
    if not access.may("edit"):
        return
    with st.container(border=True), text.problems():
        left, right = st.columns([3, 1])
        names = left.multiselect(
            "Run on the dev items",
            list(variants),
            [name for name in variants if name not in complete and not experiment.is_promoted(variants[name])][:5],
            key=f"run:{len(variants)}:{len(complete)}",
        )
        limit = right.number_input("Only the first", 1, 10**6, None, placeholder="All")
        if names:
            versions, dev = [variants[name] for name in names], replace(every, item_ids=(every.item_ids or ())[:limit])
            if launching.accept(
                costs.expected_cost(experiment.dataset, experiment.plan(versions), dev), "Run", "run variants"
            ):
                experiment.launch(versions, dev)
                st.rerun()


def _compare(experiment: Experiment, ratings: RatingsTable, variants: Variants, ranked: list[str]) -> None:
    text.heading("Two variants on the same items")
    with st.container(horizontal=True):
        a = urls.pick("A", ranked, "a", default=IN_USE, resets=["page"])
        b = urls.pick("B", [name for name in ranked if name != a], "b", resets=["page"])
    reference = ratings.reference()
    compared = comparison.of_columns(ratings, ratings.column(a), ratings.column(b), reference)
    kappa = (
        f" Kappa moves by {wording.figure(compared.kappa.value, compared.kappa.interval)}." if compared.kappa else ""
    )
    text.say(compared.conclusion + kappa)
    lists = {"Fixed": compared.fixed, "Broken": compared.broken}
    shown = urls.view(["Prompt diff", *lists], "show", resets=["page"])
    if shown in lists:
        text.note(f"{wording.count(len(lists[shown]), 'dev item')} where only {b if shown == 'Fixed' else a} is right.")
        scorecard.show_cases(ratings, lists[shown], [compared.a, compared.b], reference)
    else:
        text.code(experiment.difference(variants[a], variants[b]) or "The requests are the same.", "diff")


def _decide(experiment: Experiment, variants: Variants, ranked: list[str], test: Selection) -> None:
    text.heading("Test, then promote")
    with text.problems():
        candidates = list(dict.fromkeys([*(name for name in ranked if name != IN_USE), *variants]))
        name = urls.pick(
            "Variant", [each for each in candidates if not experiment.is_promoted(variants[each])], "variant"
        )
        versions = list({IN_USE: experiment.judge, name: variants[name]}.values())
        estimate = costs.expected_cost(experiment.dataset, experiment.plan(versions), test)
        measured: dict[tuple[int, ...], Run] = st.session_state.setdefault("test runs", {})
        # With the metrics that share the call: when a monitor's request changes, the figure is of another one.
        asked = (*experiment.plan(versions).metrics, *versions)
        key = (experiment.dataset.id, *(each.version_id for each in asked))
        state = runs.status(measured[key], with_spend=False).state if key in measured else None
        if state in (None, "cancelled") and launching.accept(estimate, "Measure on the test items", "measure on test"):
            measured[key] = experiment.launch(versions, test, title="Test items")
            st.rerun()
        if state == "finished":
            ratings = experiment.ratings(versions, test)
            if name != IN_USE:
                compared = comparison.of_columns(
                    ratings, ratings.column(IN_USE), ratings.column(name), ratings.reference()
                )
                text.lead(f"On the test items: {compared.conclusion}")
            on_test = experiment.leaderboard(ratings)
            text.table([_row(entry) for entry in on_test])
            text.how_we_know(*(wording.basis(entry.card.basis) for entry in on_test))
        st.caption(
            "The test figure is the one to quote. It is measured with the request that the monitor sends, and "
            "each look is counted."
        )
        _promote_or_roll_back(experiment, variants[name])


def _promote_or_roll_back(experiment: Experiment, variant: Versioned[Judge]) -> None:
    judge, name, back = (
        experiment.judge,
        experiments.title(variant),
        rollbacks.find(experiment.judge, experiment.metric),
    )
    with st.container(horizontal=True):
        label = "Promote" if name == IN_USE else plain(f"Promote {name}")
        pressed = controls.button(label, icon=":material/upgrade:", disabled=name == IN_USE)
        rolls_back = bool(back and controls.button(f"Roll back to version {back.to.version}", icon=":material/undo:"))
    if back and back.shared:
        question = f"This changes what all metrics of {judge.name} share: {', '.join(back.shared)}. Roll back?"
        difference = definitions.difference(judge.spec, back.spec)
        key = f"roll back:{judge.version_id}:{experiment.metric.id}"
        rolls_back = confirming.confirmed(key, question, "Yes, roll back", pressed=rolls_back, difference=difference)
    if rolls_back:
        text.done(f"{experiment.roll_back().label} for {experiment.metric.name}, as a new version of {judge.name}.")
    note = f"In use: version {judge.version} of {judge.name}" + (f" ({judge.label})." if judge.label else ".")
    if back:
        note += (
            f" Rolling back undoes the last change for {experiment.metric.name}; other metrics keep their instructions."
        )
    if back and back.shared:
        note += f" It also restores what all metrics share: {', '.join(back.shared)}."
    text.note(note)
    if name != IN_USE and confirming.confirmed(
        f"promote:{variant.version_id}:{experiment.metric.id}",
        f"Put {name} in the place of version {judge.version} of {judge.name}? Its monitors use it from their next "
        "item on, unless they are pinned.",
        "Yes, promote it",
        pressed=pressed,
        difference=experiment.difference(judge, variant),
    ):
        promoted = experiment.promote(variant)
        urls.put(variant=IN_USE)  # or the next best would be offered under the same finger
        text.done(f"{name} is now version {promoted.version} of {judge.name}, from the next item on.")
