"""Reads a frame of any library that Narwhals knows, such as pandas or Polars, into cells."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw

from whytree.encoding.cells import ColumnCells, FactorizedCells, factorize, number_cells
from whytree.encoding.floats import as_written
from whytree.encoding.records import absent_column, as_cell
from whytree.errors import InputError
from whytree.model.columns import Column, Floats, NumberColumn
from whytree.model.values import tidy

Frame = nw.DataFrame[Any]


def as_frame(rows: Any) -> Frame:
    """Wraps a library's frame. Raises InputError for anything else."""
    try:
        frame: Frame = nw.from_native(rows, eager_only=True)
    except nw.exceptions.DuplicateError:
        raise InputError("The frame has two columns of one name. Rename or drop one.") from None
    except TypeError:
        kind = type(rows).__name__
        expected = "a list of dicts, or a pandas or Polars DataFrame"
        raise InputError(f"Rows must be {expected}, got {kind}.") from None
    return frame


def read_frame(columns: Sequence[Column], frame: Frame) -> ColumnCells:
    """Returns the frame's cells for each of the model's columns."""
    headers = {tidy(str(header)): header for header in frame.columns}
    headers |= {header: header for header in frame.columns}  # an exact match comes first
    cells: list[Floats | FactorizedCells] = []
    for column in columns:
        if column.name in headers:
            cells.append(_read_series(column, frame.get_column(headers[column.name])))
        elif column.optional:
            cells.append(FactorizedCells.blank(len(frame)))
        else:
            raise absent_column(column.name, frame.columns, "frame")
    return ColumnCells(cells, len(frame))


def _read_series(column: Column, series: nw.Series[Any]) -> Floats | FactorizedCells:
    """Returns plain numbers as an array, and anything else as cells that are still to be read."""
    takes_numbers = isinstance(column, NumberColumn)
    # As floats, long integer codes would run together.
    if series.dtype.is_float() or (series.dtype.is_integer() and takes_numbers):
        floats = series if series.dtype.is_float() else series.cast(nw.Float64)
        numbers = as_written(floats.to_numpy())
        return number_cells(column, numbers)
    values = series.to_list()
    if series.dtype == nw.Object or series.dtype.is_nested():  # unhashable, or 1 mixed with True
        return FactorizedCells.of([as_cell(column.name, value) for value in values])
    distinct, positions = factorize(values)
    return FactorizedCells([as_cell(column.name, value) for value in distinct], positions)
