"""Adds the operators that take a date's weekday, month or hour. NaN passes through them all."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from whytree.model.calendar import DAY, FIRST_WEEKDAY, HOUR, CalendarPart
from whytree.model.columns import DateColumn

_DAYS_FROM_MARCH_OF_YEAR_0 = 719_468  # to 1970
_DAYS_IN_400_YEARS = 146_097
_DAYS_IN_100_YEARS = 36_524


@dataclass(frozen=True)
class _Tensor:
    """A float64 tensor in the graph. Arithmetic on it adds operators."""

    add_operator: Callable[..., str]
    name: str

    def __add__(self, other: "_Tensor | int") -> "_Tensor":
        return self._apply("Add", other)

    def __sub__(self, other: "_Tensor | int") -> "_Tensor":
        return self._apply("Sub", other)

    def __mul__(self, other: int) -> "_Tensor":
        return self._apply("Mul", other)

    def __floordiv__(self, other: int) -> "_Tensor":
        quotient = self._apply("Div", other)
        return _Tensor(self.add_operator, self.add_operator("Floor", quotient.name))

    def __mod__(self, other: int) -> "_Tensor":
        return self - self // other * other

    def _apply(self, operator: str, other: "_Tensor | int") -> "_Tensor":
        operand = other.name if isinstance(other, _Tensor) else np.array([other], float)
        return _Tensor(self.add_operator, self.add_operator(operator, self.name, operand))


def add_calendar_part(
    add_operator: Callable[..., str], column: DateColumn, dates: str, part: CalendarPart
) -> str:
    """Adds the operators for one part of a date column's input, and returns the part's tensor."""
    moments = _Tensor(add_operator, dates)
    if part == "hour":
        return (moments // HOUR % 24).name
    days = moments // (DAY if column.timed else 1)
    if part == "weekday":
        return ((days + (FIRST_WEEKDAY - 1)) % 7 + 1).name
    return _month(days).name


def _month(days: _Tensor) -> _Tensor:
    """Returns the month of each day. Years start in March here, so that a leap day comes last."""
    day = (days + _DAYS_FROM_MARCH_OF_YEAR_0) % _DAYS_IN_400_YEARS
    leap_days = day // (4 * 365) - day // _DAYS_IN_100_YEARS + day // (_DAYS_IN_400_YEARS - 1)
    year = (day - leap_days) // 365
    day_of_year = day - (year * 365 + year // 4 - year // 100)
    months_since_march = (day_of_year * 5 + 2) // 153  # any five months from March have 153 days
    return (months_since_march + 2) % 12 + 1
