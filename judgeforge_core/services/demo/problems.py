"""The demo's problems. Its samples are sorted by the simulation's hidden truth, and no model is asked."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.problems import Description
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.monitoring.problems import board
from judgeforge_core.settings import today, zone
from judgeforge_core.store import problems, samples
from judgeforge_core.store.selection import choose

WRONG_BILLING = Description(
    name="Wrong billing answers",
    definition="The answer to a question about payments or invoices is not what the shop's policy says.",
    owner="Search team (simulated)",
)
UNFOUNDED = Description(
    name="Claims that the policy does not make",
    definition="The answer promises a period, a price or a service that its passages do not mention.",
)
WEEKS, SAMPLE = 4, 200
_SORTER = "a simulated sorter"


def load(traffic: Dataset, having: Mapping[Description, Sequence[StoredItem]]) -> None:
    """Make each problem, and a sorted sample for each of the last weeks."""
    made = {board.create(traffic, described, _SORTER, origin="model").id: found for described, found in having.items()}
    members = {problem_id: {each.id for each in found} for problem_id, found in made.items()}
    stored = {each.id: each for found in made.values() for each in found}
    for back in range(WEEKS, 0, -1):
        week = Period.week_of(today() - timedelta(weeks=back))
        since, until = week.bounds(zone())
        everything = samples.Part(choose(traffic.id, Selection(since=since, until=until)), SAMPLE)
        sample_id = samples.draw(traffic.id, "sort", week, [everything])
        samples.cover(sample_id, list(made))
        drawn = [row.item_pk for row in samples.drawn([sample_id])]
        for item_pk in stored.keys() & drawn:
            found = {problem_id: "" for problem_id, ids in members.items() if item_pk in ids}
            problems.sort(stored[item_pk], list(made), found, _SORTER, sample_id)
        samples.set_state(sample_id, drawn, "done")
