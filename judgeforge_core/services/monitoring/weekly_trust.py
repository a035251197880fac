"""Whether a bot's judges can be trusted, going by the audit labels of the last weeks."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import date

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.report_lead import JudgeCheck, Trust, TrustVerdict
from judgeforge_core.services.analysis import load_ratings
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.analysis.ratings_table import RatingsTable
from judgeforge_core.services.analysis.scorecards import Scorecard, scorecard
from judgeforge_core.services.analysis.validation import ENOUGH_LABELS
from judgeforge_core.services.monitoring.drift_findings import Finding
from judgeforge_core.services.monitoring.drift_watch import Watch
from judgeforge_core.services.monitoring.events import Event
from judgeforge_core.services.monitoring.sentences import weekly as sentences
from judgeforge_core.settings import zone
from judgeforge_core.stats.changes import Change

WEAK_KAPPA, USABLE_KAPPA = 0.4, 0.6
AUDITED_DAYS = 56


def of_judges(dataset: Dataset, week: Period, shown: Sequence[Series], changed: Collection[str]) -> Trust | None:
    """Check each series. `changed` names the judges that began to score the same answers differently."""
    checks = [_check(dataset, week, series, has_changed=series.rater.name in changed) for series in shown]
    if not checks:
        return None
    verdicts = {check.verdict for check in checks}
    verdict: TrustVerdict
    if "no" in verdicts:
        verdict = "no"
    elif len(verdicts) == 1:
        verdict = checks[0].verdict
    else:
        verdict = "partly" if verdicts & {"yes", "partly"} else "unclear"
    return Trust(verdict=verdict, sentence=sentences.trust(verdict, checks), checks=checks)


def changed_judges(watches: Iterable[Watch], happened: Sequence[Event], period: Period) -> set[str]:
    """Name the judges that began to score the same answers differently, whether or not the traffic shows it."""
    findings = [sign for event in happened for sign in event.signs if isinstance(sign, Finding)]
    shown = {each.series.rater.name for each in findings if each.cause in ("judge", "both")}
    return shown | {watch.series.rater.name for watch in watches if hidden_changes(watch, period)}


def hidden_changes(watch: Watch, period: Period) -> list[Change]:
    first, last = period.first.toordinal(), period.last.toordinal()
    return [move for move in watch.hidden_judge_changes if move.start <= last and move.detected >= first]


def _check(dataset: Dataset, week: Period, series: Series, *, has_changed: bool) -> JudgeCheck:
    days = _days_of_last_version(week, series)
    ratings = load_ratings.load(dataset, series.metric, lanes=("audit",), every_version=True) if days else None
    card = _card(ratings, series, days) if ratings else None
    return JudgeCheck(
        metric=series.metric.name,
        problem=series.problem,
        judge=series.rater.name,
        first_day=min(days, default=None),
        last_day=max(days, default=None),
        verdict="no" if has_changed else verdict_of(card),
        changed=has_changed,
        labelled=card.n if card else 0,
        by_model=any(each.kind == "model" for each in ratings.labellers) if ratings else False,
        kappa=card.headline.value if card else None,
        kappa_interval=card.headline.interval if card else None,
    )


def verdict_of(card: Scorecard | None) -> TrustVerdict:
    if not card or not card.n:
        return "not checked"
    value, interval = card.headline.value, card.headline.interval
    if card.n < ENOUGH_LABELS or value is None or not interval:
        return "unclear"
    if value >= USABLE_KAPPA and interval[0] >= WEAK_KAPPA:
        return "yes"
    if value < WEAK_KAPPA and interval[1] < USABLE_KAPPA:
        return "no"
    return "unclear" if card.more_labels else "partly"


def _days_of_last_version(week: Period, series: Series) -> set[date]:
    """Find the recent days that only the last version scored: an earlier one's check says nothing of it."""
    recent = Period.ending(week.last, AUDITED_DAYS)
    versions = {day: found for day in series.days if day in recent and (found := series.versions(Period(day, day)))}
    if not versions:
        return set()
    latest = {max(versions[max(versions)])}
    return {day for day, found in versions.items() if found == latest}


def _card(ratings: RatingsTable, series: Series, days: Collection[date]) -> Scorecard | None:
    column = next((each for each in ratings.judges if each.name == series.rater.name), None)
    if not column:
        return None
    reference = ratings.reference()
    labels = [
        value if row.created_at.astimezone(zone()).date() in days else None
        for row, value in zip(ratings.rows, reference.values, strict=True)
    ]
    return scorecard(ratings, column, replace(reference, values=labels))
