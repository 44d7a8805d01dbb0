"""Works out a date's weekday, month or hour from its ISO text, by arithmetic that engines share.

`text` is an SQL expression for the cell's text in lower case. `in_utc` is a test for the cells
whose offset from UTC must be taken off first.
"""

from whytree.model.calendar import DAY, HOUR, CalendarPart
from whytree.render.rules.sql.iso_text import offset_seconds, seconds_of_day, two_digits
from whytree.render.rules.sql.literals import if_else

# How far each month moves the weekday, in a year that starts in March.
_MONTH_SHIFTS = (0, 3, 2, 5, 0, 3, 5, 1, 4, 6, 2, 4)


def part_of(text: str, part: CalendarPart, in_utc: str) -> str:
    """Writes the number of one part of an ISO date or time."""
    utc_seconds = f"({seconds_of_day(text)} - {offset_seconds(text)})"  # from the written midnight
    if part == "hour":
        seconds = f"({utc_seconds} + {DAY})"
        converted = f"({seconds} % {DAY} - {seconds} % {HOUR}) / {HOUR}"
        as_written = if_else(f"{text} LIKE '%:%'", two_digits(text, start=12), "0")
        return if_else(in_utc, converted, as_written)

    shift = f"CASE WHEN {utc_seconds} < 0 THEN -1 WHEN {utc_seconds} < {DAY} THEN 0 ELSE 1 END"
    day = f"{two_digits(text, start=9)} + {if_else(in_utc, shift, '0')}"  # may leave its month
    month = two_digits(text, start=6)
    year = f"CAST(SUBSTR({text}, 1, 4) AS DECIMAL)"
    return _weekday(year, month, day) if part == "weekday" else _month(year, month, day)


def _weekday(year: str, month: str, day: str) -> str:
    """Writes Gauss's formula for the weekday, counted from Monday = 1."""
    march_year = f"({year} - {if_else(f'{month} < 3', '1', '0')})"
    shifts = " ".join(f"WHEN {n} THEN {shift}" for n, shift in enumerate(_MONTH_SHIFTS, 1))
    years = f"5 * ({march_year} % 4) + 4 * ({march_year} % 100) + 6 * ({march_year} % 400)"
    return f"({day} + CASE {month} {shifts} END + {years} + 6) % 7 + 1"


def _month(year: str, month: str, day: str) -> str:
    """Writes the month of a day that may be one before or after the written month."""
    is_leap = f"{year} % 4 = 0 AND ({year} % 100 > 0 OR {year} % 400 = 0)"
    length = (
        f"CASE WHEN {month} = 2 THEN {if_else(is_leap, '29', '28')}"
        f" WHEN {month} IN (4, 6, 9, 11) THEN 30 ELSE 31 END"
    )
    carry = f"CASE {day} WHEN 0 THEN -1 WHEN {length} + 1 THEN 1 ELSE 0 END"
    return f"({month} + {carry} + 11) % 12 + 1"
