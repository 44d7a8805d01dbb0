"""Turns what onnxruntime found for some rows into their answers, for each kind of model."""

from collections.abc import Collection
from functools import cached_property
from typing import Protocol

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree.model.description import ModelDescription, TreeDescription
from whytree.model.ensemble import EnsembleDescription
from whytree.results.outside import OutsideFinder
from whytree.results.types import Prediction


class Answers(Protocol):
    """Reads `found`, which has an entry for each row: a tree's leaf, or an ensemble's values."""

    outside_finder: OutsideFinder

    @property
    def description(self) -> ModelDescription:
        """The model that answers."""

    def values(self, found: np.ndarray) -> Floats:
        """Returns each row's probabilities, or its number alone."""

    def outcomes(self, found: np.ndarray) -> Indexes:
        """Returns each row's class, as a position among the classes."""

    def leaves(self, found: np.ndarray) -> Indexes | None:
        """Returns each row's leaf, if the model is one tree."""


class LeafAnswers:
    """A tree's answers, which are looked up by leaf."""

    def __init__(self, description: TreeDescription) -> None:
        self.description = description
        self.outside_finder = OutsideFinder(description, self._tested_columns)

    def values(self, found: np.ndarray) -> Floats:
        return self._values_by_node.take(found, axis=0)

    def outcomes(self, found: np.ndarray) -> Indexes:
        return self._outcomes_by_node.take(found)

    def leaves(self, found: np.ndarray) -> Indexes:
        return found

    def prediction(self, leaf: int) -> Prediction:
        """Returns the prediction for an ordinary row that lands in this leaf."""
        node = self.description.tree.nodes[leaf]
        target = self.description.target
        return Prediction(
            prediction=target.prediction(node),
            probabilities=target.by_class(node.value),
            rule=leaf,
        )

    @cached_property
    def _values_by_node(self) -> Floats:
        return np.array([node.value for node in self.description.tree.nodes])

    @cached_property
    def _outcomes_by_node(self) -> Indexes:
        return np.array([node.outcome for node in self.description.tree.nodes], np.intp)

    def _tested_columns(self, leaf: int | None) -> Collection[str]:
        assert leaf is not None
        return {branch.condition.column for _, branch in self.description.tree.path(leaf)}


class EnsembleAnswers:
    """An ensemble's answers, which are worked out for each row."""

    def __init__(self, description: EnsembleDescription) -> None:
        self.description = description
        self.outside_finder = OutsideFinder(description, lambda _: description.tested_columns)

    def values(self, found: np.ndarray) -> Floats:
        return found

    def outcomes(self, found: np.ndarray) -> Indexes:
        return self.description.decide(found)

    def leaves(self, found: np.ndarray) -> None:
        return None
