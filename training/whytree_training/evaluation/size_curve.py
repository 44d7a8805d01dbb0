"""Scores the tree that `train` would ship at each number of rules.

Training `auto` anew for each size and fold would take minutes. So it is trained once, and the
learner that it chose grows one tree for each fold, which is pruned to each size in turn.
"""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from whytree_training.dataset.dataset import Dataset
from whytree_training.dataset.features import Features
from whytree_training.dataset.splitting import Fold
from whytree_training.evaluation.trials import FoldResult, Trial, Trials
from whytree_training.learners import auto, monotone, settings, sizing
from whytree_training.learners.auto import Choice
from whytree_training.learners.distillation.calibration import calibrate
from whytree_training.learners.distillation.learner import Distilled
from whytree_training.learners.distillation.screening import useful_columns
from whytree_training.learners.finishing.refit import refit
from whytree_training.learners.fit import chooses_cutoff, fit, objective_for, with_cutoff
from whytree_training.learners.fit_once import fit_once
from whytree_training.learners.quiet import quietly
from whytree_training.learners.validation import in_parallel
from whytree_training.options import Options
from whytree_training.scores import LOWER_IS_BETTER

SIZES = (2, 4, 8, 16, 32, 64, 128, 256)
STANDARD_ERRORS_IN_INTERVAL = 3.92  # from end to end


class SizeCurve(NamedTuple):
    """The learner and the size that `train` would ship, and a trial for each limit on the rules."""

    learner: str
    shipped_rules: int
    trials: dict[int, Trial]


def size_curve(trials: Trials, options: Options) -> SizeCurve:
    """Trains as `train` would, on the rows that it would, and scores that learner at each size."""
    share = 0 if trials.has_test else options.held_out_share
    training, _ = trials.data.hold_out(share, options.seed)
    encoder, x = training.encode(options)

    if settings.is_automatic(options) and len(x) >= auto.MIN_ROWS_TO_COMPARE:
        choice = _automatic_choice(trials, training, x, options, encoder.decimals)
        learner = choice.learner.name
        shipped = choice.root.count_leaves()
        limits = sorted({*SIZES, shipped})
        jobs = [
            partial(_prune_fold, trials, choice, options, limits, fold) for fold in trials.folds
        ]
        by_limit = zip(*in_parallel(jobs), strict=True)
        found = dict(zip(limits, map(trials.joined, by_limit), strict=True))
    else:
        plain_options = replace(options, metric=None)
        fitted = fit(x, training.y, trials.objective, plain_options, encoder.decimals)
        learner = fitted.algorithm
        shipped = fitted.root.count_leaves()
        found = {limit: trials.run(max_leaves=limit) for limit in SIZES if limit < len(x)}
        found[shipped] = trials.run()
    return SizeCurve(learner, shipped, _without_repeats(found, shipped))


def fewest_rules_near_best(trials: Sequence[Trial], metric: str) -> int | None:
    """Returns the fewest rules that score within one standard error of the best, if any score."""
    sign = -1 if metric in LOWER_IS_BETTER else 1
    scored = [trial for trial in trials if not math.isnan(trial.score(metric))]
    best = max(scored, key=lambda trial: sign * trial.score(metric), default=None)
    interval = best.interval(metric) if best else None
    if not best or not interval:
        return None
    low, high = interval
    enough = sign * best.score(metric) - (high - low) / STANDARD_ERRORS_IN_INTERVAL
    return min(trial.leaves for trial in scored if sign * trial.score(metric) >= enough)


@quietly()
def _automatic_choice(
    trials: Trials, training: Dataset, x: Features, options: Options, decimals: Sequence[int]
) -> Choice:
    """Returns the tree that `fit` makes for `auto`, with the learner and calibration behind it."""
    objective = objective_for(options, trials.objective)
    x = monotone.orient(x, objective.classes, objective.positive)
    choice = fit_once(x, training.y, objective, options, decimals)
    if not chooses_cutoff(options, objective) or not choice.out_of_fold:
        return choice
    rule = with_cutoff(choice.objective, x, training.y, choice.out_of_fold)
    return choice._replace(objective=rule)


def _prune_fold(
    trials: Trials, choice: Choice, options: Options, limits: Sequence[int], fold: Fold
) -> list[FoldResult]:
    """Grows the chosen learner's tree on a fold, and returns its result at each rising limit."""
    objective = choice.objective
    classes = objective.classes
    training, x = trials.rows(fold.training)
    y = training.y
    x = _only_useful_columns(monotone.orient(x, classes, objective.positive), training, options)
    learner = choice.learner
    taught = isinstance(learner, Distilled)
    if isinstance(learner, Distilled) and not trials.has_test:
        learner = replace(learner, is_draft=True)
    grown = learner.grow(x, y, classes)

    criterion = settings.impurity_criterion(options, objective)
    results = []
    for limit in reversed(limits):
        sizing.prune(grown, learner, objective, strength=0, max_leaves=limit)
        root = deepcopy(grown)  # finishing replaces the values that pruning goes by
        refit(root, x, y, classes, trials.encoder.decimals, criterion, taught)
        if taught:
            calibrate(root, x, y, classes, choice.calibration)
        monotone.enforce(root, x, objective)
        results.append(trials.fold_result(root, objective, training, x, fold))
    return results[::-1]


def _only_useful_columns(x: Features, training: Dataset, options: Options) -> Features:
    """Returns the features with a constant for each column that `auto` would not look at."""
    columns = useful_columns(x, training.y, len(training.target.classes), options.seed)
    dense = np.zeros_like(x.dense)
    dense[:, columns] = x.dense[:, columns]
    return replace(x, dense=dense)


def _without_repeats(found: dict[int, Trial], shipped: int) -> dict[int, Trial]:
    """Returns the trials by rising limit, less those where a higher limit added no rule."""
    kept: dict[int, Trial] = {}
    for limit, trial in sorted(found.items()):
        if limit == shipped or all(trial.leaves != other.leaves for other in kept.values()):
            kept[limit] = trial
    return kept
