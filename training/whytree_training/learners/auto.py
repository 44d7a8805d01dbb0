"""The default algorithm: chooses the most accurate tree that a person can still read.

It cross-validates CART and a distilled tree at many sizes, and charges each a price for its leaves.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats
from whytree_training.dataset.features import Features
from whytree_training.learners.base import Learner, Limits
from whytree_training.learners.cart.learner import Cart
from whytree_training.learners.distillation.learner import Distilled
from whytree_training.learners.distillation.screening import useful_columns
from whytree_training.learners.finishing.decisions import decision_rules
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.learners.pruning.cost_complexity import PruningPath, Risk, impurity_risk
from whytree_training.learners.pruning.curve import CrossValidation, PruningCurve, pruning_path
from whytree_training.learners.validation import in_parallel

MAX_LEAVES = 256  # unless the user says
MIN_LEAVES_BEFORE_PRUNING = 600
MIN_ROWS_TO_COMPARE = 40  # below this, folds are too small to tell candidates apart
MAX_ROWS_TO_COMPARE = 50_000

LEAF_PRICE = 4e-5  # a hundred more rules must add 0.004 of accuracy
DOUBLING_PRICE = 2e-4  # breaks ties between small trees
# R² creeps up with every leaf, so a regression's leaves cost more, and more again past a point.
REGRESSION_PRICE_FACTOR = 1.5
REGRESSION_SURCHARGE_FACTOR = 3
LEAVES_WITHOUT_SURCHARGE = 128


class Choice(NamedTuple):
    """The pruned tree, the learner that grew it, and the objective that it decides by."""

    root: TrainingNode
    learner: Learner
    objective: Objective


class _Candidate(NamedTuple):
    """A learner and a decision rule, at their best strength of pruning."""

    learner: Learner
    objective: Objective
    strength: int  # a position on the pruning path
    net_score: float


def choose(
    x: Features, y: Floats, objective: Objective, limits: Limits, criterion: str, seed: int
) -> Choice:
    """Returns the best readable tree. Of a very wide table, it uses only the useful columns."""
    columns = useful_columns(x, y, objective.classes, seed)
    if len(columns) == x.column_count:
        return _choose_tree(x, y, objective, limits, criterion, seed)

    sizes = [x.sizes[column] for column in columns]
    narrow = Features(np.asfortranarray(x.dense[:, columns]), x.words, sizes)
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
    max_leaves = limits.leaves or MAX_LEAVES
    if len(y) < MIN_ROWS_TO_COMPARE:
        cart = Cart(replace(limits, leaves=max_leaves), criterion, seed)
        return Choice(cart.grow(x, y, classes), cart, objective)

    learners = _learners_to_compare(limits, max_leaves, criterion, seed)
    validation = _cross_validation_on_sample(x, y, classes, seed)
    # The first learner usually wins, so its tree on all rows grows alongside the folds' trees.
    favourite = learners[0]
    jobs = [lambda: favourite.grow(x, y, classes)]
    for learner in learners:
        jobs += validation.growing_jobs(learner)
    favourite_root, *fold_roots = in_parallel(jobs)

    candidates = []
    fold_count = len(validation.folds)
    for position, learner in enumerate(learners):
        roots = fold_roots[position * fold_count : (position + 1) * fold_count]
        for rule in decision_rules(objective, y):
            candidates.append(_score_candidate(learner, rule, roots, validation, max_leaves))
    best = max(candidates, key=lambda candidate: candidate.net_score)

    root = favourite_root if best.learner is favourite else best.learner.grow(x, y, classes)
    _prune_winner(root, best, y, max_leaves)
    return Choice(root, best.learner, best.objective)


def _learners_to_compare(
    limits: Limits, max_leaves: int, criterion: str, seed: int
) -> list[Learner]:
    """Returns the learners that can honour the limits, the likeliest winner first."""
    before_pruning = replace(limits, leaves=max(MIN_LEAVES_BEFORE_PRUNING, 2 * max_leaves))
    cart = Cart(before_pruning, criterion, seed)
    # The other limits speak of real rows, and a distilled tree grows on synthetic ones.
    limits_only_shape = limits == Limits(depth=limits.depth, leaves=limits.leaves)
    if limits_only_shape:
        return [Distilled(before_pruning, seed), cart]
    return [cart]


def _cross_validation_on_sample(x: Features, y: Floats, classes: int, seed: int) -> CrossValidation:
    """Returns folds of the table, or of a random sample if the table is large."""
    if len(y) <= MAX_ROWS_TO_COMPARE:
        return CrossValidation(x, y, classes, seed)
    shuffled = np.random.default_rng(seed).permutation(len(y))
    rows = np.sort(shuffled[:MAX_ROWS_TO_COMPARE])
    return CrossValidation(x[rows], y[rows], classes, seed)


def _score_candidate(
    learner: Learner,
    objective: Objective,
    fold_roots: list[TrainingNode],
    validation: CrossValidation,
    max_leaves: int,
) -> _Candidate:
    """Finds the strength of pruning at which a learner's trees have the best net score."""
    curve = validation.pruning_curve(fold_roots, objective, _pruning_risk(learner, objective))
    net_scores = _net_scores(curve, objective, max_leaves)
    if isinstance(learner, Distilled):
        # It is usually the better, so CART must lead by a standard error.
        error_rate = np.clip(1 - curve.scores.max(), 0, 1)
        net_scores += np.sqrt(error_rate / len(validation.y))
    return _Candidate(learner, objective, int(net_scores.argmax()), float(net_scores.max()))


