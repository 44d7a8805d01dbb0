"""Learns from the training rows a column's range and precision, its categories, or its words."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from whytree.encoding.cells import FactorizedCells
from whytree.errors import WhytreeError, quoted
from whytree.model.columns import (
    CategoryColumn,
    Column,
    DateColumn,
    Floats,
    NumberColumn,
    TextColumn,
)
from whytree.model.values import INFINITE, fold, tidy
from whytree.model.words import words
from whytree_training.dataset.cells import Cells
from whytree_training.dataset.config import check_within_limits
from whytree_training.dataset.identifiers import rare_below
from whytree_training.dataset.vocabulary import describe_text

FLOAT_DIGITS = 15  # the decimal digits that a float64 always keeps
ALWAYS_WHOLE = 2**52  # a float64 this large has no fraction

# A spelling that differs from another only in case is its own category if it has this many rows,
# this share of the column, and this share of the commonest spelling's rows.
OWN_CATEGORY_ROWS = 5
OWN_CATEGORY_PERCENT = 1
OWN_CATEGORY_SHARE_OF_COMMONEST = 0.25
_ALWAYS_MERGED = ("true", "false", "yes", "no")


def describe(column: Column, cells: Cells) -> Column:
    """Returns the column with what these cells show about it filled in."""
    if isinstance(column, CategoryColumn):
        assert isinstance(cells, FactorizedCells)
        return describe_categories(column, cells)
    if isinstance(column, TextColumn):
        assert isinstance(cells, FactorizedCells)
        texts = (str(cells.distinct[position]) for position in np.unique(cells.positions))
        never_blank = all(words(text) for text in texts)
        return replace(describe_text(column, cells), never_blank=never_blank)
    assert not isinstance(cells, FactorizedCells)
    return _describe_range(column, cells)


def _describe_range(column: NumberColumn | DateColumn, values: Floats) -> Column:
    """Returns the column with its least, greatest and median value, and its precision."""
    present = values[~np.isnan(values)]
    column = replace(column, never_blank=len(present) == len(values))
    if isinstance(column, NumberColumn):
        check_within_limits(column, present)
        column, present = _apart_from_infinities(column, present)
    if not len(present):
        return column
    median = float(np.quantile(present, 0.5, method="lower"))
    column = replace(column, low=float(present.min()), high=float(present.max()), typical=median)
    if isinstance(column, NumberColumn):
        return replace(column, decimals=decimals(present))
    return column


def _apart_from_infinities(column: NumberColumn, values: Floats) -> tuple[NumberColumn, Floats]:
    """Returns the column with the infinities that it reaches, and its other values."""
    if values.min(initial=0) == -INFINITE:
        column = replace(column, reaches=("-inf",))
    if values.max(initial=0) == INFINITE:
        column = replace(column, reaches=(*column.reaches, "inf"))
    return column, values[np.abs(values) < INFINITE] if column.reaches else values


def decimals(values: Floats) -> int:
    """Returns the most digits that any value has after the point."""
    remaining = values[np.abs(values) < ALWAYS_WHOLE]
    for digits in range(FLOAT_DIGITS + 1):
        remaining = remaining[remaining.round(digits) != remaining]
        if not len(remaining):
            return digits
    leading_zeros = max(0, -int(np.log10(np.abs(remaining).max())))
    return FLOAT_DIGITS + leading_zeros


def describe_categories(
    column: CategoryColumn, cells: FactorizedCells, merge: bool = True
) -> CategoryColumn:
    """Returns the column with its categories, their other spellings, and which are rare.

    If the column is ordered, `column.categories` is the config's order. Without `merge`,
    spellings that differ in spacing or case stay apart.
    """
    rows_by_spelling = _count_spellings(column, cells, tidied=merge)
    if merge:
        category_of = _merge_cases(rows_by_spelling)
    else:
        category_of = {spelling: spelling for spelling in rows_by_spelling}
    rows_by_category: Counter[str] = Counter()
    for spelling, category in category_of.items():
        rows_by_category[category] += rows_by_spelling[spelling]

    categories = sorted(rows_by_category, key=lambda name: (name.casefold(), name))
    rare: list[str] = []
    if column.ordered:  # the config lists every value, so none is private
        by_listed_value = _match_to_order(column, categories)
        categories = [name for names in by_listed_value.values() for name in names]
        category_of = {value: names[0] for value, names in by_listed_value.items()} | category_of
    else:
        fewest = rare_below(len(categories), rows_by_category.total(), len(cells.positions))
        rare = [name for name in categories if rows_by_category[name] < fewest]

    commonest = max(categories, key=lambda name: rows_by_category[name], default=None)
    other_spellings = category_of.keys() - categories
    column = replace(
        column,
        categories=tuple(categories),
        typical=None if commonest in rare else commonest,
        rare=tuple(rare),
        never_blank=rows_by_category.total() == len(cells.positions),
        names=display_names(column.names, categories),
        spellings={spelling: category_of[spelling] for spelling in other_spellings},
    )
    return _with_all_spellings(column, cells)


def _count_spellings(column: CategoryColumn, cells: FactorizedCells, tidied: bool) -> Counter[str]:
    """Returns how many rows each spelling has. A blank is no spelling."""
    row_counts = np.bincount(cells.positions, minlength=len(cells.distinct)).tolist()
    counts: Counter[str] = Counter()
    for cell, rows in zip(cells.distinct, row_counts, strict=True):
        text = str(cell)
        # Unmerged spellings are another library's categories, of which #N/A may be one.
        if rows and tidy(text) and not (tidied and column.is_blank(text)):
            counts[tidy(text) if tidied else text] += rows
    return counts


def _merge_cases(counts: Counter[str]) -> dict[str, str]:
    """Returns each spelling's category: its commonest variant in case, unless both are common."""
    variants = defaultdict(list)
    for spelling in sorted(counts, key=lambda spelling: (-counts[spelling], spelling)):
        variants[fold(spelling)].append(spelling)

    fewest_in_column = max(OWN_CATEGORY_ROWS, counts.total() * OWN_CATEGORY_PERCENT / 100)
    category_of = {}
    for folded, spellings in variants.items():
        commonest = spellings[0]
        fewest = max(fewest_in_column, counts[commonest] * OWN_CATEGORY_SHARE_OF_COMMONEST)
        for spelling in spellings:
            stands_alone = counts[spelling] >= fewest and folded not in _ALWAYS_MERGED
            category_of[spelling] = spelling if stands_alone else commonest
    return category_of


