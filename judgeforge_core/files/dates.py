"""Read the dates of one column, however they are spelt. A time without a zone stays without one."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, time, timedelta, timezone
from typing import ClassVar

from dateutil import parser  # type: ignore[import-untyped]

from judgeforge_core.domain import doors
from judgeforge_core.domain.errors import InputError
from judgeforge_core.files.rows import cell_text, is_blank, quoted

# dateutil would guess the order of a date in numbers, cell by cell, so such a date reaches it year first.
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)[.日]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_WEEKDAY = re.compile(r"\A(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_RESPELLINGS = [
    (re.compile(r" \([a-z ]+\)\Z"), ""),  # JavaScript's name for the zone, after its offset
    (re.compile(r"(?:z|utc|gmt)(?=[-+]\d)"), ""),  # dateutil reads GMT+1 as POSIX does, an hour behind
    (re.compile(r"(?:z|utc|gmt)\b"), "+00:00"),
    (re.compile(r"(?<!:\d\d)[.,]|[.,](?!\d)"), " "),  # only seconds have a fraction: Dec 31,2026
    (re.compile(r"(?<=\d)(?=[a-z])"), " "),  # 2026Dec31
]
_CLOCK = re.compile(r"(?<![-+\d])\d\d?(?::\d\d| [ap]m?\b)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_DEFAULTS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-02"))


class DateOrderError(InputError):
    """The user has to say whether the day or the month comes first."""


class _English(parser.parserinfo):  # type: ignore[misc]
    MONTHS: ClassVar = [(*names, names[-1][:4]) for names in parser.parserinfo.MONTHS]  # Febr, like Sept

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """Read 70 to 99 as 19xx. dateutil's own limit moves with today's date."""
        if year > 99 or century_specified:
            return year
        return year + (2000 if year < 70 else 1900)


_ENGLISH = _English()


class DateColumn:
    def __init__(
        self, cells: Callable[[], Iterable[tuple[str, object]]], day_first: bool | None, advice: str = ""
    ) -> None:
        """`cells` gives the whole column with its places, and is only read to settle the order."""
        self._cells, self._day_first, self._advice = cells, day_first, advice

    def read(self, place: str, value: object) -> datetime | None:
        """Read one cell. A blank one gives None, and any other that is not a whole date raises `InputError`."""
        if is_blank(value):
            return None
        text = cell_text(value).strip()
        try:
            moment = self._parse(place, text) if len(text) < 100 else None
        except InputError:
            raise
        except (ValueError, ArithmeticError, OSError):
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
        if match := _YEAR_FIRST.match(folded):
            return _whole_date(f"{match[1]}-{match[2]}-{match[3]} {folded[match.end() :]}")
        if match := _YEAR_LAST.match(folded):
            first, second, year = int(match[1]), int(match[3]), _ENGLISH.convertyear(int(match[4]))
            if self._day_first is None and first != second:
                self._day_first = self._settle(place, text, dotted=match[2] == ".")
            day, month = (first, second) if self._day_first else (second, first)
            return _whole_date(f"{year}-{month}-{day} {folded[match.end() :]}")
        return _with_month_name(folded)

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
        advice = doors.worded(
            "Use --day-first or --month-first, or write",
            api="Import with day_first=true or day_first=false, or write",
            python="Write",
            page="Choose under Date order, or write",
        )
        raise DateOrderError(
            f"{place}: {quoted(text)} can be read day first or month first. {advice} dates as 2026-12-31."
        )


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


def _with_month_name(text: str) -> datetime | None:
    if not any(_ENGLISH.month(word) for word in re.findall("[a-z]+", text)):
        return None
    moment = _whole_date(text)
    # dateutil takes a day that cannot be one for the year: 32 Mar 26.
    if moment and int(re.findall(r"\d+", text)[0]) in (moment.day, moment.year):
        return moment
    return None


def _whole_date(text: str) -> datetime | None:
    """Parse with dateutil. None if it filled in a part of the date, or took a stray number for a time."""
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    one, other = (parser.parse(text, _ENGLISH, default=default, tzinfos=_zone) for default in _DEFAULTS)
    is_whole = one == other and (one.time() == time() or _CLOCK.search(text))
    return one if is_whole else None


def _zone(name: str | None, seconds: int | None) -> timezone | None:
    return None if seconds is None else timezone(timedelta(seconds=seconds))
