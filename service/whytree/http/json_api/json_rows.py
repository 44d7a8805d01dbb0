"""Reads JSON rows into cells: with a decoder typed for the model, or else value by value."""

import re
import sys
from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from operator import iadd
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Raw, defstruct
from msgspec.json import Decoder
from msgspec.structs import astuple

from whytree.encoding.bulk import read_cells
from whytree.encoding.cells import RowCells
from whytree.encoding.records import header_places, read_record, wrong_width
from whytree.errors import InputError, LimitError
from whytree.http.transport.failures import UNREADABLE, malformed
from whytree.model.columns import CategoryColumn, Column, NumberColumn
from whytree.model.values import Cell
from whytree.serving.limits import MAX_ROW_BYTES

_Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
_Decode = Callable[[bytes], Any]
_CellType = Callable[[Column], Any]
_MOST_LISTED_SPELLINGS = 1_000
_MOST_TYPED_FIELDS = 20_000
_CELLS_AT_ONCE = 100_000

_decode_row = Decoder(dict[str, Any] | list[Any], float_hook=float).decode


class JsonRows:
    """Reads rows that are records or, given a `header`, lists in its order."""

    def __init__(self, columns: tuple[Column, ...], header: tuple[str, ...] | None) -> None:
        """Raises InputError for a header that lacks a column."""
        self._columns = columns
        self._header = header
        self._places = None if header is None else header_places(columns, header)
        self._decoders = [self._decoder(cell_type) for cell_type in (_expected_type, _usual_type)]

    def read_typed(self, body: bytes) -> RowCells | None:
        """Reads {"instances": rows} quickly, or returns None if anything in it is unusual."""
        for decode in self._decoders:
            cells = self._decoded_cells(decode, body)
            if cells is not None:
                return RowCells(cells)

        cells = self._decoded_cells(self._decode_any_values, body)
        if cells is None:
            return None
        width = len(self._columns)
        try:
            for place, column in enumerate(self._columns):
                if isinstance(column, NumberColumn):
                    cells[place::width] = read_cells(column, cells[place::width])
        except InputError:
            return None
        return RowCells(cells)

    def read(self, rows: Sequence[Raw], first_row: int) -> RowCells:
        """Reads some rows. An error names the row and the column of a wrong value."""
        typed = self._read_typed_in_runs(rows)
        if typed is not None:
            return typed
        cells: list[Any] = []
        for number, raw in enumerate(rows):
            if len(raw) > MAX_ROW_BYTES:
                limit = f"{MAX_ROW_BYTES >> 20} MB"
                raise LimitError(f"Row {first_row + number} is larger than {limit}.")
            try:
                cells += read_record(self._columns, self._as_record(_decode_row(raw)))
            except InputError as error:
                raise error.at(number) from None
            except UNREADABLE as error:
                raise malformed(error, f"See row {first_row + number}.") from None
        return RowCells(cells)

    def _read_typed_in_runs(self, rows: Sequence[Raw]) -> RowCells | None:
        """Reads a few rows at a time, since a list's ignored cells are decoded too."""
        run_rows = 1 + _CELLS_AT_ONCE // len(self._header or self._columns)
        cells: list[Any] = []
        for start in range(0, len(rows), run_rows):
            body = msgspec.json.encode({"instances": rows[start : start + run_rows]})
            run = self.read_typed(body)
            if run is None:
                return None
            cells += run.cells
        return RowCells(cells)

    @cached_property
    def _decode_any_values(self) -> _Decode | None:
        return self._decoder(lambda _: Cell)

    def _decoder(self, cell_type: _CellType) -> _Decode | None:
        if self._header is None or self._places is None:
            return _record_decoder(self._columns, cell_type)
        return _list_decoder(self._columns, len(self._header), self._places, cell_type)

    def _decoded_cells(self, decode: _Decode | None, body: bytes) -> list[Any] | None:
        """Returns a body's cells in the model's order, or None if the decoder refuses it."""
        if decode is None:
            return None
        try:
            rows = decode(body).instances
        except UNREADABLE:
            return None
        cells: list[Any] = reduce(iadd, map(astuple, rows), [])
        return cells if self._places is None else self._in_model_order(cells)

    def _as_record(self, row: Any) -> dict[str, Any]:
        if self._header is None or self._places is None:
            return row  # type: ignore[no-any-return]
        if len(row) != len(self._header):
            raise wrong_width("The row", len(row), self._header)
        return {name: row[place] for name, place in self._places.items()}

    def _in_model_order(self, cells: list[Any]) -> list[Any]:
        """Returns cells that are in the header's order with only the model's columns, in its."""
        assert self._header is not None
        assert self._places is not None
        stride = len(self._header)
        width = len(self._columns)
        if list(self._places.values()) == list(range(stride)) and stride == width:
            return cells
        ordered: list[Any] = [None] * (len(cells) // stride * width)
        for position, column in enumerate(self._columns):
            if column.name in self._places:
                ordered[position::width] = cells[self._places[column.name] :: stride]
        return ordered


def _record_decoder(columns: tuple[Column, ...], cell_type: _CellType) -> _Decode | None:
    """Returns a decoder with a field for each column, unless msgspec cannot name one of them."""
    if any(re.search(r'["\\\x00-\x1f]', column.name) for column in columns):
        return None
    fields: list[Any] = []
    json_names = {}
    for place, column in enumerate(columns):
        field = f"c{place}"
        kind = cell_type(column)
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
    return _instances_decoder(columns, row)


def _list_decoder(
    columns: tuple[Column, ...], width: int, places: dict[str, int], cell_type: _CellType
) -> _Decode | None:
    """Returns a decoder of lists of this width, with the columns at their places."""
    if not places or width > _MOST_TYPED_FIELDS:
        return None
    kinds = {places[each.name]: cell_type(each) for each in columns if each.name in places}
    fields = [(f"c{place}", kinds.get(place, Raw)) for place in range(width)]
    row = defstruct("Row", fields, array_like=True, forbid_unknown_fields=True, gc=False)
    return _instances_decoder(columns, row)


def _expected_type(column: Column) -> Any:
    """Returns the usual type, but with only the known spellings, which need no new strings."""
    if isinstance(column, CategoryColumn) and len(column.codes) <= _MOST_LISTED_SPELLINGS:
        return Literal[tuple(column.codes)] | None
    return _usual_type(column)


def _usual_type(column: Column) -> Any:
    return _Finite | None if isinstance(column, NumberColumn) else Cell


def _instances_decoder(columns: tuple[Column, ...], row: type) -> _Decode:
    request = defstruct("Request", [("instances", list[row])], gc=False)  # type: ignore[valid-type]
    # Lax decoding reads "90" as 90, but would misread "1.400" for a table with decimal commas.
    has_commas = any(isinstance(column, NumberColumn) and column.mark == "," for column in columns)
    return Decoder(request, strict=has_commas).decode
