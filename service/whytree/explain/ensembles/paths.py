"""A row's decision path in each tree of an ensemble."""

from msgspec.json import encode

from whytree.explain.cache import SizedCache
from whytree.explain.outlines import state_condition
from whytree.model.ensemble import EnsembleDescription
from whytree.model.member_tree import added_score
from whytree.results.predictions import Predictions
from whytree.results.types import Step, TreePath


class PathFinder:
    """Gives each tree's leaf and path. Within a tree, splits and rules each count from 0."""

    def __init__(self, description: EnsembleDescription) -> None:
        self._description = description
        self._trees = description.ensemble.trees
        self._steps = SizedCache(self._make_steps, lambda steps: 4 * len(encode(steps)))

    def find(self, predictions: Predictions) -> list[list[TreePath]]:
        """Returns each row's paths."""
        all_leaves = self._trees.walk(predictions.rows.matrix).tolist()
        outcomes = predictions.outcomes.tolist()
        return [
            [self._path(tree, leaf, outcome) for tree, leaf in enumerate(leaves)]
            for leaves, outcome in zip(all_leaves, outcomes, strict=True)
        ]

    def _path(self, tree: int, leaf: int, outcome: int) -> TreePath:
        """Returns one tree's path, with what its leaf adds on the scale of the contributions."""
        ensemble = self._description.ensemble
        target = self._description.target
        values = self._trees.values[leaf]
        place = target.class_explained(outcome) if len(values) > 1 else 0
        of = None
        if len(ensemble.base) > 1 and len(values) == 1:  # the tree speaks of one class only
            of = target.classes[self._trees.outputs[tree]]
        value = added_score(self._description, float(values[place]))
        rule = leaf - int(self._trees.first_leaves[tree])
        return TreePath(tree, rule, value, self._steps[tree, leaf], of)

    def _make_steps(self, key: tuple[int, int]) -> list[Step]:
        tree, leaf = key
        root = int(self._trees.roots[tree])
        description = self._description
        return [
            Step(split - root, state_condition(description, description.condition(split, left)))
            for split, left in self._trees.path(tree, leaf)
        ]
