"""Scores of the classes that a model decided on."""

from collections.abc import Sequence

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.scores.answers import Answers
from whytree_training.scores.measure import Rate, mean_loss


def accuracy(answers: Answers) -> Rate:
    """Returns the share of rows that were decided rightly."""
    is_right = answers.true_classes == answers.predicted_classes
    mean = mean_loss(is_right.astype(float), answers.shares)
    value = float(np.average(is_right, weights=answers.weights))  # exact, as 9 of 10 is 0.9
    return Rate(value, mean.influences, len(is_right))


def recall(answers: Answers) -> Rate | None:
    """Returns the share of a class's rows that were found."""
    return _hit_rate(answers, [answers.true_classes], answers.scored_classes)


def precision(answers: Answers) -> Rate | None:
    """Returns the share of the rows given a class that really have it."""
    return _hit_rate(answers, [answers.predicted_classes], answers.scored_classes)


def f1(answers: Answers) -> Rate | None:
    """Returns the harmonic mean of precision and recall, which pools the rows of both."""
    sides = [answers.true_classes, answers.predicted_classes]
    return _hit_rate(answers, sides, answers.scored_classes)


def balanced_accuracy(answers: Answers) -> Rate | None:
    """Returns the mean recall of the classes that the rows have."""
    return _hit_rate(answers, [answers.true_classes], range(answers.class_count))


def cost(answers: Answers) -> Rate | None:
    """Returns the mean cost of a decision, if mistakes have costs."""
    if answers.costs is None:
        return None
    costs = answers.costs[answers.true_classes, answers.predicted_classes]
    mean = mean_loss(costs, answers.shares)
    return Rate(mean.value, mean.influences, len(costs), most=float(answers.costs.max()) or 1)


def _hit_rate(answers: Answers, sides: list[Indexes], classes: Sequence[int]) -> Rate | None:
    """Returns the share of right decisions among a class's rows, as a mean over `classes`.

    Each of `sides` gives every row a class. A class that no row has is left out of the mean.
    """
    is_right = answers.true_classes == answers.predicted_classes
    weights = np.ones(len(is_right)) if answers.weights is None else answers.weights
    rows = _sum_by_class(answers, sides, weights > 0)
    totals = _sum_by_class(answers, sides, weights)
    hits = _sum_by_class(answers, sides, weights * is_right)
    counted = [position for position in classes if totals[position] > 0]
    if not counted:
        return None

    rates = np.zeros(answers.class_count)
    rates[counted] = hits[counted] / totals[counted]
    leverage = np.zeros(answers.class_count)
    leverage[counted] = 1 / (totals[counted] * len(counted))
    influences = np.zeros(len(is_right))
    for side in sides:
        influences += weights * (is_right - rates[side]) * leverage[side]

    # A class that is all right or all wrong shows no variance. It gets that of one contrary row.
    is_perfect = (rates[counted] == 0) | (rates[counted] == 1)
    one_row = 1 / ((rows[counted] + 1) * len(counted))
    return Rate(
        value=float(rates[counted].mean()),
        influences=influences,
        rows=float(rows[counted].min()) * len(counted) / len(sides),
        hidden_variance=float(np.sum(one_row[is_perfect] ** 2)),
    )


def _sum_by_class(answers: Answers, sides: list[Indexes], amounts: np.ndarray) -> Floats:
    """Returns each class's sum of the rows' amounts, over all the sides."""
    sums = [np.bincount(side, amounts, answers.class_count) for side in sides]
    return np.asarray(np.sum(sums, axis=0), float)
