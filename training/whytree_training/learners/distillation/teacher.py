"""What a distilled tree imitates: randomised trees, boosting or naive Bayes, and a linear model, blended."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.optimize import nnls
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, StandardScaler

from whytree.model.columns import Floats
from whytree_training.learners.objective import Objective

Matrix = Any  # dense, or sparse by row

BOOSTED_CLASSES = 30  # boosting grows a tree for each class in each round
BLEND_ROWS = 8_000
EVEN_ROWS = 100  # with this many rows to judge by, the blend is halfway from even to the fitted one


class Teacher:
    def __init__(self, matrix: Matrix, y: Floats, classes: int, words: int, seed: int) -> None:
        """The matrix's last `words` features are words."""
        self._classes, self._words, self._seed = classes, words, seed
        rows = np.random.default_rng(seed).permutation(len(y))[:BLEND_ROWS]
        judged, fitted = np.split(rows, [len(rows) // 3])
        trial = [
            self._answers(member, matrix[judged]).ravel()
            for member in self._fit(matrix[fitted], y[fitted])
        ]
        self._members = list(self._fit(matrix, y))
        self._weights = np.full(len(self._members), 1 / len(self._members))
        if len(trial) == len(self._members):
            best = nnls(np.column_stack(trial), Objective(classes).targets(y[judged]).ravel())[0]
            trust = len(judged) / (len(judged) + EVEN_ROWS)
            self._weights += trust * (best / best.sum() - self._weights) if best.any() else 0

    def label(self, matrix: Matrix) -> Floats:
        """Each row's class probabilities, or its number."""
        return np.asarray(
            sum(
                w * self._answers(m, matrix)
                for w, m in zip(self._weights, self._members, strict=True)
            )
        )

    def _answers(self, member: Any, matrix: Matrix) -> Floats:
        if not self._classes:
            return np.asarray(member.predict(matrix))[:, None]
        answers = np.zeros((matrix.shape[0], self._classes))
        answers[:, member.classes_.astype(int)] = member.predict_proba(matrix)
        return answers

    def _fit(self, matrix: Matrix, y: Floats) -> Iterator[Any]:
        # Smooth members teach best: a tree cannot copy their noise anyway, and would spend leaves trying.
        classes, words, size = self._classes, self._words, len(y)
        forest = ensemble.ExtraTreesClassifier if classes else ensemble.ExtraTreesRegressor
        tried = "sqrt" if words or matrix.shape[1] > 300 else 0.3 if classes else 0.7
        leaf = max(4 if classes and not words else 2, size // 5_000)
        yield forest(
            20 if words else 60, max_features=tried, min_samples_leaf=leaf, random_state=self._seed
        ).fit(matrix, y)
        if y.min() == y.max():
            return
        if not words and classes <= BOOSTED_CLASSES:
            booster = (
                ensemble.HistGradientBoostingClassifier
                if classes
                else ensemble.HistGradientBoostingRegressor
            )
            yield booster(
                max_iter=40 if classes > 2 else 100,
                learning_rate=0.2 if classes > 2 else 0.1,
                max_leaf_nodes=12,
                min_samples_leaf=min(10, max(2, size // 40)),
                max_features=0.5,
                l2_regularization=1.0,
                early_stopping=False,
                random_state=self._seed,
            ).fit(matrix, y)
        if words and classes:  # sensitive to rare words, which the others pass over
            only_words = FunctionTransformer(lambda features: features[:, -words:])
            yield make_pipeline(only_words, MaxAbsScaler(), MultinomialNB(alpha=0.3)).fit(matrix, y)
        linear = LogisticRegression(C=10 if words else 0.3) if classes else Ridge(solver="lsqr")
        yield make_pipeline(MaxAbsScaler() if words else StandardScaler(), linear).fit(matrix, y)
