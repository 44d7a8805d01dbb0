"""Cross-validates the strength of cost-complexity pruning."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.learners.base import Learner
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.learners.pruning.cost_complexity import PruningPath, Risk, impurity_risk
from whytree_training.learners.validation import Fold, folds, in_parallel, validation_targets

# The alphas to try, weakest first. As shares of the root's risk, they suit every fold's tree.
STRENGTHS = np.append(0, np.geomspace(1e-6, 1, 181))
SCORE_TOLERANCE = 1e-12  # scores this close are equal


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
        self.folds = folds(y, by_class=bool(classes), seed=seed)

    def growing_jobs(self, learner: Learner) -> list[Callable[[], TrainingNode]]:
        """Returns a job for each fold, which grows a tree on the fold's training rows."""
        return [partial(self._grow, learner, fold) for fold in self.folds]

    def pruning_curve(
        self, roots: list[TrainingNode], objective: Objective, risk: Risk
    ) -> PruningCurve:
        """Scores each fold's tree on the fold's validation rows, at every strength of pruning."""
        predictions = []
        leaves = []
        for root, fold in zip(roots, self.folds, strict=True):
            path = pruning_path(root, risk)
            predictions_by_node = objective.decide(root.node_values())
            predictions.append(predictions_by_node[path.apply(self.x[fold.validation])])
            leaves.append(path.leaves)

        actual = validation_targets(self.y, self.folds)
        by_strength = np.concatenate(predictions).T
        scores = [objective.scaled_score(actual, predicted) for predicted in by_strength]
        return PruningCurve(np.array(scores), np.mean(leaves, axis=0))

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
    jobs = [lambda: learner.grow(x, y, objective.classes)]
    jobs += validation.growing_jobs(learner)
    root, *fold_roots = in_parallel(jobs)
    curve = validation.pruning_curve(fold_roots, objective, impurity_risk)
    pruning_path(root, impurity_risk).prune(curve.best_strength())
    return root
