"""Finds what an analyst should be warned of before trusting a tree."""

import re

import numpy as np

from whytree.model.columns import Floats, NumberColumn, TextColumn
from whytree.model.description import ModelDescription
from whytree_training.dataset.dataset import listed
from whytree_training.dataset.features import Features
from whytree_training.evaluation.sampling import sample_rows
from whytree_training.learners.base import Limits
from whytree_training.learners.cart.learner import Cart
from whytree_training.learners.objective import Objective
from whytree_training.publish.trained import ScoredRows, Trained

MEMORISED_GAP = 0.1  # between the training and the held-out accuracy or R²
LISTED_CLASSES = 10

ID_LIKE_NAME = re.compile(r"(?i:^|[\W_])(?i:id|no|key|index|number)$|[a-z]I[dD]$")
FEWEST_ROWS_FOR_ID = 20
ID_RANGE_PER_ROW = 3  # ids are dense: their range is under this many times the rows

LEAK_CANDIDATES = 3  # only this many of the most important columns are tried alone
LEAK_ERROR_REMOVED = 0.98  # the share of a constant model's error that a leak removes
LEAK_TREE_LEAVES = 256
FEWEST_ROWS_FOR_LEAK = 40


def warnings_about(trained: Trained) -> list[str]:
    """Returns every warning about a trained model, as sentences for the user."""
    description = trained.model.description
    warnings = _memorising_warnings(description) + _unpredicted_class_warnings(description)
    if trained.reweighted:
        warnings.append(
            f"To raise {trained.objective.metric}, a rare class is predicted even where it is "
            "not the likeliest."
        )
    return warnings + _column_warnings(trained)


def _memorising_warnings(description: ModelDescription) -> list[str]:
    """Returns a warning if the tree scores much better on its training rows than on others."""
    if "held_out" not in description.scores:
        return []
    metric = "accuracy" if description.target.classes else "r2"
    training = description.scores["training"][metric]
    held_out = description.scores["held_out"][metric]
    if training - held_out > MEMORISED_GAP:
        return [
            f"The tree memorised its training rows: {metric} is {training:.3f} on them and "
            f"{held_out:.3f} on held-out rows. "
            "A smaller tree (--max-leaves, --min-samples-leaf) or more rows may do better."
        ]
    return []


def _unpredicted_class_warnings(description: ModelDescription) -> list[str]:
    """Returns a warning if there are classes that no leaf predicts."""
    tree = description.tree
    predicted = {tree.nodes[leaf].outcome for leaf in tree.leaves}
    classes = description.target.keys
    unpredicted = [name for outcome, name in enumerate(classes) if outcome not in predicted]
    if not unpredicted:
        return []
    return [
        f"Never predicted: {listed(unpredicted, LISTED_CLASSES)}. "
        "--metric f1, or class_weights in --config, favours rare classes."
    ]


def _column_warnings(trained: Trained) -> list[str]:
    """Returns a warning for each column that looks like a row id or leaks the target."""
    description = trained.model.description
    training = trained.training
    most_important = list(description.importance)[:LEAK_CANDIDATES]
    warnings = []
    for feature, column in enumerate(description.columns):
        values = training.x.values(feature)
        if isinstance(column, NumberColumn) and _looks_like_row_id(column, values):
            warnings.append(
                f"{column.name} looks like a row id. If it is one, leave it out with --ignore."
            )
        is_candidate = column.name in most_important and not isinstance(column, TextColumn)
        if is_candidate and _leaks_target(training, feature, trained.objective.classes):
            warnings.append(
                f"{column.name} alone gives the target away: it predicts "
                f"{description.target.name} almost perfectly. "
                "If it is known only afterwards, that is a leak: leave it out with --ignore."
            )
    return warnings


def _looks_like_row_id(column: NumberColumn, values: Floats) -> bool:
    """Returns whether these are distinct whole numbers, and named, dense or rising as ids are."""
    if column.decimals or len(values) < FEWEST_ROWS_FOR_ID:
        return False
    if len(np.unique(values)) < len(values):
        return False
    named_like_id = ID_LIKE_NAME.search(column.name) is not None
    dense = column.high - column.low < ID_RANGE_PER_ROW * len(values)
    rising = bool((np.diff(values) > 0).all())
    return named_like_id or dense or rising


def _leaks_target(training: ScoredRows, feature: int, classes: int) -> bool:
    """Returns whether a tree on this feature alone predicts other rows almost perfectly."""
    y = training.data.y
    rows = sample_rows(len(y))
    if len(rows) < FEWEST_ROWS_FOR_LEAK:
        return False
    no_words = training.x.words[:, :0]
    x = Features(training.x.dense[:, [feature]], no_words, [training.x.sizes[feature]])
    fit_rows = rows[::2]
    test_rows = rows[1::2]
    learner = Cart(Limits(leaves=LEAK_TREE_LEAVES), "gini")
    root = learner.grow(x[fit_rows], y[fit_rows], classes)

    objective = Objective(classes)  # without the owner's costs
    errors = y[test_rows] - objective.decide(root.predict(x[test_rows]))
    tree_loss = np.count_nonzero(errors) if classes else errors @ errors
    constant = objective.decide(root.value[None])[0]
    constant_loss = objective.loss(y[test_rows], constant)
    return bool(tree_loss < (1 - LEAK_ERROR_REMOVED) * constant_loss)
