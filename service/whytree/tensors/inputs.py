"""Reads a request's tensors into cells: one tensor for each column, or one for them all."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from whytree.encoding.cells import Cells, ColumnCells, FactorizedCells, number_cells
from whytree.encoding.floats import as_written
from whytree.encoding.records import read_records, wrong_width
from whytree.errors import InputError, MalformedError, quoted
from whytree.model.columns import Column, Floats, NumberColumn
from whytree.model.values import Cell, tidy
from whytree.serving.served_model import ServedModel, too_many_rows
from whytree.tensors.datatypes import NARROW, NUMERIC, input_datatype
from whytree.tensors.strings import read_strings

FEW_ROWS = 8  # are read sooner as Python values than as arrays

Elements = list[Cell] | np.ndarray | FactorizedCells


class InputTensor(NamedTuple):
    """A tensor whose elements are still to be read."""

    name: str
    datatype: str
    shape: Sequence[int]
    read: Callable[[int, bool], Elements]
    """Takes how many elements there must be, and whether they are all for columns of numbers."""


def read_tensors(served: ServedModel, tensors: Sequence[InputTensor]) -> Cells:
    """Returns the model's cells. Tensors of other names are ignored."""
    if len(tensors) == 1 and _is_matrix(served, tensors[0]):
        row_count, by_name = _read_matrix(served, tensors[0])
    else:
        row_count, by_name = _read_by_name(served, tensors)

    columns = served.description.columns
    if row_count <= min(FEW_ROWS, served.predict_rows.inline):
        rows = zip(*map(_as_list, by_name.values()), strict=True)
        return read_records(columns, [dict(zip(by_name, row, strict=True)) for row in rows])
    blank = FactorizedCells.blank(row_count)
    cells = [_as_column(column, by_name.get(column.name, blank)) for column in columns]
    return ColumnCells(cells, row_count)


def read_binary(
    name: str, datatype: str, data: bytes | memoryview, count: int, _are_numbers: bool
) -> Elements:
    """Reads a tensor's raw bytes."""
    if datatype == "BYTES":
        return read_strings(name, memoryview(data), count)
    size = count * NUMERIC[datatype].itemsize
    if len(data) != size:
        needs = f"Input {quoted(name)} needs {size} bytes for its shape and type"
        raise MalformedError(f"{needs}, but has {len(data)}.")
    numbers = np.frombuffer(data, NUMERIC[datatype])
    return as_written(numbers) if datatype in NARROW else numbers


def wrong_length(name: str, count: int) -> MalformedError:
    """Returns the error for a tensor whose data does not fill its shape."""
    elements = "1 element" if count == 1 else f"{count} elements"
    return MalformedError(f"The data of {name} does not have the {elements} that its shape says.")


def _is_matrix(served: ServedModel, tensor: InputTensor) -> bool:
    """Returns whether a lone tensor holds whole rows, and not one column."""
    is_named_column = tidy(tensor.name) in served.description.by_name
    return len(tensor.shape) == 2 and (tensor.shape[1] != 1 or not is_named_column)


def _read_matrix(served: ServedModel, tensor: InputTensor) -> tuple[int, dict[str, Elements]]:
    """Returns the rows in a tensor of shape [n, columns], and each column's elements."""
    columns = served.description.columns
    row_count, width = tensor.shape
    if width != len(columns):
        names = list(served.description.by_name)
        raise wrong_width(f"Each row of {quoted(tensor.name)}", width, names)
    _check_rows(served, tensor.name, row_count)
    _check_datatype(tensor, "FP64, or BYTES if some column is no number", None)
    are_numbers = all(isinstance(column, NumberColumn) for column in columns)
    elements = tensor.read(row_count * width, are_numbers)
    if isinstance(elements, FactorizedCells):
        return row_count, {
            column.name: elements.take(slice(place, None, width))
            for place, column in enumerate(columns)
        }
    return row_count, {column.name: elements[place::width] for place, column in enumerate(columns)}


def _read_by_name(
    served: ServedModel, tensors: Sequence[InputTensor]
) -> tuple[int, dict[str, Elements]]:
    """Returns the rows in tensors that are named after columns, and each one's elements."""
    columns = served.description.by_name
    given: dict[str, Elements] = {}
    row_count = None
    for tensor in tensors:
        column = columns.get(tensor.name) or columns.get(tidy(tensor.name))
        if not column:
            continue
        name = column.name
        if not tensor.shape or tensor.shape[1:] not in ([], [1]):
            raise InputError(f"{name} must have the shape [n] or [n, 1].", column=name)
        rows = tensor.shape[0]
        _check_rows(served, name, rows)
        if name in given:
            raise InputError(f"{name} is given twice.", column=name)
        if row_count not in (None, rows):
            size = "1 row" if rows == 1 else f"{rows} rows"
            problem = f"{name} has {size}, but the inputs before it have {row_count}."
            raise InputError(problem, column=name)
        row_count = rows
        _check_datatype(tensor, input_datatype(column), name)
        given[name] = tensor.read(rows, isinstance(column, NumberColumn))

    for name, column in columns.items():
        if name not in given and not (column.optional and given):
            remedy = f"Send one input for each column, or one of shape [n, {len(columns)}]."
            raise InputError(f"{name} is absent. {remedy}", column=name)
    assert row_count is not None
    return row_count, given


def _check_rows(served: ServedModel, name: str, rows: int) -> None:
    if rows < 0:
        raise MalformedError(f"The shape of input {quoted(name)} has a negative size.")
    if rows > served.max_rows:
        raise too_many_rows(served.max_rows)


def _check_datatype(tensor: InputTensor, advised: str, column: str | None) -> None:
    """Raises InputError unless the protocol has the tensor's datatype."""
    if tensor.datatype != "BYTES" and tensor.datatype not in NUMERIC:
        name = column or quoted(tensor.name)
        problem = f"{name} has the unknown datatype {quoted(tensor.datatype)}."
        raise InputError(f"{problem} Use {advised}.", column=column)


def _as_list(elements: Elements) -> list[Cell]:
    if isinstance(elements, FactorizedCells):
        return elements.cells()
    return elements if isinstance(elements, list) else elements.tolist()


def _as_column(column: Column, elements: Elements) -> Floats | FactorizedCells:
    if isinstance(elements, np.ndarray):
        return number_cells(column, elements)
    if not isinstance(elements, list):
        return elements
    if isinstance(column, NumberColumn):  # numbers seldom repeat
        return FactorizedCells(elements, np.arange(len(elements)))
    return FactorizedCells.of(elements)
