"""Fits scikit-learn's random forest or histogram boosting to a table's features."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from whytree.errors import WhytreeError
from whytree.model.columns import Floats
from whytree_training.dataset.features import Features, TableEncoder
from whytree_training.dataset.splitting import Fold
from whytree_training.learners.auto import MIN_ROWS_TO_COMPARE
from whytree_training.learners.ensembles import settings
from whytree_training.learners.ensembles.bins import BinEncoder
from whytree_training.learners.objective import Objective, target_matrix
from whytree_training.learners.quiet import quietly
from whytree_training.learners.validation import folds, in_parallel
from whytree_training.options import Options
from whytree_training.progress import step

MOST_FOLDS = 3
ROUNDS_WITHOUT_FOLDS = 100


class TooFewRowsError(WhytreeError):
    """The rows are too few, in all or of some class, to fit the ensemble that was asked for."""


@dataclass(frozen=True)
class FittedEnsemble:
    """A fitted estimator, with the way from features to its inputs and from its outputs back."""

    estimator: Any
    bins: BinEncoder
    scale: float  # a number to predict was divided by this

    def values(self, x: Features) -> Floats:
        """Returns scikit-learn's own probabilities for each row, or its estimate alone."""
        matrix = self.bins.transform(x)
        if hasattr(self.estimator, "classes_"):
            return np.asarray(self.estimator.predict_proba(matrix))
        return np.asarray(self.estimator.predict(matrix)[:, np.newaxis] * self.scale)


class EnsembleFitter:
    """Fits the ensemble that the options name. The features' monotone limits are oriented."""

    def __init__(self, encoder: TableEncoder, objective: Objective, options: Options) -> None:
        self._encoder = encoder
        self._objective = objective
        self._options = options

    @quietly()
    def fit(self, x: Features, y: Floats) -> FittedEnsemble:
        """Returns the ensemble, fitted on all these rows."""
        scale = 1.0 if self._objective.classes else _power_of_two_near_spread(y)
        y = y / scale
        bins = self._bins(x, y)
        matrix = bins.transform(x)
        if self._options.algorithm == "forest":
            estimator = settings.forest(self._options, self._objective, matrix)
        else:
            rounds = self._choose_rounds(x, y)
            estimator = settings.booster(self._options, self._objective, len(y), rounds)
        estimator.set_params(monotonic_cst=bins.directions(x))
        # On one thread, or the sums would depend on the number of cores.
        with step("Growing the trees"), threadpool_limits(1, "openmp"):
            estimator.fit(matrix, y, sample_weight=x.weights)
        return FittedEnsemble(estimator, bins, scale)

    def _bins(self, x: Features, y: Floats) -> BinEncoder:
        return BinEncoder(x, target_matrix(y, self._objective.classes), self._encoder)

    def _choose_rounds(self, x: Features, y: Floats) -> int:
        """Returns the number of rounds of boosting that cross-validates best."""
        usable_folds = self._usable_folds(x, y)
        if usable_folds:
            jobs = [partial(self._best_rounds, x, y, fold) for fold in usable_folds]
            with step("Choosing the number of trees"):
                return round(float(np.mean(in_parallel(jobs))))
        if self._options.metric:
            raise TooFewRowsError(
                "--metric can only choose the number of boosted trees, and there are too few rows "
                "to cross-validate that. Leave it out."
            )
        return min(ROUNDS_WITHOUT_FOLDS, settings.most_rounds(self._objective))

    def _usable_folds(self, x: Features, y: Floats) -> list[Fold]:
        """Returns the last few folds whose training rows have every class."""
        if len(y) < MIN_ROWS_TO_COMPARE:
            return []
        classes = self._objective.classes
        usable = [
            fold
            for fold in folds(y, bool(classes), self._options.seed, x)
            if len(fold.validation) and len(np.unique(y[fold.training])) >= max(classes, 1)
        ]
        return usable[-MOST_FOLDS:]

    def _best_rounds(self, x: Features, y: Floats, fold: Fold) -> int:
        """Boosts on a fold until its validation rows gain no more, and returns the best round."""
        fit_x = x[fold.training]
        fit_y = y[fold.training]
        scored_x = x[fold.validation]
        scored_y = y[fold.validation]
        bins = self._bins(fit_x, fit_y)  # the categories' order must not see the validation rows
        scored_matrix = bins.transform(scored_x)

        rounds = settings.most_rounds(self._objective)
        estimator = settings.booster(self._options, self._objective, len(y), rounds)
        estimator.set_params(early_stopping=True, monotonic_cst=bins.directions(x))
        estimator.fit(
            bins.transform(fit_x),
            fit_y,
            sample_weight=fit_x.weights,
            X_val=scored_matrix,
            y_val=scored_y,
            sample_weight_val=scored_x.weights,
        )
        scores = estimator.validation_score_[1:]  # the first is from before any tree
        if self._options.metric:
            scores = self._metric_by_round(
                estimator, scored_matrix, scored_y, scored_x.row_weights()
            )
        rounds_after_best = int(np.argmax(scores[::-1]))  # of equals, the last has the least loss
        return len(scores) - rounds_after_best

    def _metric_by_round(
        self, estimator: Any, matrix: np.ndarray, y: Floats, weights: Floats
    ) -> list[float]:
        """Returns the user's metric for some rows after each round, where higher is better."""
        if self._objective.classes:
            stages = estimator.staged_predict_proba(matrix)
        else:
            stages = (estimates[:, np.newaxis] for estimates in estimator.staged_predict(matrix))
        return [self._objective.scaled_score(y, values, weights) for values in stages]


def _power_of_two_near_spread(y: Floats) -> float:
    """Returns a scale that loses no digit. Boosting's gradients are float32, which is narrow."""
    spread = float(np.ptp(y))
    return float(2 ** np.floor(np.log2(spread))) if spread else 1.0
