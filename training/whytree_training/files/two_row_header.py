"""Recognises a header that takes two rows: groups over names, or names over units."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from whytree.model.values import fold
from whytree_training.files.shapes import Row, cell_at, column_shape, recurs, shape

FEWEST_DESCRIBED_COLUMNS = 2  # one word among numbers is likelier a slip
FEWEST_TELLING_GAPS = 2  # one is likelier a missing value
FEWEST_ROWS_BELOW = 3
MOST_DESCRIBING_ROWS = 2  # Qualtrics writes each question, and then its id


def joined_header(rows: Sequence[Row], wanted: Collection[str]) -> list[str] | None:
    """Returns names such as "2023 sales" if the first two rows are groups over names, or None.

    A lower row that names every column by itself is the header, whatever is above it.
    """
    if len(rows) < 3:
        return None
    upper, lower = _first_two(rows)
    if not _has_groups(upper, lower) or not _needs_groups(upper, lower):
        return None
    if not _are_names(upper, lower, rows[2:]):
        return None

    wanted_names = set(map(fold, wanted))
    uses = Counter(lower)
    groups = _groups(upper, lower)
    widths = Counter(groups)
    names = []
    for group, name in zip(groups, lower, strict=True):
        if group == name or (uses[name] == 1 and fold(name) in wanted_names):
            names.append(name)
        elif widths[group] == 1 and fold(group) in wanted_names:
            names.append(group)
        else:
            names.append(f"{group} {name}".strip())
    return names


def are_groups_over_header(rows: Sequence[Row], wanted: Collection[str]) -> bool:
    """Returns whether the first row has groups, and only the second has wanted names."""
    if len(rows) < 3:
        return False
    upper, lower = _first_two(rows)
    wanted_names = set(map(fold, wanted))
    is_in_upper = not wanted_names.isdisjoint(map(fold, upper))
    is_in_lower = not wanted_names.isdisjoint(map(fold, lower))
    return is_in_lower and not is_in_upper and _has_groups(upper, lower)


def count_describing_rows(rows: Sequence[Row]) -> int:
    """Returns how many of the rows under a header describe the columns, as units do."""
    count = 0
    while count < MOST_DESCRIBING_ROWS and _describes_columns(rows[count:]):
        count += 1
    return count


def _describes_columns(rows: Sequence[Row]) -> bool:
    """Returns whether the first row has words over the columns of numbers, and no data."""
    if len(rows) <= FEWEST_ROWS_BELOW:
        return False
    first, *body = rows
    words = 0
    for place, cell in enumerate(first):
        if shape(cell) == "blank":
            continue
        if shape(cell) != "word" or recurs(first, body, place):
            return False
        words += column_shape(body, place) in ("number", "year")
    return words >= FEWEST_DESCRIBED_COLUMNS


def _first_two(rows: Sequence[Row]) -> tuple[Row, Row]:
    """Returns the first two rows, at one width."""
    places = range(max(len(rows[0]), len(rows[1])))
    upper = [cell_at(rows[0], place) for place in places]
    lower = [cell_at(rows[1], place) for place in places]
    return upper, lower


def _has_groups(upper: Row, lower: Row) -> bool:
    """Returns whether some upper cell spans two names, and the row is no title or note."""
    labels = [cell for cell in upper if cell]
    if not labels or labels[0].endswith(":") or (len(set(labels)) == 1 and upper[0]):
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
    """Returns whether the lower row's own cells are names, rather than the first row of data."""
    places = [place for place, cell in enumerate(lower) if cell not in ("", upper[place])]
    gaps = _count_gaps_in_full_columns(upper, lower, body)
    if gaps and _is_one_run_repeated([lower[place] for place in places]):
        return True

    over_numbers = 0
    has_recurring_word = False
    for place in places:
        own = shape(lower[place])
        below = column_shape(body, place)
        if own == "word" and below == "word":
            has_recurring_word |= recurs(lower, body, place)
        elif own in (below, "number", "blank"):
            return False
        else:
            over_numbers += below != "blank"
    if has_recurring_word:  # SurveyMonkey names a tick box's column by the answer that fills it
        return not lower[0] and gaps >= FEWEST_TELLING_GAPS
    return over_numbers > 0 or gaps >= FEWEST_TELLING_GAPS


def _is_one_run_repeated(names: list[str]) -> bool:
    """Returns whether the same several names come round again, as in 1, 2, 3, 1, 2, 3."""
    run = list(dict.fromkeys(names))
    return 1 < len(run) < len(names) and names == run * (len(names) // len(run))


def _count_gaps_in_full_columns(upper: Row, lower: Row, body: Sequence[Row]) -> int:
    """Counts the columns that every row fills, and where the lower row has nothing of its own."""
    rows = [row for row in body if any(row)]
    gaps = [place for place, above in enumerate(upper) if above and lower[place] in ("", above)]
    return sum(all(cell_at(row, place) for row in rows) for place in gaps)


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
