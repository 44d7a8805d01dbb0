"""Scores of a regression's estimates."""

import math

import numpy as np

from whytree_training.scores.answers import Answers
from whytree_training.scores.measure import Explained, Loss, mean_loss


def mae(answers: Answers) -> Loss:
    """Returns the mean absolute error."""
    return mean_loss(np.abs(answers.y - answers.predicted), answers.shares)


def rmse(answers: Answers) -> Loss:
    """Returns the root mean squared error."""
    squared = _mean_squared_error(answers)
    root = math.sqrt(squared.value)
    return Loss(root, squared.influences / (2 * root or 1))


def r2(answers: Answers) -> Explained:
    """Returns the share of the target's variance that the estimates explain."""
    error = _mean_squared_error(answers)
    mean = np.sum(answers.shares * answers.y)
    variance = mean_loss((answers.y - mean) ** 2, answers.shares)
    if variance.value == 0 or np.ptp(answers.y[answers.shares > 0]) == 0:
        # With no variance to explain, R² is 1 if the target is matched and otherwise 0.
        return Explained(Loss(float(error.value > 0), np.zeros(len(answers.y))))
    unexplained = error.value / variance.value
    influences = (error.influences - unexplained * variance.influences) / variance.value
    return Explained(Loss(unexplained, influences))


def _mean_squared_error(answers: Answers) -> Loss:
    """Returns the mean squared error."""
    return mean_loss((answers.y - answers.predicted) ** 2, answers.shares)
