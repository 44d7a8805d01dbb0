"""The matrix that learners see, and the pipeline step that makes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from whytree.encoding.cells import FactorizedCells
from whytree.model.columns import (
    UNSEEN,
    CategoryColumn,
    Column,
    Floats,
    Indexes,
    OrderedColumn,
    TextColumn,
)
from whytree_training.dataset.describe import describe
from whytree_training.dataset.identifiers import FEWEST_ROWS_TO_SHOW, MANY_VALUES
from whytree_training.dataset.kinds import Cells


@dataclass(frozen=True)
class Features:
    """Rows in the model's own layout: a feature for each column, then one for each word. NaN is missing."""

    dense: Floats  # column-major
    words: sparse.csc_array
    sizes: list[int]  # how many categories each column has; 0 where values are ordered
    # By column, the categories that learners see as one. The first one's code stands for them all.
    pools: dict[int, Indexes] = field(default_factory=dict)

    @classmethod
    def of(cls, x: "Features | Floats") -> "Features":
        """Takes a plain matrix as columns of numbers."""
        if isinstance(x, Features):
            return x
        dense = np.asfortranarray(x, float)
        return cls(dense, sparse.csc_array((len(dense), 0)), [0] * dense.shape[1])

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: Indexes) -> "Features":
        return replace(self, dense=np.asfortranarray(self.dense[rows]), words=self.words[rows])

    def values(self, feature: int) -> Floats:
        if (word := feature - len(self.sizes)) < 0:
            return self.dense[:, feature]
        column, entries = np.zeros(len(self)), slice(*self.words.indptr[word : word + 2])
        column[self.words.indices[entries]] = self.words.data[entries]
        return column


class TableEncoder(TransformerMixin, BaseEstimator):
    """Learns the columns' ranges, categories and words from training rows, and encodes rows by them."""

    def __init__(self, columns: Sequence[Column], kept: frozenset[str]) -> None:
        self.columns, self.kept = columns, kept

    def fit(self, cells: Sequence[Cells], y: object = None) -> Self:
        self.columns_ = [
            describe(column, values) for column, values in zip(self.columns, cells, strict=True)
        ]
        self.pools_: dict[int, Indexes] = {}
        for place, (column, values) in enumerate(zip(self.columns_, cells, strict=True)):
            if isinstance(column, CategoryColumn) and column.name not in self.kept:
                assert isinstance(values, FactorizedCells)
                pool = _rare_pool(column, values)
                if len(pool):
                    self.pools_[place] = pool
        return self

    @property
    def decimals(self) -> list[int]:
        """Each feature's precision."""
        words = [
            15 * bool(c.idf) for c in self.columns_ if isinstance(c, TextColumn) for _ in c.terms
        ]
        return [
            column.decimals if isinstance(column, OrderedColumn) else 0 for column in self.columns_
        ] + words

    def transform(self, cells: Sequence[Cells]) -> Features:
        size = len(cells[0].positions if isinstance(cells[0], FactorizedCells) else cells[0])
        dense, words = np.zeros((size, len(cells)), order="F"), [sparse.csc_array((size, 0))]
        for place, (column, values) in enumerate(zip(self.columns_, cells, strict=True)):
            if not isinstance(values, FactorizedCells):
                dense[:, place] = values
            elif isinstance(column, TextColumn):
                rows, terms, weights, _ = column.weigh(values.cells())
                words.append(
                    sparse.csc_array((weights, (rows, terms)), shape=(size, len(column.terms)))
                )
            else:
                dense[:, place] = values.read(column)
        for place, pool in self.pools_.items():
            dense[np.isin(dense[:, place], [*pool, UNSEEN]), place] = pool[0]
        sizes = [
            len(c.categories) if isinstance(c, CategoryColumn) and not c.ordered else 0
            for c in self.columns_
        ]
        return Features(dense, sparse.hstack(words, format="csc"), sizes, self.pools_)


def _rare_pool(column: CategoryColumn, cells: FactorizedCells) -> Indexes:
    """Returns the codes to pool, so that no rule names a rare value among many categories."""
    if column.ordered:  # the owner listed its values, and pooling them would break their order
        return np.empty(0, np.intp)
    distinct = np.array([column.read(cell) for cell in cells.distinct])
    only_held_out = np.count_nonzero(distinct == UNSEEN)
    codes = distinct[cells.positions]
    rows = np.bincount(codes[codes >= 0].astype(np.intp), minlength=len(column.categories))
    rare = np.flatnonzero(rows < FEWEST_ROWS_TO_SHOW)
    if len(rows) + only_held_out < MANY_VALUES or not len(rare):
        return np.empty(0, np.intp)
    if rows[rare].sum() < FEWEST_ROWS_TO_SHOW:  # the pool itself would be a rare category
        return np.append(rows.argmax(), rare)
    return rare
