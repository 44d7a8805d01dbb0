"""The learners count a row by its weight."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from whytree_training.dataset.features import Features
from whytree_training.learners.base import Limits
from whytree_training.learners.cart.learner import Cart
from whytree_training.learners.pruning.pessimistic import prune_pessimistic
from whytree_training.learners.quinlan.learners import C45, ID3

ROWS = 300
SHALLOW = Limits(depth=3)  # deeper down, ties between splits are broken by rounding


def mixed_table(seed, classes):
    """Returns two numbers, a category and a word, with blanks and whole weights, and a target."""
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(ROWS, 2)).round(1)
    category = random.integers(6, size=ROWS)
    word = random.integers(2, size=ROWS)
    y = numbers.sum(axis=1) + random.normal(size=6)[category] + word + random.normal(size=ROWS)
    dense = np.column_stack([numbers, category])
    dense[random.random(dense.shape) < 0.1] = np.nan
    weights = random.choice([0.0, 1.0, 2.0, 7.0], ROWS)
    words = sparse.csc_array(word[:, None].astype(float))
    x = Features(np.asfortranarray(dense), words, [0, 0, 6], weights=weights)
    return x, (y > 0.5).astype(float) if classes else y


def repeated(x, y):
    rows = np.repeat(np.arange(len(x)), x.weights.astype(int))
    return replace(x[rows], weights=None), y[rows]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("learner", "classes"),
    [(Cart(SHALLOW), 2), (Cart(SHALLOW), 0), (ID3(SHALLOW), 2), (ID3(SHALLOW), 0), (C45(), 2)],
    ids=["cart", "cart-numbers", "id3", "id3-numbers", "c45"],
)
def test_whole_weights_act_as_repeated_rows(learner, classes, seed):
    x, y = mixed_table(seed, classes)
    copies, copied_y = repeated(x, y)
    expected = learner.grow(copies, copied_y, classes).predict(copies)
    assert learner.grow(x, y, classes).predict(copies) == pytest.approx(expected)
    unweighted = learner.grow(replace(x, weights=None), y, classes)
    assert unweighted.predict(copies) != pytest.approx(expected)


def test_pessimistic_pruning_counts_weights_as_repeated_rows():
    x, y = mixed_table(0, classes=2)
    copies, copied_y = repeated(x, y)
    trees = [Cart(Limits(depth=6)).grow(x, y, 2) for _ in range(2)]
    grown_leaves = trees[0].count_leaves()
    prune_pessimistic(trees[0], x, y, share_missing=False)
    prune_pessimistic(trees[1], copies, copied_y, share_missing=False)
    assert trees[0].count_leaves() < grown_leaves
    assert trees[0].node_values() == pytest.approx(trees[1].node_values())


@pytest.mark.parametrize("classes", [0, 2])
def test_cart_agrees_with_scikit_learns_sample_weight(classes):
    random = np.random.default_rng(0)
    matrix = random.normal(size=(ROWS, 3)).round(2)
    y = matrix.sum(axis=1) + random.normal(size=ROWS)
    weights = random.exponential(size=ROWS)
    if classes:
        y = (y > 0).astype(float)
        theirs = DecisionTreeClassifier(max_depth=3, random_state=0).fit(matrix, y, weights)
        expected = theirs.predict_proba(matrix)[:, 1]
    else:
        theirs = DecisionTreeRegressor(max_depth=3, random_state=0).fit(matrix, y, weights)
        expected = theirs.predict(matrix)
    x = replace(Features.of(matrix), weights=weights)
    assert Cart(SHALLOW).grow(x, y, classes).predict(x)[:, -1] == pytest.approx(expected)
