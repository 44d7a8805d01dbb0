"""TreeSHAP against Shapley's definition, against closed forms, and against other libraries."""

import itertools
import math
import subprocess
import sys

import numpy as np
import pytest
import shap
from sklearn.ensemble import RandomForestClassifier

from tests.ensembles.random_ensembles import random_ensemble, random_tree
from whytree.explain.shap.tree_shap import TreeShap
from whytree.model.columns import UNSEEN
from whytree.model.tree_builder import NO_CHILD, NodeArrays, build_trees
from whytree.model.trees import MAX_DEPTH


def mean_value(tree, row, known_features):
    """The tree's answer when only some features are known, and the rest go by cover."""
    covers, means = list(tree.covers), list(tree.values)
    for node in np.flatnonzero(tree.left != NO_CHILD)[::-1]:  # children come after their parents
        left, right, value = tree.left[node], tree.right[node], row[tree.features[node]]
        covers[node] = covers[left] + covers[right]
        if tree.features[node] not in known_features:
            share = covers[left] / covers[node] if covers[node] else 0.5
        elif np.isnan(value):
            share = float(tree.missing_left[node])
        elif node in tree.left_codes:
            share = float(value in tree.left_codes[node])
        else:
            share = float(value <= tree.thresholds[node])
        means[node] = share * means[left] + (1 - share) * means[right]
    return means[0]


def chain(features, thresholds, values, covers, left_codes=None):
    """A tree whose splits each have a leaf on the right. The last leaf is the deepest."""
    depth = len(features)
    no_children = np.full(depth + 1, NO_CHILD)
    return NodeArrays(
        left=np.r_[np.arange(1, depth), [2 * depth][:depth], no_children].astype(int),
        right=np.r_[depth + np.arange(depth), no_children],
        features=np.r_[features, no_children].astype(int),
        thresholds=np.r_[thresholds, no_children],
        missing_left=np.arange(2 * depth + 1) % 2 == 0,
        values=np.r_[np.zeros(depth), values][:, np.newaxis],
        covers=np.r_[np.zeros(depth), covers],
        left_codes=left_codes or {},
    )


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


def check_against_brute_force(trees, category_counts, players, matrix, outputs):
    layout = build_trees(trees, category_counts)
    explainer = TreeShap(layout, 3, np.array(players), max(players) + 1)
    for row, output, values in zip(matrix, outputs, explainer.values(matrix, outputs), strict=True):
        base, expected = brute_force(trees, row, players, output)
        assert values == pytest.approx(expected, abs=1e-12)
        assert explainer.expected[output] == pytest.approx(base, abs=1e-12)


def random_model(random, width):
    link = "share" if width == 3 else "identity"
    return [random_tree(random, link, width, n % 3 if width == 1 else 0) for n in range(6)]


def random_matrix(random, count):
    matrix = random.choice([np.nan, *range(9)], size=(count, 4))
    matrix[:, 1] = np.resize([np.nan, UNSEEN, 0, 1, 2, 3], count)
    return matrix


@pytest.mark.parametrize("players", [(0, 1, 2, 3), (1, 0, 1, 2), (0, 0, 0, 0)])
@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("empty_share", [0, 0.5], ids=["covered", "empty leaves"])
def test_values_are_shapley_values(players, width, empty_share):
    random = np.random.default_rng([*players, width])
    trees = random_model(random, width)
    for tree in trees:
        tree.covers[random.random(len(tree.covers)) < empty_share] = 0
    outputs = random.permutation([0, 1, 1] + [2] * 9)  # enough alike to be worked side by side
    check_against_brute_force(trees, {1: 4}, players, random_matrix(random, 12), outputs)


@pytest.mark.parametrize("width", [1, 3])
def test_a_row_has_the_very_same_values_alone_and_among_others(width):
    random = np.random.default_rng(width)
    matrix = np.c_[random_matrix(random, 60), random.random((60, 36))]
    outputs = random.integers(3, size=60)
    trees = random_model(random, width)
    if width == 1:  # with more players on a path than one pass can take
        trees.append(chain(range(4, 40), [0.9] * 36, random.random(37), random.random(37)))
    explainer = TreeShap(build_trees(trees, {1: 4}), 3, np.arange(40), 40)
    alone = [explainer.values(matrix[[row]], outputs[[row]])[0] for row in range(60)]
    assert np.array_equal(explainer.values(np.asfortranarray(matrix), outputs), alone)


