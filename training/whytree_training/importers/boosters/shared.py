"""What the readers of all three libraries have in common."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from whytree.errors import LimitError, MalformedError, WhytreeError, quoted
from whytree.model.ensemble import Link
from whytree.model.tree_builder import NO_CHILD, NodeArrays, build_trees
from whytree.model.trees import MAX_TREES
from whytree_training.files.header import MAX_COLUMNS
from whytree_training.importers.source_ensemble import SourceEnsemble

# The sample's values by column. They settle what a library's file leaves open.
SampleColumns = Mapping[str, Sequence[Any] | np.ndarray]


@contextmanager
def reading(library: str) -> Iterator[None]:
    """Turns whatever goes wrong in taking a file apart into one clear error."""
    try:
        with np.errstate(all="ignore"):  # `finished` looks for numbers that are not finite
            yield
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
        fault = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise MalformedError(
            f"This {library} model is damaged or incomplete ({fault:.150}). "
            "Save it again with save_model."
        ) from None


def refusal(library: str, what: str, remedy: str) -> WhytreeError:
    """Returns the error for a sound model that cannot be served exactly."""
    return WhytreeError(
        f"This {library} model has {what}, which whytree cannot serve exactly. {remedy}"
    )


def link_of(library: str, objective: str, links: Mapping[str, Link]) -> Link:
    """Returns an objective's link. Refuses an objective that is not listed."""
    if objective not in links:
        remedy = f"It serves these: {', '.join(links)}."
        raise refusal(library, f"the objective {quoted(objective)}", remedy)
    return links[objective]


def check_size(*, trees: int, features: int, outputs: int) -> None:
    """Refuses counts that are out of bounds, before anything of their size is made."""
    if trees > MAX_TREES:
        raise LimitError(f"The model has {trees:,} trees; the limit is {MAX_TREES:,}.")
    if features > MAX_COLUMNS:
        raise LimitError(f"The model has {features:,} features; the limit is {MAX_COLUMNS:,}.")
    if min(trees, features, outputs) < 1 or outputs > MAX_TREES:
        raise ValueError(
            f"its trees, features and outputs number {trees}, {features} and {outputs}"
        )


def finished(source: SourceEnsemble) -> SourceEnsemble:
    """Returns a reader's result, checked, and with one output if it has two classes."""
    if (source.link == "softmax") != (len(source.base) > 1) or not np.isfinite(source.base).all():
        raise ValueError("its base score does not suit its objective")
    if source.feature_names and len(source.feature_names) != source.feature_count:
        raise ValueError("its features and their names differ in number")
    for tree in source.trees:
        _check_tree(tree, source)
    category_counts = {feature: len(labels) for feature, labels in source.categories.items()}
    build_trees(source.trees, category_counts)  # raises unless the nodes form trees within limits
    return _as_logistic(source) if len(source.base) == 2 else source


def _check_tree(tree: NodeArrays, source: SourceEnsemble) -> None:
    """Raises ValueError unless a tree's arrays agree with each other and with its model."""
    by_node = (tree.right, tree.features, tree.thresholds, tree.missing_left, tree.values)
    if any(len(array) != len(tree.left) for array in (*by_node, tree.covers)):
        raise ValueError("a tree's lists differ in length")
    if not 0 <= tree.output < len(source.base):
        raise ValueError("a tree is for a class that the model does not have")

    is_split = tree.left != NO_CHILD
    features = tree.features[is_split]
    if ((features < 0) | (features >= source.feature_count)).any():
        raise ValueError("a split tests a feature that the model does not have")
    if np.isnan(tree.thresholds[is_split]).any():
        raise ValueError("a split has no threshold")
    on_categories = np.flatnonzero(is_split & np.isin(tree.features, list(source.categories)))
    if set(on_categories.tolist()) != set(tree.left_codes):
        raise ValueError("a feature is split both as a number and as a category")
    for node, codes in tree.left_codes.items():
        if max(codes, default=0) >= len(source.categories[int(tree.features[node])]):
            raise ValueError("a split lists a category that its feature does not have")

    covers = tree.covers[~is_split]
    is_finite = np.isfinite(tree.values[~is_split]).all() and np.isfinite(covers).all()
    if not is_finite or (covers < 0).any():
        raise ValueError("a leaf's value or weight is not a usable number")


def _as_logistic(source: SourceEnsemble) -> SourceEnsemble:
    """Returns a softmax over two classes as the log-odds of the second, which is the same."""
    trees = []
    for tree in source.trees:
        if tree.values.ndim == 2:
            values = tree.values[:, 1] - tree.values[:, 0]
        else:
            values = tree.values if tree.output == 1 else -tree.values
        trees.append(replace(tree, values=values, output=0))
    return replace(source, trees=trees, link="logistic", base=(source.base[1] - source.base[0],))
