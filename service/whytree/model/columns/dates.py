"""A column of dates."""

import math

from whytree.model.calendar import DAY, CalendarPart, calendar_part
from whytree.model.columns.base import BaseColumn, Floats
from whytree.model.values import (
    Cell,
    DateOrder,
    NumberForm,
    as_text,
    iso_date,
    iso_moment,
    read_any_number,
    read_moment,
    read_numbered_date,
)


class DateColumn(BaseColumn, frozen=True, kw_only=True, tag="date"):
    """A column of dates, counted in days since 1970, or in seconds if it has times of day."""

    low: float = 0.0
    high: float = 0.0
    typical: float = 0.0  # the median
    timed: bool = False  # whether it has times of day
    order: DateOrder | None = None
    form: NumberForm | None = None  # how a number is read as a date, if the table had such
    zoned: bool = False  # training's times had zones, so these are in UTC
    parts: tuple[CalendarPart, ...] = ()  # those that are features too

    @property
    def decimals(self) -> int:
        """Always 0, since days and seconds are counted whole."""
        return 0

    def read(self, value: Cell) -> float:
        """Returns a cell's day or second, or NaN for a blank. Raises InputError for a non-date."""
        seconds = self.read_seconds(as_text(value), in_utc=self.timed)
        if seconds is None:
            or_number = f", or a number as {self.form}" if self.form else ""
            raise self._wrong_value(f"a date such as 2024-12-31{or_number}", value)
        return seconds if self.timed else seconds // DAY

    def read_seconds(self, text: str, in_utc: bool = True) -> float | None:
        """Returns a cell's seconds since 1970; NaN for a blank, and None for other text."""
        if self.is_missing_word(text):
            return math.nan
        seconds = read_moment(text, self.order, in_utc)
        if seconds is not None or self.form is None:
            return seconds
        number = read_any_number(text)
        return None if number is None else read_numbered_date(number, self.form)

    def write(self, number: float) -> Cell:
        """Returns the ISO date or time that `read` turns into this number."""
        return iso_moment(number) if self.timed else iso_date(number * DAY)

    def part(self, values: Floats, part: CalendarPart) -> Floats:
        """Returns the weekday, month or hour of each of the column's encoded values."""
        return calendar_part(values if self.timed else values * DAY, part)
