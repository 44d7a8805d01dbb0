"""Trains one tree as the user's options ask: grows it, prunes it and finishes it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from whytree.errors import WhytreeError
from whytree.model.columns import Floats
from whytree.model.tree import MAX_DEPTH
from whytree_training.dataset.features import Features
from whytree_training.learners import auto, settings
from whytree_training.learners.base import Learner
from whytree_training.learners.distillation.learner import Distilled
from whytree_training.learners.finishing.decisions import best_decision_rule, predict_medians
from whytree_training.learners.finishing.refit import refit
from whytree_training.learners.finishing.simplify import drop_unsupported, merge_same_answers
from whytree_training.learners.finishing.small_leaves import protect_small_leaves
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.learners.pruning.cost_complexity import prune_at_alpha
from whytree_training.learners.pruning.curve import grow_cross_validated
from whytree_training.learners.pruning.pessimistic import prune_pessimistic
from whytree_training.learners.pruning.reduced_error import grow_with_reduced_error
from whytree_training.learners.quiet import quietly
from whytree_training.learners.validation import Fold
from whytree_training.options import Options


class Fitted(NamedTuple):
    """A finished tree, with the algorithm that grew it and the objective that it decides by."""

    root: TrainingNode
    algorithm: str
    objective: Objective
    coverage: float | None  # the share of new rows that a leaf's spread is made to hold
    notices: list[str]  # what the user should know of how the tree decides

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
    if options.threshold is not None:
        objective = replace(objective, threshold=options.threshold)
    if options.metric is None or _cross_validates_size(options, len(y)):
        return _fit_once(x, y, objective, options, decimals)

    # The metric cannot choose this tree's size, so it chooses what the leaves predict.
    if objective.costs is not None and options.metric != "cost":
        raise WhytreeError(
            f"--metric {options.metric} does not apply: the costs in --config choose each leaf's "
            "class, and this tree's size is not cross-validated. "
            "Leave out the metric or the costs, or use --prune cost-complexity without --ccp-alpha."
        )

    def predict_fold(rule: Objective, fold: Fold) -> Floats:
        fitted = _fit_once(x[fold.training], y[fold.training], rule, options, decimals)
        return fitted.predict(x[fold.validation])

    rule = best_decision_rule(objective, y, options.seed, predict_fold)
    return _fit_once(x, y, rule, options, decimals, medians=options.metric == "mae")


def _cross_validates_size(options: Options, row_count: int) -> bool:
    """Whether cross-validation chooses the tree's size, and so serves the metric."""
    if settings.is_automatic(options):
        return row_count >= auto.MIN_ROWS_TO_COMPARE
    return settings.cross_validates_alpha(options)


def _fit_once(
    x: Features,
    y: Floats,
    objective: Objective,
    options: Options,
    decimals: Sequence[int],
    medians: bool = False,
) -> Fitted:
    """Grows, prunes and finishes one tree. With `medians`, its leaves predict their medians."""
    criterion = settings.impurity_criterion(options, objective)
    if settings.is_automatic(options):
        limits = settings.size_limits(options)
        root, learner, objective = auto.choose(x, y, objective, limits, criterion, options.seed)
    else:
        learner = settings.make_learner(options, objective, y)
        root = _grow_and_prune(learner, x, y, objective, options)
    taught = isinstance(learner, Distilled)

    def refresh() -> None:
        """Brings the nodes up to date with their rows, after a change to the tree's shape."""
        refit(root, x, y, objective.classes, decimals, criterion, taught)
        if medians:
            predict_medians(root, x, y)
        if settings.is_automatic(options):
            merge_same_answers(root, objective)

    refresh()
    while taught and drop_unsupported(root, objective):
        refresh()
    if options.algorithm == "auto":
        protect_small_leaves(root, x, y, objective, taught, refresh)
    return Fitted(root, learner.name, objective, coverage=None, notices=[])


def _grow_and_prune(
    learner: Learner, x: Features, y: Floats, objective: Objective, options: Options
) -> TrainingNode:
    """Returns the learner's tree, pruned by the method that the options ask for."""
    method = settings.pruning_method(options)
    if method == "reduced-error":
        return grow_with_reduced_error(learner, x, y, objective, options.seed)
    if settings.cross_validates_alpha(options) and len(y) > 1:
        return grow_cross_validated(learner, x, y, objective, options.seed)

    root = learner.grow(x, y, objective.classes)
    if options.ccp_alpha:
        prune_at_alpha(root, options.ccp_alpha)
    elif method == "pessimistic" and learner.name != "c45":  # C4.5 has pruned its own tree
        class_weights = objective.class_weights(y)
        prune_pessimistic(root, x, y, share_missing=False, class_weights=class_weights)
    return root
