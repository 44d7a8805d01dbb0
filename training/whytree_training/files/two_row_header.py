"""Recognises a header that takes two rows: groups over names, or names over units."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from whytree.model.values import fold
from whytree_training.files.shapes import Row, cell_at, column_shape, recurs, shape

FEWEST_DESCRIBED_COLUMNS = 2  # one word among numbers is likelier a slip
FEWEST_ROWS_BELOW = 3


def joined_header(rows: Sequence[Row], wanted: Collection[str]) -> list[str] | None:
    """Returns names such as "2023 sales" if the first two rows are groups over names, or None.

    A lower row that names every column by itself is the header, whatever is above it.
    """
    if len(rows) < 3:
        return None
    width = max(len(rows[0]), len(rows[1]))
    upper, lower = ([cell_at(row, place) for place in range(width)] for row in rows[:2])
    if not _has_groups(upper, lower) or not _needs_groups(upper, lower):
        return None
    if not _are_names(upper, lower, rows[2:]):
        return None

    wanted_names = set(map(fold, wanted))
    uses = Counter(lower)
    names = []
    for group, name in zip(_groups(upper, lower), lower, strict=True):
        stands_alone = group == name or (uses[name] == 1 and fold(name) in wanted_names)
        names.append(name if stands_alone and name else f"{group} {name}".strip())
    return names


def describes_columns(rows: Sequence[Row]) -> bool:
    """Returns whether the first row has only words, such as units, over the columns of numbers."""
    if len(rows) <= FEWEST_ROWS_BELOW:
        return False
    words = 0
    for place, cell in enumerate(rows[0]):
        if shape(cell) in ("number", "year"):
            return False
        if shape(cell) == "word" and not recurs(rows[0], rows[1:], place):
            words += column_shape(rows[1:], place) in ("number", "year")
    return words >= FEWEST_DESCRIBED_COLUMNS


def _has_groups(upper: Row, lower: Row) -> bool:
    """Returns whether some upper cell spans two names, and the row is not one title over all."""
    labels = [cell for cell in upper if cell]
    if not labels or (len(set(labels)) == 1 and upper[0]):
        return False
    return any(
        left and right in ("", left) and lower[place] and lower[place + 1]
        for place, (left, right) in enumerate(pairwise(upper))
    )


def _needs_groups(upper: Row, lower: Row) -> bool:
    """Returns whether the lower row repeats a name, or leaves one to the upper row."""
    names = [cell for cell in lower if cell]
    has_gap = any(above and below in ("", above) for above, below in zip(upper, lower, strict=True))
    return has_gap or len(set(names)) < len(names)


def _are_names(upper: Row, lower: Row, body: Sequence[Row]) -> bool:
    """Returns whether the lower row's own cells are unlike the data under them."""
    over_numbers = 0
    for place, cell in enumerate(lower):
        if cell in ("", upper[place]):
            continue
        below = column_shape(body, place)
        if shape(cell) == "word" and below == "word":
            if recurs(lower, body, place):
                return False
        elif shape(cell) in (below, "number", "blank"):
            return False
        else:
            over_numbers += below != "blank"
    return over_numbers > 0 or _leaves_a_full_column_blank(upper, lower, body)


def _leaves_a_full_column_blank(upper: Row, lower: Row, body: Sequence[Row]) -> bool:
    """Returns whether the lower row has nothing of its own in a column that every row fills."""
    rows = [row for row in body if any(row)]
    return any(
        above and lower[place] in ("", above) and all(cell_at(row, place) for row in rows)
        for place, above in enumerate(upper)
    )


def _groups(upper: Row, lower: Row) -> list[str]:
    """Returns each column's group. Saved as CSV, a merged cell has its text in its first column."""
    if any(left and left == right for left, right in pairwise(upper)):
        return list(upper)
    uses = Counter(lower)
    has_repeats = any(name and times > 1 for name, times in uses.items())
    last_label = max(place for place, cell in enumerate(upper) if cell)
    groups = []
    group = ""
    for place, name in enumerate(lower):
        is_past_the_groups = place > last_label and has_repeats and uses[name] == 1
        if upper[place] or is_past_the_groups:
            group = upper[place]
        groups.append(group if name or upper[place] else "")
        if not name:  # that cell was merged downwards
            group = ""
    return groups
