"""A batch's predictions, as arrays and as a sequence of typed results."""

from collections.abc import Sequence

import numpy as np

from whytree.encoding.encoder import EncodedRows
from whytree.errors import WhytreeError
from whytree.model.columns import Floats, Indexes
from whytree.results.answers import Answers
from whytree.results.outside import Outside
from whytree.results.sequence import LazyResults
from whytree.results.types import Prediction


class Predictions(LazyResults[Prediction]):
    """What a model answered for some rows."""

    __slots__ = ("_answers", "_found", "_outside", "rows")

    def __init__(self, answers: Answers, rows: EncodedRows, found: np.ndarray) -> None:
        self._answers = answers
        self._found = found
        self._outside: Outside | None = None
        self.rows = rows

    @classmethod
    def joined(cls, batches: Sequence["Predictions"]) -> "Predictions":
        """Returns several batches of one model as one, without word weights."""
        if len(batches) == 1:
            return batches[0]
        answers = batches[0]._answers
        column_count = len(answers.description.columns)
        matrices = [batch.rows.matrix for batch in batches]
        if len(answers.description.features) > column_count:
            matrices = [matrix[:, :column_count] for matrix in matrices]
        unseen = {}
        first_row = 0
        for batch in batches:
            for row, cells in batch.rows.unseen.items():
                unseen[first_row + row] = cells
            first_row += len(batch._found)
        found = np.concatenate([batch._found for batch in batches])
        return cls(answers, EncodedRows(np.concatenate(matrices), unseen), found)

    @property
    def values(self) -> Floats:
        """Each row's probabilities, or its number alone."""
        return self._answers.values(self._found)

    @property
    def probabilities(self) -> Floats:
        """A row for each row, and a column for each class. Regression has no columns."""
        return self.values[:, : len(self._answers.description.target.classes)]

    @property
    def outcomes(self) -> Indexes:
        """Each row's class, as a position among the classes. Zeros for regression."""
        return self._answers.outcomes(self._found)

    @property
    def labels(self) -> np.ndarray:
        """Each row's predicted class or number."""
        classes = self._answers.description.target.classes
        if not classes:
            return self.values[:, 0]
        dtype = object if isinstance(classes[0], str) else None
        labels: np.ndarray = np.array(classes, dtype)[self.outcomes]
        return labels

    @property
    def leaves(self) -> Indexes:
        """Each row's leaf, which is the number of its rule. Only a single tree has them."""
        leaves = self._answers.leaves(self._found)
        if leaves is None:
            raise WhytreeError("An ensemble has a leaf in each tree. Explain with paths=True.")
        return leaves

    @property
    def outside(self) -> Outside:
        """By row, the tested columns whose value is beyond training's range, or a new blank."""
        if self._outside is None:
            leaves = self._answers.leaves(self._found)
            self._outside = self._answers.outside_finder.find(self.rows.matrix, leaves)
        return self._outside

    @property
    def nbytes(self) -> int:
        """About how much memory the batch holds."""
        return self.rows.nbytes + self._found.nbytes

    def without_words(self) -> "Predictions":
        """Returns the batch without its word weights, which are large and only reasons need."""
        column_count = len(self._answers.description.columns)
        if self.rows.matrix.shape[1] == column_count:
            return self
        matrix = self.rows.matrix[:, :column_count].copy()
        return Predictions(self._answers, EncodedRows(matrix, self.rows.unseen), self._found)

    def without_rows(self) -> "Predictions":
        """Returns the answers alone, for a door that sends nothing about the rows."""
        return Predictions(self._answers, EncodedRows(np.empty((len(self), 0)), {}), self._found)

    def take(self, rows: slice) -> "Predictions":
        return Predictions(self._answers, self.rows.take(rows), self._found[rows])

    def build(self) -> list[Prediction]:
        target = self._answers.description.target
        leaves = self._answers.leaves(self._found)
        rules = [None] * len(self) if leaves is None else leaves.tolist()
        answers = zip(self.labels.tolist(), self.values.tolist(), rules, strict=True)
        return [
            Prediction(
                prediction=label,
                probabilities=target.by_class(values),
                rule=rule,
                outside=list(self.outside.get(row, ())),
                unseen=list(self.rows.unseen.get(row, ())),
            )
            for row, (label, values, rule) in enumerate(answers)
        ]

    def __len__(self) -> int:
        return len(self._found)
