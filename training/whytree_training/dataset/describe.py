"""What the training rows say about a column: its range and precision, its categories, or its words."""

from collections import Counter, defaultdict

import numpy as np
from msgspec.structs import replace

from whytree.encoding.cells import FactorizedCells
from whytree.errors import WhytreeError, quoted
from whytree.model.columns import CategoryColumn, Column, Floats, NumberColumn, TextColumn
from whytree.model.values import fold, tidy
from whytree.model.words import words
from whytree_training.dataset.identifiers import (
    FEWEST_ROWS_EACH,
    FEWEST_ROWS_TO_SHOW,
    MANY_VALUES,
    rare_below,
)
from whytree_training.dataset.kinds import Cells

MAX_TERMS = 5_000


def describe(column: Column, cells: Cells) -> Column:
    if isinstance(column, CategoryColumn | TextColumn):
        assert isinstance(cells, FactorizedCells)
        return (
            describe_categories(column, cells)
            if isinstance(column, CategoryColumn)
            else _words(column, cells)
        )
    assert not isinstance(cells, FactorizedCells)
    if not len(present := cells[~np.isnan(cells)]):
        return column
    typical = float(np.quantile(present, 0.5, method="lower"))
    column = replace(column, low=float(present.min()), high=float(present.max()), typical=typical)
    return (
        replace(column, decimals=decimals(present)) if isinstance(column, NumberColumn) else column
    )


def decimals(values: Floats) -> int:
    """The most digits that any value has after the point."""
    for digits in range(16):
        values = values[np.abs(values) < 2**52]
        if not len(values := values[values.round(digits) != values]):
            return digits
    return 15 + max(0, -int(np.log10(np.abs(values).max())))


def describe_categories(
    column: CategoryColumn, cells: FactorizedCells, merge: bool = True
) -> CategoryColumn:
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
    rare: list[str] = []
    if column.ordered:  # the owner has listed every value, so none is private
        listed = _in_order(column, categories)
        categories = [name for spellings in listed.values() for name in spellings]
        merged = {name: spellings[0] for name, spellings in listed.items()} | merged
    else:
        floor = rare_below(len(totals), totals.total(), len(cells.positions))
        rare = [name for name in categories if totals[name] < floor]
    commonest = max(categories, key=totals.__getitem__, default=None)
    spellings = {spelling: merged[spelling] for spelling in merged.keys() - categories}
    names = {fold(name): shown for name, shown in column.names.items()}
    column = replace(
        column,
        categories=tuple(categories),
        typical=None if commonest in rare else commonest,
        rare=tuple(rare),
        names={n: column.names.get(n) or names[fold(n)] for n in categories if fold(n) in names},
        spellings=spellings,
    )
    # Held-out rows add only other spellings of these categories, for SQL and the plain graph.
    others = {str(cell): column.read(cell) for cell in cells.distinct if cell not in column.codes}
    known = {
        text: "" if code != code else categories[int(code)]
        for text, code in others.items()
        if not code < 0
    }
    return replace(column, spellings=dict(sorted((spellings | known).items())))


def _in_order(column: CategoryColumn, seen: list[str]) -> dict[str, list[str]]:
    """Each value of the owner's order, with its spellings in the rows, or else itself."""
    listed: dict[str, list[str]] = {tidy(name): [] for name in column.categories if tidy(name)}
    by_fold = {fold(name): name for name in listed}
    for name in seen:
        place = name if name in listed else by_fold.get(fold(name))
        if place is None:
            raise WhytreeError(
                f"The config's order for {column.name} leaves out {quoted(name)}. Add it."
            )
        listed[place].append(name)
    return {place: spellings or [place] for place, spellings in listed.items()}


def _merge_cases(counts: Counter[str]) -> dict[str, str]:
    """Each spelling's category: the commonest one that differs in case alone, unless both are common."""
    groups = defaultdict(list)
    for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
        groups[fold(spelling)].append(spelling)
    floor = max(5, counts.total() / 100)
    return {
        spelling: spelling
        if counts[spelling] >= max(floor, counts[group[0]] / 4) and key not in _TRUTHS
        else group[0]
        for key, group in groups.items()
        for spelling in group
    }


_TRUTHS = ("true", "false", "yes", "no")  # the same thing however they are written


def _words(column: TextColumn, cells: FactorizedCells) -> TextColumn:
    rows_with: Counter[str] = Counter()
    texts_with: Counter[str] = Counter()
    positions, counts = np.unique(cells.positions, return_counts=True)
    for position, rows in zip(positions.tolist(), counts.tolist(), strict=True):
        found = set(words(str(cells.distinct[position])))
        texts_with.update(found)
        rows_with.update(dict.fromkeys(found, rows))
    size = len(cells.positions)

    def fewest_rows(word: str) -> int:
        if len(positions) >= MANY_VALUES:  # a rarer word could be a name or an id
            return FEWEST_ROWS_TO_SHOW if texts_with[word] > 1 else FEWEST_ROWS_EACH
        return 2 if size >= 50 else 1

    common = [word for word, rows in rows_with.items() if rows >= fewest_rows(word)]
    common.sort(key=lambda word: (-rows_with[word], word))
    terms = tuple(common[:MAX_TERMS])
    idf = tuple(float(np.log((1 + size) / (1 + rows_with[term])) + 1) for term in terms)
    return replace(column, terms=terms, idf=idf if column.weights == "tfidf" else ())
