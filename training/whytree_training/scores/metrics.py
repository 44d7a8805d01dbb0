"""Every score by its name."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from whytree_training.scores import decisions, estimates, probabilities
from whytree_training.scores.answers import Answers
from whytree_training.scores.measure import Interval, Measure

_Metrics = dict[str, Callable[[Answers], Measure | None]]

CLASSIFICATION_METRICS: _Metrics = {
    "accuracy": decisions.accuracy,
    "f1": decisions.f1,
    "balanced-accuracy": decisions.balanced_accuracy,
    "cost": decisions.cost,
    "auc": probabilities.auc,
    "average-precision": probabilities.average_precision,
    "log-loss": probabilities.log_loss,
    "precision": decisions.precision,
    "recall": decisions.recall,
}
REGRESSION_METRICS: _Metrics = {"r2": estimates.r2, "mae": estimates.mae, "rmse": estimates.rmse}
METRICS = CLASSIFICATION_METRICS | REGRESSION_METRICS
LOWER_IS_BETTER = frozenset({"cost", "log-loss", "mae", "rmse"})
METRIC_TITLES = {
    "accuracy": "accuracy",
    "f1": "F1",
    "balanced-accuracy": "balanced accuracy",
    "cost": "cost",
    "auc": "AUC",
    "average-precision": "average precision",
    "log-loss": "log loss",
    "precision": "precision",
    "recall": "recall",
    "r2": "R²",
    "mae": "MAE",
    "rmse": "RMSE",
}


def scores(answers: Answers) -> dict[str, float]:
    """Returns every score that these rows define, by name."""
    return {name: measure.value for name, measure in _measures(answers)}


def scores_and_intervals(answers: Answers) -> tuple[dict[str, float], dict[str, Interval]]:
    """Returns the scores and their 95% intervals. One row, or one group, gives no intervals."""
    groups = None
    independent_count = len(answers.y)
    if answers.groups is not None:
        distinct, groups = np.unique(answers.groups, return_inverse=True)
        independent_count = len(distinct)
    if independent_count < 2:
        return scores(answers), {}

    values = {}
    intervals = {}
    for name, measure in _measures(answers):
        values[name] = measure.value
        interval = measure.interval(groups)
        if all(map(math.isfinite, interval)):
            intervals[name] = interval
    return values, intervals


def _measures(answers: Answers) -> Iterator[tuple[str, Measure]]:
    """Yields the defined scores one at a time, since each holds a number for every row."""
    if not answers.shares.any():
        return
    metrics = CLASSIFICATION_METRICS if answers.class_count else REGRESSION_METRICS
    for name, metric in metrics.items():
        measure = metric(answers)
        if measure is not None and math.isfinite(measure.value):
            yield name, measure
