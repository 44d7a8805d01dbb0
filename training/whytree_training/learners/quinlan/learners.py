"""ID3 and C4.5 as scikit-learn estimators."""

from sklearn.base import ClassifierMixin, RegressorMixin

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.learners.base import Learner, Limits
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.pruning.pessimistic import prune_pessimistic
from whytree_training.learners.quinlan.grower import Grower


class _ID3(Learner):
    name = "id3"

    def __init__(self, limits: Limits = Limits()) -> None:
        self.limits = limits

    def grow(self, x: Features, y: Floats, classes: int) -> TrainingNode:
        return Grower(x, y, classes, self.limits, c45=False).grow()


class ID3Classifier(ClassifierMixin, _ID3):
    """Splits by information gain."""


class ID3Regressor(RegressorMixin, _ID3):
    """Splits by weighted sample variance."""

    regression = True


class C45Classifier(ClassifierMixin, Learner):
    """Splits by gain ratio. A row with a missing value is shared among the branches while the tree grows."""

    name = "c45"

    def __init__(
        self,
        limits: Limits = Limits(leaf_rows=2),
        pruned: bool = True,
        stakes: Floats | float = 1.0,
    ) -> None:
        self.limits, self.pruned, self.stakes = limits, pruned, stakes

    def grow(self, x: Features, y: Floats, classes: int) -> TrainingNode:
        root = Grower(x, y, classes, self.limits, c45=True).grow()
        errors: dict[TrainingNode, float] = {}
        for node in reversed(
            root.nodes()
        ):  # a subtree that corrects no training row is dropped, even unpruned
            counts = node.weight * node.value * self.stakes
            errors[node] = counts.sum() - counts.max()
            if (
                node.children
                and (below := sum(errors[child] for child in node.children)) < errors[node] - 1e-3
            ):
                errors[node] = below
            else:
                node.collapse()
        if self.pruned:
            prune_pessimistic(root, x, y, fractional=True, stakes=self.stakes)
        return root
