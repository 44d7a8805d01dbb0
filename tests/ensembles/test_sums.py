from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ensembles.random_ensembles import KINDS, random_ensemble, random_rows
from whytree.inference import leaf_summer
from whytree.inference.leaf_tables import tables_for
from whytree.inference.model import Model
from whytree.model.tree_builder import NO_CHILD, NodeArrays, build_trees


def grown_tree(random, leaf_count, output):
    """A tree of any shape. Features 0 and 1 are numbers, and 2 is one of 100 categories."""
    size = 2 * leaf_count - 1
    left, right = np.full((2, size), NO_CHILD)
    leaves = [0]
    for child in range(1, size, 2):
        node = leaves.pop(random.integers(len(leaves)))
        left[node], right[node] = child, child + 1
        leaves += [child, child + 1]
    features = random.integers(3, size=size)
    on_category = np.flatnonzero((features == 2) & (left != NO_CHILD))
    codes = {node: random.choice(101, random.integers(60)) - 1 for node in on_category}
    thresholds = random.choice([-np.inf, np.inf, *range(-4, 5)], size)
    missing_left = random.random(size) < 0.5
    values = random.normal(size=size)
    return NodeArrays(
        left, right, features, thresholds, missing_left, values, np.ones(size), codes, output
    )


def grown_trees(random, most_leaves, outputs):
    sizes = [most_leaves, 1, *random.integers(1, most_leaves + 1, 30)]
    trees = [grown_tree(random, size, random.integers(outputs)) for size in sizes]
    return build_trees(trees, {2: 100})


@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize("most_leaves", [4, 32, 33, 64])
def test_tables_give_the_walked_sums_to_the_last_bit(most_leaves, outputs):
    random = np.random.default_rng(most_leaves)
    trees = grown_trees(random, most_leaves, outputs)
    numbers = [np.nan, -1e300, 1e300, *range(-4, 5), *np.nextafter(range(-4, 5), 9)]
    codes = random.choice([np.nan, *range(-1, 100)], 2500)
    matrix = np.column_stack([random.choice(numbers, (2500, 2)), codes])
    expected = trees.sum_leaves(trees.walk(matrix), outputs)
    tables = tables_for(trees, outputs)
    for count in (8, 13, 2500):
        assert tables.sum(matrix[:count]).tolist() == expected[:count].tolist()


def test_a_tree_with_more_leaves_than_bits_gets_no_tables():
    assert tables_for(grown_trees(np.random.default_rng(0), 65, 1), 1) is None


@given(st.integers(0, 2**31), st.sampled_from(list(KINDS)))
def test_a_row_gets_the_same_answer_alone_as_in_a_batch(seed, kind):
    model, _, _ = random_ensemble(seed, kind)
    rows = random_rows(seed)
    assert list(model.predict(rows)) == [model.predict([row])[0] for row in rows]


@given(st.integers(0, 2**31), st.sampled_from(list(KINDS)))
def test_trees_opened_in_groups_give_the_same_answers(seed, kind):
    whole, file, _ = random_ensemble(seed, kind)
    with mock.patch.object(leaf_summer, "GROUP_LEAVES", 7):
        grouped = Model(file)
    rows = random_rows(seed, 7)
    with mock.patch.object(leaf_summer, "GATHERED_AT_ONCE", 20):
        assert list(grouped.predict(rows)) == list(whole.predict(rows))
