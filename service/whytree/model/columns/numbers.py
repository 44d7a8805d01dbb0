"""A column of numbers."""

import math
import re
from functools import cached_property
from typing import Literal

import numpy as np

from whytree.model.columns.base import BaseColumn, Floats
from whytree.model.values import (
    INFINITE,
    SYMBOLS,
    Cell,
    DecimalMark,
    as_text,
    is_same_unit,
    is_unit_without_number,
    plain,
    read_duration,
    read_number,
    split_unit,
)

_SYMBOL = re.compile(f"[{SYMBOLS}]")


class NumberColumn(BaseColumn, frozen=True, kw_only=True, tag="number"):
    """A column of numbers, which ran from `low` to `high` in training."""

    low: float = 0.0
    high: float = 0.0
    typical: float = 0.0  # the median
    decimals: int = 0
    mark: DecimalMark = "."
    unit: str = ""
    symbol: str = ""  # the sign or the unit that the table's cells had, such as $ or kg
    duration: bool = False  # whether cells such as 1:30:00 are read, as seconds
    reaches: tuple[Literal["-inf", "inf"], ...] = ()  # training had these, beyond `low` and `high`
    minimum: float | None = None  # the owner's limits: a row outside them is refused
    maximum: float | None = None

    @property
    def expected(self) -> str:
        """What a cell must be, in the words of an error message."""
        if self.duration:
            return "a number of seconds, or a duration such as 1:30:00"
        return f"a number in {self.symbol}" if self.symbol else "a number"

    @cached_property
    def missing_numbers(self) -> tuple[float, ...]:
        """The numbers that stand for a blank, such as -999."""
        numbers = (self._read_text(word) for word in self.missing)
        return tuple(number for number in numbers if number is not None and not math.isnan(number))

    def read(self, value: Cell) -> float:
        """Returns a cell's number, or NaN for a blank. Raises InputError for anything else."""
        if value is None:
            return math.nan
        if type(value) is float:
            number: float | None = math.copysign(INFINITE, value) if math.isinf(value) else value
        else:
            number = self._read_text(as_text(value))
        if self.missing and (number in self.missing_numbers or self.is_missing_word(str(value))):
            return math.nan
        if number is None:
            raise self._wrong_value(self.expected, value)
        return number

    def write(self, number: float) -> Cell:
        """Returns the cell that `read` turns into this number."""
        return plain(number)

    @property
    def has_limits(self) -> bool:
        """Whether the owner set a least or a greatest value."""
        return self.minimum is not None or self.maximum is not None

    def check_limits(self, values: Floats) -> None:
        """Raises InputError for the first of some rows' values that breaks the owner's limits."""
        minimum = -math.inf if self.minimum is None else self.minimum
        maximum = math.inf if self.maximum is None else self.maximum
        wrong_rows = np.flatnonzero((values < minimum) | (values > maximum))
        if len(wrong_rows):
            value = float(values[wrong_rows[0]])
            limit = f"at least {plain(minimum)}" if value < minimum else f"at most {plain(maximum)}"
            raise self._wrong_value(limit, plain(value)).at(int(wrong_rows[0]))

    def _read_text(self, text: str) -> float | None:
        """Returns the number in text that has the column's unit or none, or else None."""
        number = self._read_digits(text)
        if number is not None:
            symbol = _SYMBOL.search(text)
            return number if symbol is None or self._accepts_symbol(symbol[0]) else None
        if self.duration:
            return read_duration(text)
        digits, unit = split_unit(text)
        if not unit:
            return math.nan if is_unit_without_number(text, self.symbol) else None
        return self._read_digits(digits) if is_same_unit(unit, self.symbol) else None

    def _read_digits(self, text: str) -> float | None:
        number = read_number(text, self.mark)
        if number is None and self.mark == "," and "," not in text:
            return read_number(text)  # programs write 1.5 whatever the table's own mark
        return number

    def _accepts_symbol(self, symbol: str) -> bool:
        """Returns whether a cell may carry this currency or percent sign."""
        if self.symbol:
            return symbol == self.symbol  # ¥500 is not $500
        return symbol != "%"  # without the table's own sign to go by, 5% could be 5 or 0.05
