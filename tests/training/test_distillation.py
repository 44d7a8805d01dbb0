"""Distillation, judged against a known generating function."""

import numpy as np
from sklearn.metrics import r2_score
from sklearn.tree import DecisionTreeRegressor

from tests.support import ask, predictions, train
from whytree_training.dataset.features import Features
from whytree_training.learners.base import Limits
from whytree_training.learners.distillation.learner import Distilled


def records(x, y=None):
    rows = [dict(zip("abcd", row, strict=True)) for row in x.tolist()]
    if y is None:
        return rows
    return [row | {"y": own} for row, own in zip(rows, y.tolist(), strict=True)]


def test_auto_distils_a_better_tree_than_any_that_scikit_learn_grows_on_the_rows():
    random = np.random.default_rng(0)
    x, new = random.random((100, 4)).round(3), random.random((2000, 4)).round(3)
    weights = np.array([3, 2, 2, 0])
    y = (x @ weights + random.normal(0, 0.3, len(x))).round(3)
    model = train(records(x, y), algorithm="auto").model
    # The peers get the true, noiseless labels, so only made rows can put the distilled tree ahead.
    peers = [DecisionTreeRegressor(max_leaf_nodes=n, random_state=0) for n in range(10, 101, 10)]
    best_peer = max(peer.fit(x, x @ weights).score(new, new @ weights) for peer in peers)
    score = r2_score(new @ weights, predictions(model, records(new)))
    assert model.description.algorithm == "distilled"
    assert score > best_peer


def test_distilled_probabilities_are_near_the_true_ones():
    def chance(x):
        return 1 / (1 + np.exp(-6 * (x[:, 0] + x[:, 1] - 1)))

    random = np.random.default_rng(0)
    x, new = random.random((200, 4)).round(3), random.random((2000, 4)).round(3)
    y = np.where(random.random(len(x)) < chance(x), "yes", "no")
    model = train(records(x, y), algorithm="auto").model
    found = np.array([answer["probabilities"]["yes"] for answer in ask(model, records(new))])
    assert model.description.algorithm == "distilled"
    assert r2_score(chance(new), found) > 0.65
    assert np.mean((found > 0.5) == (chance(new) > 0.5)) > 0.88


def test_a_distilled_classifier_has_no_leaf_of_one_real_row_even_before_pruning():
    random = np.random.default_rng(0)
    matrix = random.random((60, 4))
    y = (matrix[:, 0] + matrix[:, 1] > 1).astype(float)
    x = Features.of(matrix)
    root = Distilled(Limits(leaves=200), is_draft=True).grow(x, y, classes=2)
    _, leaf_sizes = np.unique(root.apply(x), return_counts=True)
    assert len(leaf_sizes) == root.count_leaves() > 5
    assert leaf_sizes.min() >= 2
