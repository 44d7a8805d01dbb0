"""From the user's options to one finished draft tree."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from whytree.errors import WhytreeError
from whytree.model.columns import Floats, Indexes
from whytree.model.tree import MAX_DEPTH
from whytree_training.dataset.dataset import stratified_share
from whytree_training.dataset.features import Features
from whytree_training.learners import auto
from whytree_training.learners.base import Learner, Limits
from whytree_training.learners.cart.learner import Cart
from whytree_training.learners.distillation.learner import Distilled
from whytree_training.learners.finishing.decisions import best_decision_rule, predict_medians
from whytree_training.learners.finishing.refit import refit
from whytree_training.learners.finishing.small_leaves import protect_small_leaves
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.learners.pruning.methods import (
    CostComplexity,
    drop_unsupported,
    impurity,
    merge_same_answers,
    prune_reduced_error,
)
from whytree_training.learners.pruning.pessimistic import prune_pessimistic
from whytree_training.learners.validation import curve, folds, in_parallel, pruning_path
from whytree_training.options import Options, Pruning

VALIDATION_SHARE = 1 / 3  # of the training rows, for reduced-error pruning


class Fitted(NamedTuple):
    root: TrainingNode
    algorithm: str
    objective: Objective

    def predict(self, x: Features) -> Floats:
        return self.objective.decide(np.array([node.value for node in self.root.nodes()]))[
            self.root.apply(x)
        ]


def check(options: Options, objective: Objective) -> None:
    algorithm, task = options.algorithm, "classification" if objective.classes else "regression"
    for wrong, option, subject in (
        (
            algorithm == "c45" and not objective.classes,
            "--algorithm c45",
            "regression. Use auto, cart or id3",
        ),
        (options.criterion and not objective.classes, "--criterion", task),
        (
            options.criterion and algorithm in ("id3", "c45"),
            "--criterion",
            f"{algorithm}, which has its own",
        ),
        (options.prune == "pessimistic" and not objective.classes, "--prune pessimistic", task),
        (
            options.ccp_alpha is not None and _pruning(options) != "cost-complexity",
            "--ccp-alpha",
            f"--prune {options.prune}",
        ),
    ):
        if wrong:
            raise WhytreeError(f"{option} does not apply to {subject}.")
    if (options.max_depth or 0) > MAX_DEPTH:
        raise WhytreeError(f"--max-depth can be at most {MAX_DEPTH:,}.")


def fit(
    x: Features, y: Floats, objective: Objective, options: Options, decimals: Sequence[int]
) -> Fitted:
    """`decimals` is each feature's precision."""
    check(options, objective)
    if options.metric is None or _cross_validates_size(options, len(y)):
        return _fit(x, y, objective, options, decimals)
    if objective.costs is not None and options.metric != "cost":
        raise WhytreeError(
            f"--metric {options.metric} does not apply: the costs in --config choose each leaf's "
            "class, and this tree's size is not cross-validated. "
            "Leave out the metric or the costs, or use --prune cost-complexity without --ccp-alpha."
        )

    def trial(rule: Objective, grown: Indexes, scored: Indexes) -> Floats:
        return _fit(x[grown], y[grown], rule, options, decimals).predict(x[scored])

    rule = best_decision_rule(objective, y, options.seed, trial)
    return _fit(x, y, rule, options, decimals, medians=options.metric == "mae")


def _fit(
    x: Features,
    y: Floats,
    objective: Objective,
    options: Options,
    decimals: Sequence[int],
    medians: bool = False,
) -> Fitted:
    criterion = options.criterion or ("gini" if objective.classes else "squared_error")
    if _is_auto(options):
        root, learner, objective = auto.choose(
            x, y, objective, _limits(options, 1), criterion, options.seed
        )
    else:
        learner = _learner(options, objective, y, criterion)
        root = _grow_and_prune(learner, x, y, objective, options)
    criterion = "entropy" if options.algorithm in ("id3", "c45") else criterion
    taught = isinstance(learner, Distilled)

    def finish() -> None:
        refit(root, x, y, objective.classes, decimals, criterion, taught)
        if medians:
            predict_medians(root, x, y)
        if _is_auto(options):
            merge_same_answers(root, objective)

    finish()
    while taught and drop_unsupported(root, objective):
        finish()
    if options.algorithm == "auto":
        protect_small_leaves(root, x, y, objective, taught, finish)
    return Fitted(root, learner.name, objective)


