"""The numeric features that learners see, and the encoder that makes them from a table's cells."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import msgspec
import numpy as np
from scipy import sparse

from whytree.encoding.cells import FactorizedCells
from whytree.model.calendar import DAY, CalendarPart
from whytree.model.columns import (
    UNSEEN,
    CategoryColumn,
    Column,
    DateColumn,
    Floats,
    Indexes,
    NumberColumn,
    OrderedColumn,
    TextColumn,
)
from whytree.model.values import INFINITE
from whytree_training.dataset.cells import Cells, count_rows
from whytree_training.dataset.describe import describe
from whytree_training.dataset.identifiers import FEWEST_ROWS_TO_SHOW, MANY_VALUES

# Weekdays are categories, numbered from 1. Months and hours are ordered, so that rules name runs.
WEEKDAY_CODES = 8
FEWEST_DAYS_FOR_PART: dict[CalendarPart, int] = {"weekday": 13, "month": 540, "hour": 2}
LEAST_WEIGHT = 1e-12  # of a row, so that any set of rows has a mean
TFIDF_DECIMALS = 15  # other word weights are whole numbers


@dataclass(frozen=True)
class Features:
    """Rows in the model's layout: a feature for each column, each part of a date, and each word.

    A category is its code, and a missing value is NaN.
    """

    dense: Floats  # column-major
    words: sparse.csc_array
    sizes: list[int]  # how many categories each column has; 0 where values are ordered
    # By column, the categories that learners see as one. The first one's code stands for them all.
    pools: dict[int, Indexes] = field(default_factory=dict)
    # By column, 1 where the answer may only rise as the value does, and -1 where it may only fall.
    monotone: dict[int, int] = field(default_factory=dict)
    # By row, where there are any: its weight, and what every split of the rows must respect.
    weights: Floats | None = None  # with a mean of 1 over the training rows
    groups: Indexes | None = None  # rows of one group stay on one side
    times: Floats | None = None  # the scored side is the later one

    @classmethod
    def of(cls, matrix: Floats) -> "Features":
        """Returns a plain matrix as features, with every column a number."""
        dense = np.asfortranarray(matrix, float)
        row_count, column_count = dense.shape
        no_words = sparse.csc_array((row_count, 0))
        return cls(dense, no_words, sizes=[0] * column_count)

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: Indexes) -> "Features":
        return replace(
            self,
            dense=self.dense.T.take(rows, axis=1).T,  # a column at a time is much quicker
            words=self.words[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
        )

    @property
    def column_count(self) -> int:
        return len(self.sizes)

    @property
    def word_count(self) -> int:
        return int(self.words.shape[1])

    def is_word(self, feature: int) -> bool:
        return feature >= self.column_count

    def row_weights(self) -> Floats:
        """Returns each row's weight, which is 1 where none are given."""
        if self.weights is None:
            return np.ones(len(self))
        return np.maximum(self.weights, LEAST_WEIGHT)

    def values(self, feature: int) -> Floats:
        """Returns one feature's value in every row."""
        if not self.is_word(feature):
            return self.dense[:, feature]
        # Reading the stored entries directly is much faster than indexing the sparse array.
        word = feature - self.column_count
        entries = slice(self.words.indptr[word], self.words.indptr[word + 1])
        values = np.zeros(len(self))
        values[self.words.indices[entries]] = self.words.data[entries]
        return values


class TableEncoder:
    """Encodes cells as features, by the ranges, categories and words of the training rows."""

    def __init__(self, columns: Sequence[Column], kept: frozenset[str], textbook: bool) -> None:
        """`kept` names the columns whose rare categories are not pooled.

        For a `textbook` learner, they are pooled only in a column of many categories.
        """
        self.columns = columns
        self.kept = kept
        self._textbook = textbook
        self.described_columns: list[Column] = []  # as `fit` describes them
        self._pools: dict[int, Indexes] = {}

    def fit(self, cells: Sequence[Cells]) -> Self:
        """Learns each column's description, and which categories to pool."""
        self.described_columns = []
        self._pools = {}
        for position, (column, values) in enumerate(zip(self.columns, cells, strict=True)):
            described = describe(column, values)
            if isinstance(described, DateColumn):
                assert not isinstance(values, FactorizedCells)
                parts = _useful_parts(described, values)
                described = msgspec.structs.replace(described, parts=parts)
            self.described_columns.append(described)
            if isinstance(described, CategoryColumn) and described.name not in self.kept:
                assert isinstance(values, FactorizedCells)
                pool = _categories_to_pool(described, values, self._textbook)
                if len(pool):
                    self._pools[position] = pool
        return self

    def transform(self, cells: Sequence[Cells]) -> Features:
        """Returns the features of the rows whose cells are given, column by column."""
        row_count = count_rows(cells[0])
        dense = np.zeros((row_count, len(cells) + len(self._parts)), order="F")
        word_blocks = [sparse.csc_array((row_count, 0))]
        for position, column in enumerate(self.described_columns):
            values = cells[position]
            if not isinstance(values, FactorizedCells):
                dense[:, position] = _within_reach(column, values)
            elif isinstance(column, TextColumn):
                word_blocks.append(_word_weights(column, values))
            else:
                dense[:, position] = values.read(column)

        for feature, (position, date_column, part) in enumerate(self._parts, len(cells)):
            dense[:, feature] = date_column.part(dense[:, position], part)
        for position, pool in self._pools.items():
            is_pooled = np.isin(dense[:, position], [*pool, UNSEEN])
            dense[is_pooled, position] = pool[0]

        words = sparse.hstack(word_blocks, format="csc")
        sizes = [_count_unordered_categories(column) for column in self.described_columns]
        sizes += [WEEKDAY_CODES if part == "weekday" else 0 for *_, part in self._parts]
        monotone = monotone_directions(self.described_columns)
        return Features(dense, words, sizes, self._pools, monotone)

    def fit_transform(self, cells: Sequence[Cells]) -> Features:
        """Learns from the training rows, and returns their features."""
        return self.fit(cells).transform(cells)

    @property
    def decimals(self) -> list[int]:
        """Each feature's precision, as a number of decimal places."""
        of_columns = []
        of_words = []
        for column in self.described_columns:
            of_columns.append(column.decimals if isinstance(column, OrderedColumn) else 0)
            if isinstance(column, TextColumn):
                word_decimals = TFIDF_DECIMALS if column.idf else 0
                of_words += [word_decimals] * len(column.terms)
        return of_columns + [0] * len(self._parts) + of_words

    @property
    def _parts(self) -> list[tuple[int, DateColumn, CalendarPart]]:
        """Each part of a date that is a feature, with its column and that column's position."""
        return [
            (position, column, part)
            for position, column in enumerate(self.described_columns)
            if isinstance(column, DateColumn)
            for part in column.parts
        ]


