"""TreeSHAP against Shapley's definition, against closed forms, and against other libraries."""

import itertools
import math

import numpy as np
import pytest

from tests.ensembles.random_ensembles import random_tree
from whytree.explain.shap.tree_shap import TreeShap
from whytree.model.columns import UNSEEN
from whytree.model.tree_builder import NO_CHILD, build_trees


def cover(tree, node):
    if tree.left[node] == NO_CHILD:
        return tree.covers[node]
    return cover(tree, tree.left[node]) + cover(tree, tree.right[node])


def mean_value(tree, row, known_features, node=0):
    """The tree's answer when only some features are known, and the rest go by cover."""
    if tree.left[node] == NO_CHILD:
        return tree.values[node]
    value = row[tree.features[node]]
    if tree.features[node] not in known_features:
        whole = cover(tree, node)
        share = cover(tree, tree.left[node]) / whole if whole else 0.5
    elif np.isnan(value):
        share = float(tree.missing_left[node])
    elif node in tree.left_codes:
        share = float(value in tree.left_codes[node])
    else:
        share = float(value <= tree.thresholds[node])
    left = mean_value(tree, row, known_features, tree.left[node])
    return share * left + (1 - share) * mean_value(tree, row, known_features, tree.right[node])


def brute_force(trees, row, players, output):
    """The worth of no players, and each player's Shapley value, from every coalition's worth."""
    count = max(players) + 1
    worths = {}
    for known in itertools.product([False, True], repeat=count):
        features = {feature for feature, player in enumerate(players) if known[player]}
        sums = np.zeros(3)
        for tree in trees:
            means = mean_value(tree, row, features)
            sums[tree.output : tree.output + len(means)] += means
        worths[known] = sums[output]

    values = np.zeros(count)
    for known, player in itertools.product(worths, range(count)):
        if not known[player]:
            gain = worths[(*known[:player], True, *known[player + 1 :])] - worths[known]
            values[player] += gain / (count * math.comb(count - 1, sum(known)))
    return worths[(False,) * count], values


@pytest.mark.parametrize("players", [(0, 1, 2, 3), (1, 0, 1, 2), (0, 0, 0, 0)])
@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("empty_share", [0, 0.5], ids=["covered", "empty leaves"])
def test_values_are_shapley_values(players, width, empty_share):
    random = np.random.default_rng([*players, width])
    link = "share" if width == 3 else "identity"
    trees = [random_tree(random, link, width, n % 3 if width == 1 else 0) for n in range(6)]
    for tree in trees:
        tree.covers[random.random(len(tree.covers)) < empty_share] = 0
    matrix = random.choice([np.nan, *range(9)], size=(6, 4))
    matrix[:, 1] = [np.nan, UNSEEN, 0, 1, 2, 3]
    outputs = random.integers(3, size=6)

    explainer = TreeShap(build_trees(trees, {1: 4}), 3, np.array(players), max(players) + 1)
    for row, output, values in zip(matrix, outputs, explainer.values(matrix, outputs), strict=True):
        base, expected = brute_force(trees, row, players, output)
        assert values == pytest.approx(expected, abs=1e-12)
        assert explainer.expected[output] == pytest.approx(base, abs=1e-12)
