"""Converts a fitted scikit-learn tree, alone or at the end of a pipeline, to a model file."""

from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from whytree.errors import WhytreeError
from whytree.model.description import ModelDescription, Target
from whytree_training.dataset.config import configure_target, read_config
from whytree_training.dataset.distribution import distributions
from whytree_training.dataset.target import with_positive
from whytree_training.importers import settings
from whytree_training.importers.scikit_learn.boundaries import boundary_rows
from whytree_training.importers.scikit_learn.columns import describe_used_columns
from whytree_training.importers.scikit_learn.sample import Sample, object_array
from whytree_training.importers.scikit_learn.splits import SplitProber
from whytree_training.importers.scikit_learn.steps import ColumnTracer
from whytree_training.learners.cart.learner import from_sklearn
from whytree_training.learners.node import Cut, Split, TrainingNode
from whytree_training.options import Options
from whytree_training.publish.check import ExpectedLeaves, checked_file
from whytree_training.publish.importance import impurity_importance
from whytree_training.publish.provenance import given_options, provenance
from whytree_training.publish.tree import as_tree

UNKNOWN_TARGET_DECIMALS = 15  # a sample has no targets to take the precision from

NamedSteps = list[tuple[str, Any]]


def convert_pipeline(
    pipeline: Any, rows: Any, name: str, options: Options
) -> tuple[bytes, ModelDescription]:
    """Returns a pipeline's checked model file, and its description.

    Of the options, `target`, `positive`, `threshold` and `config` apply.
    """
    config = read_config(options.config)
    sample = Sample(rows, getattr(pipeline, "feature_names_in_", ()))
    settings.check_column_names(config, sample.names)
    steps, estimator = _split_pipeline(pipeline)
    transform = partial(_apply_steps, steps)
    try:
        sample_leaves = estimator.apply(transform(sample.original))
    except (ValueError, TypeError, KeyError) as error:
        raise WhytreeError(f"The pipeline does not take the sample: {error}") from None

    tracer = ColumnTracer(sample.names)
    origins = tracer.trace(Pipeline(steps))
    used_columns = describe_used_columns(sample, origins, tracer)
    prober = SplitProber(transform, estimator.tree_, sample, origins)
    nodes = _training_nodes(estimator, prober.splits(used_columns))
    root = nodes[0]

    columns = tuple(
        settings.configured_column(used.column, used.cells, config) for used in used_columns
    )
    sample_cells = [used.cells for used in used_columns]
    target = configure_target(_describe_target(estimator, root, options), config.target)
    objective = settings.decision_rule(target, config, options.threshold)
    settings.check_monotone(root, columns, objective)
    tree = as_tree(root, columns, objective)
    description = ModelDescription(
        name=name,
        target=replace(target, threshold=objective.cutoff(root.node_values())),
        columns=columns,
        tree=tree,
        algorithm="scikit-learn",
        language=config.language,
        importance=impurity_importance(columns, tree),
        distributions=distributions(columns, sample_cells),
        protected=settings.protected_columns(config),
        provenance=provenance(None, len(sample_leaves), given_options(options)),
    )

    our_numbers = _our_node_numbers(nodes)
    boundary = boundary_rows(root, sample, used_columns)
    boundary_features = np.ascontiguousarray(prober.tree_inputs(boundary.for_pipeline))
    boundary_leaves = estimator.tree_.apply(boundary_features)
    checks = [
        ExpectedLeaves(sample_cells, our_numbers[sample_leaves]),
        ExpectedLeaves(boundary.for_model, our_numbers[boundary_leaves]),
    ]
    file, _ = checked_file(description, checks)
    return file, description


def _describe_target(estimator: Any, root: TrainingNode, options: Options) -> Target:
    """Returns the estimator's target. Of two classes, the rarer is positive unless one is named.

    A weighted tree does not say which is rarer, so its second class is taken.
    """
    classes = tuple(object_array(list(getattr(estimator, "classes_", ()))))
    decimals = 0 if classes else UNKNOWN_TARGET_DECIMALS
    target = Target(name=options.target, classes=classes, decimals=decimals)
    y = np.repeat(np.arange(len(root.counts), dtype=float), np.array(root.counts, int))
    return with_positive(target, y, options.positive)


def _split_pipeline(pipeline: Any) -> tuple[NamedSteps, Any]:
    """Returns a pipeline's preprocessing steps and its final tree, or raises if it has no tree."""
    steps: NamedSteps = []
    name = "model"
    estimator = pipeline
    while isinstance(estimator, Pipeline):
        for step_name, step in estimator.steps[:-1]:
            if step not in (None, "passthrough"):
                steps.append((step_name, step))
        name, estimator = estimator.steps[-1]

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


def _apply_steps(steps: NamedSteps, x: Any) -> Any:
    """Returns the rows as the preprocessing steps transform them."""
    for _, step in steps:
        x = step.transform(x)
    return x


def _training_nodes(estimator: Any, splits: dict[int, Split]) -> list[TrainingNode]:
    """Returns the estimator's nodes with these splits, in scikit-learn's order, root first."""
    tree = estimator.tree_
    nodes = from_sklearn(tree, tree.value[:, 0], tree.impurity, lambda node, *_: splits[node])
    has_counts = _values_are_frequencies(estimator)
    for node in nodes:
        if has_counts:
            counts = (node.value * node.samples).round().astype(int)
            node.counts = tuple(counts.tolist())
        cut = node.split
        if isinstance(cut, Cut) and cut.threshold == -np.inf:
            # Only missing values go left. Our trees write that split the other way round.
            node.children.reverse()
            cut.threshold = np.inf
            cut.missing = 1 - cut.missing
    return nodes


def _values_are_frequencies(estimator: Any) -> bool:
    """Returns whether the nodes' values are the real shares of their rows' classes."""
    if not hasattr(estimator, "classes_"):
        return False
    tree = estimator.tree_
    unweighted = np.array_equal(tree.weighted_n_node_samples, tree.n_node_samples)
    return unweighted and estimator.class_weight is None and estimator.monotonic_cst is None


def _our_node_numbers(nodes: list[TrainingNode]) -> np.ndarray:
    """Returns each node's number in the published tree, indexed by its number in scikit-learn."""
    root = nodes[0]
    numbers = {node: number for number, node in enumerate(root.nodes())}
    return np.array([numbers.get(node, -1) for node in nodes])
