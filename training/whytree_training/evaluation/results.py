"""Chooses the plots and tables that show how a model did on its scored rows."""

from typing import NamedTuple

import numpy as np

from whytree.model.description import ModelDescription, TreeDescription
from whytree.model.tree import WITHHELD
from whytree_training.evaluation import bands
from whytree_training.evaluation.bands import FEWEST_ROWS_IN_MEAN, Ranked
from whytree_training.evaluation.confusions import confusion_panels
from whytree_training.evaluation.cutoffs import Cutoffs, flagged_rows
from whytree_training.evaluation.panels import Panel, named
from whytree_training.evaluation.summary import cutoff_text
from whytree_training.scores import Answers


class Results(NamedTuple):
    """The plots, and the tables that follow them."""

    plots: list[Panel]
    tables: list[Panel]
    notes: list[str]


def results(description: ModelDescription, answers: Answers, are_held_out: bool) -> Results:
    """Returns what suits the task."""
    target = description.target
    tables = confusion_panels(answers, target) if target.classes else []
    positive = target.positive
    if target.classes and (positive is None or answers.probabilities is None):
        return Results([], tables, [])

    values = answers.predicted
    if positive is not None and answers.probabilities is not None:
        values = answers.probabilities[:, positive]
    is_shown = ~np.isin(values, [] if are_held_out else _withheld_values(description))
    notes = []
    if not is_shown.all():
        notes.append(
            f"The plots and cut-offs leave out {np.count_nonzero(~is_shown):,} of the rows, which "
            "are in leaves too small to show."
        )
    if np.count_nonzero(is_shown) < FEWEST_ROWS_IN_MEAN:
        return Results([], tables, [])
    y = answers.y[is_shown]
    weights = np.ones(len(y)) if answers.weights is None else answers.weights[is_shown]
    if positive is None:
        plot = bands.predicted_against_actual(Ranked.of(values[is_shown], y, weights))
        return Results([plot], tables, notes)

    is_positive = y == positive
    if is_positive.all() or not is_positive.any():
        return Results([], tables, [])
    name = f"“{named(target.display(positive))}”"
    ranked = Ranked.of(values[is_shown], is_positive.astype(float), weights)
    in_use = flagged_rows(answers.predicted[is_shown] == positive, is_positive, weights)
    cutoffs = Cutoffs(ranked, name, in_use)
    plots = [cutoffs.roc(), cutoffs.precision_recall(), bands.calibration(ranked, name)]
    cutoff = "the likelier class" if target.threshold is None else cutoff_text(target.threshold)
    return Results(plots, [cutoffs.table(cutoff), *tables], notes)


def _withheld_values(description: ModelDescription) -> list[float]:
    """Returns the probability or the estimate of each leaf whose statistics are withheld."""
    if not isinstance(description, TreeDescription):
        return []
    tree = description.tree
    leaves = [tree.nodes[number] for number in tree.leaves]
    output = description.target.positive or 0
    return [leaf.value[output] for leaf in leaves if leaf.impurity == WITHHELD]
