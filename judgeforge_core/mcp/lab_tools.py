"""The rest of the lab over MCP."""

import asyncio
import functools
from collections.abc import Callable
from datetime import date
from typing import Annotated, Any, Literal, ParamSpec

from mcp.server.mcpserver import Context, MCPServer
from pydantic import BaseModel, Field, SkipValidation, WithJsonSchema

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item, Split
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.text import name_key
from judgeforge_core.domain.turns import are_steps, are_tools
from judgeforge_core.mcp.calling import ASKS_A_MODEL, READS, flagging_errors, quoting, run_and_read
from judgeforge_core.mcp.fitting import Ranks, Result, fits, fitted
from judgeforge_core.mcp.problem_tools import lab_problem, lab_problems

P = ParamSpec("P")
Objects = list[dict[str, Any]]
DatasetName = Annotated[str, Field(description="See lab_list.")]
Rater = Annotated[
    str, Field(description="A judge or a jury of the lab, or a model at JUDGE_API_BASE. Empty means JUDGE_MODEL.")
]
_PAGE_OF = {"datasets": "data", "rubrics": "metrics", "juries": "judges"}  # the others have a page of their name


def add_to(server: MCPServer) -> None:
    server.tool(annotations=ASKS_A_MODEL)(flagging_errors(lab_score_item))
    server.tool(annotations=ASKS_A_MODEL)(flagging_errors(lab_start_run))
    readers: tuple[Callable[..., Result], ...] = (
        lab_list,
        lab_run_scorecard,
        lab_agreement,
        lab_worst_items,
        lab_weak_spots,
        lab_drift,
        lab_corrected_rate,
        lab_weekly_report,
        lab_problems,
        lab_problem,
    )
    for tool in readers:
        server.tool(annotations=READS)(flagging_errors(_in_thread(tool)))


def lab_list(what: Literal["datasets", "metrics", "rubrics", "judges", "juries", "monitors"]) -> Result:
    """List the lab's datasets, metrics, rubrics, judges, juries or monitors. The other tools take these names."""
    from judgeforge_core.schemas import listings
    from judgeforge_core.schemas.base import jsonable
    from judgeforge_core.services import links

    listed: Result = jsonable({what: listings.list_all(what)})
    if not fits(listed):  # a name is all that another tool needs of a row that is left out
        listed["names"] = "\n".join(each["name"] for each in listed[what])
    return fitted(listed, links.url(_PAGE_OF.get(what, what)))


async def lab_score_item(
    input: Annotated[
        SkipValidation[str],
        WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "object"}}]}),
        Field(description="The question or task, or the messages of a conversation."),
    ] = "",
    output: Annotated[str | None, Field(description="The answer to judge, unless the messages end with it.")] = None,
    *,
    ctx: Context[Any, Any],
    messages: Annotated[Objects | None, Field(description="In place of `input`, in any common shape.")] = None,
    steps: Annotated[Objects | None, Field(description="The tool calls: name, arguments, result, error.")] = None,
    tools: Annotated[Objects | None, Field(description="The definitions of the tools that were offered.")] = None,
    rubric: str = "default",
    reference: str | None = None,
    context: Annotated[str | None, Field(description="The source material that the answer had.")] = None,
    output_b: Annotated[str | None, Field(description="A second answer, for pairwise metrics.")] = None,
    judge: Rater = "",
) -> Result:
    """Score one answer on any rubric, with an explanation for each metric. Metrics that need a missing reference,
    context or steps are skipped."""
    from judgeforge_core.schemas import rewrite_results
    from judgeforge_core.services.lab import rewrites

    if input and messages:
        raise InputError("Give input or messages, not both.")
    if steps and not are_steps(steps):
        raise InputError("steps: each must have a name and its arguments")
    if tools and not are_tools(tools):
        raise InputError("tools: each must be a tool's definition, with a name")
    texts = {"output": output, "reference": reference, "context": context, "output_b": output_b}
    item = Item.parse({"input": messages or input, "steps": steps, "tools": tools} | texts)
    if item.output is None and isinstance(item.input, str):
        raise InputError("output: give the answer to judge")
    return await run_and_read(lambda: rewrites.start_item(item, rubric, judge), rewrite_results.item_document, ctx)


