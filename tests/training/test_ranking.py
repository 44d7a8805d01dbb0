"""Probabilities, cut-offs, ranges and weights, judged against known generating functions."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from whytree.errors import WhytreeError
from whytree_training.dataset.features import Features
from whytree_training.learners.cutoff import choose_cutoff
from whytree_training.learners.fit import fit
from whytree_training.learners.objective import Objective
from whytree_training.options import Options

TWO_CLASSES = Objective(2, "accuracy", positive=1)
# The second class has 1 row in 5 where x is 1, and none elsewhere.
STEP_X = np.arange(200)[:, np.newaxis] % 2
STEP_Y = np.arange(200) % 10 == 1


def fitted(x, y, objective=TWO_CLASSES, weights=None, **options):
    objective = replace(objective, metric=options.get("metric", objective.metric))
    features = replace(Features.of(x), weights=weights)
    return fit(features, y.astype(float), objective, Options(target="y", **options), [3] * 3)


def rare_table(size, seed):
    random = np.random.default_rng(seed)
    x = random.random((size, 3)).round(3)
    chance = 0.3 * x[:, 0] ** 2 * x[:, 1]
    return x, random.random(size) < chance, chance


@pytest.mark.slow
def test_a_rare_outcome_is_ranked_calibrated_and_found():
    x, y, _ = rare_table(1500, seed=0)
    new_x, new_y, chance = rare_table(20_000, seed=1)
    tree = fitted(x, y)
    probabilities = tree.root.predict(Features.of(new_x))[:, 1]
    assert roc_auc_score(new_y, probabilities) > roc_auc_score(new_y, chance) - 0.04
    assert probabilities.mean() == pytest.approx(y.mean(), rel=0.1)
    assert tree.predict(Features.of(new_x))[new_y].mean() > 0.2
    assert tree.threshold < 0.5
    assert tree.root.value[1] == pytest.approx(y.mean(), abs=4 / len(y))
    leaf_values = tree.root.predict(Features.of(x))
    for node, rows in tree.root.visit(Features.of(x)):
        assert node.value == pytest.approx(leaf_values[rows].mean(axis=0))


def test_cleanly_separate_classes_get_two_sure_rules():
    x = np.random.default_rng(0).random((60, 3)).round(3)
    y = np.arange(60) < 30
    x[:, 0] += 1.1 * y
    tree = fitted(x, y)
    assert tree.root.count_leaves() == 2
    assert tree.root.predict(Features.of(x)).max(axis=1).min() > 0.97
    assert tree.threshold == 0.5


def test_noise_gets_one_rule_and_no_cutoff():
    random = np.random.default_rng(0)
    tree = fitted(random.random((400, 3)).round(3), random.random(400) < 0.1)
    assert (tree.root.count_leaves(), tree.threshold) == (1, 0.5)


def test_the_cutoff_has_the_best_f1_of_the_short_decimals():
    _, y, chance = rare_table(2000, seed=2)
    cutoff = choose_cutoff(y, chance)
    best = max(f1_score(y, chance >= each / 100) for each in range(1, 51))
    assert f1_score(y, chance >= cutoff) >= best
    assert len(str(cutoff)) <= len("0.012")


@pytest.mark.parametrize(("found", "is_lowered"), [(24, True), (25, False)])
def test_the_cutoff_is_lowered_only_under_a_quarter_found(found, is_lowered):
    is_positive = np.arange(1000) < 100
    probabilities = np.where(is_positive, 0.3, 0.05)
    probabilities[:found] = 0.5
    assert (choose_cutoff(is_positive, probabilities) < 0.5) == is_lowered


@pytest.mark.parametrize("algorithm", ["auto", "cart", "id3", "c45"])
def test_a_threshold_overrides_costs_and_includes_its_own_value(algorithm):
    costs = np.array([[0.0, 9], [1, 0]])
    objective = replace(TWO_CLASSES, metric="cost", costs=costs)
    y = np.arange(20) < 5
    tree = fitted(np.zeros((20, 1)), y, objective, algorithm=algorithm, threshold=0.25)
    assert (tree.threshold, tree.predict(Features.of(np.zeros((1, 1))))[0]) == (0.25, 1)


@pytest.mark.parametrize("positive", [0, 1])
def test_the_cutoff_of_costs_agrees_with_a_leaf_that_ties(positive):
    objective = Objective(2, "cost", np.array([[0.0, 1], [3, 0]]), positive=positive)
    tree = fitted(np.zeros((20, 1)), np.arange(20) < 5, objective, algorithm="cart")
    assert tree.threshold == pytest.approx([0.75, 0.25][positive])
    assert (tree.root.value[positive] >= tree.threshold) == (positive == 0)


@pytest.mark.parametrize(
    "options",
    [{"metric": "auc"}, {"metric": "log-loss"}, {"prune": "none"}],
    ids=str,
)
def test_options_that_only_choose_the_tree_keep_the_cutoff_rule(options):
    tree = fitted(STEP_X, STEP_Y, **options)
    assert tree.predict(Features.of(STEP_X[:2])).tolist() == [0, 1]


@pytest.mark.parametrize("options", [{"metric": "accuracy"}, {"algorithm": "cart"}], ids=str)
def test_accuracy_and_other_learners_keep_the_likeliest_class(options):
    tree = fitted(STEP_X, STEP_Y, **options)
    assert tree.threshold is None
    assert not tree.predict(Features.of(STEP_X)).any()


@pytest.mark.parametrize(
    ("objective", "options", "message"),
    [
        (TWO_CLASSES, {"metric": "auc", "algorithm": "c45"}, "not cross-validated"),
        (TWO_CLASSES, {"metric": "log-loss", "prune": "none"}, "not cross-validated"),
        (Objective(), {"threshold": 0.3}, "two classes"),
        (Objective(3, "accuracy"), {"positive": "a"}, "two classes"),
    ],
)
def test_what_cannot_be_honoured_is_refused(objective, options, message):
    with pytest.raises(WhytreeError, match=message):
        fitted(STEP_X, STEP_Y, objective, **options)


def test_ranges_hold_their_estimates_and_four_in_five_new_rows():
    random = np.random.default_rng(0)
    x = random.random((5500, 2)).round(3)
    prices = 100 * x[:, 0] * random.exponential(size=len(x))
    tree = fitted(x[:500], prices[:500], Objective())
    nodes = tree.root.nodes()
    leaves = [nodes[position] for position in tree.root.apply(Features.of(x[500:]))]
    rows = 500 + np.flatnonzero([leaf.samples >= 5 for leaf in leaves])
    low, high = np.array([leaf.spread for leaf in leaves if leaf.spread]).T
    estimates = tree.predict(Features.of(x[rows]))
    assert ((low >= 0) & (low <= estimates) & (estimates <= high)).all()
    assert np.mean((low <= prices[rows]) & (prices[rows] <= high)) == pytest.approx(0.8, abs=0.05)
    assert (high - low)[x[rows, 0] > 0.8].mean() > 2 * (high - low)[x[rows, 0] < 0.2].mean()
    assert (tree.coverage, tree.root.value[0]) == (0.8, pytest.approx(prices[:500].mean()))


@pytest.mark.parametrize("objective", [TWO_CLASSES, Objective()], ids=["classes", "numbers"])
@pytest.mark.parametrize(
    "options", [{}, {"algorithm": "cart"}, {"prune": "reduced-error"}], ids=str
)
def test_heavy_rows_outweigh_more_numerous_light_ones(objective, options):
    x = np.random.default_rng(0).random((300, 1)).round(3)
    is_heavy = np.arange(300) % 3 == 0
    y = (x[:, 0] > 0.5) == is_heavy
    weights = np.where(is_heavy, 2.96, 0.02)
    tree = fitted(x, y, objective, weights, **options)
    low, high = tree.root.predict(Features.of(np.array([[0.2], [0.8]])))[:, -1]
    assert low < 0.2
    assert high > 0.8
    assert tree.root.samples == 300
    assert tree.root.value[-1] == pytest.approx(np.average(y, weights=weights), abs=0.02)
