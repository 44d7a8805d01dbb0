"""Reads LightGBM's text file."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

import msgspec
import numpy as np

from whytree.model.columns import UNSEEN
from whytree.model.description import Label
from whytree.model.ensemble import Link
from whytree.model.tree_builder import NO_CHILD, NodeArrays
from whytree_training.importers.boosters import shared
from whytree_training.importers.boosters.blank_values import BlankRange, with_blank_range
from whytree_training.importers.boosters.lightgbm_features import Feature, read_features
from whytree_training.importers.source_ensemble import SourceEnsemble, unreal_rates_notice
from whytree_training.learners.scikit_learn_trees import bit_set_members

LIBRARY = "LightGBM"
LINKS: dict[str, Link] = {
    "binary": "logistic",
    "cross_entropy": "logistic",
    "multiclass": "softmax",
    "regression": "identity",
    "regression_l1": "identity",
    "huber": "identity",
    "fair": "identity",
    "quantile": "identity",
    "mape": "identity",
    "poisson": "log",
    "gamma": "log",
    "tweedie": "log",
}

# LightGBM reads any number this close to zero as zero.
_NEARLY_ZERO = float(np.float32(1e-35))
_ZEROS = BlankRange(math.nextafter(-_NEARLY_ZERO, -math.inf), _NEARLY_ZERO)

# The bits of a split's `decision_type`.
_ON_CATEGORY = 0b0001
_DEFAULT_LEFT = 0b0010
_ZERO_IS_MISSING = 0b0100
_NAN_IS_MISSING = 0b1000

Fields = Mapping[str, str]


def read_lightgbm(content: bytes, sample: shared.SampleColumns) -> SourceEnsemble:
    """Returns the model in a file that `Booster.save_model` wrote."""
    with shared.reading(LIBRARY):
        text = content.decode().replace("\r\n", "\n")
        body, end_mark, footer = text.partition("\nend of trees\n")
        if not end_mark:
            raise ValueError("it stops before its last tree")
        header_text, *tree_texts = body.split("\nTree=")
        header = _fields(header_text)
        output_count = int(header["num_tree_per_iteration"])
        feature_count = int(header["max_feature_idx"]) + 1
        shared.check_size(trees=len(tree_texts), features=feature_count, outputs=output_count)
        if "tree_sizes" in header and len(header["tree_sizes"].split()) != len(tree_texts):
            raise ValueError("it does not have as many trees as it says")

        link, scale = _read_objective(header)
        parameters = dict(re.findall(r"^\[(\w+): (.*)\]$", footer, re.MULTILINE))
        features = read_features(header, parameters, _pandas_categories(footer), sample)
        marked_trees = [
            _read_tree(_fields(tree_text), features, scale, number % output_count)
            for number, tree_text in enumerate(tree_texts)
        ]
        trees = with_blank_range(marked_trees, _ZEROS, "zero_as_missing")
        names = tuple(feature.name for feature in features)
        is_unnamed = names == tuple(f"Column_{number}" for number in range(feature_count))
        source = SourceEnsemble(
            library=LIBRARY,
            trees=[_with_ordered_categories(tree, features) for tree in trees],
            link=link,
            base=(0.0,) * output_count,  # the first trees' leaves include it
            divisor=len(trees) / output_count if "average_output" in header else 1.0,
            feature_count=feature_count,
            feature_names=None if is_unnamed else names,
            categories={
                number: feature.labels for number, feature in enumerate(features) if feature.labels
            },
            warnings=_warnings(parameters) if link == "logistic" else (),
        )
        return shared.finished(source)


def _fields(text: str) -> Fields:
    """Returns the lines of the form key=value."""
    lines = (line.partition("=") for line in text.split("\n"))
    return {key: value for key, _, value in lines}


def _read_objective(header: Fields) -> tuple[Link, float]:
    """Returns the link, and the factor that raw outputs take before it."""
    objective, *options = header.get("objective", "custom").split(" ")
    link = shared.link_of(LIBRARY, objective, LINKS)
    if "sqrt" in options:
        raise shared.refusal(LIBRARY, "reg_sqrt", "Fit it without that option.")
    for option in options:
        if option.startswith("sigmoid:"):
            return link, float(option.removeprefix("sigmoid:"))
    return link, 1.0


def _pandas_categories(footer: str) -> list[list[Label]]:
    """Returns the categories of each column that was a pandas category, in the columns' order."""
    if "\nparameters:" in footer and "\nend of parameters" not in footer:
        raise ValueError("it stops in its parameters")
    _, key, listed = footer.rpartition("\npandas_categorical:")
    if not key:  # only the Python package writes it
        return []
    return msgspec.json.decode(listed, type=list[list[Label]] | None) or []