def _match_to_order(column: CategoryColumn, seen: list[str]) -> dict[str, list[str]]:
    """Returns each value of the config's order with its spellings in the rows, or else itself."""
    spellings: dict[str, list[str]] = {tidy(name): [] for name in column.categories if tidy(name)}
    by_folded = {fold(value): value for value in spellings}
    for name in seen:
        value = name if name in spellings else by_folded.get(fold(name))
        if value is None:
            raise WhytreeError(
                f"The config's order for {column.name} leaves out {quoted(name)}. Add it."
            )
        spellings[value].append(name)
    return {value: found or [value] for value, found in spellings.items()}


def display_names(configured: dict[str, str], categories: Sequence[str]) -> dict[str, str]:
    """Returns the config's name for each category that has one, allowing for case."""
    by_folded = {fold(category): shown for category, shown in configured.items()}
    return {
        category: configured.get(category) or by_folded[fold(category)]
        for category in categories
        if fold(category) in by_folded
    }


def _with_all_spellings(column: CategoryColumn, cells: FactorizedCells) -> CategoryColumn:
    """Returns the column with every way that the table spells a category or a blank.

    SQL and the plain graph match text exactly, so they need them all. Held-out rows add only
    spellings, never a category.
    """
    spellings = dict.fromkeys(column.missing, "") | column.spellings
    for cell in cells.distinct:
        if cell in column.codes:
            continue
        code = column.read(cell)
        if math.isnan(code):
            spellings[str(cell)] = ""
        elif code >= 0:
            spellings[str(cell)] = column.categories[int(code)]
    return replace(column, spellings=dict(sorted(spellings.items())))
