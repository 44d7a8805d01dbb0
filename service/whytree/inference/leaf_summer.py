"""Adds up an ensemble's leaves with onnxruntime."""

from itertools import pairwise

import numpy as np

from whytree.errors import ModelFileError
from whytree.inference.leaf_tables import FEWEST_ROWS, tables_for
from whytree.inference.probes import ensemble_probes
from whytree.inference.runtime import loading_graph, open_operator
from whytree.model.columns import Floats, Indexes
from whytree.model.ensemble import EnsembleDescription
from whytree.model.trees import Trees
from whytree.store.ensemble_operator import leaf_operator, summing_operator

GATHERED_AT_ONCE = 2**18  # leaves' values
# onnxruntime takes a kilobyte for each leaf to open an operator, and the next can use that again.
GROUP_LEAVES = 2**17


class LeafSummer:
    """Runs operators made from the checked trees, once they are seen to agree with walking them.

    Every way adds the trees in their order, so a row's answer is the same in a batch of any size.
    """

    def __init__(self, description: EnsembleDescription) -> None:
        trees = description.ensemble.trees
        output_count = len(description.ensemble.base)
        fits_one_sum = trees.values.shape[1] == 1 and len(trees.values) <= GROUP_LEAVES
        kind = _SummingOperator if fits_one_sum else _LeafOperators
        with loading_graph():
            self._operators = kind(trees, output_count, len(description.features))
            self._tables = tables_for(trees, output_count)
            probes = ensemble_probes(description)
            sums = [self.sum(probes), self._operators.sum(probes)]
        if not np.allclose(sums, trees.sum_leaves(trees.walk(probes), output_count), 1e-9, 1e-9):
            raise ModelFileError("its graph and its rules disagree")

    def sum(self, matrix: Floats) -> Floats:
        """Returns each encoded row's sum of leaves, for each raw output."""
        if self._tables and len(matrix) >= FEWEST_ROWS:
            return self._tables.sum(matrix)
        return self._operators.sum(matrix)


class _SummingOperator:
    """One operator that adds up all the trees."""

    def __init__(self, trees: Trees, output_count: int, feature_count: int) -> None:
        operator = summing_operator(trees, output_count, "rows", "output")
        self._run = open_operator(operator, feature_count).run

    def sum(self, matrix: Floats) -> Floats:
        sums: Floats = self._run(["output"], {"rows": matrix})[0]
        return sums


class _LeafOperators:
    """An operator for each group of trees, which finds the leaves whose values are added up."""

    def __init__(self, trees: Trees, output_count: int, feature_count: int) -> None:
        self._trees = trees
        self._output_count = output_count
        _, starts = np.unique(trees.first_leaves[:-1] // GROUP_LEAVES, return_index=True)
        self._runs = [
            open_operator(leaf_operator(trees.part(*ends), "rows", "output"), feature_count).run
            for ends in pairwise([*starts.tolist(), len(trees)])
        ]
        tree_counts = np.diff(starts, append=len(trees))
        self._leaves_before = np.repeat(trees.first_leaves[starts], tree_counts)
        self._outputs = trees.outputs[:, np.newaxis] + np.arange(trees.values.shape[1])

    def sum(self, matrix: Floats) -> Floats:
        sums = np.zeros((len(matrix), self._output_count))
        step = 1 + GATHERED_AT_ONCE // self._outputs.size
        for start in range(0, len(matrix), step):
            rows = matrix[start : start + step]
            values = self._trees.values.take(self._leaves(rows), axis=0)
            # bincount adds in order, where `sum` would add in pairs.
            places = np.add.outer(self._output_count * np.arange(len(rows)), self._outputs)
            totals = np.bincount(places.ravel(), values.ravel(), len(rows) * self._output_count)
            sums[start : start + step] = totals.reshape(len(rows), -1)
        return sums

    def _leaves(self, matrix: Floats) -> Indexes:
        """Returns each row's leaf in each tree."""
        by_group = [run(["output"], {"rows": matrix})[0] for run in self._runs]
        leaves: Indexes = np.concatenate(by_group, axis=1).astype(np.intp) + self._leaves_before
        return leaves
