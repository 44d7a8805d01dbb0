"""Corrects a distilled tree's values, which are its teacher's, by the real rows in its leaves."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import softmax, xlogy

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.dataset.identifiers import FEWEST_ROWS_TO_SHOW
from whytree_training.learners.finishing.ranges import natural_bounds
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import target_matrix

SHARPNESSES = (0, 0.25, 0.5, 0.7, 0.85, 1, 1.2, 1.5, 2, 3)
TEACHER_ROWS = (1000, 300, 100, 30, 10)
LEAST_PROBABILITY = 1e-6  # of a teacher's, so that it has a logarithm
MATCHING_ROUNDS = 200
MATCHING_TOLERANCE = 1e-12


class Calibration(NamedTuple):
    """How a teacher's probabilities become a leaf's. A regression has no use for it."""

    sharpness: float = 1  # the factor on their log-odds: a blend of models is often too timid
    teacher_rows: float = TEACHER_ROWS[0]  # how many of the leaf's real rows they are worth


class Leaves(NamedTuple):
    """A distilled tree's leaves, with a row in each array for each leaf."""

    taught: Floats  # the teacher's values
    samples: np.ndarray  # of real rows
    weights: Floats  # of those rows
    totals: Floats  # their weight in each class, or their weighted sum


class FoldLeaves(NamedTuple):
    """The leaves of one fold's tree, measured on its training rows and on its validation rows."""

    training: Leaves
    validation: Leaves


def measure_leaves(
    root: TrainingNode, x: Features, y: Floats, classes: int
) -> tuple[Leaves, Indexes]:
    """Returns a distilled tree's leaves as these rows fill them, and each row's leaf among them."""
    nodes = root.nodes()
    positions = np.flatnonzero([node.is_leaf for node in nodes])
    leaf_of_row = np.searchsorted(positions, root.apply(x))
    count = len(positions)
    weights = x.row_weights()
    weighted_targets = target_matrix(y, classes).T * weights
    leaves = Leaves(
        taught=np.array([nodes[position].taught_value for position in positions]),
        samples=np.bincount(leaf_of_row, minlength=count),
        weights=np.asarray(np.bincount(leaf_of_row, weights, count), float),
        totals=np.column_stack(
            [np.bincount(leaf_of_row, each, count) for each in weighted_targets]
        ),
    )
    return leaves, leaf_of_row


def best_calibration(folds: Sequence[FoldLeaves]) -> Calibration:
    """Returns the calibration with the least log loss on the folds' validation rows."""

    def log_loss(calibration: Calibration) -> float:
        total = 0.0
        for training, validation in folds:
            probabilities = calibrated_probabilities(training, calibration)
            total -= xlogy(validation.totals, probabilities.clip(LEAST_PROBABILITY)).sum()
        return total

    candidates = [Calibration(*each) for each in product(SHARPNESSES, TEACHER_ROWS)]
    return min(candidates, key=log_loss)


def calibrate(
    root: TrainingNode, x: Features, y: Floats, classes: int, calibration: Calibration
) -> None:
    """Sets every node's value from the teacher's, so that the root's is the rows' real average."""
    leaves, _ = measure_leaves(root, x, y, classes)
    if classes:
        values = calibrated_probabilities(leaves, calibration)
    else:
        values = _shifted_estimates(leaves, *natural_bounds(y))
    for leaf, value in zip(root.leaves(), values, strict=True):
        leaf.value = value
    for node in root.nodes_bottom_up():
        if node.children:
            node.average_children()


def calibrated_probabilities(leaves: Leaves, calibration: Calibration) -> Floats:
    """Returns each leaf's probabilities: the teacher's, sharpened and blended with its rows'."""
    logarithms = np.log(leaves.taught.clip(LEAST_PROBABILITY))
    sharpened = softmax(calibration.sharpness * logarithms, axis=1)
    prior = _match_class_shares(sharpened, leaves)

    # The classes of a small leaf's rows are withheld, so they may not show in its probabilities.
    is_large = leaves.samples >= FEWEST_ROWS_TO_SHOW
    own_rows = leaves.samples * is_large
    own_part = (own_rows / (own_rows + calibration.teacher_rows))[:, np.newaxis]
    own_shares = leaves.totals / leaves.weights[:, np.newaxis]
    return _match_class_shares(own_part * own_shares + (1 - own_part) * prior, leaves)


def _match_class_shares(probabilities: Floats, leaves: Leaves) -> Floats:
    """Scales each class's odds, in all leaves alike, until it has its real share of the rows."""
    is_counted = _counted_leaves(leaves)
    weights = leaves.weights * is_counted
    real = is_counted @ leaves.totals
    for _ in range(MATCHING_ROUNDS):
        expected = weights @ probabilities
        # A class that no counted row has keeps its odds.
        factors = np.divide(real, expected, out=np.ones(len(real)), where=real > 0)
        probabilities = probabilities * factors
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        if np.abs(factors - 1).max() < MATCHING_TOLERANCE:
            break
    return probabilities


def _counted_leaves(leaves: Leaves) -> np.ndarray:
    """Marks the leaves whose rows make up the average.

    Small leaves count only if they have enough rows between them. Otherwise the average, less the
    other leaves' counts, would restate those few rows' classes.
    """
    is_small = leaves.samples < FEWEST_ROWS_TO_SHOW
    are_enough = leaves.samples[is_small].sum() >= FEWEST_ROWS_TO_SHOW
    return np.asarray(~is_small | are_enough)


def _shifted_estimates(leaves: Leaves, lowest: float, highest: float) -> Floats:
    """Shifts the teacher's estimates alike, within bounds, until they have the rows' mean."""
    real_mean = leaves.totals.sum() / leaves.weights.sum()
    estimates = leaves.taught.clip(lowest, highest)
    for _ in range(MATCHING_ROUNDS):
        shift = real_mean - np.average(estimates[:, 0], weights=leaves.weights)
        estimates = (estimates + shift).clip(lowest, highest)
    return estimates
