"""CSV and TSV, read a block at a time so that memory does not grow with the file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np
import polars as pl

from whytree.errors import WhytreeError
from whytree.model.values import fold
from whytree_training.files.header import HEADER_SEARCH_ROWS, find_header
from whytree_training.files.table import Table, name_columns

BLOCK = 2**23  # characters
NO_SEPARATOR = "\x1f"  # for a file of one column, whose commas are in its numbers
csv.field_size_limit(BLOCK)


def read_delimited(path: Path, file: TextIO, wanted: Collection[str]) -> Iterator[Table]:
    head = list(islice(file, HEADER_SEARCH_ROWS))
    if not any(line.strip() for line in head):
        raise WhytreeError(f"{path} is empty.")
    if head[0].count("\0") > 1:  # UTF-16 without a byte-order mark
        raise UnicodeError
    first = fold(head[0])
    lone = list(map(fold, wanted)) == [first] and not any(first in fold(line) for line in head[1:])
    separator = NO_SEPARATOR if lone else _separator(head)
    if announced := re.fullmatch(r"sep=(.)\s*", head[0]):  # Excel's own hint
        separator, head[0] = announced[1], "\n"
    reader = _records(iter(head), separator)
    sample = [(record, reader.line_num) for record in reader]
    position = find_header([record for record, _ in sample], wanted)
    header, lines_above = sample[position]
    while len(header) > 1 and not any(
        "".join(r[len(header) - 1 :]).strip() for r, _ in sample[position:]
    ):
        header = header[:-1]  # a separator at the end of every line
    names = name_columns(path, header, position + 1)

    row, size, read = position + 2, path.stat().st_size, 0
    block = "".join(head[lines_above:]) + _block(file)
    while True:
        frame = _read_strictly(block, separator, names)
        if frame is None:
            frame, rows, row = _read_by_record(path, block, file, separator, names, row)
        else:
            rows, row = np.arange(row, row + frame.height), row + frame.height
        read += len(block)
        table = Table(path, frame, rows, separator, progress=min(1, read / max(size, 1)))
        if separator == "\t" and '"' in block:
            _refuse_swallowed_rows(table)
        yield table
        if not (block := _block(file)):
            return


def _records(lines: Iterator[str], separator: str) -> "csv.Reader":  # type: ignore[name-defined]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(head: list[str]) -> str:
    """The separator that cuts most lines into the same number of cells. Commas lose ties: they occur in numbers."""

    def agreement(separator: str) -> tuple[int, int]:
        widths = Counter(
            len(record) for record in _records(iter(head), separator) if len(record) > 1
        )
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    scores = {separator: agreement(separator) for separator in "\t;,|"}
    best = max(scores, key=lambda separator: scores[separator][0])
    if (
        scores[best][0] == scores[","][0]
        and scores[","][1] > scores[best][1]
        and best not in head[0]
    ):
        return ","
    return (
        best
        if scores[best][0] * 3 > sum(bool(line.strip()) for line in head) or scores[best][0] > 1
        else ","
    )


def _refuse_swallowed_rows(table: Table) -> None:
    """Many TSV writers never quote, so a cell that starts with a quote takes in every row up to the next one."""
    for series in table.frame:
        if len(rows := (series.str.contains("\n") & series.str.contains("\t")).arg_true()):
            raise table.error(
                rows[0],
                series.name,
                'a quote (") joins this row to those below. Close or remove it.',
            )


def _block(file: TextIO) -> str:
    """Whole lines, ending outside quotes where that can be found nearby."""
    lines = [file.read(BLOCK) + file.readline()]
    quotes = lines[0].count('"')
    while quotes % 2 and len(lines) < 1000 and (line := file.readline()):
        lines.append(line)
        quotes += line.count('"')
    return "".join(lines)


def _read_strictly(block: str, separator: str, names: list[str]) -> pl.DataFrame | None:
    """The block if it is regular CSV, with no empty line, stray quote or ragged row."""
    if '"' in block and (block.count('"') % 2 or f'{separator} "' in block):
        return None
    try:
        schema = dict.fromkeys(names, pl.String)
        frame = pl.read_csv(block.encode(), has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if frame[:, -1].has_nulls():  # Polars fills a short row up without a word
        quoted = frame.select(
            pl.sum_horizontal(pl.all().str.count_matches(separator, literal=True)).sum()
        ).item()
        if block.count(separator) - quoted != frame.height * (len(names) - 1):
            return None
    blank = pl.all_horizontal(
        pl.nth(0).str.strip_chars().fill_null("") == "",
        pl.all().is_null() | (pl.all() == pl.nth(0)),
    )
    return None if frame.select(blank.any()).item() else frame


def _read_by_record(
    path: Path, block: str, file: TextIO, separator: str, names: list[str], row: int
) -> tuple[pl.DataFrame, np.ndarray, int]:
    """Reads what people type by hand, and can say which row is at fault. Returns the next row's number too."""
    cell = re.escape(separator)
    opens_with_quoted_words = (
        rf'(?<![^{cell}\n])"[^"{cell}\n]+" *[^ "{cell}\n][^{cell}\n]*'  # "big" box
    )
    block = re.sub(
        opens_with_quoted_words, lambda found: '"' + found[0].replace('"', '""') + '"', block
    )
    lines, width = io.StringIO(block, newline="").readlines(), len(names)
    end = "\0end"
    reader = _records(chain(lines, file, ["\n" + end]), separator)
    cells: list[list[str | None]] = []
    rows = []
    while reader.line_num < len(lines):
        try:
            record = next(reader)
        except csv.Error:
            record = [end]
        if record and record[-1].endswith(end):
            raise WhytreeError(
                f'{path}, row {row}: a quote (") opens a cell and never closes. Close or remove it.'
            )
        if "".join(record[width:]).strip() or (1 < len(record) < width and any(record[1:])):
            raise WhytreeError(
                f"{path}, row {row}: {len(record)} cells, but the header has {width}. "
                f"Give each row a cell for every column, with quotes around any that holds {separator!r}."
            )
        if len(record) > 1 or "".join(record).strip() or (width == 1 and record):
            cells.append([cell or None for cell in record[:width]] + [None] * (width - len(record)))
            rows.append(row)
        row += 1
    return (
        pl.DataFrame(cells, dict.fromkeys(names, pl.String), orient="row"),
        np.array(rows, np.intp),
        row,
    )
