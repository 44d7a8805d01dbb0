"""Reads lengths of time as seconds: 1:30:00, 2 days 01:30:00, 1h 30m, PT1H30M."""

import re

from whytree.model.calendar import DAY, HOUR
from whytree.model.values.text import tidy

SECONDS = "s"  # the unit of a column of durations

_LONGEST_DURATION = 80
_AMOUNT = r"\d+(?:\.\d+)?"
_THEN = r",?[ ]?(?:and[ ])?"
_CLOCK = re.compile(
    r"""
    (?: (?P<days>[+-]?\d+) [ ] days? ,? [ ] \+? | (?P<minus>-) )?  # as pandas and Python write
    (?P<hours>\d+) : (?P<minutes>[0-5]\d) : (?P<seconds>[0-5]\d (?:\.\d+)?)
    """,
    re.VERBOSE,
)
# Months and years have no fixed length, so neither form has them.
_ISO = re.compile(
    rf"""
    (?P<minus>-)? p (?=t?\d) (?:(?P<weeks>{_AMOUNT})w)? (?:(?P<days>{_AMOUNT})d)?
    (?: t (?:(?P<hours>{_AMOUNT})h)? (?:(?P<minutes>{_AMOUNT})m)? (?:(?P<seconds>{_AMOUNT})s)? )?
    """,
    re.VERBOSE,
)
_WORDS = re.compile(
    rf"""
    (?P<minus>-)? (?=\d)
    (?: (?P<weeks>{_AMOUNT})   [ ]? (?:w|wks?|weeks?)     {_THEN} )?
    (?: (?P<days>{_AMOUNT})    [ ]? (?:d|days?)           {_THEN} )?
    (?: (?P<hours>{_AMOUNT})   [ ]? (?:h|hrs?|hours?)     {_THEN} )?
    (?: (?P<minutes>{_AMOUNT}) [ ]? (?:m|mins?|minutes?)  {_THEN} )?
    (?: (?P<seconds>{_AMOUNT}) [ ]? (?:s|secs?|seconds?) )?
    """,
    re.VERBOSE,
)
_SECONDS_IN = {"weeks": 7 * DAY, "days": DAY, "hours": HOUR, "minutes": 60, "seconds": 1}


def read_duration(text: str) -> float | None:
    """Returns a duration's seconds, to the microsecond, or None for other text.

    3:45 is none, since it could be hours and minutes, or minutes and seconds.
    """
    if len(text) > _LONGEST_DURATION:
        return None
    text = tidy(text).lower()
    match = _CLOCK.fullmatch(text) or _ISO.fullmatch(text) or _WORDS.fullmatch(text)
    if not match:
        return None
    parts = match.groupdict()
    seconds = sum(float(parts.get(part) or 0) * length for part, length in _SECONDS_IN.items())
    return round(-seconds if match["minus"] else seconds, 6)
