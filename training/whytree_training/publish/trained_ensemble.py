"""Trains a forest or boosted trees on a dataset, and makes the checked model file."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec.structs

from whytree.encoding.cells import ColumnCells
from whytree.errors import WhytreeError
from whytree.model.columns import Column
from whytree.model.description import features
from whytree.model.ensemble import Ensemble, EnsembleDescription
from whytree.model.tree_builder import build_trees
from whytree_training.dataset.dataset import Dataset
from whytree_training.learners import monotone
from whytree_training.learners.ensembles.fitting import (
    EnsembleFitter,
    FittedEnsemble,
    TooFewRowsError,
)
from whytree_training.learners.ensembles.settings import check_ensemble_options
from whytree_training.learners.objective import Objective
from whytree_training.learners.scikit_learn_trees import read_trees
from whytree_training.learners.settings import check_options
from whytree_training.options import Options
from whytree_training.progress import step
from whytree_training.publish.check import CHECKING_STEP
from whytree_training.publish.ensembles import (
    ExpectedValues,
    category_counts,
    checked_ensemble_file,
    threshold_or_costs,
)
from whytree_training.publish.learned import Learned
from whytree_training.publish.tree import with_only_tested
from whytree_training.wording import MOST_CLASSES_LISTED, listed


def learn_ensemble(
    data: Dataset, objective: Objective, options: Options, name: str, also_checked: Dataset | None
) -> Learned:
    """Fits an ensemble to all these rows, and checks that its file answers as scikit-learn does."""
    check_options(options, objective)
    check_ensemble_options(options)
    _check_classes(data, options)
    rule = replace(objective, threshold=options.threshold)
    encoder, x = data.encode(options)
    oriented_x = monotone.orient(x, rule.classes, rule.positive)
    fitted = EnsembleFitter(encoder, rule, options).fit(oriented_x, data.y)

    columns, ensemble = _on_own_columns(fitted, encoder.described_columns)
    threshold, costs = threshold_or_costs(rule)
    description = EnsembleDescription(
        name=name,
        target=msgspec.structs.replace(data.target, threshold=threshold),
        columns=columns,
        algorithm=options.algorithm,
        language=data.language,
        ensemble=ensemble,
        rows=len(data.y),
        costs=costs,
    )
    checks = [ExpectedValues(ColumnCells(data.cells, len(data.y)), fitted.values(x))]
    if also_checked:
        values = fitted.values(encoder.transform(also_checked.cells))
        checks.append(ExpectedValues(ColumnCells(also_checked.cells, len(values)), values))
    with step(CHECKING_STEP):
        file, model = checked_ensemble_file(description, checks)
    return Learned(file, model, rule, [], encoder, x)


def _check_classes(data: Dataset, options: Options) -> None:
    """Raises unless there are two classes or more, each with rows: scikit-learn needs that."""
    keys = data.target.keys
    if len(keys) == 1:
        raise WhytreeError(
            f"{data.target.name} has one class, and --algorithm {options.algorithm} needs two or "
            "more. Check --target."
        )
    absent = [key for position, key in enumerate(keys) if position not in data.y]
    if absent:
        raise TooFewRowsError(
            f"--algorithm {options.algorithm} needs training rows of every class, but all those "
            f"of {listed(absent, MOST_CLASSES_LISTED)} are held out. "
            "Remove those rows, or use --holdout 0."
        )


def _on_own_columns(
    fitted: FittedEnsemble, all_columns: Sequence[Column]
) -> tuple[tuple[Column, ...], Ensemble]:
    """Returns the columns with only the words and date parts in use, and the trees on them."""
    source = read_trees(fitted.estimator)
    subjects = list(features(all_columns))
    tested = fitted.bins.tested_features(source.trees)
    columns = with_only_tested(all_columns, {subjects[feature] for feature in tested})
    kept_subjects = features(columns)
    positions = {feature: kept_subjects[subjects[feature]] for feature in tested}

    trees = (
        replace(fitted.bins.original_tree(tree, positions), values=tree.values * fitted.scale)
        for tree in source.trees
    )
    built = build_trees(trees, category_counts(columns))
    base = [value * fitted.scale for value in source.base]
    return columns, Ensemble(built, source.link, base, source.divisor)
