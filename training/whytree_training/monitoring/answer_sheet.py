"""Runs a model over the parts of a table, and keeps a few numbers for each row."""

from collections.abc import Iterator

import numpy as np

from whytree.errors import InputError
from whytree.inference.model import Model
from whytree.model.columns import Floats, Indexes
from whytree.results.predictions import Predictions
from whytree_training.dataset.distribution import count_bins, stability_index
from whytree_training.dataset.scoring import ModelReader
from whytree_training.files.table import Table
from whytree_training.monitoring.unusual import UnusualRows
from whytree_training.options import Reading
from whytree_training.scores import Answers

CELLS_AT_ONCE = 1_000_000
MOST_RANKED_CLASSES = 10  # ranking needs every row's probability of every class


class AnswerSheet:
    """One model's answers to the rows so far, and how those rows fell into its bins."""

    def __init__(
        self, model: Model, reading: Reading, class_positions: Indexes, class_count: int
    ) -> None:
        """Takes the place of each of the model's classes among those of both versions."""
        self._model = model
        self._reader = ModelReader(model.description.columns, reading)
        self._class_positions = class_positions
        self._class_count = class_count
        self._predicted: list[np.ndarray] = []
        self._probabilities: list[Floats] = []  # of the rows with a target
        self._likelihoods: list[Floats] = []  # in their place, where classes are many
        self._bin_counts = {
            name: np.zeros(len(distribution.shares), np.intp)
            for name, distribution in model.description.distributions.items()
        }
        self._unusual = UnusualRows()

    def add(self, part: Table, y: Floats) -> None:
        """Answers a part's rows, whose targets are `y`."""
        for rows, predictions in self._predict(part):
            self._unusual.add(predictions)
            self._count_bins(predictions.rows.matrix)
            if self._class_count:
                self._predicted.append(self._class_positions[predictions.outcomes])
                self._keep_probabilities(predictions.probabilities, y[rows])
            else:
                self._predicted.append(predictions.labels)

    def notices(self) -> list[str]:
        """Returns sentences about the values that were read as missing, or never seen before."""
        return self._reader.notices() + self._unusual.notices()

    def predicted(self) -> np.ndarray:
        """Returns each row's class or estimate."""
        return np.concatenate(self._predicted)

    def answers(self, y: Floats, positive: int | None) -> Answers:
        """Returns the answers to the rows that have a target."""
        has_target = ~np.isnan(y)
        return Answers(
            y=y[has_target],
            predicted=self.predicted()[has_target],
            class_count=self._class_count,
            positive=positive,
            probabilities=np.concatenate(self._probabilities) if self._probabilities else None,
            likelihoods=np.concatenate(self._likelihoods) if self._likelihoods else None,
        )

    def drift(self) -> dict[str, float]:
        """Returns each column's population stability index, with the largest first."""
        distributions = self._model.description.distributions
        indexes = {
            name: stability_index(distributions[name], counts)
            for name, counts in self._bin_counts.items()
        }
        return dict(sorted(indexes.items(), key=lambda item: -item[1]))

    def _predict(self, part: Table) -> Iterator[tuple[slice, Predictions]]:
        """Yields runs of a part's rows, each with its predictions."""
        width = len(self._model.description.features) + self._class_count
        start = 0
        for _, cells in self._reader.runs(part, 1 + CELLS_AT_ONCE // width):
            try:
                predictions = self._model.predict(cells)
            except InputError as error:
                if error.row is None or error.column is None:
                    raise
                raise part.error(start + error.row, error.column, error.problem) from None
            yield slice(start, start + cells.row_count), predictions
            start += cells.row_count

    def _count_bins(self, matrix: Floats) -> None:
        """Adds encoded rows to each column's bins."""
        description = self._model.description
        for name, counts in self._bin_counts.items():
            values = matrix[:, description.features[name, None]]
            counts += count_bins(description.by_name[name], description.distributions[name], values)

    def _keep_probabilities(self, own_probabilities: Floats, y: Floats) -> None:
        """Keeps what the scores need of the probabilities. A class that the model lacks has 0."""
        has_target = ~np.isnan(y)
        true_classes = y[has_target].astype(np.intp)
        probabilities = np.zeros((len(true_classes), self._class_count))
        probabilities[:, self._class_positions] = own_probabilities[has_target]
        if self._class_count <= MOST_RANKED_CLASSES:
            self._probabilities.append(probabilities)
        else:
            self._likelihoods.append(probabilities[np.arange(len(true_classes)), true_classes])
