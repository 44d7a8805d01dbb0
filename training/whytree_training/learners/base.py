"""What all learners share: their interface, and the limits on a tree's size."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

from whytree.model.columns import Floats
from whytree.model.tree import MAX_DEPTH
from whytree_training.dataset.features import Features
from whytree_training.learners.node import TrainingNode


@dataclass(frozen=True)
class Limits:
    """The limits at which a tree stops growing."""

    depth: int = MAX_DEPTH  # the most splits on a path
    leaves: int | None = None  # the most leaves
    leaf_rows: int = 1  # the fewest rows in a leaf
    split_rows: int = 2  # the fewest rows in a node that is split
    impurity: float = 0.0  # a node this pure, or purer, is not split


class Learner(Protocol):
    """An algorithm that grows a tree. It keeps no state, so threads can share one."""

    name: ClassVar[str]

    @property
    def limits(self) -> Limits:
        """Where its trees stop growing."""

    def grow(self, x: Features, y: Floats, classes: int) -> TrainingNode:
        """Grows a tree and returns its root.

        `classes` is the number of classes, and `y` holds each row's class code. For regression,
        `classes` is 0 and `y` holds numbers.
        """
