"""A fix that was shipped for a problem, and what became of it."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from judgeforge_core.domain.levels import Interval

Verdict = Literal["fixed", "no change", "worse", "too early", "back again", "not measured"]
# Why a verdict is not plain: what is missing, or that the fall is clear but small.
Reason = Literal["untracked", "no before", "judge errors", "no traffic", "small fall", "too rare", "too few then"]
Stretch = Literal["recent", "before", "since", "imported"]
LONGEST_NOTE = 500
BEFORE_DAYS = 28  # of answers, to which those after a fix are compared


@dataclass(frozen=True)
class Gap:
    """Answers of which too few have a score from a problem's present judge and wording."""

    stretch: Stretch
    judged: int


@dataclass(frozen=True, kw_only=True)
class Rate:
    """The share of the judged answers that have the problem, on one side of a fix."""

    share: float
    interval: Interval
    n: int
    errors: int = 0  # judge errors, which are left out


@dataclass(frozen=True, kw_only=True)
class FixResult:
    problem_id: int
    shipped_at: datetime
    note: str
    verdict: Verdict
    before: Rate | None = None
    after: Rate | None = None  # when it is back again, since it came back
    days_needed: int | None = None  # while it is too early, at the traffic's pace
    decided_on: date | None = None  # the day of the answers that showed it fixed, or back again
    reason: Reason | None = None
    back_at: datetime | None = None  # from when `after` counts, if it is back again
    last_day: date | None = None  # of the answers in `after`
    by_earlier: bool = False  # compared by a judge or a wording that has since been replaced

    @property
    def is_blind(self) -> bool:
        """Whether it is fixed and still tracked, and yet a return would go unseen."""
        return self.verdict == "fixed" and self.reason in ("no before", "judge errors")


@dataclass(frozen=True, kw_only=True)
class Fix:
    id: int
    problem_id: int
    shipped_at: datetime
    note: str
    fixed_at: datetime | None  # the time of the last answer that it took to show it fixed
    result: FixResult | None  # as it was last measured
    measured_at: datetime | None
