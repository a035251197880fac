"""One thing that happened to a bot, whichever detectors saw it, in whichever metrics."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from judgeforge_core.domain.periods import Period
from judgeforge_core.services.monitoring.drift_findings import Finding
from judgeforge_core.services.monitoring.incidents import Incident
from judgeforge_core.services.monitoring.sentences import drift as sentences
from judgeforge_core.settings import zone

Sign = Finding | Incident
Kind = Literal["change", "segment_change", "incident"]

# Each detector places a start for itself, and may be this many days off.
SAME_METRIC_DAYS, OTHER_METRIC_DAYS = 3, 1


@dataclass(frozen=True)
class Event:
    signs: tuple[Sign, ...]  # the first one tells it

    @property
    def lead(self) -> Sign:
        return self.signs[0]

    @property
    def kind(self) -> Kind:
        return kind_of(self.lead)

    @property
    def start(self) -> date:
        return first_day(self.lead)

    @property
    def detected(self) -> date:
        return min(map(detected_on, self.signs))

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(sign.series.metric.name for sign in self.signs))

    @property
    def one_sign_a_metric(self) -> list[Sign]:
        return list({sign.series.key: sign for sign in reversed(self.signs)}.values())[::-1]

    @property
    def what(self) -> str:
        own = (sign for sign in self.signs[1:] if sign.series.key == self.lead.series.key)
        place = next((sign for sign in own if isinstance(sign, Finding) and sign.within), None)
        return sentences.event(self.lead.what, place, self.metrics[1:])

    @property
    def in_full(self) -> str:
        return f"{self.what} {self.lead.evidence}"

    def is_news_in(self, period: Period) -> bool:
        """Tell whether it began or first showed in these days, or is an incident that went on in them."""
        last = max(_last_day_of_news(sign) for sign in self.signs)
        # A slide's start is known only months later, and it is not news in each week between.
        is_slide = isinstance(self.lead, Finding) and self.lead.change.gradual
        first = self.detected if is_slide else self.start
        return first <= period.last and max(last, first) >= period.first


def join(signs: Iterable[Sign]) -> list[Event]:
    """Join the signs of one event. Gives the latest event first."""
    groups: list[list[Sign]] = []
    for sign in sorted(signs, key=_rank):
        if own := next((group for group in groups if _belongs(sign, group)), None):
            own.append(sign)
        else:
            groups.append([sign])
    return sorted((Event(tuple(group)) for group in groups), key=lambda event: event.start, reverse=True)


def address(sign: Sign) -> str:
    """Name a sign among those of its series, for a link or a list."""
    if isinstance(sign, Incident):
        return f"{sign.start.astimezone(zone()):%Y-%m-%d %H:%M}, incident"
    return f"{sign.start}, {sign.within.segment}" if sign.within else str(sign.start)


def kind_of(sign: Sign) -> Kind:
    if isinstance(sign, Incident):
        return "incident"
    return "segment_change" if sign.within else "change"


def first_day(sign: Sign) -> date:
    return sign.start.astimezone(zone()).date() if isinstance(sign, Incident) else sign.start


def detected_on(sign: Sign) -> date:
    return sign.detected.astimezone(zone()).date() if isinstance(sign, Incident) else sign.detected


def _last_day_of_news(sign: Sign) -> date:
    if isinstance(sign, Finding) or sign.lasting:
        return detected_on(sign)
    return sign.end.astimezone(zone()).date() if sign.end else date.max


def _rank(sign: Sign) -> tuple[bool, int, date]:
    """Bad news leads. A change has a cause, and an incident that ended has the hours that a change lacks."""
    if isinstance(sign, Incident):
        return (False, 0 if sign.end else 3, first_day(sign))
    return (sign.is_worse is False, 2 if sign.within else 1, sign.start)


def _belongs(sign: Sign, group: list[Sign]) -> bool:
    return _are_one(group[0], sign) and not any(_are_two(other, sign) for other in group)


def _are_one(lead: Sign, sign: Sign) -> bool:
    is_same_metric = lead.series.metric.id == sign.series.metric.id
    near = timedelta(days=SAME_METRIC_DAYS if is_same_metric else OTHER_METRIC_DAYS)
    if isinstance(lead, Incident) and isinstance(sign, Incident):
        return (
            sign.start <= (lead.end or sign.start)
            and lead.start <= (sign.end or lead.start)
            and (abs(sign.start - lead.start) <= near)
        )
    if isinstance(lead, Incident) and isinstance(sign, Finding) and lead.end:
        if sign.is_worse is False:  # the recovery from an incident of some days
            return is_same_metric and abs(sign.start - _last_day_of_news(lead)) <= timedelta(days=1)
        if sign.periods[1].last > _last_day_of_news(lead) + near:
            return False  # the incident is over, and this is not
    if isinstance(sign, Finding) and sign.is_worse is False and is_same_metric:
        return False
    return abs(first_day(sign) - first_day(lead)) <= near


def _are_two(first: Sign, second: Sign) -> bool:
    if not (isinstance(first, Finding) and isinstance(second, Finding)):
        return False
    if first.within and second.within:
        return first.within.segment != second.within.segment
    if first.within or second.within:
        return False
    causes = {first.cause, second.cause} - {"unknown"}
    return len(causes) > 1 or (first.series.key == second.series.key and first.is_worse == second.is_worse)
