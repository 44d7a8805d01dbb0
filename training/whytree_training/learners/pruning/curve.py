"""Cross-validates the strength of cost-complexity pruning."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.dataset.splitting import Fold
from whytree_training.learners.base import Learner
from whytree_training.learners.cart.learner import Cart
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.learners.pruning.cost_complexity import PruningPath, Risk, impurity_risk
from whytree_training.learners.validation import (
    LARGE_TABLE_ROWS,
    folds,
    in_parallel,
    validation_rows,
)

# The alphas to try, weakest first. As shares of the root's risk, they suit every fold's tree.
STRENGTHS = np.append(0, np.geomspace(1e-6, 1, 181))
SCORE_TOLERANCE = 1e-12  # scores this close are equal
ROWS_PER_FIRST_LEAF = 100  # in the smaller tree that a large table tries first


@dataclass(frozen=True)
class PruningCurve:
    """A learner's scaled score and mean number of leaves, at each of `STRENGTHS`."""

    scores: Floats
    leaves: Floats

    def best_strength(self) -> int:
        """Returns the middle one of the strengths that give the best score with fewest leaves."""
        best = np.flatnonzero(self.scores >= self.scores.max() - SCORE_TOLERANCE)
        smallest = best[self.leaves[best] == self.leaves[best].min()]
        return int(smallest[len(smallest) // 2])


class CrossValidation:
    """A table divided into folds, on which learners' trees are grown and scored."""

    def __init__(self, x: Features, y: Floats, classes: int, seed: int) -> None:
        self.x = x
        self.y = y
        self.classes = classes
        self.folds = folds(y, by_class=bool(classes), seed=seed, x=x)
        self.scored_rows = validation_rows(self.folds)
        self.scored_y = y[self.scored_rows]
        self.scored_weights = x.row_weights()[self.scored_rows]

    def growing_jobs(self, learner: Learner) -> list[Callable[[], TrainingNode]]:
        """Returns a job for each fold, which grows a tree on the fold's training rows."""
        return [partial(self._grow, learner, fold) for fold in self.folds]

    def pruning_curve(
        self, roots: list[TrainingNode], objective: Objective, risk: Risk
    ) -> PruningCurve:
        """Scores each fold's tree on the fold's validation rows, at every strength of pruning."""
        node_values: list[Floats] = []
        ends = []
        row_leaves = []
        leaves = []
        for root, fold in zip(roots, self.folds, strict=True):
            path = pruning_path(root, risk)
            earlier_nodes = sum(len(values) for values in node_values)
            ends.append(earlier_nodes + path.ends())
            row_leaves.append(earlier_nodes + root.apply(self.x[fold.validation]))
            node_values.append(root.node_values())
            leaves.append(path.leaves)

        all_values = np.concatenate(node_values)
        ends_by_strength = np.concatenate(ends).T
        case_leaves, y, weights = self._distinct_cases(np.concatenate(row_leaves))
        mean_leaves = np.mean(leaves, axis=0)
        # Strengths that leave as many leaves leave the same trees, which are scored once.
        _, distinct, same_as = np.unique(mean_leaves, return_index=True, return_inverse=True)
        scores = [
            objective.scaled_score(y, all_values[ends_by_strength[each][case_leaves]], weights)
            for each in distinct
        ]
        return PruningCurve(np.array(scores)[same_as], mean_leaves)

    def _distinct_cases(self, row_leaves: Indexes) -> tuple[Indexes, Floats, Floats]:
        """Returns the scored rows' leaves, targets and weights, with equal rows merged."""
        if not self.classes:
            return row_leaves, self.scored_y, self.scored_weights
        keys = row_leaves * self.classes + self.scored_y.astype(np.intp)
        cases, case_of_row = np.unique(keys, return_inverse=True)
        leaves, classes = np.divmod(cases, self.classes)
        weights = np.asarray(np.bincount(case_of_row, self.scored_weights), float)
        return leaves, classes.astype(float), weights

    def score(self, objective: Objective, values: Floats) -> float:
        """Returns the scaled score of these values for `scored_rows`."""
        return objective.scaled_score(self.scored_y, values, self.scored_weights)

    def _grow(self, learner: Learner, fold: Fold) -> TrainingNode:
        return learner.grow(self.x[fold.training], self.y[fold.training], self.classes)


def pruning_path(root: TrainingNode, risk: Risk) -> PruningPath:
    """Returns the tree's best pruning at each of `STRENGTHS`."""
    return PruningPath(root, STRENGTHS * risk(root), risk)


def grow_cross_validated(
    learner: Learner, x: Features, y: Floats, objective: Objective, seed: int
) -> TrainingNode:
    """Grows a tree on all rows, and prunes it at the strength that cross-validates best."""
    validation = CrossValidation(x, y, objective.classes, seed)
    for each in _with_growing_limits(learner, len(y)):
        grow_on_all: Callable[[], TrainingNode] = partial(each.grow, x, y, objective.classes)
        root, *fold_roots = in_parallel([grow_on_all, *validation.growing_jobs(each)])
        grown_leaves = root.count_leaves()
        curve = validation.pruning_curve(fold_roots, objective, impurity_risk)
        pruning_path(root, impurity_risk).prune(curve.best_strength())
        if root.count_leaves() <= grown_leaves / 2 or grown_leaves < (each.limits.leaves or 0):
            break
    return root


def _with_growing_limits(learner: Learner, row_count: int) -> list[Learner]:
    """Returns the learner, after one with fewer leaves if the table is large.

    Most of a large table's full tree fits noise and would be pruned. So it is grown in full only
    if pruning keeps most of the smaller tree.
    """
    if not isinstance(learner, Cart) or learner.limits.leaves or row_count <= LARGE_TABLE_ROWS:
        return [learner]
    limits = replace(learner.limits, leaves=row_count // ROWS_PER_FIRST_LEAF)
    return [replace(learner, limits=limits), learner]
