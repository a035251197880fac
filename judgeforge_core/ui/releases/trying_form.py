"""The form of a new try: who answers, who judges, and what it costs."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import validated
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.tries import MOST_QUESTIONS, Bot, Try, TryRequest
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import curation
from judgeforge_core.services.lab.tries import bots, lifecycle, planning, sentences
from judgeforge_core.ui.common import controls, drafts, launching, text
from judgeforge_core.ui.common.drafts import Draft
from judgeforge_core.ui.releases import judge_on

_MODEL, _BOT = "A model with a system prompt", "My bot's address"
_FORMATS = {"chat": "OpenAI's chat format", "plain": '{"input": ...} answered by {"output": ...}'}
_NAMES = {"name": "Name of this version", "address": "Address", "system_prompt": "System prompt"}
_NEW_BOT = Bot(address="http://localhost")


def show(dataset: Dataset, catalog: Catalog, earlier: Sequence[Try]) -> None:
    """Draw the form, filled in like the last try."""
    if not access.may("edit"):
        controls.say_who_may("start a try")
        return
    draft = drafts.open_form("try", dataset.name, stored=None)
    last = earlier[0].request if earlier else None
    models = [each.name for each in planning.models(catalog)]
    usual = _BOT if not models or (last and last.bot) else _MODEL
    who = st.radio("Who answers", [_MODEL, _BOT], horizontal=True, **draft.following("who", usual))
    answerer, key = (_model(draft, catalog, models, last), "") if who == _MODEL else _bot(draft)
    fields = _judging(draft, dataset, catalog, last)
    if not answerer or not (fields["metrics"] or fields["rubric"]):
        wanted = "Type a system prompt" if who == _MODEL else "Enter the address"
        st.caption(f"{'Choose what to judge on' if answerer else wanted} to see the calls and the cost.")
        return
    request = validated(TryRequest, fields | answerer, _NAMES)
    cost = planning.expected_cost(dataset, request)
    said = sentences.expected_cost(request, cost.answering, cost.judging + cost.baseline)
    if launching.accept(cost.total, "Try it", f"try:{dataset.id}", said=said):
        lifecycle.start(dataset, request, key, in_worker=True)
        draft.close()
        st.rerun()
    drafts.discard_button(draft)


def start_from(dataset: Dataset, earlier: Try) -> None:
    """Fill in the form like an earlier try."""
    draft, request = drafts.open_form("try", dataset.name, stored=None), earlier.request
    draft.enter("who", _BOT if request.bot else _MODEL)
    if request.bot:
        draft.enter("address", request.bot.address)
    else:
        draft.enter("model", request.model)
        draft.enter("prompt", request.system_prompt)


def _model(draft: Draft[None], catalog: Catalog, models: list[str], last: TryRequest | None) -> dict[str, Any]:
    if not models:
        launching.invite_a_model(catalog)
        return {}
    model = st.selectbox(
        "Model",
        models,
        help="A judge's connection, with its key, limits and prices.",
        **draft.following("model", last.model if last and last.model in models else models[0]),
    )
    prompt = st.text_area(
        "System prompt",
        height=180,
        help="The model also gets each item's context, and never its reference answer.",
        **draft.following("prompt", last.system_prompt if last else ""),
    )
    return {"model": model, "system_prompt": prompt} if (prompt or "").strip() else {}


def _bot(draft: Draft[None]) -> tuple[dict[str, Any], str]:
    addresses = [each.bot.address for each in bots.listing()]
    left, middle, right = st.columns([3, 3, 2])
    address = left.text_input(
        "Address",
        placeholder="https://bot.example.com/v1/chat/completions",
        **draft.following("address", addresses[0] if addresses else ""),
    )
    address = (address or "").strip()
    known = bots.find(address)
    usual = known.bot if known else _NEW_BOT
    shape = middle.selectbox(
        "Format", list(_FORMATS), format_func=_FORMATS.__getitem__, **draft.following("format", usual.format)
    )
    # Each address has a field of its own, so a key that was typed for one never follows to another.
    key = right.text_input(
        "Key",
        type="password",
        placeholder="Stored" if known and known.has_key else "None",
        help="Sent as a bearer token, to this address only. It is stored encrypted.",
        **draft.widget(f"key:{address}", disabled=not address),
    )
    with st.expander("Limits and other addresses"):
        first, second, third, fourth = st.columns(4)
        fields = {
            "timeout": first.number_input(
                "Seconds for an answer", 0.01, 3600.0, step=10.0, **draft.following("timeout", float(usual.timeout))
            ),
            "max_in_flight": second.number_input(
                "Calls at once", 1, 64, **draft.following("at once", usual.max_in_flight)
            ),
            "max_per_minute": third.number_input(
                "Calls a minute",
                1,
                10**7,
                None,
                placeholder="No limit",
                **draft.following("pace", usual.max_per_minute),
            ),
            "model": fourth.text_input("Model name to send", **draft.following("bot model", usual.model)),
        }
        for each in addresses:
            with st.container(horizontal=True, vertical_alignment="center"):
                text.say(each)
                st.button("Use", key=f"use-bot:{each}", on_click=draft.enter, args=("address", each))
                st.button("Forget", key=f"forget-bot:{each}", on_click=bots.forget, args=(each,), help="With its key.")
    if not address:
        return {}, ""
    return {"bot": validated(Bot, fields | {"address": address, "format": shape}, _NAMES)}, key or ""


def _judging(draft: Draft[None], dataset: Dataset, catalog: Catalog, last: TryRequest | None) -> dict[str, Any]:
    raters = [each.name for each in catalog.raters()]
    rubrics = [each.name for each in catalog.every(Rubric)]
    metrics = [each.name for each in catalog.every(Metric) if each.spec.type != "pairwise"]
    rater, what = _usual_judging(dataset, last)
    others = [each.name for each in datasets.listing() if each.id != dataset.id and not each.simulated]
    left, right = st.columns(2)
    with left:
        usual = [each for each in what if each in judge_on.options(rubrics, metrics)]
        rubric, named = judge_on.choose(rubrics, metrics, **draft.following("what", usual))
    judge = right.selectbox(
        "Judge or jury", raters, **draft.following("judge", rater if rater in raters else next(iter(raters), None))
    )
    first, second, third = st.columns([3, 3, 2])
    name = first.text_input("Name of this version", **draft.following("name", planning.suggested_name(dataset)))
    baseline = second.selectbox(
        "Compare with",
        ["", *others],
        format_func=lambda each: each or "The set's own answers, if any",
        **draft.following("baseline", last.baseline if last and last.baseline in others else ""),
    )
    limit = third.number_input(
        "Only the first",
        1,
        MOST_QUESTIONS,
        None,
        placeholder="All questions",
        **draft.following("limit", last.limit if last else None),
    )
    fields = {"name": (name or "").strip() or None, "judge": judge, "baseline": baseline or None, "limit": limit}
    return fields | {"rubric": rubric, "metrics": named}


def _usual_judging(dataset: Dataset, last: TryRequest | None) -> tuple[str | None, list[str]]:
    """Name the judge and the choices of the last try, else of the dataset's last run."""
    if last:
        rater, rubric, metrics = last.judge, last.rubric, list(last.metrics)
    elif plan := curation.usual_plan(dataset):
        rater, rubric = plan.deciders[0].name, plan.rubric.name if plan.rubric else None
        metrics = [each.name for each in plan.metrics]
    else:
        return None, []
    return rater, judge_on.options([rubric], ()) if rubric else judge_on.options((), metrics)