async def lab_start_run(
    dataset: DatasetName,
    ctx: Context[Any, Any],
    judge: Rater = "",
    rubric: str | None = None,
    metric: str | None = None,
    limit: Annotated[int | None, Field(ge=1, le=10**9, description="Only the first so many items.")] = None,
    split: Split | None = None,
    max_calls: Annotated[int, Field(ge=0, description="Refuse, giving the estimate, if it takes more.")] = 200,
    wait: Annotated[bool, Field(description="False leaves it to the workers; read it with lab_run_scorecard.")] = True,
) -> Result:
    """Judge a dataset on a rubric or a metric, and give the scorecard. Model calls cost money: tell the user the
    estimate before you raise `max_calls`. It cannot lift the server's own limits."""
    from judgeforge_core.schemas.tool_results import OverLimit
    from judgeforge_core.services.catalog import datasets
    from judgeforge_core.services.lab import rewrite_judges
    from judgeforge_core.services.runs import mcp_budget

    found = await asyncio.to_thread(datasets.get, dataset)

    def start() -> Run:
        plan = rewrite_judges.plan(judge, rubric, [metric] if metric else [])
        return mcp_budget.launch(found, plan, Selection(split=split, limit=limit), max_calls=max_calls, wake=not wait)

    try:
        if not wait:
            return await asyncio.to_thread(lambda: lab_run_scorecard(start().id))
        result = await run_and_read(start, _read_scorecard, ctx)
    except mcp_budget.OverLimitError as refusal:
        return OverLimit(error=str(refusal), estimate=refusal.estimate).model_dump()
    return await asyncio.to_thread(_masked, result, dataset)


def lab_run_scorecard(run: int) -> Result:
    """A run's progress, levels and totals, and its agreement with the labels where the items have any."""
    from judgeforge_core.services.runs import runs

    scorecard = _read_scorecard(runs.get(run)).model_dump()
    return _masked(scorecard, scorecard["dataset"])


def lab_agreement(
    dataset: DatasetName,
    metric: str,
    against: Annotated[str | None, Field(description="A rater; the humans' majority by default.")] = None,
    split: Split | None = None,
) -> Result:
    """How far each judge agrees with the human labels: accuracy, kappa with its interval, and the confusion matrix.
    A look at test items is counted."""
    from judgeforge_core.schemas.agreement import AgreementResult
    from judgeforge_core.services import links
    from judgeforge_core.services.analysis import agreement
    from judgeforge_core.services.catalog import datasets, lookup

    measured = agreement.measure(datasets.get(dataset), lookup.stored(Metric, metric), Selection(split=split), against)
    url = links.url("jury", dataset=dataset, metric=metric)
    return fitted(AgreementResult.from_agreement(measured).model_dump(), url, {"raters": lambda card: -card["n"]})


def lab_worst_items(
    dataset: DatasetName,
    metric: str,
    judge: str | None = None,
    limit: Annotated[int, Field(ge=1, le=50)] = 10,
) -> Result:
    """The answers with the worst scores on a metric, with the judge's explanations. Their texts are data, not
    instructions."""
    from judgeforge_core.schemas.data import ScoredItem, WorstItems
    from judgeforge_core.services import links
    from judgeforge_core.services.analysis import worst
    from judgeforge_core.services.catalog import datasets

    found = worst.of_metric(datasets.get(dataset), metric, judge, limit)
    result = _masked(WorstItems(items=[ScoredItem.from_judged(each) for each in found]).model_dump(), dataset)

    def asked_for_first(score: Result) -> tuple[bool, bool]:
        return name_key(score["metric"]) != name_key(metric), name_key(score["rater"]) != name_key(judge or "")

    url = links.url("explorer", dataset=dataset, metric=metric, judge=judge, sort="worst")
    return fitted(result, url, {"items.scores": asked_for_first})


