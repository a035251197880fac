"""The four tools of judge-mcp, with its parameters and result keys."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from pydantic import Field

from judgeforge_core.domain.items import Item
from judgeforge_core.mcp.calling import ASKS_A_MODEL, READS, Result, answering, judged

if TYPE_CHECKING:
    from judgeforge_core.domain.runs import Run

Model = Annotated[str, Field(description="A model at JUDGE_API_BASE, or the name of one of the lab's judges.")]
GoldenPath = Annotated[
    str,
    Field(
        description="A JSON Lines file with id, original, revised and label (good_fix, missed, overcorrected); or "
        "ko, en or de for a built-in, model-labelled set. Empty means ko."
    ),
]
Limit = Annotated[int, Field(ge=0, description="Only the first so many items; 0 means all.")]


def add_to(server: MCPServer) -> None:
    for tool in (judge_score_text, judge_run_golden_set, judge_compare_models):
        server.tool(annotations=ASKS_A_MODEL)(answering(tool))
    server.tool(annotations=READS)(answering(judge_list_rubrics))


async def judge_score_text(
    original: Annotated[str, Field(description="The text before the change.")],
    revised: Annotated[str, Field(description="The correction or the summary.")],
    context: Context[Any, Any],
    rubric: Annotated[str, Field(description="correction or summary; see judge_list_rubrics.")] = "correction",
) -> Result:
    """Score a correction or a summary from 1 to 10 on each axis, with a weighted total and a verdict: good, fair or
    poor. An axis under its floor keeps it from being good. An unchanged text is scored without a model call."""
    from judgeforge_core.services import rewrite_results, rewrites

    item = Item.parse({"input": original, "output": revised})
    return await run_and_read(lambda: rewrites.start_item(item, rubric), rewrite_results.item_document, context)


async def judge_run_golden_set(
    context: Context[Any, Any], model: Model = "", golden_path: GoldenPath = "", limit: Limit = 0
) -> Result:
    """Test a judge model on labelled corrections: accuracy overall and by bucket, with intervals and kappa. Items on
    which the model fails are counted apart. An empty `model` means JUDGE_MODEL."""
    from judgeforge_core.services import rewrite_results, rewrites

    def start() -> "Run":
        return rewrites.start_golden(rewrites.golden_set(golden_path), [rewrites.judge_for(model)], limit)

    return await run_and_read(start, rewrite_results.golden_document, context)


async def judge_compare_models(
    model_a: Model, model_b: Model, context: Context[Any, Any], golden_path: GoldenPath = "", limit: Limit = 0
) -> Result:
    """Do two judge models agree with each other on the same corrections? Gives the share of totals within one point,
    agreement on poor or not poor, kappa and the mean difference. The labels are not used."""
    from judgeforge_core.services import rewrite_results, rewrites

    def start() -> "Run":
        return rewrites.start_golden(
            rewrites.golden_set(golden_path), list(map(rewrites.judge_for, (model_a, model_b))), limit
        )

    return await run_and_read(start, rewrite_results.comparison_document, context)


async def judge_list_rubrics() -> Result:
    """The rubrics that judge_score_text takes, each with its axes, weights, guides and floors."""
    from judgeforge_core.services import rewrite_results

    return await asyncio.to_thread(rewrite_results.rubrics_document)


async def run_and_read(
    start: Callable[[], "Run"], read: Callable[["Run"], Result], context: Context[Any, Any]
) -> Result:
    """judge-mcp never sent a schema, so a server that refuses one is asked again without."""
    from judgeforge_core.services import documents, rewrites, runs

    run = await judged(start, context)
    if await asyncio.to_thread(rewrites.refused_the_schema, run):
        for judge in run.plan.judges:
            await asyncio.to_thread(rewrites.judge_for, judge.spec.model, output_mode="prompt")
        run = await judged(start, context)
    stored = await asyncio.to_thread(lambda: documents.run(runs.status(run)))
    return await asyncio.to_thread(read, run) | {"run": run.id, "url": stored["url"]}
