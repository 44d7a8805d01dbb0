"""Adds up an ensemble's leaves with onnxruntime."""

import numpy as np

from whytree.errors import ModelFileError
from whytree.inference.leaf_tables import FEWEST_ROWS, tables_for
from whytree.inference.runtime import loading_graph, open_operator, random_rows
from whytree.model.columns import Floats
from whytree.model.ensemble import EnsembleDescription
from whytree.store.ensemble_operator import leaf_operator, summing_operator

PROBED_SPLITS = 1024  # about; a larger model is sampled
GATHERED_AT_ONCE = 2**21  # leaves' values


class LeafSummer:
    """Runs an operator made from the checked trees, once it is seen to agree with walking them."""

    def __init__(self, description: EnsembleDescription) -> None:
        self._trees = trees = description.ensemble.trees
        output_count = len(description.ensemble.base)
        self._has_one_value = trees.values.shape[1] == 1
        with loading_graph():
            if self._has_one_value:
                operator = summing_operator(trees, output_count, "rows", "output")
            else:
                operator = leaf_operator(trees, "rows", "output")
            self._run = open_operator(operator, len(description.features)).run
            self._tables = tables_for(trees, output_count)
            probes = probe_rows(description)
            sums = [self.sum(probes), self._sum_by_operator(probes)]
        if not np.allclose(sums, trees.sum_leaves(trees.walk(probes), output_count), 1e-9, 1e-9):
            raise ModelFileError("its graph and its rules disagree")

    def sum(self, matrix: Floats) -> Floats:
        """Returns each encoded row's sum of leaves, for each raw output."""
        if self._tables and len(matrix) >= FEWEST_ROWS:
            return self._tables.sum(matrix)
        return self._sum_by_operator(matrix)

    def _sum_by_operator(self, matrix: Floats) -> Floats:
        if self._has_one_value:
            sums: Floats = self._run(["output"], {"rows": matrix})[0]
            return sums
        values = self._trees.values
        sums = np.zeros((len(matrix), values.shape[1]))
        step = 1 + GATHERED_AT_ONCE // (len(self._trees) * values.shape[1])
        for start in range(0, len(matrix), step):
            leaves = self._run(["output"], {"rows": matrix[start : start + step]})[0]
            sums[start : start + step] = values[leaves.astype(np.intp)].sum(axis=1)
        return sums


def probe_rows(description: EnsembleDescription) -> Floats:
    """Returns encoded rows of awkward values: on and just past thresholds, missing and unseen."""
    trees = description.ensemble.trees
    sampled = slice(None, None, 1 + len(trees.features) // PROBED_SPLITS)
    cuts = zip(trees.features[sampled].tolist(), trees.thresholds[sampled].tolist(), strict=True)
    return random_rows(description, cuts)
