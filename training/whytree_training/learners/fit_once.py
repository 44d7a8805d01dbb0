"""The steps that make one tree: growing, pruning and finishing."""

from collections.abc import Sequence

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.learners import auto, monotone, settings
from whytree_training.learners.auto import Choice
from whytree_training.learners.base import Learner
from whytree_training.learners.distillation.calibration import calibrate
from whytree_training.learners.distillation.learner import Distilled
from whytree_training.learners.finishing.decisions import predict_medians
from whytree_training.learners.finishing.ranges import widen_to_estimates
from whytree_training.learners.finishing.refit import refit
from whytree_training.learners.finishing.simplify import drop_unsupported, merge_same_answers
from whytree_training.learners.finishing.small_leaves import protect_small_leaves
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.learners.pruning.cost_complexity import prune_at_alpha
from whytree_training.learners.pruning.curve import grow_cross_validated
from whytree_training.learners.pruning.pessimistic import prune_pessimistic
from whytree_training.learners.pruning.reduced_error import grow_with_reduced_error
from whytree_training.options import Options
from whytree_training.progress import step


def fit_once(
    x: Features,
    y: Floats,
    objective: Objective,
    options: Options,
    decimals: Sequence[int],
    medians: bool = False,
) -> Choice:
    """Grows, prunes and finishes one tree. With `medians`, its leaves predict their medians."""
    criterion = settings.impurity_criterion(options, objective)
    if settings.is_automatic(options):
        limits = settings.size_limits(options)
        choice = auto.choose(x, y, objective, limits, criterion, options.seed)
    else:
        learner = settings.make_learner(options, objective, y)
        with step("Growing and pruning the tree"):
            grown = _grow_and_prune(learner, x, y, objective, options)
        choice = Choice(grown, learner, objective)
    root = choice.root
    objective = choice.objective
    taught = isinstance(choice.learner, Distilled)

    def refresh() -> None:
        """Brings the nodes up to date with their rows, after a change to the tree's shape."""
        refit(root, x, y, objective.classes, decimals, criterion, taught)
        if taught:
            calibrate(root, x, y, objective.classes, choice.calibration)
        if medians:
            predict_medians(root, x, y)
        if settings.is_automatic(options):
            merge_same_answers(root, objective)

    refresh()
    while taught and drop_unsupported(root, objective):
        refresh()
    if options.algorithm == "auto":
        protect_small_leaves(root, x, y, objective, taught, refresh)
    monotone.enforce(root, x, objective)
    if options.algorithm == "auto":
        widen_to_estimates(root)
    return choice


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
