"""Tests rows against splits in compiled code, as `Trees.goes_left` does in NumPy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whytree.compiled import compiled_helper
from whytree.explain.shap.layout import Unsigned, read_only
from whytree.model.columns import Floats, Indexes
from whytree.model.trees import NO_SET, Integers, Trees

MASK_BITS = 64


class Conditions(NamedTuple):
    """What decides the branch that a row takes at each split."""

    # By split, as in `Trees`.
    features: Unsigned
    thresholds: Floats
    set_numbers: Integers
    missing_left: NDArray[np.bool_]
    # By set.
    masks: NDArray[np.uint64]  # a bit for each of its codes below MASK_BITS
    first_codes: Indexes  # where it starts in `codes`, and then where the last set ends
    codes: Indexes


def conditions_of(trees: Trees) -> Conditions:
    """Returns the trees' conditions, sharing their arrays."""
    sizes = np.array([len(codes) for codes in trees.sets], np.intp)
    codes = np.concatenate([np.empty(0, np.intp), *trees.sets])
    owners = np.repeat(np.arange(len(sizes)), sizes)
    is_low = codes < MASK_BITS
    masks = np.zeros(len(sizes), np.uint64)
    np.bitwise_or.at(masks, owners[is_low], np.uint64(1) << codes[is_low].astype(np.uint64))
    return Conditions(
        features=read_only(trees.features, np.int32).view(np.uint32),
        thresholds=read_only(trees.thresholds, np.float64),
        set_numbers=read_only(trees.set_numbers, np.int32),
        missing_left=read_only(trees.missing_left, np.bool_),
        masks=masks,
        first_codes=np.append(0, np.cumsum(sizes)),
        codes=codes,
    )


@compiled_helper
def going_left(conditions: Conditions, split: np.uintp, cells: Floats, row_count: int) -> int:
    """Returns a bit for each row that belongs on a split's left. `cells` is by feature and row."""
    feature = conditions.features[split]
    threshold = conditions.thresholds[split]
    set_number = conditions.set_numbers[split]
    missing_left = conditions.missing_left[split]
    bits = 0
    for row in range(row_count):
        value = cells[feature, row]
        if set_number == NO_SET:
            # Bit operators, because a processor cannot guess which way `and` and `or` would jump.
            goes_left = (value <= threshold) | (np.isnan(value) & missing_left)
        elif np.isnan(value):
            goes_left = missing_left
        else:
            goes_left = _is_in_set(conditions, set_number, int(value))
        bits |= goes_left << row
    return bits


@compiled_helper
def _is_in_set(conditions: Conditions, set_number: int, code: int) -> bool:
    """Returns whether a set has a code: by its mask if the code is small, or else by bisection."""
    if 0 <= code < MASK_BITS:
        return bool(conditions.masks[set_number] >> np.uint64(code) & np.uint64(1))
    low = conditions.first_codes[set_number]
    high = conditions.first_codes[set_number + 1]
    while high - low > 1:
        middle = (low + high) // 2
        if conditions.codes[middle] <= code:
            low = middle
        else:
            high = middle
    return bool(conditions.codes[low] == code)
