"""Reads dates that are written as numbers: 20240131, a spreadsheet's 45322, Unix time."""

import math
from datetime import UTC, datetime
from typing import Literal

from whytree.model.calendar import DAY

NumberForm = Literal[
    "yyyymmdd",
    "yyyymmddhhmm",
    "yyyymmddhhmmss",
    "yyyymm",
    "yyyy",
    "yymmdd",
    "ddmmyyyy",
    "ddmmyy",
    "mmddyyyy",
    "mmddyy",
    "spreadsheet days",
    "Unix seconds",
    "Unix milliseconds",
]

_DIGIT_FORMATS = {
    "yyyymmdd": "%Y%m%d",
    "yyyymmddhhmm": "%Y%m%d%H%M",
    "yyyymmddhhmmss": "%Y%m%d%H%M%S",
    "yyyymm": "%Y%m",
    "yyyy": "%Y",
    "yymmdd": "%y%m%d",
    "ddmmyyyy": "%d%m%Y",
    "ddmmyy": "%d%m%y",
    "mmddyyyy": "%m%d%Y",
    "mmddyy": "%m%d%y",
}
# Each form is held to its own range, so that a number in another form is refused, not misread.
_YEARS = range(1800, 2200)
_SPREADSHEET_DAYS = (61, 100_000)  # Excel is a day out before March 1900
_SPREADSHEET_DAY_OF_1970 = 25_569
_UNIX_SECONDS = (1e8, 7e9)  # 1973 to 2191


def read_numbered_date(number: float, form: NumberForm) -> float | None:
    """Returns the whole seconds since 1970, or None if the number is no date in this form."""
    if form == "spreadsheet days":
        first, last = _SPREADSHEET_DAYS
        seconds = (number - _SPREADSHEET_DAY_OF_1970) * DAY
        return float(round(seconds)) if first <= number < last else None
    if form in ("Unix seconds", "Unix milliseconds"):
        first_second, last_second = _UNIX_SECONDS
        seconds = number if form == "Unix seconds" else number / 1_000
        return float(math.floor(seconds)) if first_second <= seconds < last_second else None

    if not number.is_integer() or not 0 <= number < 10 ** len(form):
        return None
    digits = f"{int(number):0{len(form)}}"  # a number has lost any leading zero
    try:
        moment = datetime.strptime(digits, _DIGIT_FORMATS[form]).replace(tzinfo=UTC)
    except ValueError:
        return None
    return moment.timestamp() if moment.year in _YEARS else None
