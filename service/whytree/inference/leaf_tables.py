"""Adds up the leaves of small trees from tables, over twice as fast as walking the trees.

A walk is slow because the processor cannot guess its turns. Here a tree's leaves are the bits of
one integer, leftmost first. A split that a row fails rules out the leaves of its left branch, and
the row's leaf is the first that is never ruled out. So a table for each feature holds the leaves
that each range of its values leaves standing, in every tree, and onnxruntime combines the tables.
The method is QuickScorer's (Lucchese and others, 2015).
"""

from functools import partial, reduce
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from whytree.inference.runtime import as_model, open_session
from whytree.model.columns import Floats, Indexes
from whytree.model.trees import NO_SET, Trees

FEWEST_ROWS = 8  # fewer are walked faster
MOST_LEAVES = 64  # in a tree
FEATURES_PER_STEP = 5  # whose tables take as long as one step of a walk
MOST_TABLE_BYTES = 2**24
MOST_RANGES = 2**14  # which bounds the time to fill the tables
_BYTES_AT_ONCE = 2**18  # of leaves' bits, so that they stay in the processor's cache

# The top bits of such a number, times a single bit, differ for every bit.
_DE_BRUIJN = {32: 0x077CB531, 64: 0x03F79D71B4CB0A89}


def tables_for(trees: Trees, output_count: int) -> "LeafTables | None":
    """Returns the tables for some trees, or None if they would be too large or no faster."""
    leaf_counts = np.diff(trees.first_leaves)
    if leaf_counts.max() > MOST_LEAVES or trees.values.shape[1] > 1:
        return None
    features = np.unique(trees.features).tolist()
    steps = np.log2(leaf_counts).mean()
    if not 0 < len(features) <= FEATURES_PER_STEP * steps:
        return None
    edges = {feature: _edges(trees, feature) for feature in features}
    range_count = sum(map(len, edges.values()))
    layout = _Layout(trees, output_count)
    table_bytes = range_count * layout.row_bytes + 8 * layout.slot_count * layout.bits
    if range_count > MOST_RANGES or table_bytes > MOST_TABLE_BYTES:
        return None
    return LeafTables(layout, edges)


