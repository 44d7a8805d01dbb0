"""A node's rows, sorted by each feature. They are sorted once, and stay so as nodes are split."""

from typing import NamedTuple

import numpy as np

from whytree.compiled import compiled
from whytree_training.learners.weighted_rows import SHARED

# A branch with a smaller share of its parent's entries gets a copy of its own. A view would keep
# the whole array alive while the branch waits to be split.
MIN_SHARE_FOR_VIEW = 0.25


class Entries(NamedTuple):
    """A node's rows, listed once for each feature in the order of that feature's values.

    A missing value, or an absent word, has no entry.
    """

    starts: np.ndarray  # where each feature's entries start, and then where the last one's end
    rows: np.ndarray  # each entry's row
    ranks: np.ndarray  # the rank of each entry's value among the feature's distinct ones, from 1


def divide_entries(
    entries: Entries, branch_of_row: np.ndarray, branch_count: int, sharing_branches: np.ndarray
) -> list[Entries]:
    """Returns each branch's entries. A `SHARED` row's go to each of the sharing branches."""
    feature_count = len(entries.starts) - 1
    all_starts = _starts_by_branch(
        entries.starts, entries.rows, branch_of_row, branch_count, sharing_branches
    )
    all_rows, all_ranks = _sort_by_branch(
        entries.starts, entries.rows, entries.ranks, branch_of_row, sharing_branches, all_starts
    )

    parts = []
    for branch in range(branch_count):
        starts = all_starts[branch * feature_count : (branch + 1) * feature_count + 1]
        rows = all_rows[starts[0] : starts[-1]]
        ranks = all_ranks[starts[0] : starts[-1]]
        if len(rows) < MIN_SHARE_FOR_VIEW * len(all_rows):
            rows = rows.copy()
            ranks = ranks.copy()
        parts.append(Entries(starts - starts[0], rows, ranks))
    return parts


@compiled
def _starts_by_branch(
    starts: np.ndarray,
    rows: np.ndarray,
    branch_of_row: np.ndarray,
    branch_count: int,
    sharing_branches: np.ndarray,
) -> np.ndarray:
    """Returns where each feature's entries will start in each branch, branch after branch."""
    feature_count = len(starts) - 1
    counts = np.zeros(branch_count * feature_count + 1, np.int64)  # after a leading 0
    for feature in range(feature_count):
        for entry in range(starts[feature], starts[feature + 1]):
            branch = branch_of_row[rows[entry]]
            if branch != SHARED:
                counts[branch * feature_count + feature + 1] += 1
            else:
                for branch in sharing_branches:
                    counts[branch * feature_count + feature + 1] += 1
    return np.cumsum(counts)


@compiled
def _sort_by_branch(
    starts: np.ndarray,
    rows: np.ndarray,
    ranks: np.ndarray,
    branch_of_row: np.ndarray,
    sharing_branches: np.ndarray,
    new_starts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the entries' rows and ranks, branch after branch and otherwise in the same order."""
    feature_count = len(starts) - 1
    new_rows = np.empty(new_starts[-1], np.int32)
    new_ranks = np.empty(new_starts[-1], np.int32)
    next_free = new_starts.copy()
    for feature in range(feature_count):
        for entry in range(starts[feature], starts[feature + 1]):
            row = rows[entry]
            is_shared = branch_of_row[row] == SHARED
            copy_count = len(sharing_branches) if is_shared else 1
            for copy in range(copy_count):
                branch = sharing_branches[copy] if is_shared else branch_of_row[row]
                section = branch * feature_count + feature
                new_rows[next_free[section]] = row
                new_ranks[next_free[section]] = ranks[entry]
                next_free[section] += 1
    return new_rows, new_ranks