def _warnings(parameters: Fields) -> tuple[str, ...]:
    """Returns a warning for each setting that weights the classes."""
    defaults = {"is_unbalance": 0, "scale_pos_weight": 1}
    changed = [
        name for name, usual in defaults.items() if float(parameters.get(name, usual)) != usual
    ]
    return tuple(map(unreal_rates_notice, changed))


def _read_tree(
    fields: Fields, features: list[Feature], scale: float, output: int
) -> tuple[NodeArrays, np.ndarray]:
    """Returns a tree with its splits before its leaves, and which nodes take zero for a blank."""
    if fields.get("is_linear", "0") != "0":
        raise shared.refusal(LIBRARY, "linear trees", "Fit it without linear_tree.")
    leaf_count = int(fields["num_leaves"])
    split_count = leaf_count - 1

    def numbers(key: str, count: int, kind: type) -> np.ndarray:
        array: np.ndarray = np.array(fields[key].split() if count else [], kind)
        if len(array) != count:
            raise ValueError(f"a tree's {key} has the wrong length")
        return array

    def by_split(key: str, kind: type) -> np.ndarray:
        return np.pad(numbers(key, split_count, kind), (0, leaf_count))

    def children(key: str) -> np.ndarray:
        pointers = numbers(key, split_count, int)  # negative for a leaf
        nodes = np.where(pointers < 0, split_count + ~pointers, pointers)
        return np.pad(nodes, (0, leaf_count), constant_values=NO_CHILD)

    kinds = by_split("decision_type", int)
    tested = by_split("split_feature", int)
    thresholds = by_split("threshold", float)
    on_category = (kinds & _ON_CATEGORY) != 0
    left_codes = {}
    for node in np.flatnonzero(on_category).tolist():
        members = _set_members(fields, int(thresholds[node]))
        left_codes[node] = features[tested[node]].codes(members)

    # Where training had no blanks, a blank counts as zero. On a category, it always goes right.
    has_default = (kinds & (_ZERO_IS_MISSING | _NAN_IS_MISSING)) != 0
    missing_left = np.where(has_default, (kinds & _DEFAULT_LEFT) != 0, thresholds >= 0)
    past_zeros = np.where(thresholds < 0, _ZEROS.above, _ZEROS.at_most)
    covers = numbers("leaf_count", leaf_count, float) if split_count else np.ones(1)
    tree = NodeArrays(
        left=children("left_child"),
        right=children("right_child"),
        features=tested,
        thresholds=np.where(np.abs(thresholds) <= _NEARLY_ZERO, past_zeros, thresholds),
        missing_left=missing_left & ~on_category,
        values=np.pad(numbers("leaf_value", leaf_count, float) * scale, (split_count, 0)),
        covers=np.pad(covers, (split_count, 0)),
        left_codes=left_codes,
        output=output,
    )
    return tree, ((kinds & _ZERO_IS_MISSING) != 0) & ~on_category


def _set_members(fields: Fields, number: int) -> list[int]:
    """Returns the members of one of a tree's bit sets."""
    start, end = map(int, fields["cat_boundaries"].split()[number : number + 2])
    return bit_set_members(np.array(fields["cat_threshold"].split()[start:end], np.uint32))


def _with_ordered_categories(tree: NodeArrays, features: list[Feature]) -> NodeArrays:
    """Returns a tree with a set in place of each threshold on an ordered category's code."""
    left_codes = dict(tree.left_codes)
    for node in np.flatnonzero(tree.left != NO_CHILD).tolist():
        labels = features[tree.features[node]].labels
        if labels and node not in left_codes:
            codes = np.flatnonzero(np.arange(len(labels)) <= tree.thresholds[node]).tolist()
            # An unknown category is a blank to LightGBM.
            left_codes[node] = [*codes, UNSEEN] if tree.missing_left[node] else codes
    return replace(tree, left_codes=left_codes)
