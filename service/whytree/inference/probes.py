"""Rows of awkward values, on which a graph must agree with its rules before it answers."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from whytree.model.calendar import PART_VALUES
from whytree.model.columns import UNSEEN, CategoryColumn, DateColumn, Floats
from whytree.model.conditions import Range, Term, subject
from whytree.model.description import ModelDescription, TreeDescription
from whytree.model.ensemble import EnsembleDescription

PROBE_ROWS = 32
PROBED_NODES = 1024  # about; a larger model is sampled


def tree_probes(description: TreeDescription) -> Floats:
    """Returns the encoded rows to try a single tree on."""
    return _random_rows(description, _sampled_cuts(description))


def ensemble_probes(description: EnsembleDescription) -> Floats:
    """Returns the encoded rows to try an ensemble on."""
    trees = description.ensemble.trees
    sampled = slice(None, None, 1 + len(trees.features) // PROBED_NODES)
    cuts = zip(trees.features[sampled].tolist(), trees.thresholds[sampled].tolist(), strict=True)
    return _random_rows(description, cuts)


def _random_rows(description: ModelDescription, cuts: Iterable[tuple[int, float]]) -> Floats:
    """Returns encoded rows of awkward values: missing, unseen, and on and just past the cuts.

    Each cut is a feature and a threshold.
    """
    choices: list[list[float]] = [[0.0] if term else [np.nan] for _, term in description.features]
    for feature, threshold in cuts:
        if math.isfinite(threshold):
            choices[feature] += [threshold, math.nextafter(threshold, math.inf)]
    for place, column in enumerate(description.columns):
        if isinstance(column, CategoryColumn):
            choices[place] = [np.nan, UNSEEN, *range(len(column.categories))]
        elif isinstance(column, DateColumn):
            for part in column.parts:
                choices[description.features[column.name, part]] = [np.nan, *PART_VALUES[part]]
    random = np.random.default_rng(0)
    return np.column_stack([random.choice(values, PROBE_ROWS) for values in choices])


def _sampled_cuts(description: TreeDescription) -> Iterator[tuple[int, float]]:
    """Yields the feature and the threshold of some of a tree's splits."""
    nodes = description.tree.nodes
    for node in nodes[:: 1 + len(nodes) // PROBED_NODES]:
        for branch in node.branches:
            condition = branch.condition
            if isinstance(condition, Range | Term) and condition.at_most is not None:
                yield description.features[subject(condition)], condition.at_most
