"""Scores of a model's probabilities: how well they rank the rows, and how true they are."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.scores.answers import Answers
from whytree_training.scores.measure import Loss, Rate, mean_loss

LEAST_PROBABILITY = float(np.finfo(float).eps)  # as in scikit-learn, so that log loss is finite


class _Ranking(NamedTuple):
    """Rows in order of one class's probability. Rows that tie share a level; the top one is 0."""

    levels: Indexes  # each row's
    positives: Floats  # each level's weight of rows that have the class
    negatives: Floats  # and of rows that do not


class _Slopes(NamedTuple):
    """A ranking score, and how it moves with the weight of a row at each level."""

    value: float
    of_positives: Floats
    of_negatives: Floats


def log_loss(answers: Answers) -> Loss | None:
    """Returns the mean negative logarithm of the probability given to the true class."""
    likelihoods = answers.likelihoods
    if answers.probabilities is not None:
        likelihoods = answers.probabilities[np.arange(len(answers.y)), answers.true_classes]
    if likelihoods is None:
        return None
    return mean_loss(-np.log(likelihoods.clip(LEAST_PROBABILITY, 1)), answers.shares)


def auc(answers: Answers) -> Rate | None:
    """Returns the chance that a row of a class ranks above a row of another. A tie counts half."""
    return _mean_over_classes(answers, _auc)


def average_precision(answers: Answers) -> Rate | None:
    """Returns the mean, over a class's rows, of the precision of a cut-off at that row."""
    return _mean_over_classes(answers, _average_precision)


def _mean_over_classes(answers: Answers, score: Callable[[_Ranking], _Slopes]) -> Rate | None:
    """Returns the mean score of each class against the rest, where the rows have both."""
    if answers.probabilities is None:
        return None
    values = []
    rows = []
    influences = np.zeros(len(answers.y))
    for position in answers.scored_classes:
        is_positive = answers.true_classes == position
        positive_rows = np.count_nonzero(answers.shares[is_positive])
        negative_rows = np.count_nonzero(answers.shares[~is_positive])
        if not positive_rows or not negative_rows:
            continue
        ranking = _rank(answers.probabilities[:, position], is_positive, answers.shares)
        slopes = score(ranking)
        influences += answers.shares * np.where(
            is_positive, slopes.of_positives[ranking.levels], slopes.of_negatives[ranking.levels]
        )
        values.append(min(slopes.value, 1))  # rounding can pass 1
        rows.append(min(positive_rows, negative_rows))
    if not values:
        return None
    return Rate(float(np.mean(values)), influences / len(values), float(min(rows) * len(rows)))


def _rank(probabilities: Floats, is_positive: np.ndarray, shares: Floats) -> _Ranking:
    """Returns the rows' ranking by one class's probabilities."""
    _, levels = np.unique(-probabilities, return_inverse=True)
    positives = np.asarray(np.bincount(levels, shares * is_positive), float)
    negatives = np.asarray(np.bincount(levels, shares * ~is_positive), float)
    return _Ranking(levels, positives, negatives)


def _auc(ranking: _Ranking) -> _Slopes:
    """Returns the area under the ROC curve, with DeLong's placements as its slopes."""
    all_positives = ranking.positives.sum()
    all_negatives = ranking.negatives.sum()
    positives_above = (ranking.positives.cumsum() - ranking.positives / 2) / all_positives
    negatives_below = (_sum_downward(ranking.negatives) - ranking.negatives / 2) / all_negatives
    value = float(np.sum(ranking.positives * negatives_below) / all_positives)
    return _Slopes(
        value,
        of_positives=(negatives_below - value) / all_positives,
        of_negatives=(positives_above - value) / all_negatives,
    )


def _average_precision(ranking: _Ranking) -> _Slopes:
    """Returns the average precision. A row also moves the precision of every level below it."""
    all_positives = ranking.positives.sum()
    chosen = (ranking.positives + ranking.negatives).cumsum()
    chosen[chosen == 0] = 1  # the top levels may hold only rows of no weight
    precisions = ranking.positives.cumsum() / chosen
    value = float(np.sum(ranking.positives * precisions) / all_positives)
    gained = _sum_downward(ranking.positives * (1 - precisions) / chosen)
    lost = _sum_downward(ranking.positives * precisions / chosen)
    return _Slopes(
        value,
        of_positives=(precisions - value + gained) / all_positives,
        of_negatives=-lost / all_positives,
    )


def _sum_downward(amounts: Floats) -> Floats:
    """Returns each level's amount plus those of all the levels below it."""
    return amounts[::-1].cumsum()[::-1]
