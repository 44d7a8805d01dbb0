"""Finds rows' leaves with onnxruntime."""

from functools import partial

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from whytree.errors import ModelFileError
from whytree.model.calendar import PART_VALUES
from whytree.model.columns import UNSEEN, CategoryColumn, DateColumn, Floats, Indexes
from whytree.model.conditions import Range, Term, subject
from whytree.model.description import ModelDescription
from whytree.store import model_file

PROBE_ROWS = 32
PROBED_NODES = 1024  # about; a larger tree is sampled


class LeafFinder:
    """Runs a model file's tree operator by itself, once it is seen to agree with the rules."""

    def __init__(self, description: ModelDescription, operator: onnx.NodeProto) -> None:
        try:
            self._run = open_session(_tree_graph(operator, len(description.features))).run
            probes = _probe_rows(description)
            agrees = self.find(probes).tolist() == _walk_rules(description, probes)
        except OSError:  # the machine's fault, not the file's
            raise
        except Exception as error:  # onnxruntime's errors share no other base
            model_file.raise_if_out_of_memory(error)
            raise ModelFileError(f"its graph does not run: {error}") from None
        if not agrees:
            raise ModelFileError("its graph and its rules disagree")

    def find(self, matrix: Floats) -> Indexes:
        """Returns each encoded row's leaf."""
        leaves: Indexes = self._run(["leaf"], {"rows": matrix})[0].ravel().astype(np.intp)
        return leaves


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    """Returns a session that uses one thread and keeps no memory between runs."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the default pool ignores a container's limits
    options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # an arena keeps a large batch's memory
    options.enable_mem_pattern = False  # and this keeps a plan for every batch size
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _tree_graph(operator: onnx.NodeProto, width: int) -> bytes:
    """Returns a graph of the tree operator alone, from encoded rows to leaves."""
    node = helper.make_node("TreeEnsemble", ["rows"], ["leaf"], domain="ai.onnx.ml")
    node.attribute.extend(operator.attribute)
    rows = helper.make_tensor_value_info("rows", onnx.TensorProto.DOUBLE, [None, width])
    leaf = helper.make_tensor_value_info("leaf", onnx.TensorProto.DOUBLE, [None, 1])
    opsets = [helper.make_opsetid(*opset) for opset in model_file.OPSETS.items()]
    graph = helper.make_graph([node], "tree", [rows], [leaf])
    model = helper.make_model(graph, opset_imports=opsets, ir_version=model_file.IR_VERSION)
    return bytes(model.SerializeToString())


def _probe_rows(description: ModelDescription) -> Floats:
    """Returns encoded rows of awkward values: on and just past thresholds, missing and unseen."""
    choices: list[list[float]] = [[0.0] if term else [np.nan] for _, term in description.features]
    for place, column in enumerate(description.columns):
        if isinstance(column, CategoryColumn):
            choices[place] += [UNSEEN, *range(len(column.categories))]
        elif isinstance(column, DateColumn):
            for part in column.parts:
                choices[description.features[column.name, part]] = [np.nan, *PART_VALUES[part]]
    nodes = description.tree.nodes
    for node in nodes[:: 1 + len(nodes) // PROBED_NODES]:
        for branch in node.branches:
            condition = branch.condition
            if isinstance(condition, Range | Term) and condition.at_most is not None:
                feature = description.features[subject(condition)]
                choices[feature] += [condition.at_most, np.nextafter(condition.at_most, np.inf)]
    random = np.random.default_rng(0)
    return np.column_stack([random.choice(values, PROBE_ROWS) for values in choices])


def _walk_rules(description: ModelDescription, matrix: Floats) -> list[int]:
    """Returns the leaf that the printed conditions lead each row to."""
    return [description.tree.walk(partial(description.value, row)) for row in matrix.tolist()]
