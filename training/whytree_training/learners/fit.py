"""Trains one tree as the user's options ask: for their metric, with its cut-off or ranges."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from whytree.errors import WhytreeError
from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.dataset.splitting import Fold
from whytree_training.learners import auto, monotone, settings
from whytree_training.learners.auto import Choice
from whytree_training.learners.cutoff import choose_cutoff
from whytree_training.learners.finishing.decisions import best_decision_rule
from whytree_training.learners.finishing.ranges import COVERAGE, set_ranges
from whytree_training.learners.fit_once import fit_once
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import PROBABILITY_METRICS, Objective
from whytree_training.learners.quiet import quietly
from whytree_training.learners.validation import (
    OutOfFold,
    folds,
    in_parallel,
    rows_to_compare_on,
    validation_rows,
)
from whytree_training.options import Options


class Fitted(NamedTuple):
    """A finished tree, with the algorithm that grew it and the objective that it decides by."""

    root: TrainingNode
    algorithm: str
    objective: Objective
    coverage: float | None  # the share of new rows that a leaf's spread is made to hold

    @property
    def threshold(self) -> float | None:
        """The cut-off of two classes, or None where the tree predicts its likeliest class."""
        return self.objective.cutoff(self.root.node_values())

    def predict(self, x: Features) -> Floats:
        """Returns each row's prediction: a class code, or a number."""
        predictions_by_node = self.objective.decide(self.root.node_values())
        return predictions_by_node[self.root.apply(x)]


@quietly()
def fit(
    x: Features, y: Floats, objective: Objective, options: Options, decimals: Sequence[int]
) -> Fitted:
    """Trains a tree. `decimals` is each feature's precision, to which thresholds are rounded."""
    settings.check_options(options, objective)
    x = monotone.orient(x, objective.classes, objective.positive)
    objective = objective_for(options, objective)

    choice = _fit_for_metric(x, y, objective, options, decimals)
    fitted = Fitted(choice.root, choice.learner.name, choice.objective, coverage=None)
    # A few rows' errors would make a poor range, and could restate their targets.
    has_enough_rows = len(y) >= auto.MIN_ROWS_TO_COMPARE
    needs_ranges = options.algorithm == "auto" and not objective.classes and has_enough_rows
    if not needs_ranges and not chooses_cutoff(options, objective):
        return fitted

    out_of_fold = choice.out_of_fold or _cross_validate(x, y, objective, options, decimals)
    if needs_ranges:
        set_ranges(fitted.root, x, y, out_of_fold)
        return fitted._replace(coverage=COVERAGE)
    return fitted._replace(objective=with_cutoff(fitted.objective, x, y, out_of_fold))


def objective_for(options: Options, objective: Objective) -> Objective:
    """Returns the objective with the user's cut-off, and the score that `auto` goes by unasked."""
    if options.threshold is not None:
        objective = replace(objective, threshold=options.threshold)
    if objective.classes and options.metric is None and settings.is_automatic(options):
        objective = replace(objective, by_brier_score=True)
    return objective


def chooses_cutoff(options: Options, objective: Objective) -> bool:
    """Whether `auto` has two classes, and nothing that the user gave decides between them."""
    if options.algorithm != "auto" or objective.classes != 2:
        return False
    if options.threshold is not None or objective.costs is not None:
        return False
    return options.metric is None or options.metric in PROBABILITY_METRICS


def with_cutoff(objective: Objective, x: Features, y: Floats, out_of_fold: OutOfFold) -> Objective:
    """Returns the objective with the cut-off that suits a tree's out-of-fold probabilities."""
    positive = objective.positive
    is_positive = y[out_of_fold.rows] == positive
    weights = x.row_weights()[out_of_fold.rows]
    threshold = choose_cutoff(is_positive, out_of_fold.values[:, positive], weights)
    return replace(objective, threshold=threshold)


def _cross_validate(
    x: Features, y: Floats, objective: Objective, options: Options, decimals: Sequence[int]
) -> OutOfFold:
    """Returns out-of-fold values for a tree whose own training made none."""
    sample = rows_to_compare_on(len(y), options.seed)
    x = x[sample]
    y = y[sample]
    all_folds = folds(y, bool(objective.classes), options.seed, x)
    jobs = [partial(_fold_values, x, y, options, decimals, objective, fold) for fold in all_folds]
    return OutOfFold(sample[validation_rows(all_folds)], np.concatenate(in_parallel(jobs)))


def _fold_values(
    x: Features, y: Floats, options: Options, decimals: Sequence[int], rule: Objective, fold: Fold
) -> Floats:
    """Trains a tree on a fold's training rows, and returns its values for the validation rows."""
    choice = fit_once(x[fold.training], y[fold.training], rule, options, decimals)
    return choice.root.predict(x[fold.validation])


def _fit_for_metric(
    x: Features, y: Floats, objective: Objective, options: Options, decimals: Sequence[int]
) -> Choice:
    """Trains a tree whose size, or else whose leaves' predictions, suit the user's metric."""
    if options.metric is None or _cross_validates_size(options, len(y)):
        return fit_once(x, y, objective, options, decimals)

    if options.metric in PROBABILITY_METRICS:
        raise WhytreeError(
            f"--metric {options.metric} can only choose a tree's size, and this tree's size is "
            "not cross-validated. Leave out the metric, or use --prune cost-complexity without "
            "--ccp-alpha."
        )
    # The metric cannot choose this tree's size, so it chooses what the leaves predict.
    if objective.costs is not None and options.metric != "cost":
        raise WhytreeError(
            f"--metric {options.metric} does not apply: the costs in --config choose each leaf's "
            "class, and this tree's size is not cross-validated. "
            "Leave out the metric or the costs, or use --prune cost-complexity without --ccp-alpha."
        )
    fold_values = partial(_fold_values, x, y, options, decimals)
    rule = best_decision_rule(objective, x, y, options.seed, fold_values)
    return fit_once(x, y, rule, options, decimals, medians=options.metric == "mae")


def _cross_validates_size(options: Options, row_count: int) -> bool:
    """Whether cross-validation chooses the tree's size, and so serves the metric."""
    if settings.is_automatic(options):
        return row_count >= auto.MIN_ROWS_TO_COMPARE
    return settings.cross_validates_alpha(options)