def _is_auto(options: Options) -> bool:
    """Whether `auto` chooses the learner and the pruning, or is told to prune CART."""
    return options.algorithm == "auto" and options.prune is None and options.ccp_alpha is None


def _cross_validates_size(options: Options, rows: int) -> bool:
    if _is_auto(options):
        return rows >= auto.FEWEST_ROWS
    return _pruning(options) == "cost-complexity" and options.ccp_alpha is None


def _is_sized(options: Options) -> bool:
    sizes = (
        options.max_depth,
        options.max_leaves,
        options.min_samples_leaf,
        options.min_samples_split,
    )
    return any(size is not None for size in (*sizes, options.min_impurity))


def _pruning(options: Options) -> Pruning:
    if options.prune or options.ccp_alpha is not None:
        return options.prune or "cost-complexity"
    if options.algorithm == "c45":
        return "pessimistic"
    return "none" if options.algorithm == "id3" or _is_sized(options) else "cost-complexity"


def _limits(options: Options, leaf_rows: int) -> Limits:
    return Limits(
        depth=MAX_DEPTH if options.max_depth is None else options.max_depth,
        leaves=options.max_leaves,
        leaf_rows=options.min_samples_leaf or leaf_rows,
        split_rows=options.min_samples_split or 2,
        impurity=options.min_impurity or 0.0,
    )


def _learner(options: Options, objective: Objective, y: Floats, criterion: str) -> Learner:
    if options.algorithm in ("auto", "cart"):
        tuned = (
            _pruning(options) == "cost-complexity"
            and options.ccp_alpha is None
            and not _is_sized(options)
        )
        return Cart(_limits(options, 3 if tuned else 1), criterion, options.seed)
    from whytree_training.learners.quinlan import learners as quinlan  # Numba takes a while to load

    if options.algorithm == "c45":
        return quinlan.C45Classifier(
            _limits(options, 2), _pruning(options) == "pessimistic", objective.stakes(y)
        )
    return (quinlan.ID3Classifier if objective.classes else quinlan.ID3Regressor)(
        _limits(options, 1)
    )


def _grow_and_prune(
    learner: Learner, x: Features, y: Floats, objective: Objective, options: Options
) -> TrainingNode:
    pruning = _pruning(options)
    if pruning == "reduced-error":
        held = stratified_share(y, bool(objective.classes), VALIDATION_SHARE, options.seed)
        root = learner.grow(x[np.flatnonzero(~held)], y[~held], objective.classes)
        prune_reduced_error(root, x[np.flatnonzero(held)], y[held], objective)
    elif pruning == "cost-complexity" and options.ccp_alpha is None and len(y) > 1:
        parts = folds(y, bool(objective.classes), options.seed)
        jobs = [
            partial(lambda rows: learner.grow(x[rows], y[rows], objective.classes), rows)
            for rows, _ in parts
        ]
        root, *roots = in_parallel([partial(learner.grow, x, y, objective.classes), *jobs])
        found = curve(roots, [scored for _, scored in parts], x, y, objective, impurity)
        # Among the best scores the smallest tree, and among its strengths the middle one.
        level = np.flatnonzero(found.merits >= found.merits.max() - 1e-12)
        level = level[found.leaves[level] == found.leaves[level].min()]
        pruning_path(root, impurity).prune(int(level[len(level) // 2]))
    else:
        root = learner.grow(x, y, objective.classes)
        if options.ccp_alpha:
            CostComplexity(root, np.array([options.ccp_alpha])).prune(0)
        elif pruning == "pessimistic" and learner.name != "c45":
            prune_pessimistic(root, x, y, fractional=False, stakes=objective.stakes(y))
    return root
