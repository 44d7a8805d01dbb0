"""Reads one input tensor, as JSON or as bytes, into a column of cells."""

from contextlib import suppress

import msgspec
import numpy as np

from whytree.encoding.cells import FactorizedCells, number_cells
from whytree.encoding.floats import as_written
from whytree.errors import InputError, MalformedError, quoted
from whytree.http.v2.strings import read_strings
from whytree.http.v2.tensors import NARROW, NUMERIC, input_datatype
from whytree.model.columns import Column, Floats, NumberColumn
from whytree.model.values import Cell

_decode_numbers = msgspec.json.Decoder(list[float | None]).decode
_decode_cells = msgspec.json.Decoder(list[Cell | tuple[Cell]]).decode  # shapes [n] and [n, 1]


def check_datatype(column: Column, datatype: str) -> None:
    """Raises InputError unless the protocol has this datatype."""
    if datatype != "BYTES" and datatype not in NUMERIC:
        problem = f"{column.name} has the unknown datatype {quoted(datatype)}."
        raise InputError(f"{problem} Use {input_datatype(column)}.", column=column.name)


def read_binary(
    column: Column, datatype: str, data: memoryview, rows: int
) -> Floats | FactorizedCells:
    """Reads a tensor's raw bytes."""
    if datatype == "BYTES":
        return read_strings(column.name, data, rows)
    size = rows * NUMERIC[datatype].itemsize
    if len(data) != size:
        needs = f"Input {quoted(column.name)} needs {size} bytes for its shape and type"
        raise MalformedError(f"{needs}, but has {len(data)}.")
    numbers = np.frombuffer(data, NUMERIC[datatype])
    if datatype in NARROW:
        numbers = as_written(numbers)
    return number_cells(column, numbers)


def read_json(column: Column, datatype: str, text: bytes, rows: int) -> Floats | FactorizedCells:
    """Reads a tensor's `data` list."""
    # Commas outside strings bound the number of elements, before any memory is spent on them.
    if text.count(b",") > rows and np.count_nonzero(outside_strings(text, ",")) > rows:
        raise _wrong_length(column, rows)
    if isinstance(column, NumberColumn):
        with suppress(msgspec.ValidationError):
            numbers = _decode_numbers(text)
            if len(numbers) == rows:
                return _unwiden(np.array(numbers, float), datatype)

    cells = [cell[0] if isinstance(cell, tuple) else cell for cell in _decode_cells(text)]
    if len(cells) != rows:
        raise _wrong_length(column, rows)
    if datatype in NARROW:
        places = [place for place, cell in enumerate(cells) if type(cell) is float]
        meant = _unwiden(np.array([cells[place] for place in places], float), datatype)
        for place, number in zip(places, meant.tolist(), strict=True):
            cells[place] = number
    return FactorizedCells.of(cells)


def outside_strings(text: bytes, character: str) -> np.ndarray:
    """Marks each place where JSON text has this character, other than inside a string."""
    without_escapes = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    codes = np.frombuffer(without_escapes, np.uint8)
    in_string = np.logical_xor.accumulate(codes == ord('"'))
    return np.asarray(~in_string & (codes == ord(character)))


def _unwiden(numbers: Floats, datatype: str) -> Floats:
    """Undoes a client's widening of narrow floats for JSON. Other numbers stand as written."""
    if datatype not in NARROW:
        return numbers
    with np.errstate(over="ignore"):
        narrow = numbers.astype(NUMERIC[datatype])
    return np.where(narrow == numbers, as_written(narrow), numbers)


def _wrong_length(column: Column, rows: int) -> MalformedError:
    return MalformedError(
        f"The data of {column.name} does not have the {rows} elements that its shape says."
    )
