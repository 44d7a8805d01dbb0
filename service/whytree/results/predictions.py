"""A batch's predictions, as arrays and as a sequence of typed results."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np

from whytree.encoding.encoder import EncodedRows
from whytree.model.columns import Floats, Indexes
from whytree.model.description import ModelDescription
from whytree.results.outside import Outside, OutsideFinder
from whytree.results.types import Prediction

SHOWN_RESULTS = 3  # in a batch's repr


class LeafAnswers:
    """What each leaf of a tree answers, by its number."""

    def __init__(self, description: ModelDescription) -> None:
        self.description = description
        self.outside_finder = OutsideFinder(description)

    @cached_property
    def values(self) -> Floats:
        """Each node's probabilities, or its number alone."""
        return np.array([node.value for node in self.description.tree.nodes])

    @cached_property
    def outcomes(self) -> Indexes:
        """Each node's class, as a position among the classes."""
        return np.array([node.outcome for node in self.description.tree.nodes], np.intp)

    def prediction(
        self, leaf: int, outside: Iterable[str] = (), unseen: Iterable[str] = ()
    ) -> Prediction:
        """Returns the prediction for a row that lands in this leaf."""
        node = self.description.tree.nodes[leaf]
        target = self.description.target
        probabilities = dict(zip(target.keys, node.value, strict=True)) if target.classes else None
        return Prediction(
            prediction=target.prediction(node),
            probabilities=probabilities,
            rule=leaf,
            outside=list(outside),
            unseen=list(unseen),
        )


class Predictions(Sequence[Prediction]):
    """What a model answered for some rows. A row's `Prediction` is built when it is asked for."""

    __slots__ = ("_answers", "_outside", "leaves", "rows")

    def __init__(self, answers: LeafAnswers, rows: EncodedRows, leaves: Indexes) -> None:
        self._answers = answers
        self.rows = rows
        self.leaves = leaves
        self._outside: Outside | None = None

    @classmethod
    def joined(cls, batches: Sequence["Predictions"]) -> "Predictions":
        """Returns several batches of one model as one, without word weights."""
        if len(batches) == 1:
            return batches[0]
        unseen = {}
        first_row = 0
        for batch in batches:
            for row, cells in batch.rows.unseen.items():
                unseen[first_row + row] = cells
            first_row += len(batch.leaves)
        matrix = np.concatenate([batch.without_words().rows.matrix for batch in batches])
        leaves = np.concatenate([batch.leaves for batch in batches])
        return cls(batches[0]._answers, EncodedRows(matrix, unseen), leaves)

    @property
    def outcomes(self) -> Indexes:
        """Each row's class, as a position among the classes. Zeros for regression."""
        return self._answers.outcomes[self.leaves]

    @property
    def labels(self) -> np.ndarray:
        """Each row's predicted class or number."""
        classes = self._answers.description.target.classes
        if not classes:
            return self._answers.values[:, 0].take(self.leaves)
        dtype = object if isinstance(classes[0], str) else None
        labels: np.ndarray = np.array(classes, dtype)[self.outcomes]
        return labels

    @property
    def probabilities(self) -> Floats:
        """A row for each row, and a column for each class. Regression has no columns."""
        class_count = len(self._answers.description.target.classes)
        values: Floats = self._answers.values.take(self.leaves, axis=0)
        return values[:, :class_count]

    @property
    def outside(self) -> Outside:
        """By row, the tested columns whose value is beyond training's range, or a new blank."""
        if self._outside is None:
            self._outside = self._answers.outside_finder.find(self.rows.matrix, self.leaves)
        return self._outside

    @property
    def nbytes(self) -> int:
        """About how much memory the batch holds."""
        return self.rows.nbytes + self.leaves.nbytes

    def without_words(self) -> "Predictions":
        """Returns the batch without its word weights, which are large and only reasons need."""
        column_count = len(self._answers.description.columns)
        if self.rows.matrix.shape[1] == column_count:
            return self
        matrix = self.rows.matrix[:, :column_count].copy()
        return Predictions(self._answers, EncodedRows(matrix, self.rows.unseen), self.leaves)

    def without_rows(self) -> "Predictions":
        """Returns the answers alone, for a door that sends nothing about the rows."""
        return Predictions(self._answers, EncodedRows(np.empty((len(self), 0)), {}), self.leaves)

    def __len__(self) -> int:
        return len(self.leaves)

    @overload
    def __getitem__(self, index: int) -> Prediction: ...

    @overload
    def __getitem__(self, index: slice) -> "Predictions": ...

    def __getitem__(self, index: int | slice) -> "Prediction | Predictions":
        if isinstance(index, slice):
            return Predictions(self._answers, self.rows.take(index), self.leaves[index])
        row = range(len(self))[index]
        outside = self.outside.get(row, ())
        unseen = self.rows.unseen.get(row, ())
        return self._answers.prediction(int(self.leaves[row]), outside, unseen)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)  # so that results cross processes without their model

    def __repr__(self) -> str:
        return show_results(self)


def show_results(results: Sequence[Any]) -> str:
    """Returns a batch's first few results as text, and how many more there are."""
    shown = [repr(result) for result in results[:SHOWN_RESULTS]]
    if len(results) > SHOWN_RESULTS:
        shown.append(f"... {len(results) - SHOWN_RESULTS:,} more")
    return "[" + ",\n ".join(shown) + "]"
