"""A loaded model: onnxruntime finds the leaf, and everything else is a look-up."""

from functools import cached_property, partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from whytree.encoding.encoder import Encoder
from whytree.errors import ModelFileError
from whytree.model.columns import UNSEEN, CategoryColumn, Floats, Indexes
from whytree.model.conditions import Range, Term, subject
from whytree.model.description import ModelDescription
from whytree.store import model_file as file


class Model:
    """Enters the file's graph at its tree: dicts encode categories faster than the graph's own operators."""

    def __init__(self, data: bytes) -> None:
        self.description, operator = file.deserialize(data)
        try:
            self.encoder = Encoder(self.description)
            self._run = open_session(_tree_graph(operator, self.encoder.width)).run
            agrees = self._agrees_with_rules(probe_rows(self.description, 32))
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
        return np.array([node.value for node in self.description.tree.nodes])

    @cached_property
    def outcomes(self) -> Indexes:
        return np.array([node.outcome for node in self.description.tree.nodes], np.intp)

    def leaves(self, matrix: Floats) -> Indexes:
        found: Indexes = self._run(["leaf"], {"rows": matrix})[0].ravel().astype(np.intp)
        return found

    def _agrees_with_rules(self, matrix: Floats) -> bool:
        walked = [
            self.description.tree.walk(partial(self.description.value, row))
            for row in matrix.tolist()
        ]
        return bool(self.leaves(matrix).tolist() == walked)


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = (
        1  # the default pool ignores container limits
    )
    options.enable_cpu_mem_arena = False  # an arena keeps a large batch's memory
    options.enable_mem_pattern = False  # and this keeps a plan for every batch size
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def probe_rows(description: ModelDescription, count: int) -> Floats:
    """Encoded rows made of the awkward values: on and just past the thresholds, missing and unseen."""
    choices: list[list[float]] = [[0.0] if term else [np.nan] for _, term in description.features]
    for place, column in enumerate(description.columns):
        if isinstance(column, CategoryColumn):
            choices[place] += UNSEEN, *range(len(column.categories))
    for node in description.tree.nodes[:: 1 + len(description.tree.nodes) // (32 * count)]:
        for branch in node.branches:
            if isinstance(test := branch.condition, Range | Term) and test.at_most is not None:
                choices[description.features[subject(test)]] += (
                    test.at_most,
                    np.nextafter(test.at_most, np.inf),
                )
    random = np.random.default_rng(0)
    return np.column_stack([random.choice(values, count) for values in choices])


def _tree_graph(operator: onnx.NodeProto, width: int) -> bytes:
    node = helper.make_node("TreeEnsemble", ["rows"], ["leaf"], domain="ai.onnx.ml")
    node.attribute.extend(operator.attribute)
    rows = helper.make_tensor_value_info("rows", onnx.TensorProto.DOUBLE, [None, width])
    leaf = helper.make_tensor_value_info("leaf", onnx.TensorProto.DOUBLE, [None, 1])
    opsets = [helper.make_opsetid(*opset) for opset in file.OPSETS.items()]
    graph = helper.make_graph([node], "tree", [rows], [leaf])
    return bytes(
        helper.make_model(
            graph, opset_imports=opsets, ir_version=file.IR_VERSION
        ).SerializeToString()
    )
