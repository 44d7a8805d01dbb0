"""Reads a table's columns as a model's, in the file's own way of writing numbers and dates."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from msgspec.structs import replace

from whytree.encoding.cells import ColumnCells, FactorizedCells
from whytree.errors import InputError, quoted
from whytree.model.columns import CategoryColumn, Column, DateColumn, Floats, NumberColumn
from whytree.model.description import ModelDescription
from whytree.model.values import DateOrder, DecimalMark, NumberForm, read_any_number
from whytree_training.dataset.cells import Cells, factorize, missing_words, numbers
from whytree_training.dataset.conventions import decimal_marks
from whytree_training.dataset.date_orders import date_order
from whytree_training.dataset.footer import parts_without_footer
from whytree_training.dataset.numbered_dates import number_form
from whytree_training.dataset.reading_notices import missing_notices, words_read_as_missing
from whytree_training.files.reading import read_parts
from whytree_training.files.table import Table
from whytree_training.options import Reading


class ModelReader:
    """Reads the parts of one file. A convention that one part shows holds for the rest."""

    def __init__(self, columns: Sequence[Column], reading: Reading) -> None:
        words = missing_words(reading)
        self._columns = [replace(column, missing=column.missing + words) for column in columns]
        self._reading = reading
        self._headers: list[str | None] = []  # for each of the model's columns
        self._marks: dict[str, DecimalMark] = {}
        self._orders: dict[str, DateOrder | None] = {}
        self._forms: dict[str, NumberForm | None] = {}
        self._missing_words: dict[str, Counter[str]] = defaultdict(Counter)

    def runs(self, table: Table, most_rows: int) -> Iterator[tuple[pl.DataFrame, ColumnCells]]:
        """Yields the table in runs of rows, each with its cells for the model."""
        cells = self.read(table)
        for start in range(0, max(cells.row_count, 1), most_rows):
            yield table.frame.slice(start, most_rows), cells.part(start, start + most_rows)

    def read(self, table: Table) -> ColumnCells:
        """Returns the table's cells for the model. An error names its place in the file."""
        self._headers = self._headers or [_find_header(table, column) for column in self._columns]
        self._settle_decimal_marks(table)
        columns = [
            self._read_column(table, column, header)
            for column, header in zip(self._columns, self._headers, strict=True)
        ]
        return ColumnCells(columns, table.frame.height)

    def notices(self) -> list[str]:
        """Returns a sentence for each column in which words have been read as missing."""
        counted = self._missing_words.items()
        return [notice for name, words in counted for notice in missing_notices(name, words)]

    def _settle_decimal_marks(self, table: Table) -> None:
        """Notes the decimal mark of each number column that shows one for the first time."""
        trained_marks = {
            header: column.mark
            for column, header in zip(self._columns, self._headers, strict=True)
            if header and isinstance(column, NumberColumn) and header not in self._marks
        }
        self._marks |= decimal_marks(table, trained_marks, self._reading, trained_marks)

    def _read_column(self, table: Table, column: Column, header: str | None) -> Cells:
        if header is None:
            return FactorizedCells.blank(table.frame.height)
        series = table.frame[header]
        cells: Cells
        if isinstance(column, NumberColumn):
            cells = self._read_numbers(table, column, header)
        elif isinstance(column, DateColumn):
            cells = self._read_dates(table, column, header)
        else:
            cells = factorize(series)
        self._missing_words[column.name] += words_read_as_missing(series, column, cells)
        if isinstance(column, CategoryColumn) and self._reading.missing:
            assert isinstance(cells, FactorizedCells)
            texts = ["" if column.is_missing_word(str(cell)) else cell for cell in cells.distinct]
            return FactorizedCells(texts, cells.positions)
        return cells

    def _read_numbers(self, table: Table, column: NumberColumn, header: str) -> Floats:
        column = replace(column, mark=self._marks.get(header, "."))
        values = numbers(table.with_decimal_mark(header, column.mark), column)
        unreadable = np.flatnonzero(np.isinf(values))
        if len(unreadable):
            row = int(unreadable[0])
            problem = f"{quoted(table.frame[header][row])} is not {column.expected}."
            raise table.error(
                row, header, f"{problem} Correct the cell, or name it with --missing."
            )
        try:
            column.check_limits(values)
        except InputError as error:
            raise table.error(error.row or 0, header, error.problem) from None
        return values

    def _read_dates(self, table: Table, column: DateColumn, header: str) -> Floats:
        cells = factorize(table.frame[header])
        stated = self._orders.get(header) or self._reading.date_order
        order = date_order(table, header, cells, stated, column.order) or stated
        self._orders[header] = order
        if not self._forms.get(header) and header in map(table.match, self._reading.date):
            self._forms[header] = number_form(table, header, column, cells, stated)
        form = self._forms.get(header) or column.form
        try:
            return cells.read(replace(column, order=order, form=form))
        except InputError as error:
            row = error.row or 0
            is_number = read_any_number(str(cells.distinct[cells.positions[row]])) is not None
            remedy = f" If its numbers are dates, add --date {quoted(header)}." if is_number else ""
            raise table.error(row, header, error.problem + remedy) from None


def parts_to_score(path: Path, description: ModelDescription, reading: Reading) -> Iterator[Table]:
    """Yields a file's rows for a model, without its footer. The last part has all the notices."""
    marks = {
        column.name: column.mark
        for column in description.columns
        if isinstance(column, NumberColumn)
    }
    return parts_without_footer(read_parts(path, list(description.by_name), reading), marks)


def _find_header(table: Table, column: Column) -> str | None:
    """Returns the table's name for a column, or None for an optional one that it lacks."""
    if column.optional:
        return table.match(column.name)
    return table.find(column.name, "that the model needs")
