"""Finds the header among the titles and notes at the top of a file."""

from collections.abc import Collection, Sequence

from whytree.model.values import fold

HEADER_SEARCH_ROWS = 200


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> int:
    """Returns the header's position among a file's first rows.

    Titles and notes fill fewer cells than the header. `wanted` names columns that it should have.
    """
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    widest = max(filled)
    wanted_names = set(map(fold, wanted))

    for position, row in enumerate(rows):
        has_wanted_name = not wanted_names.isdisjoint(map(fold, row))
        is_title = filled[position] < max(min(2, widest), widest / 2)
        if has_wanted_name and not is_title and _starts_a_table(filled, position):
            return position

    for position, count in enumerate(filled):
        if count > widest / 2:
            return position
    return 0


def _starts_a_table(filled: list[int], position: int) -> bool:
    """Returns whether a row is the first, follows an empty one, or is fuller than all above it."""
    if position == 0 or filled[position - 1] == 0:
        return True
    return filled[position] > max(filled[:position])
