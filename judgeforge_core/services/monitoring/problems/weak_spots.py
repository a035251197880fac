"""Where a bot fails: the kinds of question that fail a metric more than the rest. No model is called."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from judgeforge_core import wording
from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import ConflictError, InputError
from judgeforge_core.domain.levels import Interval
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.problems import Description, Problem
from judgeforge_core.domain.text import name_key, shorten
from judgeforge_core.services import access, links
from judgeforge_core.services.analysis import levels
from judgeforge_core.services.analysis.bases import Traffic
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.catalog import conversations, excerpts, explorer, lookup
from judgeforge_core.services.monitoring.problems import board
from judgeforge_core.services.runs import monitors
from judgeforge_core.store import problems, scored_questions
from judgeforge_core.store.postgres import db

VIEW = "Where it fails"
AUTHOR = "weak spot"
SAMPLE = 12_000
ENOUGH = 200  # independent answers, before "none found" says anything
ENOUGH_FAILURES = 20  # the same
PERIODS = (7, 28)  # days that the page offers, besides all
MOST_REPEATS = 5
MOST_OFFERED = 200  # examples of a new problem
_LONGEST_NAME = 100
Outcome = Literal["found", "none found", "too little data"]
Choice = Literal["named", "monitor", "only", "largest"]


@dataclass(frozen=True, kw_only=True)
class WeakSpot:
    name: str
    metric: Metric
    subject: str  # as in "a question about refund"
    items: dict[int, str]  # the users' ids of its members in the sample, by key; the most typical first
    failing: list[int]
    rate: float  # the share that fails, among `n` items that did not choose the spot
    interval: Interval
    n: int
    rest_rate: float
    estimated_items: int  # among all that were scored


@dataclass(frozen=True, kw_only=True)
class RepeatedQuestion:
    """One question that is asked often, and fails more than the rest."""

    question: str
    item: str  # the id of a copy that fails
    failures: int
    n: int


@dataclass(frozen=True, kw_only=True)
class Survey:
    dataset: Dataset
    metric: Metric
    spots: list[WeakSpot]  # the most harmful first
    repeats: Sequence[RepeatedQuestion] = ()  # only where there is no spot
    basis: Basis | None = None  # None without scores
    judge_choice: Choice | None = None
    searched: int = 0
    failures: int = 0  # of those searched
    worth: int = 0  # in independent answers
    questions: int = 0  # different ones
    is_sample: bool = False
    days: int | None = None  # the last so many were searched

    @property
    def outcome(self) -> Outcome:
        if self.spots:
            return "found"
        return "none found" if self.worth >= ENOUGH and not self.has_few_failures else "too little data"

    @property
    def has_few_failures(self) -> bool:
        return 0 < self.failures < min(ENOUGH_FAILURES, self.searched)

    @property
    def url(self) -> str:
        judge = self.basis.judge if self.basis else None
        return links.url(
            "problems", dataset=self.dataset.name, view=VIEW, metric=self.metric.name, judge=judge, days=self.days
        )


def choices(dataset: Dataset) -> dict[str, list[str]]:
    """List the metrics that can be searched, the monitored first, each with its judges, the default first."""
    found: dict[str, list[str]] = {}
    for series in _ranked(dataset, levels.series(dataset, ALWAYS)):
        if series.metric.spec.has_direction:
            found.setdefault(series.metric.name, []).append(series.rater.name)
    return found


def find_lately(dataset: Dataset, metric: str, judge: str | None, days: int | None) -> Survey:
    """Search so many days up to the last that has a score, or all."""
    span = levels.span(dataset) if days else None
    return replace(find(dataset, metric, judge, Period.ending(span.last, days) if span and days else None), days=days)


def find(dataset: Dataset, metric: str, judge: str | None = None, period: Period | None = None) -> Survey:
    """Search a judge's current scores: by default the monitor's, else those of the one with most."""
    spec = lookup.stored(Metric, metric).spec
    if not spec.has_direction:
        raise InputError(
            f"No value of '{spec.name}' counts as failing. Choose a boolean or numeric metric, or a categorical one "
            "that names its good categories."
        )
    traffic = Traffic(dataset, period or ALWAYS)
    every = _ranked(dataset, levels.narrowed(traffic.current_scores, metric, judge))
    if not every:
        return Survey(dataset=dataset, metric=spec, spots=[])
    # scikit-learn takes a second to load.
    from judgeforge_core.services.monitoring.problems import spot_search

    series, basis = every[0], traffic.basis(every[0])
    scope = scored_questions.Scope(dataset.id, series.metric.id, series.rater.id, series.key[2], traffic.period)
    searched = spot_search.searched(scope, series.metric.spec, SAMPLE)
    ids = scored_questions.item_ids([pk for spot in searched.spots for pk in spot.item_pks])
    is_sample = basis.n > SAMPLE
    spec = series.metric.spec
    subjects = [_subject(spec, spot_search.phrases(spec, spot.quotes), spot.failing) for spot in searched.spots]
    spots = [
        WeakSpot(
            name=shorten(f"Questions {subject}", _LONGEST_NAME),
            metric=spec,
            subject=subject,
            items={pk: ids[pk] for pk in spot.item_pks if pk in ids},
            failing=[pk for pk in spot.failing if pk in ids],
            rate=spot.figures.rate,
            interval=spot.figures.interval,
            n=spot.figures.n,
            rest_rate=spot.figures.rest_rate,
            estimated_items=round(len(spot.item_pks) * (basis.n / searched.size if is_sample else 1)),
        )
        for spot, subject in zip(searched.spots, subjects, strict=True)
    ]
    return Survey(
        dataset=dataset,
        metric=series.metric.spec,
        spots=spots,
        repeats=[] if spots else _repeats(spec, searched.repeats[:MOST_REPEATS]),
        basis=basis,
        judge_choice="named" if judge else _choice(dataset, every),
        searched=searched.size,
        failures=searched.failures,
        worth=round(searched.worth),
        questions=searched.questions,
        is_sample=is_sample,
    )


def examples(spot: WeakSpot, length: int = 160) -> dict[str, str]:
    """Give three typical questions that fail, by their items' ids."""
    stored = explorer.stored_items(spot.failing[:3])
    return {stored[pk].name: _asked(spot.metric, stored[pk], length) for pk in spot.failing[:3] if pk in stored}


