"""Which judges can be compared as members of a jury, and why the others cannot."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgeforge_core import wording
from judgeforge_core.domain import doors
from judgeforge_core.domain.errors import InputError
from judgeforge_core.services.analysis import bases
from judgeforge_core.services.analysis.ratings_table import Column, RatingsTable, Reference
from judgeforge_core.services.analysis.sentences import juries as sentences
from judgeforge_core.services.runs import runs
from judgeforge_core.stats.jury_options import MIN_LABELS

RECENT_RUNS = 5


@dataclass(frozen=True)
class Members:
    present: list[Column]
    missing: dict[str, str]  # by name, why it is not among them

    def required(self, metric: str) -> list[Column]:
        if not self.present:
            nobody = f"No judge has scores on '{metric}' here that can be compared. Run some, or import their ratings."
            raise InputError(wording.sentences(nobody, *notes(self.missing)))
        return self.present


def notes(missing: dict[str, str]) -> list[str]:
    return [sentences.left_out(name, why) for name, why in missing.items()]


def find(ratings: RatingsTable, names: Sequence[str] = (), against: str | None = None) -> Members:
    """Find the named judges, or else all single judges, that have values from their version in use."""
    excluded = ratings.column(against) if against else None
    waiting = _waiting(ratings)
    unscored = {name: why for name, why in waiting.items() if name not in {column.name for column in ratings.judges}}
    named = list({column.name: column for column in (ratings.column(n) for n in names if n not in unscored)}.values())
    if person := next((column for column in named if not column.is_judge), None):
        raise InputError(f"'{person.name}' gave labels and is no judge. Name it with {doors.option('against')}.")
    wanted = named if names else [column for column in ratings.judges if column.kind == "judge"]
    present, missing = [], {name: why for name, why in unscored.items() if not names or name in names}
    for column in (each for each in wanted if each is not excluded):
        if problem := _problem(ratings, column):
            missing[column.name] = wording.sentences(problem, waiting.get(column.name))
        else:
            present.append(column)
    return Members(present, missing)


def with_labels_in_common(ratings: RatingsTable, members: Members, reference: Reference) -> Members:
    """Drop whoever shares too few labelled items with the others, the least asked first."""
    present, missing = list(members.present), dict(members.missing)

    def shared(columns: list[Column]) -> int:
        return bases.of_agreement(ratings, columns, reference, errors_as_guesses=True).basis.n

    alone = {column.name: shared([column]) for column in present}
    needed = min(MIN_LABELS, max(alone.values(), default=0))
    while len(present) > 1 and shared(present) < needed:
        dropped = min(present, key=lambda column: alone[column.name])
        present = [column for column in present if column is not dropped]
        missing[dropped.name] = sentences.too_few_shared(alone[dropped.name])
    return Members(present, missing)


def _problem(ratings: RatingsTable, column: Column) -> str | None:
    if column.outdated:
        return sentences.outdated_member(ratings.metric.name)
    if not column.score_ids:
        return sentences.no_score_counts(bases.of_column(ratings, column))
    if len(column.failed) == len(column.score_ids):
        return sentences.only_errors(len(column.failed))
    return None


def _waiting(ratings: RatingsTable) -> dict[str, str]:
    """The judges that a recent run has yet to hear from."""
    found = {}
    for run in runs.recent(ratings.dataset, ["golden"], RECENT_RUNS):
        if ratings.metric.id in {metric.id for metric in run.plan.metrics}:
            for name, reason in runs.unfinished_because(run).items():
                found[name] = sentences.not_asked_yet(run.id, reason)
    return found
