"""Runs a model's tree operator in onnxruntime, and finds a single tree's leaves with it."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from whytree.errors import ModelFileError
from whytree.model.calendar import PART_VALUES
from whytree.model.columns import UNSEEN, CategoryColumn, DateColumn, Floats, Indexes
from whytree.model.conditions import Range, Term, subject
from whytree.model.description import ModelDescription, TreeDescription
from whytree.store import model_file

PROBE_ROWS = 32
PROBED_NODES = 1024  # about; a larger tree is sampled


class LeafFinder:
    """Runs a model file's tree operator by itself, once it is seen to agree with the rules."""

    def __init__(self, description: TreeDescription, operator: onnx.NodeProto) -> None:
        with loading_graph():
            self._run = open_operator(operator, len(description.features)).run
            probes = random_rows(description, _sampled_cuts(description))
            agrees = self.find(probes).tolist() == _walk_rules(description, probes)
        if not agrees:
            raise ModelFileError("its graph and its rules disagree")

    def find(self, matrix: Floats) -> Indexes:
        """Returns each encoded row's leaf."""
        leaves: Indexes = self._run(["output"], {"rows": matrix})[0].ravel().astype(np.intp)
        return leaves


@contextmanager
def loading_graph() -> Iterator[None]:
    """Reports a failure in the block as the file's fault, unless it is the machine's."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:  # onnxruntime's errors share no other base
        model_file.raise_if_out_of_memory(error)
        raise ModelFileError(f"its graph does not run: {error}") from None


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    """Returns a session that uses one thread and keeps no memory between runs."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the default pool ignores a container's limits
    options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # an arena keeps a large batch's memory
    options.enable_mem_pattern = False  # and this keeps a plan for every batch size
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def open_operator(operator: onnx.NodeProto, width: int) -> onnxruntime.InferenceSession:
    """Returns a session of a tree operator alone, from encoded `rows` to its `output`."""
    rows = helper.make_tensor_value_info("rows", onnx.TensorProto.DOUBLE, [None, width])
    output = helper.make_tensor_value_info("output", onnx.TensorProto.DOUBLE, [None, None])
    model = as_model(helper.make_graph([], "trees", [rows], [output]))
    node = model.graph.node.add(
        op_type="TreeEnsemble", input=["rows"], output=["output"], domain="ai.onnx.ml"
    )
    node.attribute.extend(operator.attribute)
    return open_session(model.SerializeToString())


def as_model(graph: onnx.GraphProto) -> onnx.ModelProto:
    """Returns a copy of a graph as a model, with the same operator sets as a model file."""
    opsets = [helper.make_opsetid(*opset) for opset in model_file.OPSETS.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=model_file.IR_VERSION)


def random_rows(description: ModelDescription, cuts: Iterable[tuple[int, float]]) -> Floats:
    """Returns encoded rows of awkward values: missing, unseen, and on and just past the cuts.

    Each cut is a feature and a threshold.
    """
    choices: list[list[float]] = [[0.0] if term else [np.nan] for _, term in description.features]
    for feature, threshold in cuts:
        if math.isfinite(threshold):
            choices[feature] += [threshold, math.nextafter(threshold, math.inf)]
    for place, column in enumerate(description.columns):
        if isinstance(column, CategoryColumn):
            choices[place] = [np.nan, UNSEEN, *range(len(column.categories))]
        elif isinstance(column, DateColumn):
            for part in column.parts:
                choices[description.features[column.name, part]] = [np.nan, *PART_VALUES[part]]
    random = np.random.default_rng(0)
    return np.column_stack([random.choice(values, PROBE_ROWS) for values in choices])


def _sampled_cuts(description: TreeDescription) -> Iterator[tuple[int, float]]:
    """Yields the feature and the threshold of some of a tree's splits."""
    nodes = description.tree.nodes
    for node in nodes[:: 1 + len(nodes) // PROBED_NODES]:
        for branch in node.branches:
            condition = branch.condition
            if isinstance(condition, Range | Term) and condition.at_most is not None:
                yield description.features[subject(condition)], condition.at_most


def _walk_rules(description: TreeDescription, matrix: Floats) -> list[int]:
    """Returns the leaf that the printed conditions lead each row to."""
    return [description.tree.walk(partial(description.value, row)) for row in matrix.tolist()]
