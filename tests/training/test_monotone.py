"""Monotone limits hold for every possible row, and cost the tree as little as they can."""

import itertools

import numpy as np
import pytest
from scipy.optimize import nnls

from whytree.errors import WhytreeError
from whytree_training.dataset.features import Features
from whytree_training.learners import monotone
from whytree_training.learners.cart.learner import Cart
from whytree_training.learners.monotone_fit import isotonic_fit
from whytree_training.learners.monotone_pairs import neighbouring_leaves
from whytree_training.learners.node import Cut, TrainingNode
from whytree_training.learners.objective import Objective


def leaf(value, samples=1, spread=()):
    return TrainingNode(samples, np.array([value], float), 0.0, samples=samples, spread=spread)


def cut(feature, threshold, left, right, missing=0):
    node = leaf(0, left.samples + right.samples)
    node.split = Cut(feature, threshold, missing)
    node.children = [left, right]
    return node


def limited(matrix, **fields):
    x = Features.of(np.array(matrix, float))
    return Features(x.dense, x.words, x.sizes, **{"monotone": {0: 1}, **fields})


def neighbours(root, ordered_categories=()):
    pairs = neighbouring_leaves(root, 0, ordered_categories)
    return {(first.value[0], second.value[0]) for first, second in pairs}


@pytest.mark.parametrize("seed", range(20))
def test_the_isotonic_fit_is_the_least_squares_one(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=12)
    weights = random.uniform(0.1, 5, 12)
    pairs = np.array([p for p in itertools.combinations(range(12), 2) if random.random() < 0.2])
    # The dual of the projection onto the constraints' cone is a non-negative least squares.
    differences = (np.eye(12)[pairs[:, 0]] - np.eye(12)[pairs[:, 1]]).T
    roots = np.sqrt(weights)
    multipliers, _ = nnls(differences / roots[:, None], roots * values)

    fitted = isotonic_fit(values, weights, pairs)
    assert fitted == pytest.approx(values - differences @ multipliers / weights, abs=1e-6)
    assert (fitted[pairs[:, 0]] <= fitted[pairs[:, 1]]).all()


def test_only_leaves_that_one_row_can_move_between_are_compared():
    root = cut(0, 5, cut(1, 3, leaf(1), leaf(2)), cut(1, 3, leaf(3), leaf(4)))
    assert neighbours(root) == {(1, 3), (2, 4)}


def test_a_blank_in_another_column_makes_leaves_neighbours():
    root = cut(0, 5, cut(1, 3, leaf(1), leaf(2), missing=1), cut(1, 3, leaf(3), leaf(4)))
    assert neighbours(root) == {(1, 3), (2, 4), (2, 3)}


def test_an_unseen_ordered_category_makes_leaves_neighbours():
    root = cut(0, 5, cut(1, 3, leaf(1), leaf(2, samples=9)), cut(1, 3, leaf(3, samples=9), leaf(4)))
    assert neighbours(root, ordered_categories=[1]) == {(1, 3), (2, 4), (2, 3)}


def test_a_blank_in_the_limited_column_has_no_place_in_the_order():
    root = cut(0, np.inf, cut(0, 5, leaf(1), leaf(2)), leaf(3), missing=1)
    assert neighbours(root) == {(1, 2)}


def test_leaves_out_of_order_meet_at_their_weighted_mean_within_their_ranges():
    first = leaf(10, spread=(9, 11))
    second = leaf(2, spread=(1, 3))
    root = cut(0, 0, first, cut(0, 1, second, leaf(20)))
    x = limited([[0], [1], [2]], weights=np.array([0.5, 1.5, 1]))
    with pytest.raises(WhytreeError, match="breaks a monotone limit"):
        monotone.check(root, x, Objective())

    monotone.enforce(root, x, Objective())
    assert root.predict(x)[:, 0].tolist() == [4, 4, 20]
    assert (first.spread, second.spread) == ((4, 11), (1, 4))


def test_a_split_whose_sides_become_equal_is_removed():
    root = cut(0, 0, leaf(10, spread=(9, 11)), leaf(2, spread=(1, 3)))
    monotone.enforce(root, limited([[0], [1]]), Objective())
    assert (root.is_leaf, root.value[0], root.spread) == (True, 6, (1, 11))


@pytest.mark.parametrize("shape", ["classes", "numbers", "probabilities"])
@pytest.mark.parametrize(("direction", "threshold"), [(1, 9), (-1, 24)])
def test_cart_grows_within_a_limit(shape, direction, threshold):
    x = limited(np.arange(30)[:, None], monotone={0: direction})
    y = np.repeat([0.0, 1.0, 0.0], [10, 15, 5])
    if shape == "probabilities":
        root = Cart().grow_least_squares(x, np.column_stack([1 - y, y]))
    else:
        root = Cart().grow(x, y, 2 if shape == "classes" else 0)
    assert root.split.threshold == threshold