def test_sets_of_many_categories():
    random = np.random.default_rng(0)
    sets = {node: random.choice(130, 90, replace=False).tolist() for node in range(3)}
    tree = chain([0, 1, 0], [0, 0, 0], [1, 2, 4, 8], [4, 3, 2, 1], sets)
    codes = np.array([np.nan, UNSEEN, *range(130)])
    matrix = np.c_[codes, random.permutation(codes)]
    check_against_brute_force([tree], {0: 130, 1: 130}, (0, 1), matrix, np.zeros(132, int))


def test_trees_with_no_split_have_only_an_expected_value():
    trees = build_trees([chain([], [], [2.5], [0]), chain([], [], [1], [7])], {})
    explainer = TreeShap(trees, 1, np.zeros(2, int), 0)
    assert explainer.expected.tolist() == [3.5]
    assert explainer.values(np.zeros((9, 2)), np.zeros(9, int)).shape == (9, 0)


def test_the_deepest_tree_on_a_few_players():
    random = np.random.default_rng(0)
    features = random.integers(3, size=MAX_DEPTH)
    values, covers = random.normal(size=MAX_DEPTH + 1), 0.9 ** np.arange(MAX_DEPTH + 1)
    tree = chain(features, np.arange(MAX_DEPTH, 0, -1), values, covers)
    matrix = np.array([[0, 0, 0], [500, 3, 990], [np.nan, 2, 40]])
    check_against_brute_force([tree], {}, (0, 1, 2), matrix, np.zeros(3, int))


@pytest.mark.parametrize("depth", [*range(2, 19), 33, MAX_DEPTH])
@pytest.mark.parametrize("share", [0.5, 0.999])
def test_a_player_for_each_level(depth, share):
    """Only the deepest leaf has a value, and every split sends the same share towards it."""
    covers = np.append(share ** np.arange(depth) * (1 - share), share**depth)
    tree = chain(range(depth), np.zeros(depth), [0] * depth + [1], covers)
    explainer = TreeShap(build_trees([tree], {}), 1, np.arange(depth), depth)
    matrix = np.zeros((2, depth))
    matrix[1, 0] = 1
    reaching, turned_away = explainer.values(matrix, np.zeros(2, int))

    assert reaching == pytest.approx(np.full(depth, (1 - share**depth) / depth), abs=1e-11)
    # The first player loses all that is there, and is as likely to come at any place in the order.
    loss = np.mean(share ** (depth - np.arange(depth)))
    gain = (loss - share**depth) / (depth - 1)
    assert turned_away == pytest.approx([-loss] + [gain] * (depth - 1), abs=1e-11)


@pytest.mark.parametrize(("shape", "output_count"), [((2, 3), 2), ((2, 4), 1)])
def test_rows_of_the_wrong_shape_do_not_reach_the_kernel(shape, output_count):
    explainer = TreeShap(build_trees([chain([3], [0], [1, 2], [1, 1])], {}), 1, np.arange(4), 4)
    with pytest.raises(ValueError, match="Each row needs"):
        explainer.values(np.zeros(shape), np.zeros(output_count, int))


def test_a_deep_forest_agrees_with_shap():
    random = np.random.default_rng(0)
    x = random.integers(50, size=(600, 30)).astype(float)
    y = random.integers(3, size=600)
    forest = RandomForestClassifier(3, random_state=0).fit(x, y)
    trees = [
        NodeArrays(
            tree.children_left,
            tree.children_right,
            tree.feature,
            tree.threshold,
            tree.missing_go_to_left,
            tree.value[:, 0] / 3,
            tree.weighted_n_node_samples,
        )
        for tree in (estimator.tree_ for estimator in forest.estimators_)
    ]
    explainer = TreeShap(build_trees(trees, {}), 3, np.arange(30), 30)
    theirs = shap.TreeExplainer(forest)
    expected = theirs.shap_values(x[:40])[np.arange(40), :, y[:40]]
    assert explainer.values(x[:40], y[:40]) == pytest.approx(expected, abs=1e-9)
    assert explainer.expected == pytest.approx(theirs.expected_value, abs=1e-9)


def test_numba_is_loaded_only_for_contributions(tmp_path):
    _, file, _ = random_ensemble(0, "boosted")
    (tmp_path / "model.onnx").write_bytes(file)
    program = """
import pathlib, sys
from whytree.inference.model import Model
model = Model.open(pathlib.Path(sys.argv[1]))
model.predict([{"x": 1, "c": "a", "z": 2, "w": 3}])
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program, tmp_path / "model.onnx"], check=True)
