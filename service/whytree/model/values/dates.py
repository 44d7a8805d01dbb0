"""Reads dates and times as seconds since 1970, and writes them back in ISO form."""

import math
import re
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from whytree.model.values.text import LONGEST_NAME, is_blank_word, tidy
from whytree.model.values.times_of_day import split_time

DateOrder = Literal["dmy", "mdy", "ymd"]

_FIRST_SHORT_YEAR = 69  # two digits from here up are in the 1900s, as in POSIX
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)
_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), start=1)
    for spelling in (name[:3], name[:4], name)
}

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)?", re.ASCII)
_WEEKDAY = re.compile(r"^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]{0,6}\.?,? ")
_THREE_PARTS = [
    re.compile(  # 2024-01-31, 31/01/24, 31st Jan 2024, January 31, 2024
        r"""
        (?P<first>\d{1,4}|[A-Z]{3,9}) (?:ST|ND|RD|TH|\.(?=[ ][\dA-Z]+,?[ ]))?
        (?P<separator>[-/. ]) [ ]?
        (?P<second>\d\d?|[A-Z]{3,9}) (?:ST|ND|RD|TH|\.(?=[ ]))? ,? (?P=separator) [ ]?
        (?P<third>\d{1,4}) \.?
        """,
        re.VERBOSE,
    ),
    re.compile(r"(?P<first>\d{1,4})(?P<second>[A-Z]{3})(?P<third>\d{2,4})"),  # SAS's 31JAN2024
    re.compile(r"(?P<first>\d{4})[年년] ?(?P<second>\d\d?)[月월] ?(?P<third>\d\d?)[日일]"),
]
_MONTH_AND_YEAR = [
    re.compile(r"(?P<month>[A-Z]{3,9})\.?,?[-/ ]?(?P<year>\d{4})"),  # Sep-2023, SEP2023
    re.compile(r"(?P<month>[A-Z]{3,9})(?:-| ?'|)(?P<year>\d\d)"),  # Sep-23; but Sep 23 is a day
    re.compile(r"(?P<month>\d\d?)[-/](?P<year>(?:19|20)\d\d)"),
    re.compile(r"(?P<month>\d\d)\.(?P<year>(?:19|20)\d\d)"),
    re.compile(r"(?P<year>\d{4})[-/ ]?(?P<month>[A-Z]{3,9})"),
    re.compile(r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)"),  # 2023-1 may be a term or a half
    re.compile(r"(?P<year>\d{4})[M年년] ?(?P<month>\d\d?)[月월]?"),
]
_QUARTER_AND_YEAR = [
    re.compile(r"(?P<year>\d{4})[-/ ]?Q(?P<quarter>[1-4])"),
    re.compile(r"Q(?P<quarter>[1-4])[-/ ]?(?P<year>\d{4})"),
]


class _Date(NamedTuple):
    """A date's parts as they are written."""

    year: str
    month: str
    day: str = "1"


def read_moment(text: str, order: DateOrder | None = None, in_utc: bool = True) -> float | None:
    """Reads a date or time as whole seconds since 1970; NaN for a blank, None for other text.

    Without an `order`, only dates that cannot be misread are accepted: a full year first, or a
    named month. A month or a quarter means its first day. Without `in_utc`, the text's zone is
    ignored, so that its own clock counts.
    """
    if len(text) > LONGEST_NAME:
        return None
    try:
        if _ISO.fullmatch(text):  # by far the commonest form, and several times as quick
            return _read_iso(text, in_utc)
        return _read_any_form(text, order, in_utc)
    except (ValueError, OverflowError):  # no such day, such as 30 February
        return None


def is_month_name(text: str) -> bool:
    """Returns whether the text is a month's English name, whole or cut short."""
    return text.upper() in _MONTH_NUMBERS


def has_zone(text: str) -> bool:
    """Returns whether a moment that `read_moment` reads names its zone or offset."""
    _, time = split_time(tidy(text).upper())
    return time.offset is not None


def iso_moment(seconds: float) -> str:
    """Writes seconds since 1970 as a time in UTC, such as 2024-12-31T23:59:59."""
    moment = _EPOCH + timedelta(seconds=seconds)
    return moment.isoformat(timespec="seconds").removesuffix("+00:00")


def iso_date(seconds: float) -> str:
    """Writes the date in UTC of a second counted from 1970, such as 2024-12-31."""
    date, _, _ = iso_moment(seconds).partition("T")
    return date


def _read_iso(text: str, in_utc: bool) -> float:
    moment = datetime.fromisoformat(text)
    in_its_zone = in_utc and moment.tzinfo
    moment = moment.astimezone(UTC) if in_its_zone else moment.replace(tzinfo=UTC)
    return float((moment - _EPOCH) // _SECOND)


def _read_any_form(text: str, order: DateOrder | None, in_utc: bool) -> float | None:
    """Does as `read_moment`, but raises ValueError for a day or a time that does not exist."""
    if is_blank_word(text):
        return math.nan
    date_text, time = split_time(_WEEKDAY.sub("", tidy(text).upper()))
    date = _whole_date(date_text, order) or _month_or_quarter(date_text)
    if date is None or len(date.year) not in (2, 4):
        return None

    year = int(date.year)
    if len(date.year) == 2:
        year += 1900 if year >= _FIRST_SHORT_YEAR else 2000
    month = _MONTH_NUMBERS.get(date.month) or int(date.month)
    day = datetime(year, month, int(date.day), tzinfo=UTC)
    moment = day.replace(hour=time.hour, minute=time.minute, second=time.second)
    if in_utc:
        moment -= timedelta(minutes=time.offset or 0)
    return (moment - _EPOCH).total_seconds()


def _whole_date(text: str, order: DateOrder | None) -> _Date | None:
    """Returns the parts of a date with a day, or None if they could be in another order."""
    match = _first_match(_THREE_PARTS, text)
    if not match:
        return None
    first, second, third = match.group("first", "second", "third")
    if first.isalpha():
        return _Date(year=third, month=first, day=second)
    if len(first) == 4 or (order == "ymd" and len(third) <= 2):
        return _Date(year=first, month=second, day=third)
    if second.isalpha() or order == "dmy":
        return _Date(year=third, month=second, day=first)
    if order == "mdy":
        return _Date(year=third, month=first, day=second)
    return None


def _month_or_quarter(text: str) -> _Date | None:
    """Returns the first day of a month or a quarter."""
    match = _first_match(_MONTH_AND_YEAR, text)
    if match:
        return _Date(match["year"], match["month"])
    match = _first_match(_QUARTER_AND_YEAR, text)
    if match:
        return _Date(match["year"], month=str(3 * int(match["quarter"]) - 2))
    return None


def _first_match(patterns: list[re.Pattern[str]], text: str) -> re.Match[str] | None:
    for pattern in patterns:
        match = pattern.fullmatch(text)
        if match:
            return match
    return None
