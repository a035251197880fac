"""The Explorer's column for each metric: whose scores it holds, and which stands in an item's cell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.scores import Score
from judgeforge_core.services.catalog import lookup
from judgeforge_core.services.catalog.explorer import Judged


@dataclass(frozen=True, kw_only=True)
class Column:
    metric: Metric
    title: str  # the name of the problem that the metric tracks, else its own
    schema_version: int
    rater: str

    def score_of(self, judged: Judged) -> Score | None:
        """Give the rater's score or, where it gave none, another's. A pair's two orders are joined."""
        scores = [score for score in judged.standing if score.metric == self.metric.name]
        if not scores:
            return None
        rater = min(scores, key=lambda score: (score.rater != self.rater, not score.by_jury)).rater
        return reduce(Score.with_other_order, (score for score in scores if score.rater == rater))


def choose(
    scored: Mapping[str, Sequence[str]], asked: str | None, of_monitors: Sequence[str], titles: Mapping[str, str]
) -> dict[str, Column]:
    """Make the columns from who scored each metric: the rater asked for, else a monitor's, a jury, or the first."""
    juries = {each.name for each in lookup.Catalog().every(Jury)}
    columns = {}
    for name, raters in scored.items():
        if asked is None or asked in raters:
            metric = lookup.stored(Metric, name)
            rater = asked or min(raters, key=lambda each: (each not in of_monitors, each not in juries))
            columns[name] = Column(
                metric=metric.spec, title=titles.get(name, name), schema_version=metric.schema_version, rater=rater
            )
    return columns
