"""Trains one tree as the user's options ask: for their metric, with its cut-off or ranges."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from whytree.errors import WhytreeError
from whytree.model.columns import Floats
from whytree.model.tree import MAX_DEPTH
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


def check(options: Options, objective: Objective) -> None:
    """Raises if an option does not apply to the task, or to the other options."""
    is_regression = not objective.classes
    if is_regression and options.algorithm == "c45":
        raise WhytreeError("--algorithm c45 does not apply to regression. Use auto, cart or id3.")
    if is_regression and options.criterion:
        raise WhytreeError("--criterion does not apply to regression.")
    if options.criterion and options.algorithm in settings.QUINLAN_ALGORITHMS:
        raise WhytreeError(f"--criterion does not apply to {options.algorithm}, which has its own.")
    if is_regression and options.prune == "pessimistic":
        raise WhytreeError("--prune pessimistic does not apply to regression.")
    if options.ccp_alpha is not None and settings.pruning_method(options) != "cost-complexity":
        raise WhytreeError(f"--ccp-alpha does not apply to --prune {options.prune}.")
    for flag, value in (("--threshold", options.threshold), ("--positive", options.positive)):
        if value is not None and objective.classes != 2:
            raise WhytreeError(f"{flag} applies only to a target of two classes. Leave it out.")
    if options.max_depth is not None and options.max_depth > MAX_DEPTH:
        raise WhytreeError(f"--max-depth can be at most {MAX_DEPTH:,}.")


@quietly()
def fit(
    x: Features, y: Floats, objective: Objective, options: Options, decimals: Sequence[int]
) -> Fitted:
    """Trains a tree. `decimals` is each feature's precision, to which thresholds are rounded."""
    check(options, objective)
    x = monotone.orient(x, objective.classes, objective.positive)
    if options.threshold is not None:
        objective = replace(objective, threshold=options.threshold)
    if objective.classes and options.metric is None and settings.is_automatic(options):
        objective = replace(objective, by_brier_score=True)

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
    return _with_cutoff(fitted, x, y, out_of_fold)


def chooses_cutoff(options: Options, objective: Objective) -> bool:
    """Whether `auto` has two classes, and nothing that the user gave decides between them."""
    if options.algorithm != "auto" or objective.classes != 2:
        return False
    if options.threshold is not None or objective.costs is not None:
        return False
    return options.metric is None or options.metric in PROBABILITY_METRICS


def _with_cutoff(fitted: Fitted, x: Features, y: Floats, out_of_fold: OutOfFold) -> Fitted:
    """Returns the tree with the cut-off that suits its out-of-fold probabilities."""
    positive = fitted.objective.positive
    is_positive = y[out_of_fold.rows] == positive
    weights = x.row_weights()[out_of_fold.rows]
    threshold = choose_cutoff(is_positive, out_of_fold.values[:, positive], weights)
    return fitted._replace(objective=replace(fitted.objective, threshold=threshold))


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
