"""Works out a CSV file's separator and header from its first lines."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from whytree.model.values import fold
from whytree_training.files.csv_records import allowing_long_cells, csv_reader
from whytree_training.files.header import read_header

SEPARATORS = "\t;,|"  # the earlier one wins a tie
NO_SEPARATOR = "\x1f"  # for a file of one column, whose commas are in its numbers

_EXCEL_HINT = re.compile(r"sep=(.)\s*")


@dataclass(frozen=True)
class Layout:
    """How a CSV file is laid out."""

    separator: str
    names: list[str]
    first_row: int
    """The number of the row under the header, as a spreadsheet shows it."""
    lines_above: int
    """How many lines come before that row. A quoted cell may span several."""
    notices: tuple[str, ...]


class _Agreement(NamedTuple):
    """The most lines that a separator cuts into the same number of cells, and that number."""

    lines: int
    width: int


def find_layout(path: Path, head: list[str], wanted: Collection[str], no_header: bool) -> Layout:
    """Returns the layout that a file's first lines show."""
    with allowing_long_cells():
        hint = _EXCEL_HINT.fullmatch(head[0])
        if hint:
            separator = hint[1]
            head = ["\n", *head[1:]]
        elif _is_one_column(head, wanted):
            separator = NO_SEPARATOR
        else:
            separator = _guess_separator(head)

        reader = csv_reader(head, separator)
        records = []
        lines_read = [0]
        for record in reader:
            records.append(record)
            lines_read.append(reader.line_num)

    header = read_header(path, records, wanted, absent=no_header)
    return Layout(
        separator=separator,
        names=header.names,
        first_row=header.rows_above + 1,
        lines_above=lines_read[header.rows_above],
        notices=header.notices,
    )


def _is_one_column(head: list[str], wanted: Collection[str]) -> bool:
    """Returns whether the whole first line is the only wanted name, and not a title above it."""
    first_line = fold(head[0])
    if [fold(name) for name in wanted] != [first_line]:
        return False
    return not any(first_line in fold(line) for line in head[1:])


def _guess_separator(head: list[str]) -> str:
    """Returns the separator that cuts most lines into the same number of cells."""
    agreements = {separator: _agreement(head, separator) for separator in SEPARATORS}
    separator = max(agreements, key=lambda candidate: agreements[candidate].lines)
    best = agreements[separator]
    comma = agreements[","]

    # Commas occur in numbers, so they win a tie only if the rival is not in the first line.
    if comma.lines == best.lines and comma.width > best.width and separator not in head[0]:
        return ","
    filled_lines = sum(bool(line.strip()) for line in head)
    is_convincing = best.lines > 1 or best.lines > filled_lines / 3
    return separator if is_convincing else ","


def _agreement(head: list[str], separator: str) -> _Agreement:
    """Returns how evenly a separator cuts the lines."""
    widths = Counter(len(record) for record in csv_reader(head, separator) if len(record) > 1)
    agreements = [_Agreement(lines, width) for width, lines in widths.items()]
    return max(agreements, default=_Agreement(lines=0, width=0))