def monotone_directions(columns: Sequence[Column]) -> dict[int, int]:
    """Returns the columns' monotone limits, in the form of `Features.monotone`."""
    return {
        position: 1 if column.monotone == "up" else -1
        for position, column in enumerate(columns)
        if column.monotone
    }


def _within_reach(column: Column, values: Floats) -> Floats:
    """Returns the values with each infinity brought in, to just beyond the column's other numbers.

    Learners cannot do sums with it, and every cut that they make still leaves it on its own side.
    """
    if not isinstance(column, NumberColumn) or not (np.abs(values) == INFINITE).any():
        return values
    gap = max((column.high - column.low) / 10, 2 * 10.0**-column.decimals, abs(column.high) / 1e6)
    nearer = values.clip(column.low - gap, column.high + gap)
    return np.where(np.abs(values) == INFINITE, nearer, values)


def _useful_parts(column: DateColumn, dates: Floats) -> tuple[CalendarPart, ...]:
    """Returns the parts that vary and come round again. Otherwise they only stand for the date."""
    if column.monotone:  # a part rises and falls as the date rises
        return ()
    days = (column.high - column.low) / (DAY if column.timed else 1)
    present = dates[~np.isnan(dates)]
    parts = [
        part
        for part, fewest_days in FEWEST_DAYS_FOR_PART.items()
        if days >= fewest_days and np.ptp(column.part(present, part)) > 0
    ]
    if "weekday" in parts and not column.timed and _are_whole_months(column, present):
        parts.remove("weekday")
    return tuple(parts)


def _are_whole_months(column: DateColumn, days: Floats) -> bool:
    """Returns whether every day is the first of its month, whose weekday means nothing."""
    return bool((column.part(days, "month") != column.part(days - 1, "month")).all())


def _count_unordered_categories(column: Column) -> int:
    if isinstance(column, CategoryColumn) and not column.ordered:
        return len(column.categories)
    return 0


def _word_weights(column: TextColumn, cells: FactorizedCells) -> sparse.csc_array:
    """Returns the weight of each of the column's words in each row."""
    rows, terms, weights, _ = column.weigh(cells.cells())
    shape = (count_rows(cells), len(column.terms))
    return sparse.csc_array((weights, (rows, terms)), shape=shape)


def _categories_to_pool(column: CategoryColumn, cells: FactorizedCells, textbook: bool) -> Indexes:
    """Returns the codes to pool, so that no rule names a value that could point at one person."""
    nothing = np.empty(0, np.intp)
    if column.ordered:  # the owner listed its values, and pooling them would break their order
        return nothing

    distinct_codes = np.array([column.read(cell) for cell in cells.distinct])
    codes = distinct_codes[cells.positions]
    counts = np.bincount(codes[codes >= 0].astype(np.intp), minlength=len(column.categories))
    only_held_out = np.count_nonzero(distinct_codes == UNSEEN)
    if len(counts) + only_held_out >= MANY_VALUES:
        rare = np.flatnonzero(counts < FEWEST_ROWS_TO_SHOW)
    elif textbook:
        return nothing
    else:
        rare = np.array([column.codes[name] for name in column.rare], np.intp)
    if not len(rare):
        return nothing
    if counts[rare].sum() < FEWEST_ROWS_TO_SHOW:
        # The pool itself would be a rare category, so it joins the commonest one.
        commonest = counts.argmax()
        return np.append(commonest, rare[rare != commonest])
    return rare
