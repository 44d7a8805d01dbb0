"""Chooses the probability from which the positive class of two is predicted.

It needs only out-of-fold probabilities, so it serves any kind of model.
"""

import numpy as np
from sklearn.metrics import roc_auc_score

from whytree.model.columns import Floats

LIKELIER_CLASS = 0.5  # the cut-off that predicts the likelier class
MIN_RECALL = 0.25  # the likelier class must find this share of the positive rows
CLEAR_STANDARD_ERRORS = 2  # a score this far ahead is better by more than chance
CUTOFF_DIGITS = 2  # significant ones


def choose_cutoff(
    is_positive: np.ndarray, probabilities: Floats, weights: Floats | None = None
) -> float:
    """Returns the cut-off for these out-of-fold probabilities of the positive class.

    It is 0.5, unless that finds under a quarter of the positive rows while the AUC is clearly
    above 0.5. Then it is the short decimal with the best F1.
    """
    if is_positive.all() or not is_positive.any():
        return LIKELIER_CLASS
    if weights is None:
        weights = np.ones(len(is_positive))
    is_found = probabilities >= LIKELIER_CLASS
    recall = np.average(is_found[is_positive], weights=weights[is_positive])
    if recall >= MIN_RECALL or not _clearly_ranks(is_positive, probabilities, weights):
        return LIKELIER_CLASS
    return _cutoff_with_best_f1(is_positive, probabilities, weights)


def short_decimal(probability: float) -> float:
    """Returns a probability rounded to the few digits that a cut-off has."""
    return float(f"{probability:.{CUTOFF_DIGITS}g}")


def _clearly_ranks(is_positive: np.ndarray, probabilities: Floats, weights: Floats) -> bool:
    """Returns whether the AUC is further above 0.5 than chance would put it."""
    positives = np.count_nonzero(is_positive)
    negatives = len(is_positive) - positives
    # The standard error of a useless model's AUC, as in the Mann-Whitney test.
    standard_error = np.sqrt((positives + negatives + 1) / (12 * positives * negatives))
    auc = roc_auc_score(is_positive, probabilities, sample_weight=weights)
    return bool(auc > 0.5 + CLEAR_STANDARD_ERRORS * standard_error)


def _cutoff_with_best_f1(is_positive: np.ndarray, probabilities: Floats, weights: Floats) -> float:
    """Returns the short decimal up to 0.5 that has the best F1; of equals, the middle one."""
    # The steps are small enough to meet every short decimal.
    steps = np.geomspace(1e-6, LIKELIER_CLASS, 2_000)
    cutoffs = np.unique([short_decimal(step) for step in steps])
    bins = np.append(cutoffs, np.inf)

    def weight_from_each_cutoff(row_weights: Floats) -> Floats:
        in_bins, _ = np.histogram(probabilities, bins, weights=row_weights)
        return np.asarray(in_bins[::-1].cumsum()[::-1])

    predicted = weight_from_each_cutoff(weights)
    found = weight_from_each_cutoff(weights * is_positive)
    f1 = 2 * found / (predicted + weights[is_positive].sum())
    best = cutoffs[np.isclose(f1, f1.max())]
    middle = (best[0] + best[-1]) / 2
    return float(best[np.abs(best - middle).argmin()])
