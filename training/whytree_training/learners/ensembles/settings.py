"""What the user's options mean for an ensemble: which are refused, and scikit-learn's settings."""

from typing import Any

import numpy as np
from joblib import cpu_count
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

from whytree.errors import WhytreeError
from whytree.model.trees import MAX_DEPTH
from whytree_training.learners.objective import Objective
from whytree_training.learners.validation import MAX_THREADS
from whytree_training.options import Options, flag_of

FEWEST_LEAF_ROWS = 5  # so that no leaf restates one row's target

FOREST_TREES = 200
FOREST_LEAVES = 512  # in a tree
FOREST_SAMPLE_ROWS = 100_000  # drawn for a tree
FOREST_FEATURE_SHARE = 1 / 3  # tried at a split, unless the square root of their number is more
MOST_FOREST_VALUES = 5_000_000  # a leaf has one for each class

MOST_ROUNDS = 500
MOST_BOOSTED_TREES = 5_000  # a round has one for each of over two classes
FEWEST_ROUNDS = 20  # that classes, however many, leave room for
LEARNING_RATE = 0.05
BOOSTED_LEAVES = (4, 31)  # the fewest and the most in a tree
ROWS_PER_BOOSTED_LEAF = 100  # of the table, between those two
BOOSTED_LEAF_ROWS = 20  # fewer in a small table
BOOSTED_FEATURE_SHARE = 0.5
L2_PENALTY = 1.0
PATIENCE = 20  # rounds without a better loss

_ONLY_FOR_ONE_TREE = ("prune", "ccp_alpha", "min_impurity")
_NOT_FOR = {
    "boosted": (*_ONLY_FOR_ONE_TREE, "criterion", "min_samples_split"),
    "forest": _ONLY_FOR_ONE_TREE,
}


def check_ensemble_options(options: Options) -> None:
    """Raises if an option cannot apply to the ensemble that the options name."""
    algorithm = options.algorithm
    for name in _NOT_FOR[algorithm]:
        if getattr(options, name) is not None:
            flag = flag_of(name)
            raise WhytreeError(f"{flag} does not apply to --algorithm {algorithm}. Leave it out.")
    if algorithm == "forest" and options.metric:
        raise WhytreeError(
            "--metric does not apply to --algorithm forest, which has no size to choose. "
            "Leave it out; --threshold or costs set how the forest decides."
        )
    if options.max_depth is not None and not 1 <= options.max_depth <= MAX_DEPTH:
        raise WhytreeError(f"--max-depth must be from 1 to {MAX_DEPTH:,} for an ensemble.")
    if options.max_leaves == 1:
        raise WhytreeError("--max-leaves must be at least 2 for an ensemble.")


def forest(options: Options, objective: Objective, matrix: np.ndarray) -> Any:
    """Returns an unfitted random forest for a matrix of inputs."""
    row_count, input_count = matrix.shape
    affordable_leaves = MOST_FOREST_VALUES // (FOREST_TREES * max(objective.classes, 1))
    tried_inputs = max(input_count * FOREST_FEATURE_SHARE, input_count**0.5)
    settings = {
        "n_estimators": FOREST_TREES,
        "max_depth": options.max_depth or MAX_DEPTH,
        "max_leaf_nodes": options.max_leaves or min(FOREST_LEAVES, affordable_leaves),
        "min_samples_leaf": options.min_samples_leaf or FEWEST_LEAF_ROWS,
        "min_samples_split": options.min_samples_split or 2,
        "max_features": round(tried_inputs),
        "max_samples": min(row_count, FOREST_SAMPLE_ROWS),
        "random_state": options.seed,
        "n_jobs": min(cpu_count(), MAX_THREADS),
    }
    if objective.classes:
        return RandomForestClassifier(criterion=options.criterion or "gini", **settings)
    return RandomForestRegressor(**settings)


def booster(options: Options, objective: Objective, row_count: int, rounds: int) -> Any:
    """Returns unfitted histogram boosting, whose trees are smaller for a smaller table."""
    leaves = np.clip(row_count // ROWS_PER_BOOSTED_LEAF, *BOOSTED_LEAVES)
    leaf_rows = np.clip(row_count // 50, FEWEST_LEAF_ROWS, BOOSTED_LEAF_ROWS)
    kind = HistGradientBoostingClassifier if objective.classes else HistGradientBoostingRegressor
    return kind(
        max_iter=rounds,
        learning_rate=LEARNING_RATE,
        max_depth=options.max_depth or MAX_DEPTH,
        max_leaf_nodes=options.max_leaves or int(leaves),
        min_samples_leaf=options.min_samples_leaf or int(leaf_rows),
        max_features=BOOSTED_FEATURE_SHARE,
        l2_regularization=L2_PENALTY,
        early_stopping=False,
        n_iter_no_change=PATIENCE,
        random_state=options.seed,
    )


def most_rounds(objective: Objective) -> int:
    """Returns the most rounds of boosting, which bounds the model's size."""
    affordable_rounds = MOST_BOOSTED_TREES // max(objective.classes, 1)
    return int(np.clip(affordable_rounds, FEWEST_ROUNDS, MOST_ROUNDS))
