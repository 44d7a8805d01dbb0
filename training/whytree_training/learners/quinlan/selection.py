"""Chooses the feature to split on: by gain for ID3, and by gain ratio for C4.5."""

import numpy as np

from whytree_training.dataset.features import Features
from whytree_training.learners.quinlan.scan import FeatureScores

TIE_DECIMALS = 12  # scores that agree this far are equal, and the first feature wins
MANY_CATEGORIES_PER_ROW = 0.3
AVERAGE_GAIN_TOLERANCE = 1e-3
MIN_SPLIT_INFORMATION = 1e-12  # keeps the ratio finite
MIN_GAIN_RATIO = 1e-6


def best_by_gain(scores: FeatureScores) -> int | None:
    """Returns the feature with the most gain, or None if no feature can split the node."""
    if not (scores.gains > -np.inf).any():
        return None
    return int(scores.gains.round(TIE_DECIMALS).argmax())


def best_by_gain_ratio(scores: FeatureScores, counts_toward_average: np.ndarray) -> int | None:
    """Returns the feature with the best gain ratio among those of at least average gain, if any."""
    averaged_gains = scores.gains[(scores.gains > -np.inf) & counts_toward_average]
    if not len(averaged_gains):
        return None
    average_gain = averaged_gains.sum() / len(averaged_gains)
    is_eligible = scores.gains >= average_gain - AVERAGE_GAIN_TOLERANCE

    ratios = scores.gains / np.maximum(scores.split_informations, MIN_SPLIT_INFORMATION)
    ratios = np.where(is_eligible, ratios, 0)
    best = int(ratios.round(TIE_DECIMALS).argmax())
    return best if ratios[best] > MIN_GAIN_RATIO else None


def counts_toward_average_gain(x: Features) -> np.ndarray:
    """Marks the features whose gains C4.5 averages.

    Columns with very many categories would raise the average, so they count only if all are such.
    """
    row_count = len(x) if x.weights is None else x.weights.sum()
    has_few_categories = np.array(x.sizes) < MANY_CATEGORIES_PER_ROW * row_count
    is_counted = np.append(has_few_categories, np.ones(x.word_count, bool))
    return is_counted if is_counted.any() else np.ones_like(is_counted)
