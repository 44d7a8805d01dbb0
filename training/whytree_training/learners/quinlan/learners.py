"""The ID3 and C4.5 learners."""

from dataclasses import dataclass
from typing import ClassVar

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.learners.base import Limits
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.pruning.pessimistic import prune_pessimistic
from whytree_training.learners.quinlan.grower import Grower

MIN_CORRECTED_ERRORS = 1e-3  # C4.5 keeps a subtree only if it corrects more than this


@dataclass(frozen=True)
class ID3:
    """The ID3 learner: splits by information gain, or for numbers by the fall in variance."""

    name: ClassVar[str] = "id3"

    limits: Limits = Limits()

    def grow(self, x: Features, y: Floats, classes: int) -> TrainingNode:
        """Grows a tree and returns its root."""
        return Grower(x, y, classes, self.limits, c45=False).grow()


@dataclass(frozen=True)
class C45:
    """The C4.5 learner, for classes only: splits by gain ratio, and prunes pessimistically.

    While the tree grows, a row whose value is missing is shared among the branches.
    """

    name: ClassVar[str] = "c45"

    limits: Limits = Limits(leaf_rows=2)
    pruned: bool = True
    class_weights: Floats | float = 1.0  # how many ordinary rows one row of each class counts for

    def grow(self, x: Features, y: Floats, classes: int) -> TrainingNode:
        """Grows a tree, prunes it if `pruned`, and returns its root."""
        root = Grower(x, y, classes, self.limits, c45=True).grow()
        self._collapse_useless_subtrees(root)
        if self.pruned:
            prune_pessimistic(root, x, y, share_missing=True, class_weights=self.class_weights)
        return root

    def _collapse_useless_subtrees(self, root: TrainingNode) -> None:
        """Collapses each subtree that corrects no training row, as C4.5 does even unpruned."""
        errors: dict[TrainingNode, float] = {}
        for node in root.nodes_bottom_up():
            counts = node.weight * node.value * self.class_weights
            leaf_errors = counts.sum() - counts.max()
            subtree_errors = sum(errors[child] for child in node.children)
            if node.children and subtree_errors < leaf_errors - MIN_CORRECTED_ERRORS:
                errors[node] = subtree_errors
            else:
                errors[node] = leaf_errors
                node.collapse()
