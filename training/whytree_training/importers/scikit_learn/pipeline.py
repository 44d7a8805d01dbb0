"""whytree_training.export."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from whytree.encoding.cells import FactorizedCells
from whytree.errors import WhytreeError
from whytree.model.columns import CategoryColumn, Column, NumberColumn
from whytree.model.description import ModelDescription, Target
from whytree.model.values import as_text
from whytree.store import repository
from whytree_training.dataset.describe import describe, describe_categories
from whytree_training.dataset.kinds import Cells, take
from whytree_training.evaluation.report import model_report
from whytree_training.importers.scikit_learn.sample import ABSENT, Sample, is_blank, objects
from whytree_training.importers.scikit_learn.splits import Prober
from whytree_training.importers.scikit_learn.steps import Tracer
from whytree_training.learners.cart.learner import from_sklearn
from whytree_training.learners.node import Cut, TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.publish.check import checked_file
from whytree_training.publish.tree import as_tree, importance


def export(
    pipeline: Any,
    sample: Any,
    *,
    name: str,
    models: str | Path = "models",
    target: str = "target",
    promote: bool = False,
) -> Path:
    """Publishes a fitted scikit-learn tree, alone or at the end of a pipeline, and returns its model.onnx.

    `sample` is the frame, matrix or records that it was fitted on. The served model is that very tree, with
    conditions on the sample's own columns. Anything that cannot be reproduced raises `WhytreeError`.
    """
    folder, rows = (
        repository.model_folder(Path(models), name),
        Sample(sample, getattr(pipeline, "feature_names_in_", ())),
    )
    steps, estimator = _take_apart(pipeline)
    tracer = Tracer(rows.names)

    def transform(x: Any) -> Any:
        for _, step in steps:
            x = step.transform(x)
        return x

    try:
        leaves = estimator.apply(transform(rows.original))
    except (ValueError, TypeError, KeyError) as error:
        raise WhytreeError(f"The pipeline does not take the sample: {error}") from None
    traced = tracer.trace("pipeline", Pipeline(steps), list(range(len(rows.names))))
    origins = [max(origin, ~origin) for origin in traced]
    for place in tracer.encoded.keys() & set(traced):
        if any(
            type(value) in (int, float) and not is_blank(value)
            for value in rows.columns[place].tolist()
        ):
            raise WhytreeError(
                f"Cannot reproduce {rows.names[place]}: the pipeline uses it both as numbers and as categories."
            )
    columns, cells, categories = _describe_columns(rows, sorted(set(origins)), tracer)
    prober = Prober(transform, estimator.tree_, rows, origins)
    root, drafts = _draft(
        estimator, prober, {place: feature for feature, place in enumerate(columns)}, categories
    )

    classes = tuple(objects(list(getattr(estimator, "classes_", ()))))
    tree = as_tree(root, list(columns.values()), Objective(len(classes)))
    description = ModelDescription(
        name=name,
        target=Target(name=target, classes=classes, decimals=0 if classes else 15),
        columns=tuple(columns.values()),
        tree=tree,
        algorithm="scikit-learn",
        importance=importance(list(columns.values()), tree),
    )
    numbers = {draft: number for number, draft in enumerate(root.nodes())}
    renumbered = np.array([numbers.get(draft, -1) for draft in drafts])
    edges, edge_cells = _edge_rows(root, rows, columns, cells, prober)
    edge_leaves = estimator.tree_.apply(np.ascontiguousarray(prober.features(edges)))
    file, _ = checked_file(
        description, [(cells, renumbered[leaves]), (edge_cells, renumbered[edge_leaves])]
    )
    version = repository.publish(
        folder, {repository.MODEL_FILE: file, "report.html": model_report(description, [])}
    )
    if promote:
        repository.promote(folder, version)
    return repository.version_file(folder, version)


def _take_apart(pipeline: Any) -> tuple[list[tuple[str, Any]], Any]:
    steps, name, estimator = [], "model", pipeline
    while isinstance(estimator, Pipeline):
        *before, (name, estimator) = estimator.steps
        steps += [(label, step) for label, step in before if step not in (None, "passthrough")]
    if not isinstance(estimator, DecisionTreeClassifier | DecisionTreeRegressor):
        kind = type(estimator).__name__
        raise WhytreeError(
            f'The step "{name}" ({kind}) is not a DecisionTreeClassifier or DecisionTreeRegressor.'
        )
    if not hasattr(estimator, "tree_"):
        raise WhytreeError(f'The step "{name}" is not fitted.')
    if estimator.n_outputs_ > 1:
        raise WhytreeError(
            f'The step "{name}" predicts several outputs; whytree serves one target.'
        )
    return steps, estimator


def _describe_columns(
    rows: Sample, used: list[int], tracer: Tracer
) -> tuple[dict[int, Column], list[Cells], dict[int, list[Any]]]:
    """The model's columns and their cells, and each category column's values as the pipeline knows them."""
    columns: dict[int, Column] = {}
    cells: list[Cells] = []
    categories = {}
    for place in used:
        name, values = rows.names[place], objects(rows.columns[place].tolist()).tolist()
        present = [value for value in values if not is_blank(value)]
        optional, kinds = any(value is ABSENT for value in values), set(map(type, present))
        if rows.columns[place].dtype.kind in "mM" or not kinds <= {str, bool, int, float}:
            raise WhytreeError(
                f"The column {name} holds something other than numbers, text and booleans."
            )
        if place not in tracer.encoded and kinds != {bool}:
            if place in tracer.sentinels:
                step, sentinel = tracer.sentinels[place]
                raise WhytreeError(
                    f'Cannot reproduce the step "{step}" (SimpleImputer): it takes {sentinel} as missing.'
                )
            cells.append(
                np.array([math.nan if is_blank(value) else value for value in values], float)
            )
            columns[place] = describe(NumberColumn(name=name, optional=optional), cells[-1])
            continue
        extra = [*tracer.encoded.get(place, (False, True)), *tracer.sentinels.get(place, ())[1:]]
        known = {
            rows.text(place, value): value for value in [*extra, *present] if not is_blank(value)
        }
        texts = [None if is_blank(value) else rows.text(place, value) for value in values]
        column = CategoryColumn(name=name, optional=optional)
        columns[place] = column = describe_categories(
            column, FactorizedCells.of([*texts, *known.keys() - set(texts)]), merge=False
        )
        cells.append(FactorizedCells.of(texts))
        exact = {as_text(value): text for text, value in known.items() if as_text(value) != text}
        columns[place] = replace(column, spellings=column.spellings | exact)
        categories[place] = [known[category] for category in column.categories]
    return columns, cells, categories


def _draft(
    estimator: Any, prober: Prober, features: dict[int, int], categories: dict[int, list[Any]]
) -> tuple[TrainingNode, list[TrainingNode]]:
    """The root, and the nodes by scikit-learn's numbers."""
    tree, splits = estimator.tree_, prober.splits(features, categories)
    drafts = from_sklearn(tree, tree.value[:, 0], tree.impurity, lambda node, *_: splits[node])
    unweighted = hasattr(estimator, "classes_") and np.array_equal(
        tree.weighted_n_node_samples, tree.n_node_samples
    )
    for draft in drafts:
        if unweighted and estimator.class_weight is None and estimator.monotonic_cst is None:
            draft.counts = tuple((draft.value * draft.samples).round().astype(int).tolist())
        if (
            isinstance(cut := draft.split, Cut) and cut.threshold == -np.inf
        ):  # only missing values go left
            draft.children.reverse()
            cut.threshold, cut.missing = np.inf, 1 - cut.missing
    return drafts[0], drafts


def _edge_rows(
    root: TrainingNode, rows: Sample, columns: dict[int, Column], cells: list[Cells], prober: Prober
) -> tuple[dict[int, np.ndarray], list[Cells]]:
    """Sample rows with half of their numbers moved onto, or just past, a threshold."""
    random = np.random.default_rng(0)
    picked = random.integers(len(rows.columns[0]), size=2_000)
    cuts = [
        node.split
        for node in root.nodes()
        if isinstance(node.split, Cut) and node.split.threshold < np.inf
    ]
    changes, moved = {}, [take(values, picked) for values in cells]
    for feature, (place, values) in enumerate(zip(columns, moved, strict=True)):
        given = rows.columns[place][picked].tolist()
        if not isinstance(values, FactorizedCells) and (
            own := [cut.threshold for cut in cuts if cut.feature == feature]
        ):
            edges = np.append(own, np.nextafter(own, np.inf))
            for row in np.flatnonzero(random.random(len(picked)) < 0.5):
                given[row] = values[row] = float(random.choice(edges))
        changes[place] = prober.as_column(place, given)
    return changes, moved
