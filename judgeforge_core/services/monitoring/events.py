"""One thing that happened to a bot, whichever detectors saw it, in whichever metrics."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from judgeforge_core import wording
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis.levels import Key
from judgeforge_core.services.monitoring.drift_findings import Finding
from judgeforge_core.services.monitoring.incidents import Incident
from judgeforge_core.services.monitoring.sentences import drift as sentences
from judgeforge_core.services.monitoring.sentences.incidents import at_its_worst, until
from judgeforge_core.settings import zone

Sign = Finding | Incident
Kind = Literal["change", "segment_change", "incident"]

# Each detector places a start for itself, and may be this many days off.
SAME_METRIC_DAYS, OTHER_METRIC_DAYS = 3, 1
MOST_OF_IT = 0.65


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
        firsts: dict[Key, Sign] = {}
        for sign in self.signs:
            firsts.setdefault(sign.series.key, sign)
        return list(firsts.values())

    @property
    def is_bad_news(self) -> bool:
        return any(isinstance(sign, Incident) or sign.is_worse is not False for sign in self.signs)

    @property
    def fall_at_fix(self) -> Finding | None:
        return next((sign for sign in self.signs if isinstance(sign, Finding) and sign.is_fall_at_fix), None)

    def has(self, sign: Sign) -> bool:
        return any(own is sign for own in self.signs)

    def start_of(self, incident: Incident) -> datetime:
        """Give one start to an incident that several metrics show, each of which places it for itself."""
        alike = [sign for sign in self.signs if isinstance(sign, Incident) and _are_near(sign, incident)]
        starts = [sign.start for sign in (alike[:1] if alike[0] is self.lead else alike)]
        return min(*starts, incident.detected, key=datetime.timestamp)

    @property
    def what(self) -> str:
        alike_first = sorted(self.signs, key=lambda sign: kind_of(sign) != self.kind)
        others = [next(sign for sign in alike_first if sign.series.metric.name == name) for name in self.metrics[1:]]
        gains = map(sentences.afterwards, self._gains_afterwards)
        return wording.sentences(self._lead_in_full, sentences.with_it(list(map(self.beside_the_lead, others))), *gains)

    @property
    def _lead_in_full(self) -> str:
        """Tell the lead with its place, and with a collapse that its lasting level would hide."""
        return wording.sentences(self.lead.what, sentences.worst_in(self.place, self.start), self._hidden_collapse)

    @property
    def _hidden_collapse(self) -> str:
        own = [sign for sign in self.signs if isinstance(sign, Incident) and sign.series.key == self.lead.series.key]
        if not (own and isinstance(self.lead, Finding)):
            return ""
        deepest = max(own, key=lambda each: each.depth)
        return deepest.what if _is_deeper(deepest, self.lead) else at_its_worst(deepest)

    def told_in(self, period: Period) -> "Event":
        """Leave out a collapse that was over before these days, where only the gain after it is their news."""
        ends = [_ended_on(sign) or date.max for sign in self.signs if isinstance(sign, Incident)]
        if ends and max(ends) < period.first and self.is_made_up_for:
            return Event(tuple(sign for sign in self.signs if isinstance(sign, Finding)))
        return self

    @property
    def is_made_up_for(self) -> bool:
        """Whether each metric that fell has since stayed better than it was before."""
        gained = {gain.series.key for gain in self._gains_afterwards}
        falls = (sign for sign in self.signs if isinstance(sign, Incident) or sign.is_worse is not False)
        return all(isinstance(fall, Incident) and fall.series.key in gained for fall in falls)

    @property
    def _gains_afterwards(self) -> list[Finding]:
        """The lasting gains of metrics that collapsed first, and did more than recover."""
        collapses = {sign.series.key: sign for sign in self.signs if isinstance(sign, Incident)}
        gains = (sign for sign in self.signs if isinstance(sign, Finding) and sign.is_worse is False)
        return [gain for gain in gains if (fall := collapses.get(gain.series.key)) and _passes_usual(gain, fall)]

    def beside_the_lead(self, sign: Sign) -> str:
        """Tell one of its signs in brief, and how long that lasted where the lead would suggest otherwise."""
        end = _ended_on(self.lead)
        if isinstance(sign, Incident):
            return f"{sign.in_brief} {until(sign.end)}" if sign.end and not end else sign.in_brief
        return f"{sign.in_brief} and stayed there" if end and _outlasts(sign, end) else sign.in_brief

    @property
    def what_and_where(self) -> str:
        """Tell it without the other metrics, unless one of them fared otherwise."""
        is_alike = all(self.beside_the_lead(sign) == sign.in_brief for sign in self.signs if self._is_other(sign))
        return self._lead_in_full if is_alike and not self._gains_afterwards else self.what

    def _is_other(self, sign: Sign) -> bool:
        return sign.series.metric.id != self.lead.series.metric.id

    @property
    def place(self) -> Finding | None:
        """The fall of the segment in which it lies, where the sign that tells it is of all traffic."""
        own = (sign for sign in self.signs[1:] if sign.series.key == self.lead.series.key)
        return next((sign for sign in own if isinstance(sign, Finding) and _accounts_for(sign, self.lead)), None)

    @property
    def in_full(self) -> str:
        return f"{self.what} {self.lead.evidence}"

    def is_news_in(self, period: Period) -> bool:
        """Tell whether it began, first showed or ended in these days, or is an incident that went on."""
        last = max(_last_day_of_news(sign) for sign in self.signs)
        # A slide's start is known only months later, and it is not news in each week between.
        is_slide = isinstance(self.lead, Finding) and self.lead.change.gradual
        first = self.detected if is_slide else self.start
        end = _ended_on(self.lead)
        return (first <= period.last and max(last, first) >= period.first) or bool(end and end in period)


def join(signs: Iterable[Sign]) -> list[Event]:
    """Join the signs of one event. Gives the latest event first."""
    groups: list[list[Sign]] = []
    for sign in sorted(signs, key=_rank):
        if own := next((group for group in groups if _belongs(sign, group)), None):
            own.append(sign)
        else:
            groups.append([sign])
    return sorted((Event(_led_by_what_ended(group)) for group in groups), key=lambda event: event.start, reverse=True)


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
    return _ended_on(sign) or date.max


def _rank(sign: Sign) -> tuple[bool, int, date]:
    """Bad news first, and then what has a cause."""
    if isinstance(sign, Incident):
        return (False, 3, first_day(sign))
    if sign.is_fall_at_fix:
        return (True, 0, sign.start)
    return (sign.is_worse is False, 2 if sign.within else 1, sign.start)


def _ended_on(sign: Sign) -> date | None:
    if isinstance(sign, Incident):
        return sign.end.astimezone(zone()).date() if sign.end else None
    return sign.within.end if sign.within else None


def _outlasts(finding: Finding, day: date) -> bool:
    return not _ended_on(finding) and finding.periods[1].last > day + timedelta(days=SAME_METRIC_DAYS)


def _passes_usual(gain: Finding, fall: Incident) -> bool:
    """Tell whether most of a gain lies beyond the level from before a collapse."""
    end = _ended_on(fall)
    is_beyond = (gain.change.after.value - fall.usual) / gain.change.shift > MOST_OF_IT
    return bool(end and not gain.change.category and is_beyond and _outlasts(gain, end))


def _is_deeper(collapse: Incident, fall: Finding) -> bool:
    """Tell whether a collapse that has ended went far beyond the level at which all traffic stayed."""
    if fall.within or fall.change.category or not (fall.is_worse and collapse.end):
        return False
    return abs(fall.change.shift) < MOST_OF_IT * collapse.depth


def _accounts_for(part: Sign, whole: Sign) -> bool:
    """Tell whether one sign is a segment's fall that makes up most of the other's."""
    if not (isinstance(part, Finding) and part.within):
        return False
    shift = whole.change.shift if isinstance(whole, Finding) else whole.during - whole.usual
    usual = whole.change.before.value if isinstance(whole, Finding) else whole.usual
    rest_fell_too = abs((part.within.rest or 0) - usual) > (1 - MOST_OF_IT) * abs(part.change.shift)
    return not rest_fell_too and part.within.traffic_share * abs(part.change.shift) >= MOST_OF_IT * abs(shift)


def _led_by_what_ended(group: list[Sign]) -> tuple[Sign, ...]:
    """The longest sign that knows the event's end tells it, unless another shows that it goes on."""
    ended = [(day, sign) for sign in group if (day := _ended_on(sign))]
    if not ended:
        return tuple(group)
    day, lead = max(ended, key=lambda each: (each[0], each[0] - first_day(each[1]), isinstance(each[1], Incident)))
    lasting = [sign for sign in group if isinstance(sign, Finding) and sign.is_worse and not _ended_on(sign)]
    # The whole traffic's test is too coarse to see one segment recover, so a segment's end counts before it.
    contradicting = [sign for sign in lasting if sign.within or not _accounts_for(lead, sign)]
    if any(_outlasts(sign, day) or sign.within for sign in contradicting):
        return tuple(group)
    return (lead, *(sign for sign in group if sign is not lead))


