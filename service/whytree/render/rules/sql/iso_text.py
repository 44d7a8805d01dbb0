"""Compares dates and times by their ISO text, since the engines share no date function.

In each function, `text` is an SQL expression for the cell's text in lower case, such as
2024-03-01 06:00:00+05:30, and `sign` is `<=` or `>`.
"""

from whytree.model.calendar import DAY, HOUR
from whytree.model.values import iso_date, iso_moment
from whytree.render.rules.sql.literals import if_else

_FIRST_SECOND = -62_135_596_800  # of the year 1
_LAST_SECOND = 253_402_300_799  # of the year 9999


def compare_day(cell: str, text: str, sign: str, day: str) -> str:
    """Compares a cell's date with an ISO date: as written, or in UTC for a timestamptz."""
    # A timestamptz prints a space and an offset, and reads the literal as an instant.
    # Text of that form compares by its date, because its space sorts before the T.
    by_instant = f"{cell} {sign} '{day}T23:59:59.999999+00:00'"
    by_date = f"{_date_part(text)} {sign} '{day}'"
    return if_else(prints_as_timestamptz(text), by_instant, by_date)


def compare_time(text: str, sign: str, seconds: float) -> str:
    """Compares a cell's whole second, in UTC, with one counted from 1970."""
    clock = f"SUBSTR(REPLACE(REPLACE({text}, 'z', ''), ' ', 't'), 1, 19)"
    by_clock = f"{clock} {sign} '{iso_moment(seconds).lower()}'"

    # An offset can move a time across the cut only from the cut's own day or one beside it.
    day = _date_part(text)
    cut_day = iso_date(seconds)
    day_before = iso_date(max(seconds - DAY, _FIRST_SECOND))
    day_after = iso_date(min(seconds + DAY, _LAST_SECOND))
    offset_matters = f"{day} BETWEEN '{day_before}' AND '{day_after}' AND {has_offset(text)}"

    # These count seconds from the start of the cut's day.
    midnight = f"CASE {day} WHEN '{cut_day}' THEN 0 WHEN '{day_before}' THEN -{DAY} ELSE {DAY} END"
    in_utc = f"{midnight} + {seconds_of_day(text)} - {offset_seconds(text)}"
    by_seconds = f"{in_utc} {sign} {int(seconds % DAY)}"
    return if_else(offset_matters, by_seconds, by_clock)


def prints_as_timestamptz(text: str) -> str:
    """Writes the test that a time has a space after its date, and ends in an offset."""
    return f"REPLACE({text}, '+', '-') LIKE '__________ %-%'"


def has_offset(text: str) -> str:
    """Writes the test that a time ends in an offset from UTC."""
    return f"REPLACE({text}, '+', '-') LIKE '%:%-%'"


def _date_part(text: str) -> str:
    """Writes the date with which an ISO time starts."""
    return f"SUBSTR({text}, 1, 10)"


def seconds_of_day(text: str) -> str:
    """Writes the whole seconds since midnight of an ISO time, which may leave its seconds out."""
    hours = two_digits(text, start=12)
    minutes = two_digits(text, start=15)
    seconds = f"CASE SUBSTR({text}, 17, 1) WHEN ':' THEN {two_digits(text, start=18)} ELSE 0 END"
    return f"{HOUR} * {hours} + 60 * {minutes} + {seconds}"


def offset_seconds(text: str) -> str:
    """Writes the offset that ends an ISO time, as +05, +0530 or +05:30, in seconds."""
    without_colons = f"REPLACE({text}, ':', '')"
    last_two = two_digits(without_colons, start=f"LENGTH({without_colons}) - 1")
    two_before = two_digits(without_colons, start=f"LENGTH({without_colons}) - 3")
    sign = if_else(f"{text} LIKE '%+%'", "1", "-1")
    is_hours_only = f"REPLACE({text}, '+', '-') LIKE '%-__'"
    size = if_else(
        is_hours_only, f"{HOUR} * {last_two}", f"{HOUR} * {two_before} + 60 * {last_two}"
    )
    return f"{sign} * {size}"


def two_digits(text: str, start: int | str) -> str:
    """Writes the number in two characters of a text. SQL counts positions from 1."""
    return f"CAST(SUBSTR({text}, {start}, 2) AS DECIMAL)"
