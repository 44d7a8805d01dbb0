"""Reads the body of `predict` and `explain`, in any of its forms, into runs of rows."""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Raw, Struct

from whytree.encoding.cells import RowCells
from whytree.errors import MalformedError, UnsupportedTypeError, quoted
from whytree.http.json_api.csv_rows import split_csv
from whytree.http.json_api.json_rows import JsonRows
from whytree.http.transport.bare_constants import without_bare_constants
from whytree.http.transport.failures import UNREADABLE, malformed
from whytree.model.columns import Column
from whytree.serving.limits import MAX_ROW_BYTES
from whytree.serving.served_model import Part, too_many_rows

# How nearly every client starts a body of records, which can then be read in one step.
USUAL_STARTS = (b'{"instances":[{', b'{"instances": [{')

_SHAPE = 'Send {"instances": [{"column": value, ...}, ...]}.'
_CSV_TYPES = (b"text/csv", b"application/csv", b"text/tab-separated-values")
_UTF8_MARK = b"\xef\xbb\xbf"
_NUMPY_PAYS_FROM = 4096  # bytes
_counting = threading.local()  # `rows` and `limit` of the body that this thread is counting


class Rows(NamedTuple):
    """A body's rows, still to be read."""

    parts: list[Part]
    most: int  # their number, or a bound on it


class _Envelope(Struct):
    """A body with `instances`, or with the `columns` and `data` of pandas' split form."""

    instances: Raw = Raw()
    columns: Raw = Raw()
    data: Raw = Raw()


class _CountedRecord(Struct, gc=False):
    """A row that keeps nothing, and stops the decoder once there are too many."""

    def __post_init__(self) -> None:
        _counting.rows += 1
        if _counting.rows > _counting.limit:
            raise too_many_rows(_counting.limit)


class _CountedList(_CountedRecord, array_like=True):
    pass


class BodyReader:
    """Reads the bodies that are sent to one model."""

    def __init__(self, columns: tuple[Column, ...], max_rows: int) -> None:
        self._columns = columns
        self._max_rows = max_rows
        self._records = JsonRows(columns, None)
        self._lists: Callable[[tuple[str, ...]], JsonRows] = lru_cache(4)(
            partial(JsonRows, columns)
        )

    def read_usual(self, body: bytes) -> RowCells:
        """Reads a body that has one of USUAL_STARTS, and is known to be within the row limit."""
        cells = self._records.read_typed(body)
        if cells is not None:
            return cells
        rows, reader = self._raw_rows(body)
        return reader.read(rows, 0)

    def split(self, body: bytes, content_type: bytes, part_rows: int) -> Rows:
        """Returns a body of any form and size in parts of at most `part_rows` rows."""
        if body.startswith(USUAL_STARTS):
            most = most_records(body)
            if most <= min(part_rows, self._max_rows):
                return Rows([Part(0, partial(self.read_usual, body))], most)

        body = body.removeprefix(_UTF8_MARK)
        media_type = content_type.partition(b";")[0].strip().lower()
        # `curl -d` calls every body a form, so what looks like JSON is JSON.
        if body[:1000].lstrip().startswith(b"{"):
            return self._split_json(body, part_rows)
        if media_type in _CSV_TYPES:
            return Rows(*split_csv(self._columns, body, part_rows, self._max_rows))
        if not media_type or b"json" in media_type or body[:1000].lstrip()[:1] in (b"[", b""):
            return self._split_json(body, part_rows)
        raise UnsupportedTypeError(
            f"The body is not JSON, and {quoted(media_type.decode('latin-1'))} is not read here. "
            f"{_SHAPE} For CSV, send Content-Type: text/csv; with curl, use --data-binary."
        )

    def _split_json(self, body: bytes, part_rows: int) -> Rows:
        """Returns a JSON body's rows in parts of at most `part_rows`."""
        rows, reader = self._raw_rows(body)
        parts = [
            Part(start, partial(reader.read, rows[start : start + part_rows], start))
            for start in range(0, len(rows), part_rows)
        ]
        return Rows(parts, len(rows))

    def _raw_rows(self, body: bytes) -> tuple[list[Raw], JsonRows]:
        """Returns each row's text and what reads it, after checking their shape and number."""
        try:
            envelope = msgspec.json.decode(without_bare_constants(body), type=_Envelope)
            rows, reader = self._rows_and_reader(envelope)
            _counting.rows = 0
            _counting.limit = self._max_rows
            counted: Any = _CountedRecord if reader is self._records else _CountedList
            msgspec.json.decode(rows, type=list[counted])
            return msgspec.json.decode(rows, type=list[Raw]), reader
        except UNREADABLE as error:
            raise malformed(error, _SHAPE) from None

    def _rows_and_reader(self, envelope: _Envelope) -> tuple[Raw, JsonRows]:
        """Returns the JSON array of a body's rows, and what reads them."""
        if envelope.instances:
            are_lists = bytes(memoryview(envelope.instances)[1:1000]).lstrip().startswith(b"[")
            names = tuple(column.name for column in self._columns)
            return envelope.instances, self._lists(names) if are_lists else self._records
        if not envelope.columns or not envelope.data or len(envelope.columns) > MAX_ROW_BYTES:
            raise MalformedError(
                f"The body has the wrong shape: it has no `instances`. {_SHAPE} "
                'From pandas, to_json(orient="split") works too.'
            )
        header: Sequence[str | int] = msgspec.json.decode(envelope.columns, type=list[str | int])
        return envelope.data, self._lists(tuple(map(str, header)))


def most_records(body: bytes) -> int:
    """Returns a bound on a body's records without parsing it: each opens with a brace."""
    if len(body) < _NUMPY_PAYS_FROM:
        return body.count(b"{") - 1
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord("{"))) - 1
