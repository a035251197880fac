"""The gate's checks of one figure each."""

from collections import Counter
from dataclasses import dataclass

from judgeforge_core import wording
from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.levels import Level
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Weighing
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.text import shorten
from judgeforge_core.domain.verdicts import Status
from judgeforge_core.services.analysis.ratings_table import RatingsTable
from judgeforge_core.services.analysis.results import Results
from judgeforge_core.services.analysis.scorecards import scorecard
from judgeforge_core.services.analysis.sentences import gate as sentences

MAX_FAILED = 0.05
MAX_UNDER_FLOOR = 0.05
FEWEST_MEASURED = 10
_ROUNDING = 1e-12


@dataclass(frozen=True, kw_only=True)
class Limits:
    threshold: float | None = None  # the worst acceptable level of the metric, or of the rubric's total
    baseline: Run | None = None
    min_kappa: float | None = None
    max_failed: float = MAX_FAILED
    max_under_floor: float = MAX_UNDER_FLOOR

    @property
    def are_about_the_bot(self) -> bool:
        """False when only the judge is checked."""
        return self.threshold is not None or self.baseline is not None


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str
    metric: str | None = None  # None for the run as a whole, or the rubric's total
    basis: Basis | None = None


@dataclass(frozen=True, kw_only=True)
class Sampled:
    """The traffic that passes the monitors' filters, with each verdict counted by the answers that it stands for."""

    mean: float | None
    stands_for: float  # how many answers the values speak for
    items: int
    missing: int  # of those, the ones without an output
    blank: int
    failed_share: float
    filters: list[str]  # empty if one of the monitors has none
    thin: list[str]  # the filters of the monitors that have too few verdicts for their traffic


def is_enough(n: int, items: int) -> bool:
    """Whether `n` measured items speak for a set. A handful does only for one that is hardly larger."""
    return n > 0 and n >= min(FEWEST_MEASURED, items / 2)


def check_failures(basis: Basis, limits: Limits, found: Results | None = None) -> Check:
    failed = basis.left_out.judge_error
    tried = basis.n + failed
    passed = basis.n > 0 and failed / tried <= limits.max_failed
    reason = _commonest_reason(found, basis.metric, "failed" if failed else "skipped") if found and not passed else None
    return Check("failures", passed, sentences.failures(basis, limits.max_failed, reason), basis.metric, basis)


def check_outputs(without: int, blank: int, items: int, limits: Limits) -> list[Check]:
    """Check the share of missing outputs. An empty one counts, since it can pass a metric such as safety."""
    missing = without + blank
    if not (missing and limits.are_about_the_bot):
        return []
    detail = sentences.missing_outputs(missing, blank, items, limits.max_failed)
    return [Check("outputs", missing / items <= limits.max_failed, detail)]


def check_threshold(
    metric: Metric, level: Level, basis: Basis, threshold: float, sampled: Sampled | None = None
) -> Check:
    if not metric.has_direction:
        raise InputError(f"'{metric.name}' has no good direction, so it cannot have a threshold.")
    if not metric.min <= threshold <= metric.max:
        scale = f"from {metric.min:g} to {metric.max:g}"
        raise InputError(f"The threshold must lie on the scale of '{metric.name}', {scale}.")
    mean, n, missing, items = level.value, float(level.n), basis.left_out.no_output, basis.items
    if sampled:
        mean, n, missing, items = sampled.mean, sampled.stands_for, sampled.missing, sampled.items
    value = _with_missing(mean, n, missing, metric.worst_number)
    enough, thin = n + missing >= items / 2, sampled.thin if sampled else []
    detail = wording.sentences(
        sentences.level_against(metric, level, basis, threshold, by_traffic=mean, missing=missing, with_missing=value),
        sentences.monitored_part(sampled.filters) if sampled else None,
        sentences.too_few(thin, FEWEST_MEASURED) if thin or not enough else None,
    )
    reached = value is not None and metric.goodness(value) >= metric.goodness(threshold) - _ROUNDING
    return Check("threshold", reached and enough and not thin, detail, metric.name, basis)


def check_total(found: Results, weighing: Weighing, threshold: float) -> Check:
    if not weighing.low <= threshold <= weighing.high:
        raise InputError(f"The threshold must lie on the rubric's scale, from {weighing.low:g} to {weighing.high:g}.")
    needs_outputs = any(metric.scope == "turn" for _, metric in weighing.entries)
    totalled = found.outcomes.weighed(weighing)
    missing = sum(needs_outputs and not (item.has_output or item.item_pk in totalled) for item in found.judged)
    total = found.totals
    value = _with_missing(total.mean, total.n, missing, weighing.low)
    enough = total.n + missing >= len(found.judged) / 2
    rare = [name for name, level in found.levels.items() if not is_enough(level.n, found.bases[name].items)]
    detail = sentences.total_against(total, threshold, missing=missing, with_missing=value, rare=rare, enough=enough)
    return Check("threshold", value is not None and value >= threshold - _ROUNDING and enough, detail)


def check_floors(found: Results, weighing: Weighing, limits: Limits) -> list[Check]:
    """Hold each metric's level against its floor, since a good total can hide it.

    No mean reaches a floor that demands the best value, such as a pass, so a few answers may miss that one.
    """
    checks = []
    for entry, metric in weighing.entries:
        level = found.levels.get(metric.name)
        if entry.floor is None or level is None or level.value is None:
            continue
        least = metric.goodness(entry.floor)
        if least == 1:
            least -= limits.max_under_floor
        detail = sentences.floor(metric, level, entry.floor, limits.max_under_floor)
        passed = metric.goodness(level.value) >= least - _ROUNDING
        if is_enough(level.n, found.bases[metric.name].items) or not passed:
            checks.append(Check("floor", passed, detail, metric.name, found.bases[metric.name]))
    return checks


def check_kappa(ratings: RatingsTable, name: str, against: str | None, least: float, items: int) -> Check:
    """Check a judge's kappa against the labels. `items` is how many it was given, with a label or not."""
    reference = ratings.reference(against)
    column = next((each for each in ratings.judges if each.name == name), None)
    if not (column and reference.n):
        return Check("kappa", False, sentences.no_kappa(ratings.metric.name), ratings.metric.name)
    card = scorecard(ratings, column, reference)
    kappa, left_out = card.headline, card.basis.left_out
    enough = card.n >= (card.basis.items - left_out.learnt_from - left_out.skipped - left_out.no_output) / 2
    labels_needed = None if is_enough(card.n, items) else FEWEST_MEASURED
    detail = sentences.kappa(card, least, enough=enough, labels_needed=labels_needed)
    passed = kappa.value is not None and kappa.value >= least and enough and is_enough(card.n, items)
    return Check("kappa", passed, detail, ratings.metric.name, card.basis)


def _commonest_reason(found: Results, metric: str, status: Status) -> str | None:
    given = (each.scores.get(metric) for each in found.items)
    reasons = Counter(score.explanation for score in given if score and score.status == status)
    return shorten(reasons.most_common(1)[0][0], 300) if reasons else None


def _with_missing(mean: float | None, n: float, missing: int, worst: float) -> float | None:
    """The mean when each missing output gets the worst value. None while nothing was measured."""
    return None if mean is None else (mean * n + worst * missing) / (n + missing)