def _prune_winner(root: TrainingNode, winner: _Candidate, y: Floats, max_leaves: int) -> None:
    """Prunes the winner's tree at its best strength, or harder if it has too many leaves."""
    objective = winner.objective
    path = pruning_path(root, _pruning_risk(winner.learner, objective))
    strength = winner.strength
    has_plain_metric = objective.metric in ("accuracy", "r2") and objective.costs is None
    if isinstance(winner.learner, Distilled) and has_plain_metric:
        # The teacher's estimate of each size's error is steadier than a few folds' count of it.
        curve = _teachers_curve(path, y, objective)
        strength = int(_net_scores(curve, objective, max_leaves).argmax())
    weakest_allowed = int(np.argmax(path.leaves <= max_leaves))
    path.prune(max(strength, weakest_allowed))


def _teachers_curve(path: PruningPath, y: Floats, objective: Objective) -> PruningCurve:
    """Returns a distilled tree's accuracy or R² on its teacher's labels, less a constant."""
    if objective.classes:
        return PruningCurve(-path.risks, path.leaves)
    return PruningCurve(-path.risks / (y.var() or 1), path.leaves)


def _net_scores(curve: PruningCurve, objective: Objective, max_leaves: int) -> Floats:
    """Returns the score at each strength of pruning, less the price of reading that many rules."""
    charged_leaves = curve.leaves
    if not objective.classes:
        excess = np.maximum(0, curve.leaves - LEAVES_WITHOUT_SURCHARGE)
        surcharge = REGRESSION_SURCHARGE_FACTOR * excess
        charged_leaves = REGRESSION_PRICE_FACTOR * curve.leaves + surcharge
    price = LEAF_PRICE * charged_leaves + DOUBLING_PRICE * np.log2(curve.leaves)
    return np.where(curve.leaves > max_leaves, -np.inf, curve.scores - price)


def _pruning_risk(learner: Learner, objective: Objective) -> Risk:
    """Returns the measure of a node's error that this learner's trees are pruned by."""

    def decision_risk(node: TrainingNode) -> float:
        return max(0.0, float(objective.expected_costs(node.value).min()))

    # A teacher's labels are smooth enough to prune by the decisions, which needs fewer leaves.
    if isinstance(learner, Distilled) and objective.classes:
        return decision_risk
    return impurity_risk
