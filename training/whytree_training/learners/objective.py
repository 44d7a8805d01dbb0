"""What counts as a good answer: the score, and which class a leaf's probabilities lead to."""

from dataclasses import dataclass

import numpy as np

from whytree.errors import WhytreeError
from whytree.model.columns import Floats
from whytree_training.dataset.dataset import Dataset
from whytree_training.options import Metric

REGRESSION_METRICS = ("r2", "mae", "rmse")


@dataclass(frozen=True)
class Objective:
    classes: int = 0  # none for regression
    metric: Metric = "r2"
    costs: Floats | None = None  # by true class, then by predicted class
    rarest: int = 0  # with two classes, F1 is this one's

    @classmethod
    def of(cls, data: Dataset, metric: Metric | None) -> "Objective":
        classes = len(data.target.classes)
        metric = metric or ("r2" if not classes else "accuracy" if data.costs is None else "cost")
        if (metric in REGRESSION_METRICS) == bool(classes):
            raise WhytreeError(f"--metric {metric} does not apply to {data.target.task}.")
        if metric == "cost" and data.costs is None:
            raise WhytreeError("--metric cost needs costs or class_weights in --config.")
        rarest = (
            classes - 1 - int(np.bincount(data.y.astype(np.intp))[::-1].argmin()) if classes else 0
        )
        return cls(classes, metric, data.costs, rarest)

    def targets(self, y: Floats) -> Floats:
        """The value that a leaf with this row alone would have."""
        return (y[:, None] == np.arange(self.classes)).astype(float) if self.classes else y[:, None]

    def expected_costs(self, values: Floats) -> Floats:
        return 1 - values if self.costs is None else values @ self.costs

    def stakes(self, y: Floats) -> Floats | float:
        """How much a mistake on each class costs, where the average row's costs 1."""
        if self.costs is None:
            return 1.0
        by_class: Floats = self.costs.sum(axis=1)
        return by_class / (float(by_class[y.astype(np.intp)].mean()) or 1)

    def decide(self, values: Floats) -> Floats:
        """The prediction for each row of leaf values."""
        if not self.classes:
            return values[:, 0]
        best = values.argmax(axis=1) if self.costs is None else (values @ self.costs).argmin(axis=1)
        return np.asarray(best, float)

    def loss(self, y: Floats, prediction: float) -> float:
        if self.metric == "mae":
            return float(np.abs(y - prediction).sum())
        if not self.classes:
            return float(((y - prediction) ** 2).sum())
        return float(
            (y != prediction).sum()
            if self.costs is None
            else self.costs[y.astype(int), int(prediction)].sum()
        )

    def confusion(self, y: Floats, predicted: Floats) -> np.ndarray:
        pairs = (y * self.classes + predicted).astype(np.intp)
        return np.bincount(pairs, minlength=self.classes**2).reshape(self.classes, -1)

    def scores(self, y: Floats, predicted: Floats) -> dict[str, float]:
        if not self.classes:
            squared, variance = float(((y - predicted) ** 2).mean()), float(y.var())
            r2 = 1 - squared / variance if variance else float(squared == 0)
            return {"r2": r2, "mae": float(np.abs(y - predicted).mean()), "rmse": squared**0.5}
        confusion = self.confusion(y, predicted)
        right, actual, named = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
        f1 = 2 * right / np.maximum(actual + named, 1)
        scores = {
            "accuracy": float(right.sum() / len(y)),
            "f1": float(f1[self.rarest] if self.classes == 2 else f1[actual + named > 0].mean()),
            "balanced-accuracy": float((right[actual > 0] / actual[actual > 0]).mean()),
        }
        return (
            scores
            if self.costs is None
            else scores | {"cost": float((confusion * self.costs).sum() / len(y))}
        )

    def merit(self, y: Floats, predicted: Floats) -> float:
        """The chosen score on a scale where 1 is perfect and 0.01 is a small step."""
        score = self.scores(y, predicted)[self.metric]
        if self.metric == "cost" and self.costs is not None:
            return 1 - score / (float(self.costs.max(axis=1)[y.astype(int)].mean()) or 1)
        return 1 - score / (float(y.std()) or 1) if self.metric in ("mae", "rmse") else score
