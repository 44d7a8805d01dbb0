"""The grower that ID3 and C4.5 share: multiway splits on categories, thresholds on the rest."""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.learners.base import Limits
from whytree_training.learners.node import Cut, Groups, Split, TrainingNode, entropy
from whytree_training.learners.pruning.pessimistic import LEAST_SHARE, share_out
from whytree_training.learners.quinlan.scan import CATEGORY, ORDERED, WORD, partition, scan


class _Cases(NamedTuple):
    """A node's rows with their weights, and its entries as `scan` takes them."""

    rows: Indexes
    weights: Floats
    starts: np.ndarray
    entry_rows: np.ndarray
    entry_ranks: np.ndarray


class Grower:
    def __init__(self, x: Features, y: Floats, classes: int, limits: Limits, c45: bool) -> None:
        self._x, self._y, self._classes, self._limits, self._c45 = x, y, classes, limits, c45
        self._scale = 1.0 if classes else float(y.std()) or 1.0
        self._scaled_y = np.array(y) if classes else (y - y.mean()) / self._scale
        self._kinds = np.array(
            [CATEGORY if size else ORDERED for size in x.sizes] + [WORD] * x.words.shape[1]
        )
        # C4.5 keeps columns with very many categories from raising the average gain.
        self._averaged = np.append(
            np.array(x.sizes) < 0.3 * len(x), np.ones(x.words.shape[1], bool)
        )
        self._n_log_n = np.arange(len(x) + 2) * np.log2(np.arange(len(x) + 2).clip(1))
        self._weights, self._taken = np.zeros(len(x)), np.zeros(len(x), np.int32)
        self._levels: list[Floats] = []
        rows, ranks = zip(*map(self._sort, range(len(self._kinds))), strict=True)
        starts = np.cumsum([0, *map(len, rows)])
        self._all = _Cases(
            np.arange(len(x)), np.ones(len(x)), starts, np.concatenate(rows), np.concatenate(ranks)
        )

    def grow(self) -> TrainingNode:
        """Makes the most valuable split first, so that a limit on leaves keeps the best ones."""
        waiting: list[tuple[float, int, TrainingNode, _Cases, int, int, int]] = []
        order, limits = count(), self._limits

        def sprout(cases: _Cases, depth: int) -> TrainingNode:
            node, totals = self._measure(cases)
            enough = node.weight >= max(limits.split_rows, 2 * limits.leaf_rows) - 1e-9
            if enough and depth < limits.depth and node.impurity > limits.impurity:
                gains, informations, cuts = self._scan(cases, totals)
                if (best := self._choose(gains, informations)) is not None:
                    heapq.heappush(
                        waiting,
                        (
                            -gains[best] * node.weight,
                            next(order),
                            node,
                            cases,
                            depth,
                            best,
                            cuts[best],
                        ),
                    )
            return node

        root, leaves = sprout(self._all, 0), 1
        while waiting:
            *_, node, cases, depth, feature, cut = heapq.heappop(waiting)
            split, branches = self._split(cases, feature, cut)
            if limits.leaves is None or leaves + branches - 1 <= limits.leaves:
                leaves += branches - 1
                node.split, node.children = (
                    split,
                    [sprout(c, depth + 1) for c in self._deal(cases, split, branches)],
                )
        return root

    def first_questions(self) -> list[tuple[float, Split]]:
        """Each feature's best split of all rows, with its gain."""
        gains, _, cuts = self._scan(self._all, self._measure(self._all)[1])
        usable = np.flatnonzero(gains > -np.inf).tolist()
        return [(gains[f] * self._scale**2, self._split(self._all, f, cuts[f])[0]) for f in usable]

    def _sort(self, feature: int) -> tuple[np.ndarray, np.ndarray]:
        values, kind = self._x.values(feature), self._kinds[feature]
        if kind == CATEGORY and not self._c45:  # ID3 gives blanks a branch of their own
            values = np.nan_to_num(values, nan=self._x.sizes[feature])
        rows = np.flatnonzero(values > 0 if kind == WORD else ~np.isnan(values))
        rows = rows[np.argsort(values[rows])]
        values = values[rows]
        rises = np.append(True, values[1:] != values[:-1])[: len(values)]
        self._levels.append(np.append(0.0, values[rises]))  # rank 0 is an absent word
        return rows.astype(np.int32), np.cumsum(rises, dtype=np.int32)

    def _measure(self, cases: _Cases) -> tuple[TrainingNode, Floats]:
        y = self._y[cases.rows]
        if self._classes:
            counts = np.bincount(y.astype(np.intp), cases.weights, self._classes)
            weight = float(counts.sum())
            return TrainingNode(weight, counts / weight, entropy(counts / weight)), np.concatenate(
                ([weight], counts)
            )
        scaled = self._scaled_y[cases.rows]
        node = TrainingNode(len(y), np.array([y.mean()]), float((y - y[0]).var()))
        return node, np.array([len(y), scaled.sum(), scaled @ scaled])

    def _scan(self, cases: _Cases, totals: Floats) -> tuple[Floats, Floats, np.ndarray]:
        self._weights[cases.rows] = cases.weights
        return scan(
            cases.starts, cases.entry_rows, cases.entry_ranks, self._kinds, self._scaled_y, self._weights, totals,
            len(cases.rows), not self._classes, float(self._limits.leaf_rows), self._c45, self._n_log_n,
        )  # fmt: skip

    def _choose(self, gains: Floats, informations: Floats) -> int | None:
        usable = gains > -np.inf
        if not usable.any():
            return None
        if not self._c45:
            return int(gains.round(12).argmax())
        averaged = gains[usable & self._averaged] if self._averaged.any() else gains[usable]
        if not len(averaged):
            return None
        ratios = np.where(
            gains >= averaged.sum() / len(averaged) - 1e-3,
            gains / np.maximum(informations, 1e-12),
            0,
        )
        best = int(ratios.round(12).argmax())
        return best if ratios[best] > 1e-6 else None

    def _split(self, cases: _Cases, feature: int, cut: int) -> tuple[Split, int]:
        """The split, and its number of branches. Values that it has no example of follow the most rows."""
        values = self._x.values(feature)[cases.rows]
        if self._kinds[feature] != CATEGORY:
            threshold = float(self._levels[feature][cut])
            return Cut(
                feature,
                threshold,
                int(cases.weights @ (values > threshold) > cases.weights @ (values <= threshold)),
            ), 2
        size = self._x.sizes[feature]
        weights = np.bincount(
            np.nan_to_num(values, nan=size).astype(np.intp), cases.weights, size + 1
        )
        present = np.flatnonzero(weights[:size] if self._c45 else weights)
        largest = int(np.where(present < size, weights[present], 0).argmax())
        branches = np.full(size + 1, largest, np.int32)
        branches[present] = np.arange(len(present))
        return Groups(feature, branches[:size], int(branches[size]), largest), len(present)

    def _deal(self, cases: _Cases, split: Split, branches: int) -> list[_Cases]:
        values = self._x.values(split.feature)[cases.rows]
        taken = split.route(values)
        if self._c45:
            taken[np.isnan(values)] = -1
        sizes = np.bincount(taken + 1, cases.weights, branches + 1)[1:]
        shares = sizes / sizes.sum()
        self._taken[cases.rows] = taken
        shared = np.flatnonzero(shares >= LEAST_SHARE)
        starts, rows, ranks = partition(
            cases.starts, cases.entry_rows, cases.entry_ranks, self._taken, branches, shared
        )
        dealt, features = [], len(self._kinds)
        for branch, (own_rows, weights) in enumerate(
            share_out(cases.rows, cases.weights, taken, shares)
        ):
            own = starts[branch * features : (branch + 1) * features + 1]
            # A small part is copied, or it would keep its parent's whole array alive while it waits.
            keep = np.array if 4 * (own[-1] - own[0]) < len(rows) else np.asarray
            dealt.append(
                _Cases(
                    own_rows,
                    weights,
                    own - own[0],
                    keep(rows[own[0] : own[-1]]),
                    keep(ranks[own[0] : own[-1]]),
                )
            )
        return dealt
