"""The four tools of judge-mcp, with its parameters and result keys."""

import asyncio
import functools
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from pydantic import Field

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.mcp.calling import ASKS_A_MODEL, READS, answering, run_and_read
from judgeforge_core.mcp.fitting import Result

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
    from judgeforge_core.schemas import rewrite_results
    from judgeforge_core.services.lab import rewrites

    if not original.strip():
        raise InputError("original is empty. Give the text as it was before the change.")
    item = Item.parse({"input": original, "output": revised})
    return await run_and_read(lambda: rewrites.start_item(item, rubric), rewrite_results.item_document, context)


async def judge_run_golden_set(
    context: Context[Any, Any], model: Model = "", golden_path: GoldenPath = "", limit: Limit = 0
) -> Result:
    """Test a judge model on labelled corrections: accuracy overall and by bucket, with intervals and kappa. Items on
    which the model fails are counted apart. An empty `model` means JUDGE_MODEL."""
    from judgeforge_core.schemas import rewrite_results
    from judgeforge_core.services.lab import rewrites

    start = functools.partial(rewrites.start_golden, golden_path, [model], limit)
    return await run_and_read(start, rewrite_results.golden_document, context)


async def judge_compare_models(
    model_a: Model, model_b: Model, context: Context[Any, Any], golden_path: GoldenPath = "", limit: Limit = 0
) -> Result:
    """Do two judge models agree with each other on the same corrections? Gives the share of totals within one point,
    agreement on poor or not poor, kappa and the mean difference. The labels are not used."""
    from judgeforge_core.schemas import rewrite_results
    from judgeforge_core.services.lab import rewrites

    start = functools.partial(rewrites.start_golden, golden_path, [model_a, model_b], limit)
    return await run_and_read(start, rewrite_results.comparison_document, context)


async def judge_list_rubrics() -> Result:
    """The rubrics that judge_score_text takes, each with its axes, weights, guides and floors."""
    from judgeforge_core.schemas import rewrite_results

    rubrics = await asyncio.to_thread(rewrite_results.rubrics_document)
    return {name: rubric.model_dump() for name, rubric in rubrics.items()}
