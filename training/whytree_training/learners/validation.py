"""Cross-validation: how well a learner does at each strength of pruning."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.features import Features
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.learners.pruning.methods import CostComplexity, Risk

_Result = TypeVar("_Result")
STRENGTHS = np.append(0, np.geomspace(1e-6, 1, 181))  # alphas, as shares of the root's risk


@dataclass(frozen=True)
class Curve:
    """Out-of-fold results at each of STRENGTHS."""

    merits: Floats
    leaves: Floats


def folds(y: Floats, by_class: bool, seed: int) -> list[tuple[Indexes, Indexes]]:
    """Rows to grow on and rows to score. More rows need fewer folds for the same certainty."""
    order = np.random.default_rng(seed).permutation(len(y))
    if by_class:
        order = order[np.argsort(y[order], kind="stable")]
    count = min(len(y), 3 if 10_000 < len(y) <= 100_000 else 5)
    fold = np.empty(len(y), np.intp)
    fold[order] = np.arange(len(y)) % count
    return [
        (np.flatnonzero(fold != f), np.flatnonzero(fold == f))
        for f in range(1 if len(y) > 100_000 else count)
    ]


def in_parallel(jobs: Iterable[Callable[[], _Result]]) -> list[_Result]:
    """One thread for each job, and none inside it, so that results do not depend on the number of cores."""

    def alone(job: Callable[[], _Result]) -> _Result:
        with threadpool_limits(1, "openmp"):
            return job()

    # A teacher that has not quite converged, or that meets many classes, is no concern of the user's.
    with (
        threadpool_limits(1, "blas"),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        return list(
            Parallel(n_jobs=min(cpu_count(), 8), prefer="threads")(map(delayed(alone), jobs))
        )


def pruning_path(root: TrainingNode, risk: Risk) -> CostComplexity:
    return CostComplexity(root, STRENGTHS * risk(root), risk)


def curve(
    roots: list[TrainingNode],
    scored: list[Indexes],
    x: Features,
    y: Floats,
    objective: Objective,
    risk: Risk,
) -> Curve:
    """Scores each fold's tree on that fold's own rows."""
    predictions, leaves = [], []
    for root, rows in zip(roots, scored, strict=True):
        path = pruning_path(root, risk)
        predictions.append(
            objective.decide(np.array([node.value for node in root.nodes()]))[path.ends(x[rows])]
        )
        leaves.append(path.leaves)
    actual = y[np.concatenate(scored)]
    return Curve(
        np.array([objective.merit(actual, p) for p in np.concatenate(predictions).T]),
        np.mean(leaves, axis=0),
    )