class LeafTables:
    """Gives the same sums as the tree operator, to the last bit, for two rows or more."""

    def __init__(self, layout: "_Layout", edges: dict[int, Floats]) -> None:
        self._edges = [(f"ranges{feature}", feature, cuts) for feature, cuts in edges.items()]
        tables = {name: layout.table(feature, cuts) for name, feature, cuts in self._edges}
        self._run = open_session(as_model(_graph(layout, tables)).SerializeToString()).run
        self._rows_at_once = max(16, _BYTES_AT_ONCE // layout.row_bytes)

    def sum(self, matrix: Floats) -> Floats:
        """Returns each encoded row's sum of leaves, for each raw output."""
        if len(matrix) > self._rows_at_once:
            parts = np.array_split(matrix, 1 + len(matrix) // self._rows_at_once)
            return np.concatenate([self.sum(part) for part in parts])
        ranges = {name: cuts.searchsorted(matrix[:, place]) for name, place, cuts in self._edges}
        sums: Floats = self._run(["output"], ranges)[0]
        return sums


def _edges(trees: Trees, feature: int) -> Floats:
    """Returns the upper ends of the ranges within which no split tells a feature's values apart.

    The last is infinity. A blank sorts after that, into a range of its own.
    """
    on_feature = trees.features == feature
    set_numbers = np.unique(trees.set_numbers[on_feature & (trees.set_numbers != NO_SET)])
    around_codes = [trees.sets[number] + step for number in set_numbers for step in (-1, 0, 1)]
    cuts = np.unique(np.concatenate([trees.thresholds[on_feature], *around_codes]))
    return np.append(cuts[np.isfinite(cuts)], np.inf)


class _Layout:
    """Gives each tree a slot, in rounds of one for each output, and each of its leaves a bit."""

    def __init__(self, trees: Trees, output_count: int) -> None:
        self._trees = trees
        self._leaf_counts = np.diff(trees.first_leaves)
        self.output_count = output_count
        self.bits = 32 if self._leaf_counts.max() <= 32 else 64
        self.dtype = np.dtype(f"uint{self.bits}")

        rounds = np.zeros(len(trees), np.intp)
        for output in range(output_count):
            is_its = trees.outputs == output
            rounds[is_its] = np.arange(np.count_nonzero(is_its))
        self._slots = rounds * output_count + trees.outputs
        self.round_count = int(rounds.max()) + 1
        self.slot_count = self.round_count * output_count
        self.row_bytes = self.slot_count * self.dtype.itemsize

        # Multiplying a leaf's bit by the one, and shifting it by the other, gives its key.
        self.multiplier = np.array(_DE_BRUIJN[self.bits], self.dtype)
        self.shift = np.array(self.bits - (self.bits - 1).bit_length(), self.dtype)

    def table(self, feature: int, edges: Floats) -> np.ndarray:
        """Returns the leaves left standing in each slot, for each range of a feature's values."""
        trees = self._trees
        splits = np.flatnonzero(trees.features == feature)
        tree_numbers = np.repeat(np.arange(len(trees)), self._leaf_counts - 1)[splits]
        slots = self._slots[tree_numbers]
        # A branch's leaves run from its own first leaf to its sibling's.
        starts = trees.first_leaves[tree_numbers]
        first_on_left = self._bit(trees.first_leaves_under(trees.left[splits]) - starts)
        first_on_right = self._bit(trees.first_leaves_under(trees.right[splits]) - starts)
        standing = ~(first_on_right - first_on_left)

        past_the_cuts = np.nextafter(edges[:-1].max(initial=0), np.inf)
        examples = [*edges[:-1].tolist(), past_the_cuts, np.nan]
        table = ~np.zeros((len(examples), self.slot_count), self.dtype)
        for row, example in zip(table, examples, strict=True):
            goes_right = ~trees.goes_left(splits, np.full(len(splits), example))
            np.bitwise_and.at(row, slots[goes_right], standing[goes_right])
        return table

    def values_by_key(self) -> Floats:
        """Returns each leaf's value, by its tree's slot and its own key."""
        trees = self._trees
        tree_numbers = np.repeat(np.arange(len(trees)), self._leaf_counts)
        places = np.arange(len(trees.values)) - trees.first_leaves[tree_numbers]
        keys = (self._bit(places) * self.multiplier) >> self.shift
        values = np.zeros((self.slot_count, self.bits))
        values[self._slots[tree_numbers], keys] = trees.values[:, 0]
        return values

    def _bit(self, places: Indexes) -> np.ndarray:
        return np.asarray(np.ones(1, self.dtype) << places.astype(self.dtype))


def _graph(layout: _Layout, tables: dict[str, np.ndarray]) -> onnx.GraphProto:
    """Returns the graph from each feature's range, under its table's name, to the sums."""
    kinds = onnx.TensorProto
    inputs = [helper.make_tensor_value_info(name, kinds.INT64, [None]) for name in tables]
    output = helper.make_tensor_value_info("output", kinds.DOUBLE, [None, None])
    graph = helper.make_graph([], "tables", inputs, [output])

    def add(operator: str, *operands: str | np.ndarray, **attributes: Any) -> str:
        """Adds an operator on earlier results or constants, and returns its result's name."""
        result = f"step{len(graph.node)}"
        names: list[str] = []
        for operand in operands:
            if isinstance(operand, str):
                names.append(operand)
                continue
            constant = numpy_helper.from_array(operand, f"{result}.{len(names)}")
            graph.initializer.append(constant)
            names.append(constant.name)
        graph.node.append(helper.make_node(operator, names, [result], **attributes))
        return result

    # Listed in this order, each look-up runs just before it is needed, so few are held at once.
    by_feature = [add("Gather", table, name) for name, table in tables.items()]
    standing = reduce(partial(add, "BitwiseAnd"), by_feature)
    first = add("BitwiseAnd", standing, add("Sub", np.zeros((), layout.dtype), standing))
    keys = add("BitShift", add("Mul", first, layout.multiplier), layout.shift, direction="RIGHT")
    # With the trees on the first axis, they are added one after another, as the operator does.
    keys = add("Transpose", add("Cast", keys, to=kinds.INT32))
    values = add("GatherElements", layout.values_by_key(), keys, axis=1)
    rounds = add("Reshape", values, np.array([layout.round_count, layout.output_count, -1]))
    add("Transpose", add("ReduceSum", rounds, np.array([0]), keepdims=0))
    graph.node[-1].output[0] = "output"
    return graph
