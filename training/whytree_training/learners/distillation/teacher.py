"""The teacher that a distilled tree imitates: a blend of a few of scikit-learn's models.

Smooth models teach best: a tree cannot copy their noise anyway, and would spend leaves trying.
"""

from typing import Any

import numpy as np
from scipy.optimize import nnls
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, StandardScaler

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.dataset.splitting import held_out_share
from whytree_training.learners.objective import target_matrix

Matrix = Any  # a NumPy array, or a sparse array stored by row
Estimator = Any  # scikit-learn has no annotations

MAX_BOOSTED_CLASSES = 30  # boosting grows a tree for each class in each round
MAX_BLENDING_ROWS = 8_000
BLENDING_SHARE = 1 / 3  # of those rows are held out, to judge the members on
HALF_TRUST_ROWS = 100  # judged on this many rows, the blend is halfway from even to the fitted one
WIDE_MATRIX_FEATURES = 300
MAX_FOREST_LEAVES = 5_000  # in each tree
CLASSIFIER_LEAF_ROWS = (4, 30)  # the least and the most
# A second booster for two classes, which ranks better where the outcome is mostly chance.
CAUTIOUS_BOOSTING = {"max_iter": 50, "max_leaf_nodes": 5, "min_samples_leaf": 20}


class Teacher:
    """A weighted blend of randomised trees, boosting or naive Bayes, and a linear model."""

    def __init__(
        self, x: Features, matrix: Matrix, y: Floats, classes: int, seed: int, with_forest: bool
    ) -> None:
        """Trains the teacher on `matrix`, which encodes `x` with its words last."""
        self._classes = classes
        self._word_count = x.word_count
        self._seed = seed
        self._with_forest = with_forest
        self._members = self._fit_members(x, matrix, y)
        self._weights = self._blending_weights(x, matrix, y)

    def label(self, matrix: Matrix) -> Floats:
        """Returns each row's class probabilities, or its estimate as a column."""
        weighted_predictions = (
            weight * self._predict(member, matrix)
            for weight, member in zip(self._weights, self._members, strict=True)
        )
        return np.asarray(sum(weighted_predictions))

    def _predict(self, member: Estimator, matrix: Matrix) -> Floats:
        """Returns one member's predictions, in the shape of `label`'s."""
        if not self._classes:
            return np.asarray(member.predict(matrix))[:, np.newaxis]
        probabilities = np.zeros((matrix.shape[0], self._classes))
        probabilities[:, member.classes_.astype(int)] = member.predict_proba(matrix)
        return probabilities

    def _blending_weights(self, x: Features, matrix: Matrix, y: Floats) -> Floats:
        """Returns each member's weight, by how well a copy of it predicts held-out rows."""
        even = np.full(len(self._members), 1 / len(self._members))
        rows = np.random.default_rng(self._seed).permutation(len(y))[:MAX_BLENDING_ROWS]
        sample = x[rows]
        is_held_out = held_out_share(
            y[rows], bool(self._classes), BLENDING_SHARE, self._seed, sample.groups, sample.times
        )
        held_out = rows[is_held_out]
        training = rows[~is_held_out]
        copies = self._fit_members(x[training], matrix[training], y[training])
        if len(copies) != len(self._members) or not len(held_out):  # too little to judge by
            return even

        scales = np.sqrt(x.row_weights()[held_out])[:, np.newaxis]
        predictions = [(scales * self._predict(copy, matrix[held_out])).ravel() for copy in copies]
        actual = (scales * target_matrix(y[held_out], self._classes)).ravel()
        fitted, _ = nnls(np.column_stack(predictions), actual)
        if not fitted.any():
            return even
        evidence = len(held_out) * self._balance(y)
        trust = evidence / (evidence + HALF_TRUST_ROWS)
        return np.asarray(even + trust * (fitted / fitted.sum() - even))

    def _balance(self, y: Floats) -> float:
        """Returns how much a row tells: 1, or less as one of two classes gets rare."""
        if self._classes != 2:
            return 1.0
        rarer_rows = min(y.sum(), len(y) - y.sum())
        return 2 * max(float(rarer_rows), 1) / len(y)

    def _fit_members(self, x: Features, matrix: Matrix, y: Floats) -> list[Estimator]:
        """Returns the models that suit the table, trained on these rows."""
        row_count, feature_count = matrix.shape
        varies = y.min() != y.max()
        members = [self._extra_trees(y, feature_count)] if self._with_forest or not varies else []
        if varies:  # the others need more than one class
            if not self._word_count and self._classes <= MAX_BOOSTED_CLASSES:
                members.append(self._boosted_trees(row_count))
            if not self._word_count and self._classes == 2:
                members.append(self._boosted_trees(row_count).set_params(**CAUTIOUS_BOOSTING))
            if self._word_count and self._classes:
                members.append(self._naive_bayes())
            members.append(self._linear_model())
        weights = None if x.weights is None else x.row_weights()
        return [_fit(member, matrix, y, weights) for member in members]

    def _extra_trees(self, y: Floats, feature_count: int) -> Estimator:
        """Returns an untrained forest of extremely randomised trees."""
        has_words = self._word_count > 0
        max_features: str | float = 0.3 if self._classes else 0.7
        if has_words or feature_count > WIDE_MATRIX_FEATURES:
            max_features = "sqrt"
        leaf_rows = 2
        if self._classes and not has_words:
            # On average, a leaf has room for a row of the rarer class.
            leaf_rows = int(np.clip(2 / self._balance(y), *CLASSIFIER_LEAF_ROWS))
        forest_type = ExtraTreesClassifier if self._classes else ExtraTreesRegressor
        return forest_type(
            n_estimators=20 if has_words else 60,
            max_features=max_features,
            min_samples_leaf=max(leaf_rows, len(y) // MAX_FOREST_LEAVES),
            random_state=self._seed,
        )

    def _boosted_trees(self, row_count: int) -> Estimator:
        """Returns an untrained booster of small trees, with fewer rounds for many classes."""
        is_multiclass = self._classes > 2
        booster_type = (
            HistGradientBoostingClassifier if self._classes else HistGradientBoostingRegressor
        )
        return booster_type(
            max_iter=40 if is_multiclass else 100,
            learning_rate=0.2 if is_multiclass else 0.1,
            max_leaf_nodes=12,
            min_samples_leaf=min(10, max(2, row_count // 40)),
            max_features=0.5,
            l2_regularization=1.0,
            early_stopping=False,
            random_state=self._seed,
        )

    def _naive_bayes(self) -> Estimator:
        """Returns untrained naive Bayes on the words, which heeds rare ones that others miss."""
        only_words = FunctionTransformer(lambda matrix: matrix[:, -self._word_count :])
        return make_pipeline(only_words, MaxAbsScaler(), MultinomialNB(alpha=0.3))

    def _linear_model(self) -> Estimator:
        """Returns an untrained logistic or ridge regression on scaled features."""
        has_words = self._word_count > 0
        scaler = MaxAbsScaler() if has_words else StandardScaler()  # centring would fill the zeros
        if not self._classes:
            return make_pipeline(scaler, Ridge(solver="lsqr"))
        return make_pipeline(scaler, LogisticRegression(C=10 if has_words else 0.3))


def _fit(member: Estimator, matrix: Matrix, y: Floats, weights: Floats | None) -> Estimator:
    """Trains a model, or a pipeline that ends in one, on weighted rows."""
    if isinstance(member, Pipeline):
        last_step, _ = member.steps[-1]
        return member.fit(matrix, y, **{f"{last_step}__sample_weight": weights})
    return member.fit(matrix, y, sample_weight=weights)