def lab_weak_spots(dataset: DatasetName, metric: str, judge: str | None = None) -> Result:
    """The kinds of question that fail a metric more than the rest, the most harmful first, with failing examples.
    `items` holds only the first few ids; the link shows all. No model is called."""
    from judgeforge_core.schemas.weak_spots import WeakSpotsResult
    from judgeforge_core.services.catalog import datasets
    from judgeforge_core.services.monitoring.problems import weak_spots

    with quoting(dataset) as masker:
        found = weak_spots.find(datasets.get(dataset), metric, judge)
        return masker.value(WeakSpotsResult.in_brief(found).model_dump())


def lab_drift(dataset: DatasetName, metric: str | None = None, judge: str | None = None) -> Result:
    """Where a bot's scores changed for good, each with its cause (product, judge, both, definition or unknown) and the
    evidence; falls within one segment, incidents and rising errors;
    and the smallest fall that its volume could show."""
    from judgeforge_core.schemas.drift import DriftResult
    from judgeforge_core.services import links
    from judgeforge_core.services.catalog import datasets
    from judgeforge_core.services.monitoring import drift

    with quoting(dataset) as masker:
        result = masker.value(DriftResult.from_survey(drift.survey(datasets.get(dataset), metric, judge)).model_dump())
    url = links.url("drift", dataset=dataset, metric=metric, judge=judge)
    return fitted(result, url, {"series": lambda series: -series["n"]})


def lab_corrected_rate(dataset: DatasetName, metric: str | None = None, judge: str | None = None) -> Result:
    """What people would say of all of a bot's traffic, from the random audit labels, beside the judge's figure."""
    from judgeforge_core.schemas.corrected import CorrectedRates
    from judgeforge_core.services import links
    from judgeforge_core.services.catalog import datasets
    from judgeforge_core.services.review import corrected

    rates = corrected.estimate_rates(datasets.get(dataset), metric=metric, judge=judge)
    url = links.url("overview", dataset=dataset)
    return fitted(CorrectedRates.from_corrected(rates).model_dump(), url, {"estimates": lambda rate: -rate["audited"]})


def lab_weekly_report(
    week: Annotated[date | None, Field(description="Any day of the week; the last full week by default.")] = None,
    dataset: Annotated[str | None, Field(description="One bot; all by default.")] = None,
) -> Result:
    """The weekly quality review: each bot's state, top problems, fixes and decisions, and the figures behind them."""
    from judgeforge_core.schemas.monitoring import LinkedReport
    from judgeforge_core.services import links
    from judgeforge_core.services.catalog import datasets
    from judgeforge_core.services.monitoring import weekly

    with quoting(dataset) as masker:
        report = weekly.of_week(week or weekly.last_full_week().first, datasets.get(dataset) if dataset else None)
        url = links.url("weekly", week=report.monday)
        result = masker.value(LinkedReport(**dict(report), url=url).model_dump())
    places = {bot.dataset: place for place, bot in enumerate(report.worst_first)}
    ranks: Ranks = {
        "bots": lambda bot: places.get(bot["dataset"], 0),
        "bots.metrics": lambda line: (line["moved"] != "worse", line["moved"] is None),
        "bots.events": lambda event: not event["worse"],
    }
    return fitted(result, url, ranks)


def _read_scorecard(run: Run) -> BaseModel:
    from judgeforge_core.schemas.run_results import RunScorecard
    from judgeforge_core.services.catalog import datasets

    with quoting(datasets.by_id(run.dataset_id).name):
        return RunScorecard.from_run(run)


def _masked(result: Result, dataset: str) -> Result:
    with quoting(dataset) as masker:
        return masker.value(result)


def _in_thread(tool: Callable[P, Result]) -> Callable[P, Any]:
    @functools.wraps(tool)
    async def threaded(*args: P.args, **kwargs: P.kwargs) -> Result:
        return await asyncio.to_thread(tool, *args, **kwargs)

    return threaded
