"""Reads a table's columns as a trained model's, in the file's own way of writing numbers and dates."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from msgspec.structs import replace

from whytree.encoding.cells import FactorizedCells
from whytree.encoding.encoder import EncodedRows, Encoder
from whytree.errors import InputError, quoted
from whytree.model.columns import Column, DateColumn, Floats, NumberColumn
from whytree.model.description import ModelDescription
from whytree.model.values import DateOrder, DecimalMark
from whytree_training.dataset.cells import factorize, numbers
from whytree_training.dataset.conventions import date_order, decimal_marks
from whytree_training.dataset.kinds import Cells, take
from whytree_training.files.table import Table
from whytree_training.options import Reading


class ModelReader:
    """Once a run of rows has shown a column's convention, that holds for the rest of the file."""

    def __init__(self, description: ModelDescription, reading: Reading) -> None:
        self._description, self._reading = description, reading
        self._marks: dict[str, DecimalMark] = {}
        self._orders: dict[str, DateOrder | None] = {}
        self._headers: list[str | None] = []

    def batches(
        self, table: Table, encoder: Encoder, step: int
    ) -> Iterator[tuple[pl.DataFrame, EncodedRows]]:
        columns, size = self._description.columns, table.frame.height
        self._headers = self._headers or [
            table.match(column.name)
            if column.optional
            else table.find(column.name, "that the model needs")
            for column in columns
        ]
        pairs = list(zip(columns, self._headers, strict=True))
        open_marks = {
            h: c.mark
            for c, h in pairs
            if h and isinstance(c, NumberColumn) and h not in self._marks
        }
        self._marks |= decimal_marks(table, open_marks, self._reading, open_marks)
        cells = [
            self._cells(table, column, header) if header else np.full(size, np.nan)
            for column, header in pairs
        ]
        for start in range(0, max(size, 1), step):
            rows = np.arange(start, min(start + step, size))
            part = cells if len(rows) == size else [take(column, rows) for column in cells]
            yield table.frame.slice(start, step), encoder.encode_columns(part, len(rows))

    def _cells(self, table: Table, column: Column, header: str) -> Cells:
        series = table.frame[header]
        if isinstance(column, NumberColumn):
            column = replace(column, mark=self._marks.get(header, "."))
            values = numbers(series, column)
            if len(strays := np.flatnonzero(np.isinf(values))):
                row = int(strays[0])
                problem = (
                    f"{quoted(series[row])} is not {column.expected}. Correct or empty the cell."
                )
                raise table.error(row, header, problem)
            return values
        cells = factorize(series)
        return (
            self._dates(table, column, header, cells) if isinstance(column, DateColumn) else cells
        )

    def _dates(
        self, table: Table, column: DateColumn, header: str, cells: FactorizedCells
    ) -> Floats:
        stated = self._orders.get(header) or self._reading.date_order
        self._orders[header] = order = (
            date_order(table, header, cells, stated, column.order) or stated
        )
        try:
            return cells.read(replace(column, order=order))
        except InputError as error:
            raise table.error(error.row or 0, header, error.problem) from None
