"""A loaded model: onnxruntime finds the leaf, and everything else is a look-up."""

from functools import cached_property, partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from whytree.errors import ModelFileError
from whytree.model import file
from whytree.model.card import Card
from whytree.model.columns import UNSEEN, CategoryColumn, Floats, Indexes
from whytree.model.conditions import Range, Term, subject
from whytree.model.encoder import Encoder


class Model:
    """Enters the file's graph at its tree: dicts encode categories faster than the graph's own operators."""

    def __init__(self, data: bytes) -> None:
        self.card, operator = file.unseal(data)
        try:
            self.encoder = Encoder(self.card)
            self._run = open_session(_tree_graph(operator, self.encoder.width)).run
            agrees = self._agrees_with_rules(probe_rows(self.card, 32))
        except OSError:  # the machine's fault, not the file's
            raise
        except Exception as error:  # onnxruntime's errors share no other base
            file.raise_if_out_of_memory(error)
            raise ModelFileError(f"its graph does not run: {error}") from None
        if not agrees:
            raise ModelFileError("its graph and its rules disagree")

    @classmethod
    def open(cls, path: Path) -> "Model":
        try:
            return cls(file.read(path))
        except ModelFileError as error:
            raise ModelFileError(f"Cannot load {path}: {error}.") from None
        except OSError as error:
            raise ModelFileError(f"Cannot load {path}: {error.strerror}.") from None

    @cached_property
    def values(self) -> Floats:
        """Each node's probabilities, or its number."""
        return np.array([node.value for node in self.card.tree.nodes])

    @cached_property
    def outcomes(self) -> Indexes:
        return np.array([node.outcome for node in self.card.tree.nodes], np.intp)

    def leaves(self, matrix: Floats) -> Indexes:
        found: Indexes = self._run(["leaf"], {"rows": matrix})[0].ravel().astype(np.intp)
        return found

    def _agrees_with_rules(self, matrix: Floats) -> bool:
        walked = [self.card.tree.walk(partial(self.card.value, row)) for row in matrix.tolist()]
        return bool(self.leaves(matrix).tolist() == walked)


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # the default pool ignores container limits
    options.enable_cpu_mem_arena = False  # an arena keeps a large batch's memory
    options.enable_mem_pattern = False  # and this keeps a plan for every batch size
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def probe_rows(card: Card, count: int) -> Floats:
    """Encoded rows made of the awkward values: on and just past the thresholds, missing and unseen."""
    choices: list[list[float]] = [[0.0] if term else [np.nan] for _, term in card.features]
    for place, column in enumerate(card.columns):
        if isinstance(column, CategoryColumn):
            choices[place] += UNSEEN, *range(len(column.categories))
    for node in card.tree.nodes[:: 1 + len(card.tree.nodes) // (32 * count)]:
        for branch in node.branches:
            if isinstance(test := branch.condition, Range | Term) and test.at_most is not None:
                choices[card.features[subject(test)]] += test.at_most, np.nextafter(test.at_most, np.inf)
    random = np.random.default_rng(0)
    return np.column_stack([random.choice(values, count) for values in choices])


def _tree_graph(operator: onnx.NodeProto, width: int) -> bytes:
    node = helper.make_node("TreeEnsemble", ["rows"], ["leaf"], domain="ai.onnx.ml")
    node.attribute.extend(operator.attribute)
    rows = helper.make_tensor_value_info("rows", onnx.TensorProto.DOUBLE, [None, width])
    leaf = helper.make_tensor_value_info("leaf", onnx.TensorProto.DOUBLE, [None, 1])
    opsets = [helper.make_opsetid(*opset) for opset in file.OPSETS.items()]
    graph = helper.make_graph([node], "tree", [rows], [leaf])
    return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=file.IR_VERSION).SerializeToString())
