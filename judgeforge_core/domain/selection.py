"""Which of a dataset's items are meant: by a run, a search or an analysis."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from judgeforge_core.domain.feedback import FeedbackFilter
from judgeforge_core.domain.items import Split

ItemStatus = Literal["ok", "failed", "skipped", "pending", "unjudged"]
Source = Literal["texts", "notes", "explanations"]
EVERYWHERE: tuple[Source, ...] = ("texts", "notes", "explanations")


@dataclass(frozen=True)
class Selection:
    """Every condition that is given must hold. `metric` and `judge` narrow those about scores."""

    split: Split | None = None
    tags: tuple[str, ...] = ()  # metadata as key=value
    words: str = ""
    words_in: tuple[Source, ...] = ("texts",)  # one of them must have all the words
    unexplained: tuple[int, ...] = ()  # items whose explanations are not searched
    since: datetime | None = None
    until: datetime | None = None  # exclusive
    item_ids: tuple[int, ...] | None = None
    metric: str | None = None
    judge: str | None = None
    status: ItemStatus | None = None
    at_least: float | None = None
    at_most: float | None = None
    label: str | None = None  # as `Metric.bucket` gives it
    labelled: bool = False  # by a reviewer, on any metric
    feedback: FeedbackFilter | None = None  # of end users
    limit: int | None = None  # the first so many, in the order they came

    @property
    def about_scores(self) -> bool:
        # There they say who passed it, and a conversation's score may be on another turn.
        named = () if self.feedback == "down_but_passed" else (self.metric, self.judge)
        wanted = (*named, self.at_least, self.at_most, self.label, self.status)
        return self.status not in ("pending", "unjudged") and any(part is not None for part in wanted)

    @property
    def searches_explanations(self) -> bool:
        return bool(self.words.strip()) and "explanations" in self.words_in

    def without_scores(self) -> "Selection":
        status = self.status if self.status == "pending" else None
        return replace(self, metric=None, judge=None, status=status, at_least=None, at_most=None, label=None)


@dataclass(frozen=True, kw_only=True)
class Sort:
    """The newest first or, given a metric and a judge, the worst first. `reverse` gives the oldest, or the best."""

    metric: str | None = None
    judge: str | None = None
    reverse: bool = False


ALL = Selection()
NEWEST = Sort()
