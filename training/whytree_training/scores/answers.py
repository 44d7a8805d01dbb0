"""What a model answered for some rows, beside what was true."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whytree.model.columns import Floats, Indexes


@dataclass(frozen=True, kw_only=True)
class Answers:
    """Rows to score. A class is given as its position among the model's classes."""

    y: np.ndarray
    """Each row's true class or number."""
    predicted: np.ndarray
    """Each row's decided class, after any cut-off or costs; or its estimate."""
    class_count: int = 0
    """0 for regression."""
    positive: int | None = None
    """The class that F1, precision, recall and the ranking scores speak of. Without one, each is
    the mean over the classes."""
    probabilities: Floats | None = None
    """A column for each class. The ranking scores need them."""
    likelihoods: Floats | None = None
    """The probability given to each row's true class: enough for log loss, without the rest."""
    costs: Floats | None = None
    """By true class, then by predicted class."""
    weights: Floats | None = None
    """How much each row matters. Only their ratios count: a weight is not a number of copies."""
    groups: np.ndarray | None = None
    """Rows with the same value here are not independent, which widens the intervals."""

    @cached_property
    def shares(self) -> Floats:
        """Each row's share of the whole weight."""
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        shares: Floats = weights / (weights.sum() or 1)
        return shares

    @cached_property
    def true_classes(self) -> Indexes:
        """`y` as integers."""
        return self.y.astype(np.intp, copy=False)

    @cached_property
    def predicted_classes(self) -> Indexes:
        """`predicted` as integers."""
        return self.predicted.astype(np.intp, copy=False)

    @property
    def scored_classes(self) -> list[int]:
        """The positive class alone, or else every class."""
        return list(range(self.class_count)) if self.positive is None else [self.positive]
