"""Ensembles that a test lays out by hand."""

import numpy as np
from msgspec.structs import replace

from tests.ensembles.random_ensembles import COLUMNS
from whytree.model.description import Target
from whytree.model.ensemble import Ensemble, EnsembleDescription
from whytree.model.tree_builder import NO_CHILD, NodeArrays, build_trees
from whytree_training.publish.ensembles import checked_ensemble_file


def altered(model, **fields):
    return checked_ensemble_file(replace(model.description, **fields), [])[1]


def stump(feature, threshold, low, high, output=0, missing_left=True):
    nodes = [
        (1, 2, feature, threshold, missing_left, 0.0, 2),
        (NO_CHILD, NO_CHILD, 0, 0, False, low, 1),
        (NO_CHILD, NO_CHILD, 0, 0, False, high, 1),
    ]
    return NodeArrays(*map(np.array, zip(*nodes, strict=True)), output=output)


def model_of(trees, link="identity", base=(0,), divisor=1, columns=COLUMNS, **target):
    description = EnsembleDescription(
        name="m",
        target=Target(name="y", **target),
        columns=columns,
        algorithm="random",
        ensemble=Ensemble(build_trees(trees, {1: 4}), link, base, divisor),
        rows=10,
    )
    return checked_ensemble_file(description, [])[1]
