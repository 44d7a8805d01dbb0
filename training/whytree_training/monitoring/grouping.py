"""Sorts rows into groups by one column: by its values, or by bands of its numbers or dates."""

import numpy as np
import polars as pl

from whytree.encoding.cells import FactorizedCells
from whytree.encoding.cells import factorize as factorize_values
from whytree.errors import InputError
from whytree.model.columns import CategoryColumn, Column, DateColumn, Floats, Indexes, NumberColumn
from whytree_training.dataset.bands import BLANK_GROUP, bands, with_blank_group
from whytree_training.dataset.cells import factorize
from whytree_training.dataset.date_orders import date_order
from whytree_training.dataset.describe import describe_categories
from whytree_training.files.table import Table
from whytree_training.monitoring.numbers import NumberReader
from whytree_training.options import Reading

MOST_SPELLINGS = 1_000
LONGEST_NAME = 200  # in characters
OTHERS = "(all others)"

Groups = tuple[Indexes, list[str]]  # each row's position among the names, and the names


class Grouping:
    """One column's values. Its kind is known only at the end, so it is kept as each it may be."""

    def __init__(self, header: str, model_column: Column | None, reading: Reading) -> None:
        self._header = header
        self._number_reader = NumberReader(reading)
        self._stated_order = reading.date_order
        self._trained_order = model_column.order if isinstance(model_column, DateColumn) else None
        is_category = isinstance(model_column, CategoryColumn)
        self._numbers: list[Floats] | None = None if is_category else []
        self._days: list[Floats] | None = None if is_category else []
        self._spellings: dict[str, int] = {"": 0, OTHERS: 1}
        self._positions: list[Indexes] = []  # among the spellings

    def add(self, part: Table) -> None:
        """Keeps the column's values in one part."""
        cells = factorize(part.frame[self._header])
        positions = np.array([self._position(str(cell)) for cell in cells.distinct], np.intp)
        self._positions.append(positions[cells.positions])
        self._add_numbers(part)
        self._add_days(part, cells)

    def groups(self) -> Groups:
        """Returns each row's group."""
        if self._numbers is not None:
            return _by_size(NumberColumn(name=self._header), np.concatenate(self._numbers))
        if self._days is not None:
            return _by_size(DateColumn(name=self._header), np.concatenate(self._days))
        return self._by_category()

    def _position(self, text: str) -> int:
        """Returns a cell's position among the spellings, adding it while there is room."""
        text = text[:LONGEST_NAME]
        if text not in self._spellings and len(self._spellings) >= MOST_SPELLINGS:
            text = OTHERS
        return self._spellings.setdefault(text, len(self._spellings))

    def _add_numbers(self, part: Table) -> None:
        """Keeps the part's numbers, unless a cell shows that the column is something else."""
        if self._numbers is None:
            return
        numbers = self._number_reader.read(part, self._header)
        series = part.frame[self._header]
        has_codes = series.dtype == pl.String and series.str.contains(r"^\s*0\d").any()
        if has_codes or np.isinf(numbers).any():
            self._numbers = None
        else:
            self._numbers.append(numbers)

    def _add_days(self, part: Table, cells: FactorizedCells) -> None:
        """Keeps the part's days, unless a cell shows that the column is something else."""
        if self._days is None:
            return
        if self._numbers is not None and not np.isnan(self._numbers[-1]).all():
            self._days = None
            return
        order = date_order(part, self._header, cells, self._stated_order, self._trained_order)
        self._stated_order = order or self._stated_order
        try:
            self._days.append(cells.read(DateColumn(name=self._header, order=order)))
        except InputError:
            self._days = None

    def _by_category(self) -> Groups:
        """Returns a group for each value, with its spellings merged as training merges them."""
        cells = FactorizedCells(list(self._spellings), np.concatenate(self._positions))
        column = describe_categories(CategoryColumn(name=self._header), cells)
        codes = np.nan_to_num(cells.read(column), nan=len(column.categories)).astype(np.intp)
        # A cell may itself say "(blank)".
        names, positions = factorize_values([*column.categories, BLANK_GROUP])
        return positions[codes], names


def _by_size(column: NumberColumn | DateColumn, values: Floats) -> Groups:
    """Returns a group for each of a few values, or else bands with similar numbers of rows."""
    groups = with_blank_group(*bands(column, values))
    return groups.positions, list(map(str, groups.distinct))
