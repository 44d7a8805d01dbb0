"""Scores trees on the folds that all of a study's experiments share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.dataset import Dataset
from whytree_training.dataset.features import Features
from whytree_training.dataset.splitting import Fold, folds
from whytree_training.learners.fit import fit
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.learners.settings import QUINLAN_ALGORITHMS
from whytree_training.learners.validation import in_parallel, validation_rows
from whytree_training.options import Options
from whytree_training.publish.scoring import answers_for
from whytree_training.scores import Answers, scores, scores_and_intervals
from whytree_training.scores.measure import Interval

FOLDS = 5
FOLDS_OF_LARGE_TABLE = 3
LARGE_TABLE_ROWS = 10_000


class FoldResult(NamedTuple):
    """What one fold's tree did."""

    training_scores: dict[str, float]
    predictions: Floats  # for the fold's scored rows
    values: Floats
    leaves: int
    depth: int


@dataclass(frozen=True)
class Trial:
    """What one kind of tree did over all the folds. A score that the rows do not define is NaN."""

    folds: Sequence[FoldResult]
    answers: Answers  # for all the scored rows

    @property
    def leaves(self) -> int:
        """The mean number of leaves."""
        return round(np.mean([fold.leaves for fold in self.folds]))

    @property
    def depth(self) -> int:
        """The mean depth."""
        return round(np.mean([fold.depth for fold in self.folds]))

    def training_score(self, metric: str) -> float:
        """Returns the trees' mean score on their own training rows."""
        return float(np.mean([fold.training_scores.get(metric, math.nan) for fold in self.folds]))

    def score(self, metric: str) -> float:
        """Returns the score on the rows that each tree did not see."""
        return self._scores_and_intervals[0].get(metric, math.nan)

    def interval(self, metric: str) -> Interval | None:
        """Returns that score's 95% interval."""
        return self._scores_and_intervals[1].get(metric)

    @cached_property
    def _scores_and_intervals(self) -> tuple[dict[str, float], dict[str, Interval]]:
        return scores_and_intervals(self.answers)


class Trials:
    """A dataset in folds. With a test table, there is one fold, which is scored on that."""

    def __init__(
        self, data: Dataset, options: Options, objective: Objective, test: Dataset | None
    ) -> None:
        self.data = data
        self.objective = objective
        self.has_test = test is not None
        self.encoder, self.x = data.encode(options)
        self.folds = _folds(data, test, options.seed)
        self._options = options
        self._scored = test or data
        self._scored_x = self.encoder.transform(test.cells) if test else self.x
        self._done: dict[tuple[float, str], Trial] = {}

    def run(self, share: float = 1, **changed_options: Any) -> Trial:
        """Scores the user's options with some changed, fitting on a share of each fold's rows."""
        options = replace(self._options, **changed_options)
        if options.algorithm in QUINLAN_ALGORITHMS:  # these have a criterion of their own
            options = replace(options, criterion=None)
        if options.criterion == "gini":  # the default, so that the same trees are grown once
            options = replace(options, criterion=None)
        key = (share, repr(options))
        if key not in self._done:
            jobs = [partial(self._fit_fold, options, share, fold) for fold in self.folds]
            self._done[key] = self.joined(in_parallel(jobs))
        return self._done[key]

    def rows(self, rows: Indexes) -> tuple[Dataset, Features]:
        """Returns some rows to train on, and their features."""
        training = self.data.take(rows)
        return training, training.annotate(self.x[rows])

    def fold_result(
        self, root: TrainingNode, rule: Objective, training: Dataset, x: Features, fold: Fold
    ) -> FoldResult:
        """Returns what a tree that was fitted on `training` does, deciding by `rule`."""
        own_values = root.predict(x)
        values = root.predict(self._scored_x[fold.validation])
        return FoldResult(
            training_scores=scores(answers_for(training, rule.decide(own_values), own_values)),
            predictions=rule.decide(values),
            values=values,
            leaves=root.count_leaves(),
            depth=_depth(root),
        )

    def joined(self, results: Sequence[FoldResult]) -> Trial:
        """Returns the trial that has these results, one for each fold."""
        scored = self._scored.take(validation_rows(self.folds))
        predictions = np.concatenate([result.predictions for result in results])
        values = np.concatenate([result.values for result in results])
        return Trial(results, answers_for(scored, predictions, values))

    def _fit_fold(self, options: Options, share: float, fold: Fold) -> FoldResult:
        """Fits a tree on a random share of a fold's training rows, and scores it."""
        row_count = max(1, int(share * len(fold.training)))
        rows = np.random.default_rng(options.seed).permutation(fold.training)[:row_count]
        training, x = self.rows(rows)
        fitted = fit(x, training.y, self.objective, options, self.encoder.decimals)
        return self.fold_result(fitted.root, fitted.objective, training, x, fold)


def _folds(data: Dataset, test: Dataset | None, seed: int) -> list[Fold]:
    """Returns the folds of the data, or one that fits on all of it and scores all of `test`."""
    if test:
        return [Fold(np.arange(len(data.y)), np.arange(len(test.y)))]
    count = FOLDS if len(data.y) <= LARGE_TABLE_ROWS else FOLDS_OF_LARGE_TABLE
    return folds(data.y, bool(data.target.classes), seed, count, data.groups, data.times)


def _depth(root: TrainingNode) -> int:
    """Returns how many questions deep a tree is."""
    depths = {root: 0}
    for node in root.nodes():
        depths.update(dict.fromkeys(node.children, depths[node] + 1))
    return max(depths.values())
