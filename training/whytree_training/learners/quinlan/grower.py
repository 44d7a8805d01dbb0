"""The grower that ID3 and C4.5 share: multiway splits on categories, thresholds on the rest."""

import heapq
import itertools
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.learners.base import Limits
from whytree_training.learners.compilation import show_compiling
from whytree_training.learners.impurity import entropy
from whytree_training.learners.node import Cut, Groups, Split, TrainingNode
from whytree_training.learners.quinlan.entries import Entries, divide_entries
from whytree_training.learners.quinlan.scan import (
    CATEGORY,
    EPSILON,
    ORDERED,
    WORD,
    FeatureScores,
    ScanSettings,
    make_n_log_n_table,
    score_features,
)
from whytree_training.learners.quinlan.selection import (
    best_by_gain,
    best_by_gain_ratio,
    counts_toward_average_gain,
)
from whytree_training.learners.weighted_rows import WeightedRows, divide_rows


class _NodeRows(NamedTuple):
    """A node's rows, both as a plain list and sorted by each feature."""

    weighted: WeightedRows
    entries: Entries


@dataclass(order=True, slots=True)
class _PlannedSplit:
    """A leaf's best split, while it waits in the queue. The lowest priority is made first."""

    priority: tuple[float, int]  # the total gain, negated; then the order of arrival
    node: TrainingNode = field(compare=False)
    node_rows: _NodeRows = field(compare=False)
    depth: int = field(compare=False)
    feature: int = field(compare=False)
    cut_rank: int = field(compare=False)


