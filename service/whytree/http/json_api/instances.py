"""Reads {"instances": [...]} into cells, laid row after row."""

import re
import sys
import threading
from collections.abc import Callable
from functools import partial, reduce
from operator import iadd
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Raw, Struct, defstruct
from msgspec.json import Decoder
from msgspec.structs import astuple

from whytree.encoding.cells import RowCells
from whytree.encoding.records import read_record
from whytree.errors import InputError, LimitError
from whytree.http.transport.failures import UNREADABLE, malformed
from whytree.model.columns import Column, NumberColumn
from whytree.model.values import Cell
from whytree.serving.limits import MAX_ROW_BYTES
from whytree.serving.served_model import Part, too_many_rows

_Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
_SHAPE = 'Send {"instances": [{"column": value, ...}, ...]}.'
_NUMPY_PAYS_FROM = 4096  # bytes

_decode_record = Decoder(dict[str, Any], float_hook=float).decode
_counting = threading.local()  # `rows` and `limit` of the body that this thread is counting


class _RawRows(Struct):
    """A body whose rows are left as JSON."""

    instances: list[Raw]


class _CountedRow(Struct, gc=False):
    """A row that keeps nothing, and stops the decoder once there are too many."""

    def __post_init__(self) -> None:
        _counting.rows += 1
        if _counting.rows > _counting.limit:
            raise too_many_rows(_counting.limit)


class _CountedRows(Struct):
    instances: list[_CountedRow]


class InstanceReader:
    """Reads bodies with a decoder typed for the model, or value by value if that refuses them."""

    def __init__(self, columns: tuple[Column, ...], max_rows: int) -> None:
        self._columns = columns
        self._max_rows = max_rows
        self._decode_typed = _typed_decoder(columns)

    def split(self, body: bytes, part_rows: int) -> list[Part]:
        """Returns a body of any size in parts of at most `part_rows` rows."""
        if most_rows(body) <= min(part_rows, self._max_rows):
            return [Part(0, partial(self.read, body))]
        rows = self._raw_rows(body)
        return [
            Part(start, partial(self._read_run, rows[start : start + part_rows], start))
            for start in range(0, len(rows), part_rows)
        ]

    def read(self, body: bytes, first_row: int = 0) -> RowCells:
        """Reads a body that is known to be within the row limit."""
        if self._decode_typed is None:
            return self._read_each_value(body, first_row)
        try:
            rows = self._decode_typed(body).instances
        except UNREADABLE:
            return self._read_each_value(body, first_row)
        return RowCells(reduce(iadd, map(astuple, rows), []))

    def _read_run(self, rows: list[Raw], first_row: int) -> RowCells:
        return self.read(msgspec.json.encode(_RawRows(rows)), first_row)

    def _raw_rows(self, body: bytes) -> list[Raw]:
        """Returns each row's JSON. The shape and the row limit are checked before any is kept."""
        _counting.rows = 0
        _counting.limit = self._max_rows
        try:
            msgspec.json.decode(body, type=_CountedRows)
        except UNREADABLE as error:
            raise malformed(error, _SHAPE) from None
        return msgspec.json.decode(body, type=_RawRows).instances

    def _read_each_value(self, body: bytes, first_row: int) -> RowCells:
        """Reads loosely spelt values too, and names the row and column of a wrong one."""
        cells: list[Any] = []
        for number, raw in enumerate(self._raw_rows(body)):
            if len(raw) > MAX_ROW_BYTES:
                limit = f"{MAX_ROW_BYTES >> 20} MB"
                raise LimitError(f"Row {first_row + number} is larger than {limit}.")
            try:
                cells += read_record(self._columns, _decode_record(raw))
            except InputError as error:
                raise error.at(number) from None
            except UNREADABLE as error:
                raise malformed(error, f"See row {first_row + number}.") from None
        return RowCells(cells)


def most_rows(body: bytes) -> int:
    """Returns a bound on a body's rows without parsing it: each opens with a brace."""
    if len(body) < _NUMPY_PAYS_FROM:
        return body.count(b"{") - 1
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord("{"))) - 1


def _typed_decoder(columns: tuple[Column, ...]) -> Callable[[bytes], Any] | None:
    """Returns a decoder with a field for each column, unless msgspec cannot name one of them."""
    if any(re.search(r'["\\\x00-\x1f]', column.name) for column in columns):
        return None
    fields: list[Any] = []
    json_names = {}
    for place, column in enumerate(columns):
        field = f"c{place}"
        kind = _Finite | None if isinstance(column, NumberColumn) else Cell
        fields.append((field, kind, None) if column.optional else (field, kind))
        json_names[field] = column.name
    row = defstruct(
        "Row",
        fields,
        rename=json_names,
        kw_only=True,
        gc=False,
        # Where a column may be left out, an unknown key could be that column with a stray space.
        forbid_unknown_fields=any(column.optional for column in columns),
    )
    request = defstruct("Request", [("instances", list[row])], gc=False)  # type: ignore[valid-type]
    # Lax decoding reads "90" as 90, but would misread "1.400" for a table with decimal commas.
    has_commas = any(isinstance(column, NumberColumn) and column.mark == "," for column in columns)
    return Decoder(request, strict=has_commas).decode
