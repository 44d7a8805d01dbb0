"""What training aims for: the score to raise, and how a leaf's value becomes a prediction."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from whytree.errors import WhytreeError
from whytree.model.columns import Floats
from whytree_training.dataset.dataset import Dataset
from whytree_training.learners.impurity import gini
from whytree_training.options import Metric
from whytree_training.scores.answers import Answers
from whytree_training.scores.metrics import (
    LOWER_IS_BETTER,
    METRICS,
    REGRESSION_METRICS,
)

PROBABILITY_METRICS = ("auc", "log-loss")  # they judge the probabilities, not the decisions


@dataclass(frozen=True)
class Objective:
    """The task, the metric that trees are chosen by, and the rule that they decide by."""

    classes: int = 0  # how many; 0 for regression
    metric: Metric = "r2"
    costs: Floats | None = None  # by true class, then by predicted class
    positive: int = 0  # with two classes, the one that F1 and the cut-off speak of
    threshold: float | None = None  # that class is predicted from this probability, whatever costs
    by_brier_score: bool = False  # trees are chosen by that instead of the metric

    @classmethod
    def of(cls, data: Dataset, metric: Metric | None) -> "Objective":
        """Returns the objective for a dataset, or raises if the metric does not suit it."""
        classes = len(data.target.classes)
        metric = metric or _default_metric(data)
        is_regression = not classes
        if (metric in REGRESSION_METRICS) != is_regression:
            raise WhytreeError(f"--metric {metric} does not apply to {data.target.task}.")
        if metric == "cost" and data.costs is None:
            raise WhytreeError("--metric cost needs costs or class_weights in --config.")
        return cls(classes, metric, data.costs, positive=data.target.positive or 0)

    @property
    def judges_probabilities(self) -> bool:
        """Whether trees are chosen by their probabilities, and not by their decisions."""
        return self.by_brier_score or self.metric in PROBABILITY_METRICS

    def decide(self, values: Floats) -> Floats:
        """Returns the prediction for each row of node values: a class code, or a number."""
        if not self.classes:
            return values[:, 0]
        if self.threshold is not None:
            is_positive = values[:, self.positive] >= self.threshold
            return np.where(is_positive, self.positive, 1.0 - self.positive)
        if self.costs is None:
            return np.asarray(values.argmax(axis=1), float)
        return np.asarray(self.expected_costs(values).argmin(axis=1), float)

    def decide_one(self, value: Floats) -> float:
        """Returns the prediction for one node's value."""
        return float(self.decide(value[np.newaxis])[0])

    def cutoff(self, values: Floats) -> float | None:
        """Returns the cut-off that gives these node values their predictions, if one is in use."""
        if self.threshold is not None or self.costs is None or self.classes != 2:
            return self.threshold
        negative = 1 - self.positive
        false_alarm = self.costs[negative, self.positive] - self.costs[negative, negative]
        miss = self.costs[self.positive, negative] - self.costs[self.positive, self.positive]
        if false_alarm <= 0 or miss <= 0:  # one class is always as cheap
            return None
        break_even = false_alarm / (false_alarm + miss)
        # A node right at that point goes by the order of the classes, so the cut-off steps aside.
        probabilities = values[:, self.positive]
        is_positive = self.decide(values) == self.positive
        lowest = np.nextafter(probabilities[~is_positive].max(initial=0), 1)
        highest = probabilities[is_positive].min(initial=1)
        return float(np.clip(break_even, lowest, highest))

    def expected_costs(self, probabilities: Floats) -> Floats:
        """Returns the expected cost of predicting each class. By default a mistake costs 1."""
        if self.costs is None:
            return 1 - probabilities
        return probabilities @ self.costs

    def class_weights(self, y: Floats) -> Floats | float:
        """Returns what a mistake on each class costs, where one on the average row costs 1."""
        if self.costs is None:
            return 1.0
        by_class: Floats = self.costs.sum(axis=1)
        average = float(by_class[y.astype(np.intp)].mean())
        return by_class / (average or 1)

    def loss(self, y: Floats, prediction: float, weights: Floats | float = 1.0) -> float:
        """Returns the total error of giving all these rows one prediction."""
        if self.metric == "mae":
            errors = np.abs(y - prediction)
        elif not self.classes:
            errors = (y - prediction) ** 2
        elif self.costs is None:
            errors = np.asarray(y != prediction, float)
        else:
            errors = self.costs[y.astype(int), int(prediction)]
        return float((errors * weights).sum())

    def scaled_score(self, y: Floats, values: Floats, weights: Floats) -> float:
        """Returns how well rows' values fit, where 1 is perfect and 0.01 is a small step."""
        if self.by_brier_score:
            return 1 - float(np.average(self.brier_losses(y, values, weights), weights=weights))
        answers = Answers(
            y=y,
            predicted=self.decide(values),
            class_count=self.classes,
            positive=self.positive if self.classes == 2 else None,
            probabilities=values if self.classes else None,
            costs=self.costs,
            weights=weights,
        )
        measure = METRICS[self.metric](answers)
        if measure is None:  # these rows do not define the metric
            return 0.0
        if self.metric in LOWER_IS_BETTER:
            return 1 - measure.value / (self._large_loss(y) or 1)
        return measure.value

    def brier_losses(self, y: Floats, probabilities: Floats, weights: Floats) -> Floats:
        """Returns each row's squared error, where guessing the classes' shares has a mean of 1."""
        classes = y.astype(np.intp)
        shares = np.bincount(classes, weights) / weights.sum()
        of_true_class = probabilities[np.arange(len(y)), classes]
        squares = np.einsum("ij,ij->i", probabilities, probabilities)
        return np.asarray((1 - 2 * of_true_class + squares) / (gini(shares) or 1))

    def _large_loss(self, y: Floats) -> float:
        """Returns the metric's value for a poor model, as a yardstick."""
        if self.metric == "cost" and self.costs is not None:
            return float(self.costs.max(axis=1)[y.astype(int)].mean())
        if self.metric == "log-loss":
            return float(entr(np.bincount(y.astype(np.intp)) / len(y)).sum())
        return float(y.std())


def target_matrix(y: Floats, classes: int) -> Floats:
    """Returns the targets in the shape of node values: one-hot classes, or a column of numbers."""
    column = y[:, np.newaxis]
    if not classes:
        return column
    return np.asarray(column == np.arange(classes), float)


def _default_metric(data: Dataset) -> Metric:
    if not data.target.classes:
        return "r2"
    return "accuracy" if data.costs is None else "cost"
