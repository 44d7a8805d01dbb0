"""Finds the time of day and the zone that follow a date."""

import re
from typing import NamedTuple

# Hours ahead of UTC. The American names are RFC 822's. IST and AST each name several zones.
_ZONES = {
    "Z": 0, "UT": 0, "UTC": 0, "GMT": 0,
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
    "AKST": -9, "AKDT": -8, "HST": -10,
    "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3,
    "MSK": 3, "WAT": 1, "SAST": 2, "EAT": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9,
    "AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}  # fmt: skip
_MORNING = ("AM", "A.M.", "A. M.", "上午", "午前", "오전")
_AFTERNOON = ("PM", "P.M.", "P. M.", "下午", "午後", "오후")
_HALF_DAY = "|".join(map(re.escape, _MORNING + _AFTERNOON))
_LONGEST_OFFSET = 24 * 60

_DATE_THEN_TIME = re.compile(
    rf"""
    (?P<date>.+?)
    (?: T | ,?[ ] (?:AT[ ])?
      | (?<=[A-Z/]\d{{4}}): | (?<=[A-Z]{{3}}\d\d): )  # a colon in SAS, and in web servers' logs
    (?: (?P<half_before>{_HALF_DAY}) [ ]? )?
    (?P<hour>\d\d?) : (?P<minute>\d\d)
    (?: : (?P<second>\d\d) (?:[.,]\d+)? )?  # a fraction of a second is dropped
    (?: [ ]? (?P<half_after>{_HALF_DAY}) )?
    (?: [ ]? (?P<zone>{"|".join(_ZONES)}) )?
    (?: [ ]? (?P<sign>[+-]) (?P<offset_hours>\d\d?) (?: :? (?P<offset_minutes>\d\d) )? )?
    (?: [ ] (?P<year>\d{{4}}) )?  # as in Fri Sep 15 10:00:00 UTC 2023
    (?(sign) (?: [ ] \( [^()]+ \) )? )  # the zone's name, as JavaScript adds it
    """,
    re.VERBOSE,
)


class TimeOfDay(NamedTuple):
    """A time by the writer's own clock."""

    hour: int = 0
    minute: int = 0
    second: int = 0
    offset: int | None = None
    """The minutes by which that clock is ahead of UTC, if the text says."""


def split_time(text: str) -> tuple[str, TimeOfDay]:
    """Returns the date in tidied, upper-case text, and its time. A date alone means its midnight.

    Raises ValueError for a zone that cannot be.
    """
    match = _DATE_THEN_TIME.fullmatch(text) if ":" in text else None
    if not match:
        return text, TimeOfDay()
    hour = int(match["hour"])
    half = match["half_before"] or match["half_after"]
    if half:
        hour = hour % 12 + (12 if half in _AFTERNOON else 0)
    date = f"{match['date']} {match['year']}" if match["year"] else match["date"]
    return date, TimeOfDay(hour, int(match["minute"]), int(match["second"] or 0), _offset(match))


def _offset(match: re.Match[str]) -> int | None:
    """Returns the minutes ahead of UTC that a zone's name or offset gives, as in GMT+5:30."""
    named = _ZONES[match["zone"]] * 60 if match["zone"] else None
    if not match["sign"]:
        return named
    minutes = int(match["offset_hours"]) * 60 + int(match["offset_minutes"] or 0)
    if named or minutes >= _LONGEST_OFFSET:
        raise ValueError("no such zone")
    return -minutes if match["sign"] == "-" else minutes
