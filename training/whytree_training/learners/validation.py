"""Cross-validation: the folds, and running their jobs side by side."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from whytree.model.columns import Floats, Indexes
from whytree_training.learners.quiet import quietly

# More rows need fewer folds for the same certainty.
FOLDS = 5
FOLDS_OF_MEDIUM_TABLE = 3
MEDIUM_TABLE_ROWS = 10_000
LARGE_TABLE_ROWS = 100_000  # past this, only the first fold is scored

MAX_THREADS = 8

_Result = TypeVar("_Result")


class Fold(NamedTuple):
    """The rows that a tree is grown on, and the rows that it is scored on."""

    training: Indexes
    validation: Indexes


def folds(y: Floats, by_class: bool, seed: int) -> list[Fold]:
    """Returns random folds, each with the same mix of classes if `by_class`.

    Unlike scikit-learn's `StratifiedKFold`, this accepts classes with fewer rows than folds.
    """
    row_count = len(y)
    order = np.random.default_rng(seed).permutation(row_count)
    if by_class:
        order = order[np.argsort(y[order], kind="stable")]

    is_medium = MEDIUM_TABLE_ROWS < row_count <= LARGE_TABLE_ROWS
    fold_count = min(row_count, FOLDS_OF_MEDIUM_TABLE if is_medium else FOLDS)
    fold_of_row = np.empty(row_count, np.intp)
    fold_of_row[order] = np.arange(row_count) % fold_count

    scored_count = 1 if row_count > LARGE_TABLE_ROWS else fold_count
    return [
        Fold(np.flatnonzero(fold_of_row != number), np.flatnonzero(fold_of_row == number))
        for number in range(scored_count)
    ]


def validation_targets(y: Floats, all_folds: list[Fold]) -> Floats:
    """Returns the targets of the folds' validation rows, fold after fold."""
    return np.concatenate([y[fold.validation] for fold in all_folds])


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
