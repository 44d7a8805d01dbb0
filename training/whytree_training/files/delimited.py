"""Reads CSV and TSV a block at a time, so that memory does not grow with the file.

Polars reads each block that is regular. Python's slower reader takes the others, since it
copes with what people type by hand and can say which row is at fault.
"""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np
import polars as pl

from whytree.errors import WhytreeError
from whytree.model.columns import Indexes
from whytree_training.files.csv_layout import Layout, find_layout
from whytree_training.files.csv_records import allowing_long_cells, csv_reader
from whytree_training.files.header import HEADER_SEARCH_ROWS
from whytree_training.files.shapes import shape
from whytree_training.files.table import MOST_FOOTER_ROWS, Table
from whytree_training.files.unpacking import Content

BLOCK_CHARACTERS = 2**23
MOST_LINES_TO_CLOSE_QUOTE = 1000
_END_MARK = "\0end"  # follows the file's last line, so that a quote left open takes it in


@dataclass(frozen=True)
class _Rows:
    """The rows of one block, and their numbers in the file."""

    frame: pl.DataFrame
    numbers: Indexes
    next_number: int


def read_delimited(
    content: Content, file: TextIO, wanted: Collection[str], no_header: bool
) -> Iterator[Table]:
    """Yields the file in runs of rows, with every cell as text."""
    path = content.path
    head = list(islice(file, HEADER_SEARCH_ROWS))
    if not any(line.strip() for line in head):
        raise WhytreeError(f"{path} is empty.")
    if head[0].count("\0") > 1:  # UTF-16 without a byte-order mark
        raise UnicodeError
    layout = find_layout(path, head, wanted, no_header)

    characters_read = 0
    first_row = layout.first_row
    for block in _blocks(file, start="".join(head[layout.lines_above :])):
        rows = _read_regular_block(block, layout, first_row)
        if rows is None:
            rows = _read_by_record(path, block, file, layout, first_row)
        first_row = rows.next_number
        characters_read += len(block)
        progress = min(1, characters_read / content.size)
        table = Table(
            path,
            rows.frame,
            rows.numbers,
            layout.separator,
            notices=layout.notices,
            progress=progress,
        )
        if layout.separator == "\t" and '"' in block:
            _refuse_swallowed_rows(table)
        yield table


def _blocks(file: TextIO, start: str) -> Iterator[str]:
    """Yields the rest of the file in blocks. The first opens with `start`, and may be empty."""
    yield start + _next_block(file)
    while block := _next_block(file):
        yield block


def _next_block(file: TextIO) -> str:
    """Returns the next block of whole lines, ending outside quotes if they close nearby."""
    pieces = [file.read(BLOCK_CHARACTERS) + file.readline()]
    quotes = pieces[0].count('"')
    while quotes % 2 and len(pieces) < MOST_LINES_TO_CLOSE_QUOTE:
        line = file.readline()
        if not line:
            break
        pieces.append(line)
        quotes += line.count('"')
    return "".join(pieces)