def problem_of(dataset: Dataset, spot: WeakSpot) -> Problem | None:
    """Find the problem that has the spot's name, or the one that it was merged into."""
    named = next((each for each in problems.every(dataset.id) if name_key(each.name) == name_key(spot.name)), None)
    return board.get(dataset, named.id) if named else None


@access.needs("edit")
def make_problem(survey: Survey, spot: WeakSpot, author: str) -> Problem:
    """Make a problem of a spot. Its most typical failures become examples that nobody has confirmed."""
    failing = explorer.stored_items(spot.failing[:MOST_OFFERED])
    if not failing:
        raise ConflictError("The answers of this weak spot were deleted meanwhile.")
    failure = f"fails '{survey.metric.name}'"
    definition = f"The user asks a question {spot.subject}, and the {wording.unit(survey.metric)} {failure}."
    with db.transaction():
        made = board.create(survey.dataset, Description(name=spot.name, definition=definition), author, origin="person")
        for stored in failing.values():
            problems.sort(stored, [made.id], {made.id: f"It is in the weak spot and {failure}."}, AUTHOR)
        access.log("edit", "Made a problem", board.as_logged(made))
    return made


def _repeats(metric: Metric, found: Sequence[tuple[int, int, int]]) -> list[RepeatedQuestion]:
    stored = explorer.stored_items([pk for pk, _, _ in found])
    return [
        RepeatedQuestion(question=_asked(metric, stored[pk], 160), item=stored[pk].name, failures=failures, n=n)
        for pk, failures, n in found
        if pk in stored
    ]


def _subject(metric: Metric, phrases: list[str], failing: list[int]) -> str:
    if phrases:
        subject = f"about {', '.join(phrases)}"
    else:
        typical = next(iter(explorer.stored_items(failing[:1]).values()), None)
        subject = f"like “{_asked(metric, typical, 60) if typical else '…'}”"
    return "".join(each for each in subject if each.isprintable())


def _asked(metric: Metric, stored: StoredItem, length: int) -> str:
    """Quote the question; of a conversation, the one that opened it."""
    item = conversations.as_seen_by(metric, stored)
    opening = excerpts.opening(item, length) if metric.scope == "conversation" else None
    return opening or excerpts.question(item, length)


def _ranked(dataset: Dataset, every: list[Series]) -> list[Series]:
    """Keep each metric's newest scale. Those with values come first: the monitors', then the largest."""
    scales = {one.metric.id: one.key[2] for one in sorted(every, key=lambda one: one.key[2])}
    monitored = _monitored(dataset)

    def rank(one: Series) -> tuple[bool, bool, int, str, str]:
        n = one.tally(ALWAYS).n
        return (n == 0, one.rater.name not in monitored, -n, one.metric.name, one.rater.name)

    return sorted((one for one in every if one.key[2] == scales[one.metric.id]), key=rank)


def _choice(dataset: Dataset, ranked: list[Series]) -> Choice:
    if ranked[0].rater.name in _monitored(dataset):
        return "monitor"
    return "largest" if ranked[1:] else "only"


def _monitored(dataset: Dataset) -> set[str]:
    return {monitor.spec.rater for monitor in monitors.listing(dataset)}
