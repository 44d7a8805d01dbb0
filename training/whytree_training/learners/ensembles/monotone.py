"""Proves that a finished ensemble keeps its columns' monotone limits, for every possible row."""

import numpy as np

from whytree.errors import WhytreeError
from whytree.model.columns import Floats
from whytree.model.ensemble import Ensemble, EnsembleDescription
from whytree.model.trees import NO_SET, Trees
from whytree_training.dataset.features import monotone_directions
from whytree_training.learners.monotone import oriented_directions

ROUNDING = 1e-12  # as a share of the largest leaf


def check_monotone_ensemble(description: EnsembleDescription) -> None:
    """Raises unless, at each split on a limited column, the two sides' leaves are in order.

    Two rows that differ in that column alone part at such a split, if they part at all.
    """
    asked = monotone_directions(description.columns)
    if not asked:
        return
    target = description.target
    trees = description.ensemble.trees
    directions = oriented_directions(asked, len(target.classes), target.positive)
    for feature, direction in directions.items():
        values = direction * _leaf_values(description.ensemble)
        lower_sides, upper_sides = _sides(trees, feature)
        highest = _highest_under(trees, values, lower_sides)
        lowest = -_highest_under(trees, -values, upper_sides)
        if (highest > lowest + ROUNDING * np.abs(values).max()).any():
            raise WhytreeError(
                "The trees do not all keep the monotone limit on "
                f"{description.columns[feature].name}, so nothing was published. "
                "Fit them with that constraint, or remove `monotone` from the config."
            )


def _leaf_values(ensemble: Ensemble) -> Floats:
    """Returns how much each leaf raises the estimate, or favours the second class."""
    trees = ensemble.trees
    if len(ensemble.base) == 1:
        return trees.values[:, 0]
    if trees.values.shape[1] == 2:
        return trees.values[:, 1] - trees.values[:, 0]
    signs = np.where(trees.outputs == 1, 1, -1)
    return np.asarray(trees.values[:, 0] * np.repeat(signs, np.diff(trees.first_leaves)))


def _sides(trees: Trees, feature: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the branches for the lower values, and for the higher, of the splits on a feature.

    A set of ordered categories must be a run from one end, as training makes it.
    """
    parts_values = np.isfinite(trees.thresholds)  # the others only set the blanks apart
    splits = np.flatnonzero((trees.features == feature) & parts_values)
    numbers = trees.set_numbers[splits].tolist()
    is_left_lower = [number == NO_SET or trees.sets[number][0] == 0 for number in numbers]
    left = trees.left[splits]
    right = trees.right[splits]
    return np.where(is_left_lower, left, right), np.where(is_left_lower, right, left)


def _highest_under(trees: Trees, values: Floats, pointers: np.ndarray) -> Floats:
    """Returns the highest of the leaves' values under each pointer."""
    # A leaf's pointer is negative, so it counts from the end.
    highest = np.concatenate([np.zeros(len(trees.left)), values[::-1]])
    for splits in reversed(list(trees.levels())):
        highest[splits] = np.maximum(highest[trees.left[splits]], highest[trees.right[splits]])
    return np.asarray(highest[pointers])
