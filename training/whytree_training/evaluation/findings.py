"""Finds what an analyst should be warned of before trusting a model."""

import re

import numpy as np

from whytree.model.columns import Floats, NumberColumn
from whytree.model.description import TreeDescription
from whytree_training.evaluation.leaks import gives_target_away
from whytree_training.evaluation.sampling import SAMPLE_ROWS
from whytree_training.learners.cutoff import MIN_RECALL
from whytree_training.publish.trained import Trained
from whytree_training.wording import MOST_CLASSES_LISTED, listed

MEMORISED_GAP = 0.1  # between the training and the held-out accuracy or R²

ID_LIKE_NAME = re.compile(r"(?i:^|[\W_])(?i:id|no|key|index|number)$|[a-z]I[dD]$")
FEWEST_ROWS_FOR_ID = 20
ID_RANGE_PER_ROW = 3  # ids are dense: their range is under this many times the rows

LEAK_CANDIDATES = 5  # only this many of the most important columns are tried alone


def warnings_about(trained: Trained) -> list[str]:
    """Returns every warning about a trained model, as sentences for the user."""
    description = trained.model.description
    if isinstance(description, TreeDescription):
        warnings = _memorising_warnings(description) + _unpredicted_class_warnings(description)
    else:  # a sound ensemble also fits its training rows far better than others
        warnings = _seldom_predicted_warnings(trained)
    if trained.reweighted:
        warnings.append(
            f"To raise {trained.objective.metric}, a rare class is predicted even where it is "
            "not the likeliest."
        )
    return trained.notices + warnings + _column_warnings(trained)


def _memorising_warnings(description: TreeDescription) -> list[str]:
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


def _unpredicted_class_warnings(description: TreeDescription) -> list[str]:
    """Returns a warning if there are classes that no leaf predicts."""
    tree = description.tree
    predicted = {tree.nodes[leaf].outcome for leaf in tree.leaves}
    classes = description.target.keys
    unpredicted = [name for outcome, name in enumerate(classes) if outcome not in predicted]
    if not unpredicted:
        return []
    return [
        f"Never predicted: {listed(unpredicted, MOST_CLASSES_LISTED)}. "
        "--metric f1, or class_weights in --config, favours rare classes."
    ]


def _seldom_predicted_warnings(trained: Trained) -> list[str]:
    """Returns a warning if an ensemble's own decisions miss most of the scored rows of a class."""
    rule = trained.decision_rule
    if rule.threshold is not None or rule.costs is not None:
        return []
    answers = (trained.held_out or trained.training).answers
    missed = []
    for outcome, name in enumerate(trained.model.description.target.keys):
        is_found = answers.predicted[answers.y == outcome] == outcome
        if len(is_found) and is_found.mean() < MIN_RECALL:
            missed.append(name)
    if not missed:
        return []
    remedy = "--threshold" if rule.classes == 2 else "class_weights in --config"
    return [
        f"Predicted for under a quarter of its rows: {listed(missed, MOST_CLASSES_LISTED)}. "
        f"{remedy} favours a rare class."
    ]


def _column_warnings(trained: Trained) -> list[str]:
    """Returns a warning for each column that looks like a row id or leaks the target."""
    description = trained.model.description
    data = trained.training.data
    most_important = list(description.importance)[:LEAK_CANDIDATES]
    warnings = []
    for position, column in enumerate(description.columns):
        values = trained.training.x.values(position)
        if isinstance(column, NumberColumn) and _looks_like_row_id(column, values):
            warnings.append(
                f"{column.name} looks like a row id. If it is one, leave it out with --ignore."
            )
        if column.name in most_important and gives_target_away(data, position):
            warnings.append(
                f"{column.name} alone gives the target away: it tells "
                f"{description.target.name} in most rows. "
                "If it is known only afterwards, that is a leak: leave it out with --ignore."
            )
    return warnings


def _looks_like_row_id(column: NumberColumn, values: Floats) -> bool:
    """Returns whether these are distinct whole numbers, and named, dense or rising as ids are."""
    if column.decimals or len(values) < FEWEST_ROWS_FOR_ID:
        return False
    first = values[:SAMPLE_ROWS]  # a repeat among these saves sorting them all
    if len(np.unique(first)) < len(first) or len(np.unique(values)) < len(values):
        return False
    named_like_id = ID_LIKE_NAME.search(column.name) is not None
    dense = column.high - column.low < ID_RANGE_PER_ROW * len(values)
    rising = bool((np.diff(values) > 0).all())
    return named_like_id or dense or rising
