"""Cross-validation: the folds, and running their jobs side by side."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset import splitting
from whytree_training.dataset.features import Features
from whytree_training.dataset.splitting import Fold
from whytree_training.learners.quiet import quietly

# More rows need fewer folds for the same certainty.
FOLDS = 5
FOLDS_OF_MEDIUM_TABLE = 3
MEDIUM_TABLE_ROWS = 10_000
LARGE_TABLE_ROWS = 100_000  # past this, only the first fold is scored

MAX_SAMPLED_ROWS = 50_000  # are enough to compare trees on

MAX_THREADS = 8

_Result = TypeVar("_Result")


class OutOfFold(NamedTuple):
    """Some of a table's rows, each with the value that it gets from a tree that did not see it."""

    rows: Indexes
    values: Floats


def folds(y: Floats, by_class: bool, seed: int, x: Features | None = None) -> list[Fold]:
    """Returns as many folds as the table needs, which respect the groups or times of `x`."""
    row_count = len(y)
    is_medium = MEDIUM_TABLE_ROWS < row_count <= LARGE_TABLE_ROWS
    count = FOLDS_OF_MEDIUM_TABLE if is_medium else FOLDS
    groups = None if x is None else x.groups
    times = None if x is None else x.times
    all_folds = splitting.folds(y, by_class, seed, count, groups, times)
    return all_folds[:1] if row_count > LARGE_TABLE_ROWS else all_folds


def validation_rows(all_folds: list[Fold]) -> Indexes:
    """Returns the folds' validation rows, fold after fold."""
    return np.concatenate([fold.validation for fold in all_folds])


def rows_to_compare_on(row_count: int, seed: int) -> Indexes:
    """Returns all of a table's rows, or a random sample if the table is large."""
    shuffled = np.random.default_rng(seed).permutation(row_count)
    return np.sort(shuffled[:MAX_SAMPLED_ROWS])


def in_parallel(jobs: Iterable[Callable[[], _Result]]) -> list[_Result]:
    """Runs the jobs on a pool of threads, and returns their results in order.

    No job starts threads of its own, so that results do not depend on the number of cores.
    """
    pool = Parallel(n_jobs=min(cpu_count(), MAX_THREADS), prefer="threads")
    with threadpool_limits(1, "blas"), quietly():
        return list(pool(delayed(_run_on_one_thread)(job) for job in jobs))


def _run_on_one_thread(job: Callable[[], _Result]) -> _Result:
    with threadpool_limits(1, "openmp"):  # OpenMP's limit is set thread by thread
        return job()