def _read_regular_block(block: str, layout: Layout, first_row: int) -> _Rows | None:
    """Reads a block with Polars, or returns None for an empty line, stray quote or ragged row."""
    separator = layout.separator
    if '"' in block and (block.count('"') % 2 or f'{separator} "' in block):
        return None
    if "\r" in block and block.count("\r") != block.count("\r\n"):  # Polars ends no row there
        return None
    schema = dict.fromkeys(layout.names, pl.String)
    try:
        frame = pl.read_csv(block.encode(), has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if _has_short_row(frame, block, separator) or _may_have_empty_line(frame):
        return None
    next_number = first_row + frame.height
    return _Rows(frame, np.arange(first_row, next_number), next_number)


def _has_short_row(frame: pl.DataFrame, block: str, separator: str) -> bool:
    """Returns whether Polars filled up a row that had too few cells, which it does silently."""
    if not frame[:, -1].has_nulls():
        return False
    in_each_row = pl.sum_horizontal(pl.all().str.count_matches(separator, literal=True))
    within_cells = frame.select(in_each_row.sum()).item()
    between_cells = block.count(separator) - within_cells
    return bool(between_cells != frame.height * (frame.width - 1))


def _may_have_empty_line(frame: pl.DataFrame) -> bool:
    """Returns whether any row has nothing but a blank first cell."""
    first_is_blank = pl.nth(0).str.strip_chars().fill_null("") == ""
    if not frame.select(first_is_blank.any()).item():
        return False
    rest_add_nothing = pl.all().is_null() | (pl.all() == pl.nth(0))
    return bool(frame.select(pl.all_horizontal(first_is_blank, rest_add_nothing).any()).item())


def _read_by_record(path: Path, block: str, file: TextIO, layout: Layout, first_row: int) -> _Rows:
    """Reads a block with Python's reader, and goes on into the file to end its last record."""
    block = _escape_opening_quotes(block, layout.separator)
    lines = io.StringIO(block, newline="").readlines()
    reader = csv_reader(chain(lines, file, ["\n" + _END_MARK]), layout.separator)
    width = len(layout.names)

    rows: list[list[str | None]] = []
    numbers = []
    number = first_row
    with allowing_long_cells():
        while reader.line_num < len(lines):
            record = _next_record(reader, path, number)
            if _is_ragged(record, width):
                if not _is_typed_note(lines, reader.line_num - 1, layout):
                    raise WhytreeError(
                        f"{path}, row {number}: {len(record)} cells, but the header has {width}. "
                        "Give each row a cell for every column, "
                        f"with quotes around any that holds {layout.separator!r}."
                    )
                record = [layout.separator.join(record)]
            if not _is_empty_line(record, width):
                padding = [None] * (width - len(record))
                rows.append([cell or None for cell in record[:width]] + padding)
                numbers.append(number)
            number += 1
    frame = pl.DataFrame(rows, dict.fromkeys(layout.names, pl.String), orient="row")
    return _Rows(frame, np.array(numbers, np.intp), number)


def _escape_opening_quotes(block: str, separator: str) -> str:
    """Quotes each cell such as `"big" box`, so that the quotes stay part of its text."""
    cell_end = re.escape(separator) + r"\r\n"
    at_cell_start = rf"(?<![^{cell_end}])"
    quoted_words = rf'"[^"{cell_end}]+"'
    more_text = rf' *[^ "{cell_end}][^{cell_end}]*'

    def escaped(cell: re.Match[str]) -> str:
        return '"' + cell[0].replace('"', '""') + '"'

    return re.sub(at_cell_start + quoted_words + more_text, escaped, block)


def _next_record(reader: Iterator[list[str]], path: Path, row: int) -> list[str]:
    """Returns the reader's next record, or raises an error if a quote in it never closes."""
    try:
        record = next(reader)
        if not record or not record[-1].endswith(_END_MARK):
            return record
    except csv.Error:  # the open cell outgrew the limit before the file ended
        pass
    raise WhytreeError(
        f'{path}, row {row}: a quote (") opens a cell and never closes. Close or remove it.'
    )


def _is_ragged(record: list[str], width: int) -> bool:
    """Returns whether a record has too many cells or too few. A lone first cell may be a note."""
    if len(record) < width:
        return any(record[1:])
    return bool("".join(record[width:]).strip())


def _is_typed_note(lines: list[str], position: int, layout: Layout) -> bool:
    """Returns whether a ragged line is a typed note, such as `Source: ledger, 2024`.

    It is if it starts with words, and is among a few lines between an empty one and the end.
    """
    ending = range(max(len(lines) - MOST_FOOTER_ROWS, 0), position)
    gaps = [at for at in ending if not lines[at].replace(layout.separator, "").strip()]
    first_cell = lines[position].partition(layout.separator)[0].strip()
    if not gaps or shape(first_cell) != "word" or not re.search("[ :]", first_cell):
        return False
    return all(shape(line.partition(layout.separator)[0]) != "number" for line in lines[gaps[-1] :])


def _is_empty_line(record: list[str], width: int) -> bool:
    """Returns whether a record is no row. In a table of one column, a blank cell is a row."""
    if len(record) == 1 and width > 1:
        return not record[0].strip()
    return not record


def _refuse_swallowed_rows(table: Table) -> None:
    """Raises an error if a TSV cell has taken in the rows below it.

    Many TSV writers never quote, so a cell that starts with a quote runs on to the next quote.
    """
    for series in table.frame:
        rows = (series.str.contains("\n") & series.str.contains("\t")).arg_true()
        if len(rows):
            problem = 'a quote (") joins this row to those below. Close or remove it.'
            raise table.error(rows[0], series.name, problem)
