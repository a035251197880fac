"""Say why work waits, why a run has no result, and why one was not started."""

from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.domain import doors
from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.text import shorten

if TYPE_CHECKING:
    from judgeforge_core.services.runs.dead_ends import DeadEnd
    from judgeforge_core.services.runs.unwatched import Unwatched

HELD = "The judge is held, and goes on by itself when the provider is back."
NO_WORKER = "No worker is running. Start one: judgeforge worker"
MONITOR_SIMULATED = "Its traffic and scores are simulated, so it judges nothing."
MONITOR_OFF = "The monitor is switched off."
BUDGET_SPENT = "The monitor has spent today's budget. It goes on tomorrow, or when the budget is raised."
IMAGE_CANNOT_BE_MASKED = "The item holds an image, which cannot be masked, so no judge is sent it."
TAKES_NO_IMAGES = "The item holds an image, and this judge takes none."
MOST_COLUMNS = 12
_WITHOUT_IT = "choose a metric that needs none, or edit this one on the Metrics page so that it does not"
_FIELD_WORDS = {"output": "answer", "output_b": "second answer", "reference": "reference", "context": "context"}
_WHERE = "in the MCP server's environment, and start the server again"


def held(reason: str | None) -> str:
    return f"{HELD} {reason}"


def paused(reason: str) -> str:
    return f"The judge is paused. {reason}"


def monitor_stopped(title: str, why: str) -> str:
    return f"The monitor '{title}' judges nothing. {why}"


def came_since(missed: int) -> str:
    return f"{wording.count(missed, 'item')} came since, and will be queued once it can judge." if missed else ""


def no_monitor(dataset: str) -> str:
    return f"No monitor watches '{dataset}', so its items wait unjudged."


def unwatched(found: "Unwatched") -> str:
    items = f"the newest {found.looked_at:,} items" if found.has_older else wording.count(found.looked_at, "item")
    left_out = found.outside_filter + found.outside_sample
    return f"The monitor '{found.monitor.title}' leaves out {left_out:,} of {items}."


def outside_filter(found: "Unwatched") -> str:
    wanted = wording.listed(found.monitor.tags)
    return f"{found.outside_filter:,} outside its filter: it judges only items with {wanted}."


def outside_sample(found: "Unwatched") -> str:
    of = "conversations" if found.by_conversation else "items"
    passing = " that pass the filter" if found.monitor.where else ""
    return (
        f"{found.outside_sample:,} outside its sample: it judges {found.monitor.sample * 100:g}% of the {of}{passing}."
    )


def backfill_title(plan_title: str) -> str:
    return f"Backfill of {plan_title}"


def dead_end(end: "DeadEnd", *, on_a_page: bool) -> str:
    parts = [f"No result from {end.judge} on {wording.listed(end.metrics)}."]
    if end.items:
        outcome = "Judge error on" if end.status == "failed" else "Skipped"
        parts.append(f"{outcome} {wording.count(end.items, 'item')}:")
    parts.append(end.reason if end.reason.endswith((".", "!", "?")) else f"{end.reason}.")
    if end.missing and end.unmapped_columns:
        columns = [f"'{shorten(column, 60)}'" for column in end.unmapped_columns[:MOST_COLUMNS]]
        if more := len(end.unmapped_columns) - len(columns):
            columns.append(f"{more:,} more")
        label = end.missing.replace("_", " ").capitalize()
        how = f"and choose it under '{label}'" if on_a_page else f"with {doors.mapping(end.missing)}"
        parts.append(
            f"No column of the file was read as the {_FIELD_WORDS[end.missing]}; {wording.listed(columns)} became "
            f"metadata. If it is there, import the file again under a new name, {how}."
        )
        if end.missing != "output":
            parts.append(f"If it is not, {_WITHOUT_IT}.")
    elif end.missing and end.missing != "output":
        parts.append(f"Add the {_FIELD_WORDS[end.missing]} to the items, or {_WITHOUT_IT}.")
    return " ".join(parts)


def not_started(cost: CostEstimate, advice: str) -> str:
    return f"Not started: {wording.expected_cost(cost)} {advice}"


def over_tool_limit(limit: int) -> str:
    return (
        f"One tool call may make {wording.count(limit, 'model call')}. "
        f"Judge fewer items, or ask the user to raise JUDGEFORGE_MCP_MAX_CALLS {_WHERE}."
    )


def over_daily_limit(limit: int, left: int) -> str:
    return (
        f"MCP tools may make {wording.count(limit, 'model call')} a day, and today has {left:,} left. "
        f"Wait until tomorrow, or ask the user to raise JUDGEFORGE_MCP_DAILY_CALLS {_WHERE}."
    )


def over_own_limit(*, and_over_others: bool) -> str:
    return "Also raise max_calls." if and_over_others else "Raise max_calls to accept."


def most_calls(calls: int) -> str:
    return f"It could take up to {calls:,}."


def cannot_be_shown(what: str) -> str:
    return f"The item holds {what}, so a judge would not see all of it."
