"""The default algorithm: chooses the best tree that a person can still read.

It cross-validates CART and a distilled tree, and charges each a price for its leaves.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.learners import sizing
from whytree_training.learners.base import Learner, Limits
from whytree_training.learners.candidates import Candidate, best_candidate
from whytree_training.learners.cart.learner import Cart
from whytree_training.learners.cutoff import CLEAR_STANDARD_ERRORS
from whytree_training.learners.distillation.calibration import Calibration
from whytree_training.learners.distillation.learner import Distilled, has_plenty_of_rows
from whytree_training.learners.distillation.screening import useful_columns
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.learners.pruning.curve import CrossValidation
from whytree_training.learners.validation import OutOfFold, in_parallel, rows_to_compare_on
from whytree_training.progress import step

# The most leaves, unless the user says.
MAX_LEAVES = 256
MAX_REGRESSION_LEAVES = 128

MIN_LEAVES_BEFORE_PRUNING = 600
MIN_ROWS_TO_COMPARE = 40  # below this, folds are too small to tell candidates apart
# With this many rows outside the commonest class, CART places a readable tree's splits as well as
# a teacher does.
ENOUGH_OTHER_ROWS = 50_000


class Choice(NamedTuple):
    """The pruned tree, the learner that grew it, and the objective that it decides by."""

    root: TrainingNode
    learner: Learner
    objective: Objective
    calibration: Calibration = Calibration()
    out_of_fold: OutOfFold | None = None  # where the choice was cross-validated


def choose(
    x: Features, y: Floats, objective: Objective, limits: Limits, criterion: str, seed: int
) -> Choice:
    """Returns the best readable tree. Of a very wide table, it uses only the useful columns."""
    columns = useful_columns(x, y, objective.classes, seed)
    if len(columns) == x.column_count:
        return _choose_tree(x, y, objective, limits, criterion, seed)

    monotone = {
        position: x.monotone[column]
        for position, column in enumerate(columns.tolist())
        if column in x.monotone
    }
    narrow = replace(
        x,
        dense=np.asfortranarray(x.dense[:, columns]),
        sizes=[x.sizes[column] for column in columns],
        pools={},
        monotone=monotone,
    )
    choice = _choose_tree(narrow, y, objective, limits, criterion, seed)

    word_features = range(x.column_count, x.column_count + x.word_count)
    original_features = [*columns.tolist(), *word_features]
    for node in choice.root.nodes():
        if node.split:
            node.split.feature = original_features[node.split.feature]
    return choice


def _choose_tree(
    x: Features, y: Floats, objective: Objective, limits: Limits, criterion: str, seed: int
) -> Choice:
    """Compares the learners by cross-validation, and returns the winner's pruned tree."""
    classes = objective.classes
    max_leaves = limits.leaves or (MAX_LEAVES if classes else MAX_REGRESSION_LEAVES)
    if len(y) < MIN_ROWS_TO_COMPARE:
        cart = Cart(replace(limits, leaves=max_leaves), criterion, seed)
        return Choice(cart.grow(x, y, classes), cart, objective)

    is_plentiful = has_plenty_of_rows(x)
    needs_teacher = not is_plentiful or _is_mostly_one_class(y, classes)
    learners = _learners_to_compare(limits, max_leaves, criterion, seed, needs_teacher)
    sample = np.arange(len(y)) if is_plentiful else rows_to_compare_on(len(y), seed)
    validation = CrossValidation(x[sample], y[sample], classes, seed)
    # The first learner usually wins, so its tree on all rows grows alongside the folds' trees.
    favourite = learners[0]
    jobs = [lambda: favourite.grow(x, y, classes)]
    for learner in learners:
        jobs += validation.growing_jobs(_for_folds(learner))
    with step("Growing trees to compare"):
        favourite_root, *fold_roots = in_parallel(jobs)

    candidates = []
    fold_count = len(validation.folds)
    with step("Choosing the size"):
        for position, learner in enumerate(learners):
            roots = fold_roots[position * fold_count : (position + 1) * fold_count]
            candidates.append(best_candidate(learner, roots, validation, objective, max_leaves))
    best = _winner(candidates, validation)

    root = favourite_root
    if best.learner is not favourite:
        with step("Growing the chosen tree"):
            root = best.learner.grow(x, y, classes)
    strength = best.strength
    if sizing.is_sized_by_teacher(best.learner, objective):
        strength = sizing.teachers_strength(root, y, objective, max_leaves)
    sizing.prune(root, best.learner, best.pruned_for, strength, max_leaves)
    out_of_fold = OutOfFold(sample[validation.scored_rows], best.values)
    return Choice(root, best.learner, best.objective, best.calibration, out_of_fold)


def _is_mostly_one_class(y: Floats, classes: int) -> bool:
    """Whether so few rows are outside the commonest class that even a large table says little."""
    return bool(classes) and len(y) - np.bincount(y.astype(np.intp)).max() < ENOUGH_OTHER_ROWS


def _learners_to_compare(
    limits: Limits, max_leaves: int, criterion: str, seed: int, needs_teacher: bool
) -> list[Learner]:
    """Returns the learners that can honour the limits, the likeliest winner first."""
    before_pruning = replace(limits, leaves=max(MIN_LEAVES_BEFORE_PRUNING, 2 * max_leaves))
    cart = Cart(before_pruning, criterion, seed)
    # The other limits speak of real rows, and a distilled tree grows on synthetic ones.
    limits_only_shape = limits == Limits(depth=limits.depth, leaves=limits.leaves)
    if limits_only_shape and needs_teacher:
        return [Distilled(before_pruning, seed), cart]
    return [cart]


def _for_folds(learner: Learner) -> Learner:
    """Returns the learner as the folds use it, which for a distilled tree is with less work."""
    return replace(learner, is_draft=True) if isinstance(learner, Distilled) else learner


def _winner(candidates: list[Candidate], validation: CrossValidation) -> Candidate:
    """Returns the first candidate, unless the last clearly leads it."""
    favourite = candidates[0]
    rival = candidates[-1]
    objective = favourite.objective
    y = validation.scored_y
    if objective.judges_probabilities:
        weights = validation.scored_weights
        differences = objective.brier_losses(y, favourite.values, weights)
        differences -= objective.brier_losses(y, rival.values, weights)
        variance = (differences * weights / weights.mean()).var()
        margin = CLEAR_STANDARD_ERRORS * np.sqrt(variance / len(y))
    else:
        error_rate = np.clip(1 - favourite.net_score, 0, 1)
        margin = np.sqrt(error_rate / len(y))
    return rival if rival.net_score > favourite.net_score + margin else favourite
