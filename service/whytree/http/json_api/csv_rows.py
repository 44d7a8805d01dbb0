"""Reads a CSV body: a header, and then rows."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from whytree.encoding.cells import ColumnCells, FactorizedCells, factorize
from whytree.encoding.records import header_places, wrong_width
from whytree.errors import LimitError, MalformedError
from whytree.model.columns import CategoryColumn, Column
from whytree.model.values import tidy
from whytree.serving.limits import MAX_ROW_BYTES
from whytree.serving.served_model import Part, too_many_rows

SEPARATORS = ",;\t|"
MOST_LINES_IN_A_ROW = 20  # on average, counting empty ones

csv.field_size_limit(MAX_ROW_BYTES)  # the default is less than a text may have


def split_csv(
    columns: Sequence[Column], body: bytes, part_rows: int, max_rows: int
) -> tuple[list[Part], int]:
    """Returns a body's rows in parts of at most `part_rows`, and their number."""
    if body.count(b"\n") > MOST_LINES_IN_A_ROW * max_rows:
        raise too_many_rows(max_rows)
    file = io.BytesIO(body)
    with _reading_csv():
        separator = _separator(columns, body)
        records = _records(file, separator)
        header: list[str] = next(filter(None, records), [])
        places = header_places(columns, header)

        # Only where each part starts is kept, since cells take many times their text's memory.
        starts = [file.tell()]
        count = 0
        for record in _rows(records, len(header)):
            if len(record) != len(header):
                raise wrong_width("The row", len(record), header).at(count)
            count += 1
            if count > max_rows:
                raise too_many_rows(max_rows)
            if count % part_rows == 0:
                starts.append(file.tell())

    read = partial(_read_part, columns, places, len(header), separator)
    spans = zip(range(0, count, part_rows), starts, [*starts[1:], len(body)], strict=False)
    parts = [Part(row, partial(read, memoryview(body)[start:stop])) for row, start, stop in spans]
    return parts, count


def _read_part(
    columns: Sequence[Column], places: dict[str, int], width: int, separator: str, text: memoryview
) -> ColumnCells:
    rows = _rows(_records(io.BytesIO(text), separator), width)
    # Ignored columns are dropped row by row, since there may be any number of them.
    kept = [[row[place] for place in places.values()] for row in rows]
    by_name = dict(zip(places, zip(*kept, strict=True), strict=True))
    cells = [
        _column_cells(column, by_name[column.name])
        if column.name in places
        else FactorizedCells.blank(len(kept))
        for column in columns
    ]
    return ColumnCells(cells, len(kept))


def _column_cells(column: Column, texts: Sequence[str]) -> FactorizedCells:
    """Returns a column's cells. NaN is a blank, unless the model knows it as a category."""
    distinct, positions = factorize(texts)
    if "NaN" in distinct and not (isinstance(column, CategoryColumn) and "NaN" in column.codes):
        distinct[distinct.index("NaN")] = ""
    return FactorizedCells([text or None for text in distinct], positions)


def _separator(columns: Sequence[Column], body: bytes) -> str:
    """Returns the separator that cuts the header into most of the model's columns."""
    names = {column.name for column in columns}
    first_line = io.BytesIO(body.lstrip(b"\r\n")).readline(MAX_ROW_BYTES).decode(errors="replace")

    def count_names(separator: str) -> int:
        return sum(tidy(cell).strip('"') in names for cell in first_line.split(separator))

    return max(SEPARATORS, key=count_names)


def _records(file: io.BytesIO, separator: str) -> Iterator[list[str]]:
    """Yields each record, reading no further than its end. An empty line has no cells."""
    record_start = file.tell()

    def lines() -> Iterator[str]:
        for line in file:
            if file.tell() - record_start > MAX_ROW_BYTES:  # quotes let a row span many lines
                raise LimitError(f"A row is larger than {MAX_ROW_BYTES >> 20} MB.")
            yield line.decode()

    for record in csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True):
        yield record
        record_start = file.tell()


def _rows(records: Iterator[list[str]], width: int) -> Iterator[list[str]]:
    """Skips empty lines, except in a table of one column, where they are its blanks."""
    if width == 1:
        return (record or [""] for record in records)
    return filter(None, records)


@contextmanager
def _reading_csv() -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise MalformedError("The body is not UTF-8 text.") from None
    except csv.Error as error:
        raise MalformedError(f"The body is not valid CSV: {str(error).split(' - ')[0]}.") from None