def _belongs(sign: Sign, group: list[Sign]) -> bool:
    if any(_is_same_gain(other, sign) for other in group):
        return True
    if isinstance(sign, Finding) and sign.is_worse is False and group[0].series.metric.id == sign.series.metric.id:
        ends = [day for other in group if (day := _ended_on(other))]
        return any(abs((sign.start - day).days) <= 2 for day in ends)  # its recovery
    return any(_are_near(other, sign) for other in group if _may_draw_in(other, group)) and not any(
        _are_two(other, sign) for other in group
    )


def _is_same_gain(first: Sign, second: Sign) -> bool:
    """Tell whether two judges saw one metric get better at one time."""
    if not (isinstance(first, Finding) and isinstance(second, Finding)) or first.series.key == second.series.key:
        return False
    if first.series.metric.id != second.series.metric.id or not (first.is_worse is second.is_worse is False):
        return False
    is_at_one_fix = first.own_fix is not None and first.own_fix == second.own_fix
    return is_at_one_fix or (_are_near(first, second) and not _are_two(first, second))


def _may_draw_in(sign: Sign, group: list[Sign]) -> bool:
    """Not every sign may, or events that follow each other would become one chain."""
    return sign is group[0] or kind_of(sign) == "segment_change"


def _are_near(lead: Sign, sign: Sign) -> bool:
    is_same_metric = lead.series.metric.id == sign.series.metric.id
    if isinstance(lead, Incident) and isinstance(sign, Incident):
        # As timestamps, since times of one zone compare by the wall clock, which may have been set back.
        overlap = sign.start.timestamp() <= lead.until.timestamp() and lead.start.timestamp() <= sign.until.timestamp()
        return overlap and abs(sign.start - lead.start) <= timedelta(days=OTHER_METRIC_DAYS)
    if isinstance(lead, Finding) and lead.is_worse is False and isinstance(sign, Incident):
        return False
    if isinstance(lead, Finding) and lead.within and isinstance(sign, Incident) and is_same_metric:
        # While a large segment is down, all traffic can slip in and out of an incident.
        is_meanwhile = lead.start <= first_day(sign) <= (lead.within.end or date.max)
        if is_meanwhile and _accounts_for(lead, sign):
            return True
    return abs((first_day(sign) - first_day(lead)).days) <= (SAME_METRIC_DAYS if is_same_metric else OTHER_METRIC_DAYS)


def _are_two(first: Sign, second: Sign) -> bool:
    if not (isinstance(first, Finding) and isinstance(second, Finding)):
        return False
    if first.within and second.within:
        return first.within.segment != second.within.segment
    if first.within or second.within:
        return False
    causes = {first.cause, second.cause} - {"unknown"}
    return len(causes) > 1 or (first.series.key == second.series.key and first.is_worse == second.is_worse)
