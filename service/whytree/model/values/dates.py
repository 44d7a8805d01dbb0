"""Reads dates and times as seconds since 1970, and writes them back in ISO form."""

import math
import re
from datetime import UTC, datetime, timedelta
from typing import Literal

from whytree.model.values.text import BLANK_WORDS, LONGEST_NAME, tidy

DateOrder = Literal["dmy", "mdy"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DATE_AND_TIME = re.compile(
    r"""
    (?P<first>\d{1,4}|[A-Z]{3,9})  (?P<separator>[-/. ]) [ ]?
    (?P<second>\d\d?|[A-Z]{3,9}) ,? (?P=separator) [ ]?
    (?P<third>\d{1,4})
    (?:
        (?:T|,?[ ])
        (?P<hour>\d\d?) : (?P<minute>\d\d)
        (?: : (?P<seconds>\d\d) (?:\.\d+)? )?  # a fraction of a second is dropped
        [ ]? (?P<am_or_pm>[AP]M)?
        (?: Z | UTC | (?P<offset>[+-]\d\d(?::?\d\d)?) )?
    )?
    """,
    re.VERBOSE,
)
_EAST_ASIAN_DATE = re.compile(r"^(\d{4})[年년.] ?(\d\d?)[月월.] ?(\d\d?)[日일.]")
_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), start=1)
    for spelling in (name[:3], name[:4], name)
}


def read_moment(text: str, order: DateOrder | None = None, in_utc: bool = True) -> float | None:
    """Reads a date or time as whole seconds since 1970; NaN for a blank, None for other text.

    Without an `order`, only dates that cannot be misread are accepted: year first, or a named
    month. Without `in_utc`, the text's offset is ignored, so that its own clock counts.
    """
    if len(text) > LONGEST_NAME:
        return None
    text = tidy(text)
    if text.casefold() in BLANK_WORDS:
        return math.nan

    if _EAST_ASIAN_DATE.match(text):
        text = _EAST_ASIAN_DATE.sub(r"\1-\2-\3", text)
    match = _DATE_AND_TIME.fullmatch(text.upper())
    if not match:
        return None

    offset = match["offset"] if in_utc else None
    try:
        date = _iso_date(match, order)
        if date is None:
            return None
        moment = datetime.fromisoformat(f"{date}T{_iso_time(match)}{offset or 'Z'}")
        return (moment.astimezone(UTC) - _EPOCH).total_seconds()
    except (ValueError, OverflowError):  # no such day, such as 30 February
        return None


def iso_moment(seconds: float) -> str:
    """Writes seconds since 1970 as a time in UTC, such as 2024-12-31T23:59:59."""
    moment = _EPOCH + timedelta(seconds=seconds)
    return moment.isoformat(timespec="seconds").removesuffix("+00:00")


def _iso_date(match: re.Match[str], order: DateOrder | None) -> str | None:
    """Returns the matched date as YYYY-MM-DD, or None if its day and month could be swapped."""
    first, second, third = match.group("first", "second", "third")
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif second.isalpha() or (order == "dmy" and first.isdigit()):
        day, month, year = first, second, third
    elif first.isalpha() or order == "mdy":
        month, day, year = first, second, third
    else:
        return None

    if len(year) == 2:
        year = str(datetime.strptime(year, "%y").year)
    month_number = _MONTH_NUMBERS.get(month) or int(month)
    return f"{year}-{month_number:02}-{int(day):02}"


def _iso_time(match: re.Match[str]) -> str:
    """Returns the matched time of day as HH:MM:SS. A date alone means its midnight."""
    hour_text, minute, seconds, am_or_pm = match.group("hour", "minute", "seconds", "am_or_pm")
    if hour_text is None:
        return "00:00:00"
    hour = int(hour_text)
    if am_or_pm == "AM":
        hour = hour % 12
    elif am_or_pm == "PM":
        hour = hour % 12 + 12
    return f"{hour:02}:{minute}:{seconds or '00'}"
