"""Read the dates of one column, however they are spelt. A time without a zone stays without one."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, timezone

from judgeforge_core.domain.errors import InputError
from judgeforge_core.files.rows import cell_text, is_blank, quoted

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:end]: n for n, name in enumerate(_MONTHS.split(), start=1) for end in (3, 4, None)}
_WEEKDAY = re.compile(r"\A(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_TIME = re.compile(
    r"(?:,? at |,? |t)(?P<hour>\d\d?)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?|(?= ?[ap]))"
    r" ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<utc>z|utc|gmt)?(?:(?P<sign>[-+])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?)?"
    r"(?: (?P<year>\d{4}))?(?: \([a-z ]+\))?\Z"
)
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)[.日]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_DAY, _NAME, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]+)", r"(?P<year>\d{4}|\d\d)"
_NAMED = [
    re.compile(r"(?:[-/., ]+(?:of )?)?".join(parts))
    for parts in ((_DAY, _NAME, _YEAR), (_NAME, _DAY + r"\b", _YEAR), (r"(?P<year>\d{4})", _NAME, _DAY))
]
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_CHOOSE = "Use --day-first or --month-first (on the page: Date order), or write dates as 2026-12-31."


class DateOrderError(InputError):
    """The user has to say whether the day or the month comes first."""


class DateColumn:
    def __init__(
        self, cells: Callable[[], Iterable[tuple[str, object]]], day_first: bool | None, advice: str = ""
    ) -> None:
        """`cells` gives the whole column with its places, and is only read to settle the order."""
        self._cells, self._day_first, self._advice = cells, day_first, advice

    def read(self, place: str, value: object) -> datetime | None:
        if is_blank(value):
            return None
        text = cell_text(value).strip()
        try:
            moment = self._parse(place, text) if len(text) < 100 else None
        except InputError:
            raise
        except (ValueError, OverflowError, OSError):
            moment = None
        if moment is None:
            order = ""
            if self._day_first is not None and _YEAR_LAST.match(text):
                order = f" with the {'day' if self._day_first else 'month'} first"
            raise InputError(
                f"{place}: {quoted(text)} is not a date{order}. Write it as 2026-12-31 or "
                f"2026-12-31 14:30, with a zone as +01:00.{self._advice}"
            )
        if not 1970 <= moment.year <= 2200:
            raise InputError(f"{place}: {quoted(text)} is not between the years 1970 and 2200.{self._advice}")
        return moment

    def _parse(self, place: str, text: str) -> datetime | None:
        if text[4:5] == "-" == text[7:8] and text[10:11] in ("", "T", " "):
            try:
                return datetime.fromisoformat(text)
            except ValueError:
                pass
        if re.fullmatch(r"\d{8}(T\d{4}.*|\d{6})?", text) and text[:2] in ("19", "20", "21"):
            return datetime.fromisoformat(f"{text[:8]}T{text[8:].removeprefix('T') or '00'}")
        folded = _folded(text)
        if _NUMBER.fullmatch(folded):
            return _from_number(float(folded.replace(",", ".")))
        clock = _TIME.search(folded)
        day = f"{folded[: clock.start()]} {clock['year'] or ''}".strip() if clock else folded
        parts = self._day(place, text, day)
        if parts is None:
            return None
        year = parts[0] if parts[0] > 99 else parts[0] + (2000 if parts[0] < 70 else 1900)
        midnight = datetime(year, parts[1], parts[2])  # noqa: DTZ001
        return _at(midnight, clock) if clock else midnight

    def _day(self, place: str, text: str, day: str) -> tuple[int, int, int] | None:
        if match := _YEAR_FIRST.fullmatch(day):
            return int(match[1]), int(match[2]), int(match[3])
        if match := _YEAR_LAST.fullmatch(day):
            first, second, year = int(match[1]), int(match[3]), int(match[4])
            if self._day_first is None and first != second:
                self._day_first = self._settle(place, text, dotted=match[2] == ".")
            return (year, second, first) if self._day_first else (year, first, second)
        for pattern in _NAMED:
            if (match := pattern.fullmatch(day)) and match["month"] in _MONTH:
                return int(match["year"]), _MONTH[match["month"]], int(match["day"])
        return None

    def _settle(self, place: str, text: str, *, dotted: bool) -> bool:
        """Whether the day comes first, going by the numbers above 12 anywhere in the column."""
        proof: dict[bool, str] = {}
        for other, value in self._cells():
            if isinstance(value, str) and (match := _YEAR_LAST.match(_folded(value[:100]))):
                first, second = int(match[1]), int(match[3])
                if min(first, second) <= 12 < max(first, second) and (first > 12) not in proof:
                    proof[first > 12] = f"{other} has {quoted(value)}"
        if len(proof) == 2:
            raise InputError(
                f"The dates are in two orders: {proof[True]} with the day first, and {proof[False]} with "
                "the month first. Write them all one way, best as 2026-12-31."
            )
        if proof:
            return next(iter(proof))
        if dotted:  # every country that writes dates with points puts the day before the month
            return True
        raise DateOrderError(f"{place}: {quoted(text)} can be read day first or month first. {_CHOOSE}")


def _folded(text: str) -> str:
    line = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return _WEEKDAY.sub("", line)


def _from_number(number: float) -> datetime | None:
    """A spreadsheet's count of days, or seconds (or their thousandths, and so on) since 1970."""
    if 25_569 <= number < 110_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for unit in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / unit < 7.3e9:
            return datetime.fromtimestamp(number / unit, UTC)
    return None


def _at(midnight: datetime, clock: re.Match[str]) -> datetime | None:
    hour = int(clock["hour"])
    if clock["half"]:
        if hour > 12:
            return None
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    zone = UTC if clock["utc"] else None
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        zone = timezone(-offset if clock["sign"] == "-" else offset)
    return midnight.replace(
        hour=hour,
        minute=int(clock["minute"] or 0),
        second=int(clock["second"] or 0),
        microsecond=int((clock["part"] or "").ljust(6, "0")[:6]),
        tzinfo=zone,
    )
