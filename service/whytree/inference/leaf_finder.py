"""Finds a single tree's leaves with onnxruntime."""

from functools import partial

import numpy as np
import onnx

from whytree.errors import ModelFileError
from whytree.inference.probes import tree_probes
from whytree.inference.runtime import loading_graph, open_operator
from whytree.model.columns import Floats, Indexes
from whytree.model.description import TreeDescription


class LeafFinder:
    """Runs a model file's tree operator by itself, once it is seen to agree with the rules."""

    def __init__(self, description: TreeDescription, operator: onnx.NodeProto) -> None:
        with loading_graph():
            self._run = open_operator(operator, len(description.features)).run
            probes = tree_probes(description)
            agrees = self.find(probes).tolist() == _walk_rules(description, probes)
        if not agrees:
            raise ModelFileError("its graph and its rules disagree")

    def find(self, matrix: Floats) -> Indexes:
        """Returns each encoded row's leaf."""
        leaves: Indexes = self._run(["output"], {"rows": matrix})[0].ravel().astype(np.intp)
        return leaves


def _walk_rules(description: TreeDescription, matrix: Floats) -> list[int]:
    """Returns the leaf that the printed conditions lead each row to."""
    return [description.tree.walk(partial(description.value, row)) for row in matrix.tolist()]
