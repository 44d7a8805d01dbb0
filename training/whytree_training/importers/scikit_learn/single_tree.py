"""Converts a fitted scikit-learn tree, alone or at the end of a pipeline, to a model file."""

import dataclasses
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from whytree.model.columns import CategoryColumn, Column, Indexes
from whytree.model.description import TreeDescription
from whytree.model.tree_builder import NO_CHILD, NodeArrays
from whytree_training.importers import settings
from whytree_training.importers.prepared import Prepared, prepare
from whytree_training.importers.scikit_learn.parts import Parts
from whytree_training.importers.scikit_learn.probe import REFUSALS, sample_refused
from whytree_training.importers.scikit_learn.sample import Sample
from whytree_training.importers.scikit_learn.splits import RestatedTree
from whytree_training.importers.source_ensemble import SourceEnsemble
from whytree_training.learners.node import Cut, Groups, Split, TrainingNode
from whytree_training.options import Options
from whytree_training.publish.check import ExpectedLeaves, checked_file
from whytree_training.publish.facts import SampleFacts
from whytree_training.publish.importance import impurity_importance
from whytree_training.publish.tree import as_tree

COPIED_LEAVES_NOTICE = (
    "A test for a middle bin became two cuts, so some leaves have several rules. "
    "Each of those states the rows of its whole leaf."
)


def convert_tree(
    parts: Parts, source: SourceEnsemble, sample: Sample, name: str, options: Options
) -> tuple[SampleFacts, list[str]]:
    """Returns the checked tree that `source` was read from, and notices for its owner."""
    fitted = parts.estimator.tree_
    counts = _class_counts(parts)
    prepared = prepare(parts, source, sample, options, counts[0].tolist())
    by_rows = dataclasses.replace(source.trees[0], covers=fitted.n_node_samples)
    (restated,) = prepared.restate([by_rows])
    nodes = _training_nodes(fitted, counts, restated, prepared.columns)
    root = nodes[0]

    settings.check_monotone(root, prepared.columns, prepared.objective)
    tree = as_tree(root, prepared.columns, prepared.objective)
    description = TreeDescription(
        name=name,
        target=replace(prepared.target, threshold=prepared.objective.cutoff(root.node_values())),
        columns=prepared.columns,
        tree=tree,
        algorithm=source.library,
        language=prepared.config.language,
        importance=impurity_importance(prepared.columns, tree),
        protected=settings.protected_columns(prepared.config),
        provenance=prepared.provenance,
    )
    checks = _checks(parts.estimator, prepared, restated, nodes)
    file, model = checked_file(description, checks)
    notices = list(prepared.notices)
    if len(np.unique(restated.originals)) < len(nodes):
        notices.append(COPIED_LEAVES_NOTICE)
    return prepared.facts(file, model), notices


def _class_counts(parts: Parts) -> Indexes:
    """Returns each node's rows of each class. It has no columns unless they are real rows."""
    estimator = parts.estimator
    tree = estimator.tree_
    is_unweighted = np.array_equal(tree.weighted_n_node_samples, tree.n_node_samples)
    is_unchanged = estimator.class_weight is None and estimator.monotonic_cst is None
    if hasattr(estimator, "classes_") and is_unweighted and is_unchanged and not parts.samplers:
        return np.asarray((tree.value[:, 0] * tree.n_node_samples[:, None]).round(), np.intp)
    return np.empty((tree.node_count, 0), np.intp)


def _training_nodes(
    fitted: Any, counts: Indexes, restated: RestatedTree, columns: Sequence[Column]
) -> list[TrainingNode]:
    """Returns the restated tree's nodes in its own order, with scikit-learn's statistics."""
    values = fitted.value[:, 0]
    weights = fitted.weighted_n_node_samples.tolist()
    impurities = fitted.impurity.tolist()
    samples = fitted.n_node_samples.tolist()
    nodes = [
        TrainingNode(
            weight=weights[original],
            value=values[original],
            impurity=impurities[original],
            samples=samples[original],
            counts=tuple(counts[original].tolist()),
        )
        for original in restated.originals.tolist()
    ]
    tree = restated.nodes
    for number in np.flatnonzero(tree.left != NO_CHILD).tolist():
        node = nodes[number]
        node.children = [nodes[tree.left[number]], nodes[tree.right[number]]]
        node.split = _split(tree, number, columns)
        if isinstance(node.split, Cut) and node.split.threshold == -np.inf:
            # Only missing values go left. Our trees write that split the other way round.
            node.children.reverse()
            node.split = Cut(node.split.feature, np.inf, 1 - node.split.missing)
    return nodes


def _split(tree: NodeArrays, node: int, columns: Sequence[Column]) -> Split:
    """Returns one node's split."""
    feature = int(tree.features[node])
    column = columns[feature]
    missing = int(not tree.missing_left[node])
    if not isinstance(column, CategoryColumn):
        return Cut(feature, float(tree.thresholds[node]), missing)
    branches = np.ones(len(column.categories), np.int8)
    branches[np.array(tree.left_codes[node], np.intp)] = 0
    return Groups(feature, branches, missing, unseen=1)


def _checks(
    estimator: Any, prepared: Prepared, restated: RestatedTree, nodes: list[TrainingNode]
) -> list[ExpectedLeaves]:
    """Returns the sample and rows beside thresholds, each with the leaves that it may reach."""
    probe = prepared.probe
    tree = restated.nodes
    is_split = tree.left != NO_CHILD
    boundary = prepared.boundary_rows(tree.features[is_split], tree.thresholds[is_split])
    boundary_inputs = probe.transform(probe.sample.make_rows(boundary.for_pipeline))

    original_of = dict(zip(nodes, restated.originals.tolist(), strict=True))
    originals = np.array([original_of[node] for node in nodes[0].nodes()])
    return [
        ExpectedLeaves(prepared.cells, _leaves(estimator, probe.sample_inputs), originals),
        ExpectedLeaves(boundary.for_model, _leaves(estimator, boundary_inputs), originals),
    ]


def _leaves(estimator: Any, inputs: Any) -> Indexes:
    """Returns the leaf that scikit-learn puts each row in."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about the names of features
            return np.asarray(estimator.apply(inputs))
    except REFUSALS as error:
        raise sample_refused(error) from None
