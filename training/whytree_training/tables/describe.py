"""What the training rows say about a column: its range and precision, its categories, or its words."""

from collections import Counter, defaultdict

import numpy as np
from msgspec.structs import replace

from whytree.errors import WhytreeError, quoted
from whytree.model.columns import CategoryColumn, Column, Floats, NumberColumn, TextColumn
from whytree.model.encoder import Repeated
from whytree.model.values import fold, tidy
from whytree.model.words import words
from whytree_training.tables.kinds import Cells

MAX_TERMS = 5_000


def describe(column: Column, cells: Cells) -> Column:
    if isinstance(column, CategoryColumn | TextColumn):
        assert isinstance(cells, Repeated)
        return describe_categories(column, cells) if isinstance(column, CategoryColumn) else _words(column, cells)
    assert not isinstance(cells, Repeated)
    if not len(present := cells[~np.isnan(cells)]):
        return column
    typical = float(np.quantile(present, 0.5, method="lower"))
    column = replace(column, low=float(present.min()), high=float(present.max()), typical=typical)
    return replace(column, decimals=decimals(present)) if isinstance(column, NumberColumn) else column


def decimals(values: Floats) -> int:
    """The most digits that any value has after the point."""
    for digits in range(16):
        values = values[np.abs(values) < 2**52]
        if not len(values := values[values.round(digits) != values]):
            return digits
    return 15 + max(0, -int(np.log10(np.abs(values).max())))


def describe_categories(column: CategoryColumn, cells: Repeated, merge: bool = True) -> CategoryColumn:
    """`column.categories`, if any, is the owner's order."""
    rows = np.bincount(cells.positions, minlength=len(cells.distinct)).tolist()
    counts: Counter[str] = Counter()
    for cell, count in zip(cells.distinct, rows, strict=True):
        if count and tidy(str(cell)):
            counts[tidy(str(cell)) if merge else str(cell)] += count
    merged = _merge_cases(counts) if merge else {name: name for name in counts}
    totals: Counter[str] = Counter()
    for spelling, name in merged.items():
        totals[name] += counts[spelling]

    categories = sorted(totals, key=lambda name: (name.casefold(), name))
    if column.ordered:
        places = {fold(name): place for place, name in enumerate(column.categories)}
        if unlisted := [name for name in categories if fold(name) not in places]:
            raise WhytreeError(f"The config's order for {column.name} leaves out {quoted(unlisted[0])}. Add it.")
        categories.sort(key=lambda name: places[fold(name)])
    names = {fold(name): shown for name, shown in column.names.items()}
    column = replace(
        column,
        categories=tuple(categories),
        typical=max(categories, key=totals.__getitem__, default=None),
        rare=tuple(name for name in categories if totals[name] < min(5, max(2, totals.total() / 50))),
        names={n: column.names.get(n) or names[fold(n)] for n in categories if fold(n) in names},
        spellings={spelling: name for spelling, name in merged.items() if spelling != name},
    )
    others = {str(cell): column.read(cell) for cell in cells.distinct if cell not in column.codes}
    known = {text: "" if code != code else categories[int(code)] for text, code in others.items() if not code < 0}
    return replace(column, spellings=dict(sorted((column.spellings | known).items())))


def _merge_cases(counts: Counter[str]) -> dict[str, str]:
    """Each spelling's category: the commonest one that differs in case alone, unless both are common."""
    groups = defaultdict(list)
    for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
        groups[fold(spelling)].append(spelling)
    floor = max(5, counts.total() / 100)
    return {
        spelling: spelling if counts[spelling] >= max(floor, counts[group[0]] / 4) and key not in _TRUTHS else group[0]
        for key, group in groups.items()
        for spelling in group
    }


_TRUTHS = ("true", "false", "yes", "no")  # the same thing however they are written


def _words(column: TextColumn, cells: Repeated) -> TextColumn:
    rows_with: Counter[str] = Counter()
    for position in cells.positions.tolist():
        rows_with.update(set(words(str(cells.distinct[position]))))
    size = len(cells.positions)
    common = sorted((w for w, rows in rows_with.items() if rows > 1 or size < 50), key=lambda w: (-rows_with[w], w))
    terms = tuple(common[:MAX_TERMS])
    idf = tuple(float(np.log((1 + size) / (1 + rows_with[term])) + 1) for term in terms)
    return replace(column, terms=terms, idf=idf if column.weights == "tfidf" else ())
