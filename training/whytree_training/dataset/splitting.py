"""Splits rows into those to fit on and those to score: at random, by group or by time.

Rows have groups or times, never both. Rows that are all of one group or one time, as a fold of a
fold may be, are split at random.
"""

from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats, Indexes

SCORED_SHARE_OF_TIME = 0.5  # folds by time score this much, so each fits on at least the rest


class Fold(NamedTuple):
    """The rows that a model is fitted on, and the rows that it is scored on."""

    training: Indexes
    validation: Indexes


class _Groups(NamedTuple):
    """Groups of rows, numbered from 0."""

    of_row: Indexes
    sizes: Indexes
    strata: Indexes  # the rarest class in each group, or zeros


def folds(
    y: Floats,
    by_class: bool,
    seed: int,
    count: int,
    groups: Indexes | None = None,
    times: Floats | None = None,
) -> list[Fold]:
    """Returns up to `count` folds, each with the same mix of classes if `by_class`.

    Folds by time come latest first. Each fits only on earlier rows, so the earliest rows are never
    scored. Unlike scikit-learn's splitters, this accepts classes with fewer rows than folds.
    """
    if times is not None and _varies(times):
        return _folds_by_time(times, count)
    grouped = _number_groups(y, by_class, groups)
    group_count = len(grouped.sizes)
    shuffled = np.random.default_rng(seed).permutation(group_count)
    # Dealing each stratum's groups from the largest down keeps the folds of similar size.
    order = shuffled[np.lexsort((-grouped.sizes[shuffled], grouped.strata[shuffled]))]

    count = min(count, group_count)
    fold_of_group = np.empty(group_count, np.intp)
    fold_of_group[order] = np.arange(group_count) % count
    fold_of_row = fold_of_group[grouped.of_row]
    return [
        Fold(np.flatnonzero(fold_of_row != number), np.flatnonzero(fold_of_row == number))
        for number in range(count)
    ]


def held_out_share(
    y: Floats,
    by_class: bool,
    share: float,
    seed: int,
    groups: Indexes | None = None,
    times: Floats | None = None,
) -> np.ndarray:
    """Returns a mask of about this share of the rows, never all: the latest, or of each class."""
    if not round(share * len(y)):
        return np.zeros(len(y), bool)
    if times is not None and _varies(times):
        (start,) = _starts_of_latest(times, np.array([share]))
        return np.asarray(times >= start)

    grouped = _number_groups(y, by_class, groups)
    shuffled = np.random.default_rng(seed).permutation(len(grouped.sizes))
    is_chosen = np.zeros(len(shuffled), bool)
    for stratum in np.unique(grouped.strata):
        members = shuffled[grouped.strata[shuffled] == stratum]
        is_chosen[_groups_making_up(share, members, grouped.sizes)] = True
    has_real_groups = len(shuffled) < len(y)
    if has_real_groups and not is_chosen.any():  # every group is far larger than the share
        is_chosen[shuffled[grouped.sizes[shuffled].argmin()]] = True
    return is_chosen[grouped.of_row]


def _varies(values: np.ndarray) -> bool:
    """Returns whether there are at least two different values."""
    return bool((values != values[:1]).any())


def _number_groups(y: Floats, by_class: bool, groups: Indexes | None) -> _Groups:
    """Returns the groups. Without any, each row is its own."""
    if groups is not None and _varies(groups):
        _, of_row = np.unique(groups, return_inverse=True)
    else:
        of_row = np.arange(len(y))
    sizes = np.bincount(of_row)
    strata = np.zeros(len(sizes), np.intp)
    if by_class:
        classes = y.astype(np.intp)
        commonest_first = np.argsort(-np.bincount(classes), kind="stable")
        rarity = np.argsort(commonest_first)
        np.maximum.at(strata, of_row, rarity[classes])
        strata = commonest_first[strata]
    return _Groups(of_row, sizes, strata)


def _groups_making_up(share: float, members: Indexes, sizes: Indexes) -> Indexes:
    """Returns the first members that together have about this share of their rows, never all."""
    wanted = round(share * int(sizes[members].sum()))
    candidates = members[sizes[members] < 2 * wanted]  # a larger one would overshoot by itself
    midpoints = sizes[candidates].cumsum() - sizes[candidates] / 2
    chosen: Indexes = candidates[midpoints < wanted]
    return chosen[: len(members) - 1]


def _starts_of_latest(times: Floats, shares: Floats) -> Floats:
    """Returns for each share the time from which about that share of the rows are, never all."""
    distinct, counts = np.unique(times, return_counts=True)
    share_from = 1 - counts.cumsum()[:-1] / len(times)  # of each time but the earliest
    nearest = [np.abs(share_from - share).argmin() for share in shares]
    return distinct[1:][nearest]


def _folds_by_time(times: Floats, count: int) -> list[Fold]:
    """Returns folds that each score a period, and fit on all that came before it."""
    shares = SCORED_SHARE_OF_TIME * np.arange(1, count + 1) / count
    starts = np.unique(_starts_of_latest(times, shares))[::-1]
    ends = [np.inf, *starts[:-1]]
    return [
        Fold(np.flatnonzero(times < start), np.flatnonzero((times >= start) & (times < end)))
        for start, end in zip(starts, ends, strict=True)
    ]
