"""The parts of a date that a tree can test."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

CalendarPart = Literal["weekday", "month", "hour"]

PART_VALUES: dict[CalendarPart, range] = {
    "weekday": range(1, 8),  # from Monday
    "month": range(1, 13),
    "hour": range(24),
}
HOUR = 3_600  # in seconds
DAY = 86_400
FIRST_WEEKDAY = 4  # 1 January 1970 was a Thursday


def calendar_part(seconds: NDArray[np.float64], part: CalendarPart) -> NDArray[np.float64]:
    """Returns one part of each moment, given in seconds since 1970. NaN stays NaN."""
    if part == "hour":
        return seconds // HOUR % 24
    days = seconds // DAY
    if part == "weekday":
        return (days + FIRST_WEEKDAY - 1) % 7 + 1
    is_blank = np.isnan(days)
    dates = np.where(is_blank, 0, days).astype(np.int64).view("datetime64[D]")
    months = dates.astype("datetime64[M]").view(np.int64) % 12 + 1
    return np.where(is_blank, np.nan, months)
