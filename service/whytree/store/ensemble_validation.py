"""Checks that an ensemble is sound. Each check raises ValueError with the fault.

onnxruntime and the compiled code for contributions follow these arrays without any checks.
"""

import numpy as np

from whytree.model.columns import CategoryColumn, DateColumn
from whytree.model.ensemble import EnsembleDescription, Link
from whytree.model.trees import MAX_DEPTH, MAX_LEAVES, MAX_TREES, NO_SET, Trees

_CODES_IN_A_PART = 24  # hours are the most


def check_ensemble(description: EnsembleDescription) -> None:
    """Checks the trees' shape, what they test, and what they add up to."""
    trees = description.ensemble.trees
    _check_lengths(trees)
    _check_layout(trees)
    _check_tests(description)
    _check_outputs(description)


def _check_lengths(trees: Trees) -> None:
    """Checks that the arrays by split, and those by leaf, agree in length."""
    if not 0 < len(trees) <= MAX_TREES or len(trees.covers) > MAX_LEAVES:
        raise ValueError(f"it must have 1 to {MAX_TREES:,} trees and at most {MAX_LEAVES:,} leaves")
    by_split = (
        trees.features,
        trees.thresholds,
        trees.set_numbers,
        trees.missing_left,
        trees.right,
    )
    splits_agree = all(array.shape == trees.left.shape for array in by_split)
    leaves_agree = trees.values.ndim == 2 and trees.covers.shape == trees.values.shape[:1]
    if not splits_agree or not leaves_agree:
        raise ValueError("its arrays differ in length")


def _check_layout(trees: Trees) -> None:
    """Checks that the nodes form trees, numbered depth first."""
    split_count = len(trees.left)
    pointers = np.sort(np.concatenate([trees.roots, trees.left, trees.right]))
    if not np.array_equal(pointers, np.arange(-len(trees.values), split_count)):
        raise ValueError("its nodes do not join up")

    levels = []
    for splits in trees.levels():  # each node has one parent, so this meets no loop
        levels.append(splits)
        if len(levels) > MAX_DEPTH:
            raise ValueError(f"a tree is over {MAX_DEPTH:,} levels deep")
    if sum(map(len, levels)) != split_count:
        raise ValueError("its graph has a loop")
    if not _is_depth_first(trees, levels):
        raise ValueError("its nodes are out of order")


def _is_depth_first(trees: Trees, levels: list[np.ndarray]) -> bool:
    """Returns whether every pointer is the one that depth-first numbering would give."""
    leaf_counts = np.zeros(len(trees.left) + 1, np.intp)

    def leaves_under(pointers: np.ndarray) -> np.ndarray:
        return np.where(pointers < 0, 1, leaf_counts[pointers.clip(0)])

    for splits in reversed(levels):
        leaf_counts[splits] = leaves_under(trees.left[splits]) + leaves_under(trees.right[splits])

    # Walk down with the first leaf and the first split that each subtree should have.
    pointers = trees.roots
    first_leaves = np.cumsum(leaves_under(pointers)) - leaves_under(pointers)
    first_splits = first_leaves - np.arange(len(trees))
    while len(pointers):
        if not np.array_equal(pointers, np.where(pointers < 0, ~first_leaves, first_splits)):
            return False
        splits = pointers[pointers >= 0]
        first_leaves = first_leaves[pointers >= 0]
        on_left = leaves_under(trees.left[splits])
        pointers = np.concatenate([trees.left[splits], trees.right[splits]])
        first_leaves = np.concatenate([first_leaves, first_leaves + on_left])
        first_splits = np.concatenate([splits + 1, splits + on_left])
    return True


def _check_tests(description: EnsembleDescription) -> None:
    """Checks that each split tests a feature that exists, in a way that suits it."""
    trees = description.ensemble.trees
    in_range = (trees.features >= 0) & (trees.features < len(description.features))
    if not in_range.all() or np.isnan(trees.thresholds).any():
        raise ValueError("a split tests a column that it does not have, or has no threshold")

    code_counts = np.zeros(len(description.features), np.intp)
    is_category = np.zeros(len(description.features), bool)
    for feature, (name, detail) in enumerate(description.subjects):
        column = description.by_name[name]
        if isinstance(column, CategoryColumn):
            code_counts[feature] = len(column.categories)
            is_category[feature] = True
        elif isinstance(column, DateColumn) and detail:
            code_counts[feature] = _CODES_IN_A_PART

    if any(not len(codes) or codes[0] < 0 or (np.diff(codes) <= 0).any() for codes in trees.sets):
        raise ValueError("a set of categories is empty or out of order")
    on_sets = trees.set_numbers != NO_SET
    last_codes = np.array([codes[-1] for codes in trees.sets], np.intp)
    if (last_codes[trees.set_numbers[on_sets]] >= code_counts[trees.features[on_sets]]).any():
        raise ValueError("a split lists a category that its column does not have")
    if (is_category[trees.features] & ~on_sets & (trees.thresholds != -np.inf)).any():
        raise ValueError("a split compares a category with a threshold")


def _check_outputs(description: EnsembleDescription) -> None:
    """Checks that the leaves and the link give a finite answer of the target's kind."""
    ensemble = description.ensemble
    trees = ensemble.trees
    class_count = len(description.target.classes)
    last_outputs = trees.outputs.astype(np.intp) + trees.values.shape[1]
    outputs_exist = (trees.outputs >= 0).all() and (last_outputs <= len(ensemble.base)).all()
    output_count = _output_count(ensemble.link, class_count)
    widths_fit = trees.values.shape[1] in (1, output_count)
    if len(ensemble.base) != output_count or not outputs_exist or not widths_fit:
        raise ValueError("its leaves do not match its classes")

    numbers = (trees.values, trees.covers, ensemble.base, ensemble.divisor)
    if not all(np.isfinite(each).all() for each in numbers):
        raise ValueError("a leaf's value or weight is not a finite number")
    if (trees.covers < 0).any() or ensemble.divisor <= 0:
        raise ValueError("a leaf's weight is negative")
    if description.target.positive not in (None, *range(class_count)):
        raise ValueError("its positive class is not one of its classes")
    if np.shape(description.costs) not in ((0,), (class_count, class_count)):
        raise ValueError("its costs do not match its classes")


def _output_count(link: Link, class_count: int) -> int | None:
    """Returns how many raw outputs a link takes, or None if it does not suit so many classes."""
    if not class_count:
        return 1 if link in ("identity", "log") else None
    if link in ("logistic", "share") and class_count == 2:
        return 1
    if link == "softmax" or (link == "share" and class_count > 2):
        return class_count
    return None
