"""The default: the most accurate tree that a person can still read."""

from dataclasses import replace
from functools import partial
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
from whytree_training.learners.pruning.methods import Risk, impurity
from whytree_training.learners.validation import Curve, curve, folds, in_parallel, pruning_path

EASY_LEAVES = 128  # R² creeps up with every leaf, so past this many its price for a leaf triples
MOST_LEAVES = 256
GROWN_LEAVES = 600  # before pruning
COMPARED_ROWS = 50_000
FEWEST_ROWS = 40  # below this, folds are too small to tell candidates apart
LEAF_PRICE = 4e-5  # a hundred more rules must add 0.004 of accuracy, or 0.006 of R²
DOUBLING_PRICE = 2e-4  # settles ties between small trees


class Choice(NamedTuple):
    root: TrainingNode
    learner: Learner
    objective: Objective


def choose(
    x: Features, y: Floats, objective: Objective, limits: Limits, criterion: str, seed: int
) -> Choice:
    columns = useful_columns(x, y, objective.classes, seed)
    if len(columns) == len(x.sizes):
        return _compare(x, y, objective, limits, criterion, seed)
    narrow = Features(
        np.asfortranarray(x.dense[:, columns]), x.words, [x.sizes[column] for column in columns]
    )
    choice = _compare(narrow, y, objective, limits, criterion, seed)
    features = [*columns.tolist(), *range(len(x.sizes), len(x.sizes) + x.words.shape[1])]
    for node in choice.root.nodes():
        if node.split:
            node.split.feature = features[node.split.feature]
    return choice


def _compare(
    x: Features, y: Floats, objective: Objective, limits: Limits, criterion: str, seed: int
) -> Choice:
    most = limits.leaves or MOST_LEAVES
    grown = replace(limits, leaves=max(GROWN_LEAVES, 2 * most))
    if len(y) < FEWEST_ROWS:
        learner = Cart(replace(limits, leaves=most), criterion, seed)
        return Choice(learner.grow(x, y, objective.classes), learner, objective)
    learners: list[Learner] = [Cart(grown, criterion, seed)]
    if (
        replace(limits, depth=Limits.depth, leaves=None) == Limits()
    ):  # other limits speak of real rows
        learners.insert(0, Distilled(grown, seed))

    rows = np.sort(np.random.default_rng(seed).permutation(len(y))[:COMPARED_ROWS])
    some_x, some_y = (x, y) if len(rows) == len(y) else (x[rows], y[rows])
    parts = folds(some_y, bool(objective.classes), seed)
    jobs = [
        partial(each.grow, some_x[part], some_y[part], objective.classes)
        for each in learners
        for part, _ in parts
    ]
    likeliest, *roots = in_parallel([partial(learners[0].grow, x, y, objective.classes), *jobs])

    trials = []
    for place, learner in enumerate(learners):
        own = roots[place * len(parts) : (place + 1) * len(parts)]
        for rule in decision_rules(objective, y):
            found = curve(
                own, [scored for _, scored in parts], some_x, some_y, rule, _risk(learner, rule)
            )
            worth = _worth(found, objective, most)
            if isinstance(
                learner, Distilled
            ):  # it is usually the better, so CART must lead by a standard error
                worth += np.sqrt(np.clip(1 - found.merits.max(), 0, 1) / len(some_y))
            trials.append((worth.max(), int(worth.argmax()), learner, rule))
    _, strength, learner, objective = max(trials, key=lambda trial: trial[0])

    root = likeliest if learner is learners[0] else learner.grow(x, y, objective.classes)
    path = pruning_path(root, _risk(learner, objective))
    if (
        isinstance(learner, Distilled)
        and objective.metric in ("accuracy", "r2")
        and objective.costs is None
    ):
        # The teacher's estimate of each size's error is steadier than a few folds' count of it.
        strength = int(
            _worth(
                Curve(-path.risks / (1 if objective.classes else y.var() or 1), path.leaves),
                objective,
                most,
            ).argmax()
        )
    path.prune(max(strength, int(np.argmax(path.leaves <= most))))
    return Choice(root, learner, objective)


def _worth(found: Curve, objective: Objective, most_leaves: int) -> Floats:
    """The score, less the price of reading that many rules."""
    effort = (
        found.leaves
        if objective.classes
        else 1.5 * found.leaves + 3 * np.maximum(0, found.leaves - EASY_LEAVES)
    )
    price = LEAF_PRICE * effort + DOUBLING_PRICE * np.log2(found.leaves)
    return np.where(found.leaves > most_leaves, -np.inf, found.merits - price)


def _risk(learner: Learner, objective: Objective) -> Risk:
    """A teacher's labels are smooth enough to prune by the decisions themselves, which needs fewer leaves."""
    if isinstance(learner, Distilled) and objective.classes:
        return lambda node: max(0.0, float(objective.expected_costs(node.value).min()))
    return impurity
