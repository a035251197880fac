"""The demo's problems: one that was fixed and one that is open, both tracked. No model is asked."""

from collections.abc import Sequence
from datetime import date, timedelta

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.problems import Description
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.demo import cast
from judgeforge_core.services.demo.shop import Kind
from judgeforge_core.services.demo.stage import Case, Stage
from judgeforge_core.services.monitoring.problems import board, fixes
from judgeforge_core.settings import today, zone
from judgeforge_core.store import monitors, problems, samples, tracking
from judgeforge_core.store.selection import choose

OUTDATED = Description(
    name="Quotes last year's billing policy",
    definition="The answer gives a period or an amount from a passage that is no longer the shop's policy.",
    owner="Search team (simulated)",
)
PRETENDED = Description(
    name="Confirms what a tool failed to do",
    definition="A tool call failed, and the answer tells the customer that it worked.",
    owner="Agent team (simulated)",
)
WEEKS, SAMPLE = 6, 150
_SORTER = "a simulated sorter"


def load(stage: Stage, traffic: Dataset, cases: Sequence[Case], *, fixed_on: date) -> None:
    """Make both problems and ship the fix. Whether it worked is measured from the scores."""
    outdated, pretended = (board.create(traffic, each, _SORTER, origin="model") for each in (OUTDATED, PRETENDED))
    _sort_samples(traffic, cases, {"outdated": outdated.id, "pretended": pretended.id})
    (monitor,) = monitors.every(traffic.id)
    for problem, metric in ((outdated, stage.quotes_old), (pretended, stage.pretends)):
        tracking.set_link(problem.id, tracking.Link(metric.id, monitor.id))
        problems.set_metric(problem.id, metric.id)
        problems.add_entry(problem.id, "tracked", problem.owner, metric.name)
    fixes.ship(board.by_id(pretended.id), PRETENDED.owner, "The agent now reads a tool's error (simulated)", fixed_on)
    fixes.settle(traffic)


def _sort_samples(traffic: Dataset, cases: Sequence[Case], problem_ids: dict[Kind, int]) -> None:
    """Draw a sample of each of the last weeks, and sort it by what is true of each turn."""
    having = {case.stored.id: case for case in cases if case.turn.kind in problem_ids}
    asked = list(problem_ids.values())
    for back in range(WEEKS, 0, -1):
        week = Period.week_of(today() - timedelta(weeks=back))
        since, until = week.bounds(zone())
        everything = samples.Part(choose(traffic.id, Selection(since=since, until=until)), SAMPLE)
        sample_id = samples.draw(traffic.id, "sort", week, [everything])
        samples.cover(sample_id, asked)
        drawn = [row.item_pk for row in samples.drawn([sample_id])]
        for case in (having[item_pk] for item_pk in drawn if item_pk in having):
            found = {problem_ids[case.turn.kind]: cast.reason(cast.CORRECT.name, case.turn)}
            problems.sort(case.stored, asked, found, _SORTER, sample_id)
        samples.set_state(sample_id, drawn, "done")
