"""Finds the header among the titles and notes at the top of a file, and names the columns."""

from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from whytree.errors import WhytreeError, quoted
from whytree.model.values import fold, tidy
from whytree_training.files.shapes import Row, column_shape, looks_like_data, recurs, shape
from whytree_training.files.table import NO_HEADER_REMEDY, THE_FRAME
from whytree_training.files.two_row_header import (
    are_groups_over_header,
    count_describing_rows,
    joined_header,
)

HEADER_SEARCH_ROWS = 200
MAX_COLUMNS = 20_000


class Header(NamedTuple):
    """The columns' names, and what was decided to get them."""

    names: list[str]
    notices: tuple[str, ...]
    rows_above: int = 0
    """How many of the file's rows come before the first row of data."""


def read_header(path: Path, rows: Sequence[Row], wanted: Collection[str], absent: bool) -> Header:
    """Returns the header in a file's first rows. If it is `absent`, the columns are numbered."""
    rows = _without_unused_end(rows)
    if absent:
        first = _first_row_of_data(rows)
        header = name_columns(path, [""] * len(rows[first]))
        return Header(header.names, _title_notices(rows, first), first)

    position = find_header(rows, wanted)
    # The row that was found may be the lower or the upper of two.
    for upper in range(max(position - 1, 0), position + 1):
        joined = joined_header(rows[upper:], wanted)
        if joined:
            header = name_columns(path, joined)
            notice = f"Joined rows {upper + 1} and {upper + 2} into one header."
            notices = (*_title_notices(rows, upper), notice, *header.notices)
            return Header(header.names, notices, upper + 2)

    if are_groups_over_header(rows[position:], wanted):  # merged, they fill as many cells as it
        position += 1
    _refuse_data_as_header(path, rows, position, wanted)
    header = name_columns(path, rows[position])
    first_of_data = position + 1 + count_describing_rows(rows[position + 1 :])
    left_out = [
        f"Left out row {row + 1}: it has words over the columns of numbers."
        for row in range(position + 1, first_of_data)
    ]
    notices = (*_title_notices(rows, position), *left_out, *header.notices)
    return Header(header.names, notices, first_of_data)


def find_header(rows: Sequence[Row], wanted: Collection[str]) -> int:
    """Returns the header's position among a file's first rows.

    Titles and notes fill fewer cells than the header. `wanted` names columns that it should have.
    """
    filled = list(map(_count_filled, rows))
    widest = max(filled)
    wanted_names = set(map(fold, wanted))

    for position, row in enumerate(rows):
        has_wanted_name = not wanted_names.isdisjoint(map(fold, row))
        is_title = filled[position] < max(min(2, widest), widest / 2)
        if has_wanted_name and not is_title and _starts_a_table(filled, position):
            return position

    for position, cells in enumerate(filled):
        if cells > widest / 2:
            return position
    return 0


def name_columns(path: Path | None, cells: Sequence[str]) -> Header:
    """Returns a name for each header cell, making one up for a blank and numbering a repeat."""
    if len(cells) > MAX_COLUMNS:
        source = THE_FRAME if path is None else path
        raise WhytreeError(f"{source} has {len(cells):,} columns; the limit is {MAX_COLUMNS:,}.")
    names = [cell if tidy(cell) else f"column_{number}" for number, cell in enumerate(cells, 1)]
    taken = set(map(tidy, names))
    suffixes: dict[str, count[int]] = {}
    renamed = []
    for position, name in enumerate(map(tidy, names)):
        if name not in suffixes:
            suffixes[name] = count(2)
            continue
        candidates = (f"{name}_{suffix}" for suffix in suffixes[name])
        names[position] = next(candidate for candidate in candidates if candidate not in taken)
        taken.add(names[position])
        renamed.append(f"Column {position + 1} is also named {name}, so it is {names[position]}.")
    return Header(names, tuple(renamed))


def _count_filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _starts_a_table(filled: list[int], position: int) -> bool:
    """Returns whether a row is the first, follows an empty one, or is fuller than all above it."""
    if position == 0 or filled[position - 1] == 0:
        return True
    return filled[position] > max(filled[:position])


def _first_row_of_data(rows: Sequence[Row]) -> int:
    """Returns the position of the first row that is no title, in a file without a header."""
    widest = max(map(len, rows))
    for position, row in enumerate(rows):
        if len(row) < widest:
            continue
        if _count_filled(row) >= min(2, widest) or _has_data(row, rows[position + 1 :]):
            return position
    return 0


def _has_data(row: Row, body: Sequence[Row]) -> bool:
    """Returns whether some cell is a number over numbers, or a word that its column repeats."""
    for place, cell in enumerate(row):
        if shape(cell) == "number" and column_shape(body, place) == "number":
            return True
        if shape(cell) == "word" and recurs(row, body, place):
            return True
    return False


def _without_unused_end(rows: Sequence[Row]) -> list[Row]:
    """Returns the rows without the empty cells that separators at each line's end make."""
    width = max(map(len, rows))
    while width > 1 and not any("".join(row[width - 1 : width]).strip() for row in rows):
        width -= 1
    return [row[:width] for row in rows]


def _title_notices(rows: Sequence[Row], first: int) -> tuple[str, ...]:
    """Returns the notice that the rows above the table were left out, if they hold anything."""
    if not any(map(_count_filled, rows[:first])):
        return ()
    return (f"The table starts at row {first + 1}. What is above it is left out.",)


def _refuse_data_as_header(
    path: Path, rows: Sequence[Row], position: int, wanted: Collection[str]
) -> None:
    """Raises an error if the header is like the rows under it, and has one wanted name.

    That one may be chance, as with --target yes. Several are not, even if they are numbers.
    """
    wanted_names = set(map(fold, wanted))
    named = [place for place, cell in enumerate(rows[position]) if fold(cell) in wanted_names]
    found = {fold(rows[position][place]) for place in named}
    if len(found) == 1 and looks_like_data(rows[position], rows[position + 1 :], named):
        shown = ", ".join(map(quoted, rows[position][:3]))
        raise WhytreeError(
            f"{path}, row {position + 1}: {shown} looks like data, not like columns' names. "
            f"{NO_HEADER_REMEDY} If it is the header, give those columns names with letters."
        )