class Grower:
    """Grows one tree on one table, by C4.5's rules if `c45` and otherwise by ID3's."""

    def __init__(self, x: Features, y: Floats, classes: int, limits: Limits, c45: bool) -> None:
        show_compiling()
        self._x = x
        self._y = y
        self._classes = classes
        self._limits = limits
        self._c45 = c45
        self._counts_toward_average = counts_toward_average_gain(x)

        # Numbers are standardised, so that the scan's tolerances suit targets of any size.
        self._target_scale = 1.0
        scanned_y = np.array(y)
        if not classes:
            self._target_scale = float(y.std()) or 1.0
            scanned_y = (y - y.mean()) / self._target_scale
        all_rows = WeightedRows.whole_table(x)
        column_kinds = [CATEGORY if size else ORDERED for size in x.sizes]
        self._settings = ScanSettings(
            kinds=np.array(column_kinds + [WORD] * x.word_count),
            y=scanned_y,
            n_log_n_table=make_n_log_n_table(math.ceil(all_rows.weights.sum())),
            leaf_rows=float(limits.leaf_rows),
            regression=not classes,
            c45=c45,
        )

        self._values_by_rank: list[Floats] = []  # by feature
        self._root_rows = _NodeRows(all_rows, self._sort_features(all_rows.rows))
        self._queue: list[_PlannedSplit] = []
        self._arrivals = itertools.count()
        # Each node in turn writes its rows here, for the compiled loops to look up.
        self._weight_of_row = np.zeros(len(x))
        self._branch_of_row = np.zeros(len(x), np.int32)

    def grow(self) -> TrainingNode:
        """Grows the tree best split first, so that a limit on leaves keeps the best ones."""
        max_leaves = self._limits.leaves
        root = self._add_leaf(self._root_rows, depth=0)
        leaf_count = 1
        while self._queue:
            plan = heapq.heappop(self._queue)
            split, branch_count = self._make_split(plan.node_rows, plan.feature, plan.cut_rank)
            added_leaves = branch_count - 1
            if max_leaves is not None and leaf_count + added_leaves > max_leaves:
                continue  # a split with fewer branches may still fit
            leaf_count += added_leaves
            plan.node.split = split
            plan.node.children = [
                self._add_leaf(part, plan.depth + 1)
                for part in self._divide(plan.node_rows, split, branch_count)
            ]
        return root

    def first_questions(self) -> list[tuple[float, Split]]:
        """Returns the gain and the best split of all rows, for each feature that can split them."""
        _, totals = self._measure(self._root_rows.weighted)
        scores = self._score_features(self._root_rows, totals)
        questions = []
        for feature in np.flatnonzero(scores.gains > -np.inf).tolist():
            split, _ = self._make_split(self._root_rows, feature, scores.cut_ranks[feature])
            questions.append((scores.gains[feature] * self._target_scale**2, split))
        return questions

    def _sort_features(self, all_rows: Indexes) -> Entries:
        """Returns the whole table's entries, and records the value that each rank stands for."""
        rows_by_feature = []
        ranks_by_feature = []
        for feature, kind in enumerate(self._settings.kinds):
            values = self._x.values(feature)
            if kind == CATEGORY and not self._c45:  # ID3 gives blanks a branch of their own
                values = np.nan_to_num(values, nan=self._x.sizes[feature])
            has_entry = values > 0 if kind == WORD else ~np.isnan(values)
            rows = all_rows[has_entry[all_rows]]
            rows = rows[np.argsort(values[rows])]

            sorted_values = values[rows]
            is_new_value = np.ones(len(rows), bool)
            is_new_value[1:] = sorted_values[1:] != sorted_values[:-1]
            rows_by_feature.append(rows.astype(np.int32))
            ranks_by_feature.append(np.cumsum(is_new_value, dtype=np.int32))
            # Rank 0 stands for an absent word.
            self._values_by_rank.append(np.append(0.0, sorted_values[is_new_value]))

        starts = np.cumsum([0, *map(len, rows_by_feature)])
        return Entries(starts, np.concatenate(rows_by_feature), np.concatenate(ranks_by_feature))

    def _add_leaf(self, node_rows: _NodeRows, depth: int) -> TrainingNode:
        """Returns a leaf for these rows, and queues its best split if it may have one."""
        node, totals = self._measure(node_rows.weighted)
        if not self._may_split(node, depth):
            return node

        scores = self._score_features(node_rows, totals)
        if self._c45:
            feature = best_by_gain_ratio(scores, self._counts_toward_average)
        else:
            feature = best_by_gain(scores)
        if feature is not None:
            total_gain = float(scores.gains[feature] * node.weight)
            priority = (-total_gain, next(self._arrivals))
            cut_rank = scores.cut_ranks[feature]
            plan = _PlannedSplit(priority, node, node_rows, depth, feature, cut_rank)
            heapq.heappush(self._queue, plan)
        return node

    def _may_split(self, node: TrainingNode, depth: int) -> bool:
        """Whether the limits allow this node to be split."""
        limits = self._limits
        has_enough_rows = node.weight >= max(limits.split_rows, 2 * limits.leaf_rows) - EPSILON
        return has_enough_rows and depth < limits.depth and node.impurity > limits.impurity

    def _measure(self, weighted: WeightedRows) -> tuple[TrainingNode, Floats]:
        """Returns a leaf for these rows, and their totals as the scan takes them."""
        y = self._y[weighted.rows]
        if self._classes:
            counts = np.bincount(y.astype(np.intp), weighted.weights, self._classes)
            weight = float(counts.sum())
            shares = counts / weight
            return TrainingNode(weight, shares, entropy(shares)), np.concatenate(([weight], counts))

        weights = weighted.weights
        weight = float(weights.sum())
        offsets = y - y[0]  # exactly 0 for equal targets, however large
        mean_offset = weights @ offsets / weight
        variance = float(weights @ (offsets - mean_offset) ** 2 / weight)
        scaled = self._settings.y[weighted.rows]
        totals = np.array([weight, weights @ scaled, weights @ scaled**2])
        return TrainingNode(weight, np.array([y[0] + mean_offset]), variance), totals

    def _score_features(self, node_rows: _NodeRows, totals: Floats) -> FeatureScores:
        """Returns each feature's best split of these rows."""
        rows, weights = node_rows.weighted
        self._weight_of_row[rows] = weights
        return score_features(
            self._settings, node_rows.entries, self._weight_of_row, totals, len(rows)
        )

    def _make_split(self, node_rows: _NodeRows, feature: int, cut_rank: int) -> tuple[Split, int]:
        """Returns the split on a feature, and its number of branches.

        Values that it has no example of follow the most rows.
        """
        rows, weights = node_rows.weighted
        values = self._x.values(feature)[rows]
        if self._settings.kinds[feature] == CATEGORY:
            return self._make_category_split(feature, values, weights)
        threshold = float(self._values_by_rank[feature][cut_rank])
        left_weight = weights @ (values <= threshold)
        right_weight = weights @ (values > threshold)
        return Cut(feature, threshold, missing=int(right_weight > left_weight)), 2

    def _make_category_split(
        self, feature: int, values: Floats, weights: Floats
    ) -> tuple[Groups, int]:
        """Returns a split with a branch for each category present, and the number of branches."""
        missing_code = self._x.sizes[feature]
        codes = np.nan_to_num(values, nan=missing_code).astype(np.intp)
        code_weights = np.bincount(codes, weights, missing_code + 1)
        if self._c45:  # it shares blanks among the branches
            code_weights[missing_code] = 0
        present = np.flatnonzero(code_weights)
        category_weights = np.where(present == missing_code, 0, code_weights[present])
        largest = int(category_weights.argmax())

        branches = np.full(missing_code + 1, largest, np.int32)
        branches[present] = np.arange(len(present))
        missing = int(branches[missing_code])
        return Groups(feature, branches[:missing_code], missing, unseen=largest), len(present)

    def _divide(self, node_rows: _NodeRows, split: Split, branch_count: int) -> list[_NodeRows]:
        """Returns the rows that take each branch of the split."""
        weighted = node_rows.weighted
        division = divide_rows(self._x, weighted, split, branch_count, share_missing=self._c45)
        self._branch_of_row[weighted.rows] = division.taken
        entries = divide_entries(
            node_rows.entries, self._branch_of_row, branch_count, division.sharing_branches
        )
        return list(map(_NodeRows, division.parts, entries))
