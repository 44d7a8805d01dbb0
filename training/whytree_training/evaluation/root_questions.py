"""Finds the best question to ask at a tree's root, for the study."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from whytree.model.columns import Indexes
from whytree.model.description import TreeDescription, features
from whytree.render.rules.notation import Notation
from whytree_training.dataset.dataset import Dataset
from whytree_training.dataset.features import Features, TableEncoder
from whytree_training.learners.base import Limits
from whytree_training.learners.finishing.refit import refit
from whytree_training.learners.node import Groups, Split, TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.learners.quinlan.grower import Grower
from whytree_training.publish.tree import as_tree

GAIN_DECIMALS = 12  # gains that differ only by rounding error keep the columns' order


class Question(NamedTuple):
    """A split of the rows as a reader sees it, such as `age <= 47`, and its column."""

    column: str
    text: str


NO_QUESTION = Question(column="", text="none")


class RootQuestions:
    """Ranks a dataset's possible first splits by their gain, as ID3 does."""

    def __init__(
        self, data: Dataset, encoder: TableEncoder, x: Features, objective: Objective
    ) -> None:
        self._data = data
        self._encoder = encoder
        self._x = x
        self._objective = objective
        self._column_of_feature = [column for column, _ in features(encoder.described_columns)]

    def best_by_column(self) -> list[tuple[Question, float]]:
        """Returns each column's best question and its gain on all the rows, best first."""
        best = {}
        for gain, split in self._ranked_splits(np.arange(len(self._x))):
            column = self._column_of_feature[split.feature]
            if column not in best:
                best[column] = (self._as_question(split), float(gain))
        return list(best.values())

    def best(self, rows: Indexes) -> Question:
        """Returns the question with the most gain on these rows."""
        ranked = self._ranked_splits(rows)
        if not ranked:
            return NO_QUESTION
        _, split = ranked[0]
        return self._as_question(split)

    def _ranked_splits(self, rows: Indexes) -> list[tuple[float, Split]]:
        """Returns each feature's best gain and split on these rows, best first."""
        classes = self._objective.classes
        grower = Grower(self._x[rows], self._data.y[rows], classes, Limits(), c45=False)
        return sorted(grower.first_questions(), key=lambda found: -round(found[0], GAIN_DECIMALS))

    def _as_question(self, split: Split) -> Question:
        """Returns a split in the user's words."""
        column = self._column_of_feature[split.feature]
        if isinstance(split, Groups):
            return Question(column, f"which {column}")
        stump = self._describe_stump(split)
        condition = stump.tree.nodes[0].branches[0].condition
        return Question(column, Notation(stump).write(condition).removesuffix(" or missing"))

    def _describe_stump(self, split: Split) -> TreeDescription:
        """Returns a model of this one split, with its threshold rounded as training would."""
        children = [TrainingNode(0, np.zeros(1), 0) for _ in range(2)]
        root = TrainingNode(0, np.zeros(1), 0, replace(split), children)  # refit changes its split
        classes = self._objective.classes
        refit(root, self._x, self._data.y, classes, self._encoder.decimals, "entropy", taught=False)
        columns = tuple(self._encoder.described_columns)
        tree = as_tree(root, columns, self._objective)
        return TreeDescription(
            name="", target=self._data.target, columns=columns, tree=tree, algorithm=""
        )
