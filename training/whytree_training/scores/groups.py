"""Outcome rates and error rates for each group of rows, such as each sex or band of ages."""

from collections.abc import Iterator, Sequence

import numpy as np

from whytree.model.columns import Indexes
from whytree_training.scores.answers import Answers
from whytree_training.wording import figure, percent

GroupResults = dict[str, dict[str, float]]  # by group, then by the result's name

RESULT_TITLES = {
    "rows": "rows",
    "positive_rate": "predicted positive",
    "actual_rate": "really positive",
    "false_positive_rate": "false positive rate",
    "false_negative_rate": "false negative rate",
    "accuracy": "accuracy",
    "mean_estimate": "mean estimate",
    "mean_actual": "mean actual",
    "mean_error": "mean error",
    "mae": "MAE",
}
_AMOUNTS = ("mean_estimate", "mean_actual", "mean_error", "mae")  # other results are rates


def results_by_group(answers: Answers, positions: Indexes, names: Sequence[str]) -> GroupResults:
    """Returns each group's results. `positions` has each row's group, as a position in `names`.

    A row whose `y` is NaN counts only where the truth is not needed. A group without rows is left
    out, and so is a rate that none of a group's rows define.
    """
    row_counts = np.bincount(positions, minlength=len(names))
    results: GroupResults = {
        name: {"rows": int(count)} for name, count in zip(names, row_counts, strict=True) if count
    }
    for result, values, is_counted in _averaged(answers):
        weights = answers.shares * is_counted if answers.weights is not None else is_counted
        totals = np.bincount(positions, weights, len(names))
        sums = np.bincount(positions, np.where(is_counted, values, 0) * weights, len(names))
        for position in np.flatnonzero(totals).tolist():
            results[names[position]][result] = float(sums[position] / totals[position])
    return results


def _averaged(answers: Answers) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yields each result's name, the values that it is the mean of, and the rows that count."""
    y = answers.y
    predicted = answers.predicted
    every_row = np.ones(len(y), bool)
    is_known = ~np.isnan(y)
    if not answers.class_count:
        yield "mean_estimate", predicted, every_row
        yield "mean_actual", y, is_known
        yield "mean_error", predicted - y, is_known
        yield "mae", np.abs(predicted - y), is_known
        return

    if answers.positive is not None:
        is_chosen = predicted == answers.positive
        is_positive = y == answers.positive
        yield "positive_rate", is_chosen, every_row
        yield "actual_rate", is_positive, is_known
        yield "false_positive_rate", is_chosen, is_known & ~is_positive
        yield "false_negative_rate", ~is_chosen, is_positive
    yield "accuracy", predicted == y, is_known


def result_text(name: str, value: float | None) -> str:
    """Writes one of a group's results."""
    if value is None or name in _AMOUNTS:
        return figure(value)
    return f"{value:,}" if name == "rows" else percent(value)
