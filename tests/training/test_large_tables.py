"""CART from histograms, which grows a large table's tree, against scikit-learn's exact one."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests import generated
from tests.support import predictions, train
from whytree_training.dataset.features import Features
from whytree_training.learners.base import Limits
from whytree_training.learners.cart import learner
from whytree_training.learners.cart.learner import Cart
from whytree_training.learners.distillation import learner as distillation
from whytree_training.learners.pruning import curve


@pytest.fixture(autouse=True)
def every_table_is_large(monkeypatch):
    monkeypatch.setattr(learner, "FEWEST_BINNED_ROWS", 0)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
@pytest.mark.parametrize("seed", range(3))
def test_with_few_values_it_is_scikit_learns_tree(criterion, seed):
    random = np.random.default_rng(seed)
    x = random.integers(0, 200, (3_000, 4)).astype(float)
    signal = x[:, 0] + x[:, 1] * (x[:, 2] > 90) + random.normal(0, 30, len(x))
    classes = 0 if criterion == "squared_error" else 3
    y = np.digitize(signal, [100, 200]).astype(float) if classes else signal
    weights = random.uniform(0.5, 2, len(x))
    kind = DecisionTreeClassifier if classes else DecisionTreeRegressor
    exact = kind(criterion=criterion, max_leaf_nodes=25, min_samples_leaf=20, max_depth=6)
    exact.fit(x, y, sample_weight=weights)

    features = Features(np.asfortranarray(x), Features.of(x).words, [0] * 4, weights=weights)
    root = Cart(Limits(depth=6, leaves=25, leaf_rows=20), criterion).grow(features, y, classes)
    expected = exact.predict_proba(x) if classes else exact.predict(x)[:, np.newaxis]
    np.testing.assert_allclose(root.predict(features), expected)
    assert root.impurity == pytest.approx(exact.tree_.impurity[0])


@pytest.mark.parametrize("blanks_are_in", [False, True])
def test_thresholds_are_exact_even_inside_one_bin(blanks_are_in):
    values = 1.7e12 + np.random.default_rng(0).permutation(60_000)
    steps = values - 1.7e12
    y = ((steps > 12_345) & (steps <= 40_001)) | ((steps > 50_010) & (steps <= 50_020))
    values[::50] = np.nan
    y[::50] = blanks_are_in
    x = Features.of(values[:, np.newaxis])
    root = Cart().grow(x, y.astype(float), 2)
    assert (root.predict(x).argmax(axis=1) == y).all()
    assert root.count_leaves() < 15


@pytest.mark.parametrize("seed", range(6))
def test_every_kind_of_column_is_published(monkeypatch, seed):
    """Publishing checks that each row reaches its fitted leaf."""
    monkeypatch.setattr(distillation, "PLENTY_OF_ROWS", 0)
    records = generated.table(seed, regression=seed % 2)
    options = {"categorical": generated.categorical(records), "holdout": 0.2}
    train(records, algorithm="auto", **options)
    binned = train(records, max_depth=1, **options).model.description.scores["training"]
    monkeypatch.undo()
    assert binned == pytest.approx(
        train(records, max_depth=1, **options).model.description.scores["training"]
    )


def test_a_large_tree_is_grown_in_full_if_pruning_keeps_it(monkeypatch):
    monkeypatch.setattr(curve, "LARGE_TABLE_ROWS", 0)
    rows = [{"x": n % 60, "y": "ab"[n % 2]} for n in range(1_200)]
    assert predictions(train(rows).model, rows) == [row["y"] for row in rows]
