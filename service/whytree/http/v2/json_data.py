"""Reads the `data` of a tensor that is sent as JSON."""

from contextlib import suppress

import msgspec
import numpy as np

from whytree.encoding.floats import as_written
from whytree.errors import LimitError
from whytree.http.transport.bare_constants import outside_strings
from whytree.model.columns import Floats
from whytree.model.values import Cell
from whytree.tensors.datatypes import NARROW, NUMERIC
from whytree.tensors.inputs import FEW_ROWS, Elements, wrong_length

MOST_ELEMENTS = 4_000_000  # of one tensor: each is a Python object for a moment

_decode_numbers = msgspec.json.Decoder(list[float | None]).decode
_decode_cells = msgspec.json.Decoder(list[Cell | list[Cell]]).decode  # flat, or row by row


def read_json(
    name: str, datatype: str, raw: msgspec.Raw, count: int, are_numbers: bool
) -> Elements:
    """Reads a tensor's `data` list, which must have `count` elements."""
    if count > MOST_ELEMENTS:
        raise LimitError(
            f"A tensor in JSON may have at most {MOST_ELEMENTS:,} elements. "
            "Send it as binary data, or in several requests."
        )
    text = bytes(raw)
    # Commas outside strings bound the number of elements, before any memory is spent on them.
    if text.count(b",") > count and np.count_nonzero(outside_strings(text, b",")) > count:
        raise wrong_length(name, count)
    if are_numbers and count > FEW_ROWS:
        with suppress(msgspec.ValidationError):
            numbers = _decode_numbers(text)
            if len(numbers) == count:
                return _unwiden(np.array(numbers, float), datatype)

    cells = _flattened(_decode_cells(text))
    if cells is None or len(cells) != count:
        raise wrong_length(name, count)
    if datatype in NARROW:
        places = [place for place, cell in enumerate(cells) if type(cell) is float]
        meant = _unwiden(np.array([cells[place] for place in places], float), datatype)
        for place, number in zip(places, meant.tolist(), strict=True):
            cells[place] = number
    return cells


def _flattened(data: list[Cell | list[Cell]]) -> list[Cell] | None:
    """Returns the elements row after row, or None if the rows differ in length."""
    if list not in map(type, data):
        return data  # type: ignore[return-value]
    rows = [row if isinstance(row, list) else [row] for row in data]
    if len(set(map(len, rows))) > 1:
        return None
    return [cell for row in rows for cell in row]


def _unwiden(numbers: Floats, datatype: str) -> Floats:
    """Undoes a client's widening of narrow floats for JSON. Other numbers stand as written."""
    if datatype not in NARROW:
        return numbers
    with np.errstate(over="ignore"):
        narrow = numbers.astype(NUMERIC[datatype])
    return np.where(narrow == numbers, as_written(narrow), numbers)
