"""An `auto` model does not publish the targets of single rows, through any door."""

import csv
import re

import numpy as np
import pytest

from tests.support import DATA, ask, predictions, rules, train
from whytree_training.evaluation.report import training_report
from whytree_training.evaluation.results import results

AUTO = [
    {},
    {"max_depth": 6},
    {"min_samples_leaf": 1},
    {"prune": "none"},
    {"prune": "reduced-error"},
    {"ccp_alpha": 0.0},
]


def staff(size, regression, seed=0):
    random = np.random.default_rng(seed)
    ages = random.permutation(200)[:size] + 18
    salaries = 1000 * (30 + ages + random.integers(0, 60, size))
    targets = salaries.tolist() if regression else np.where(salaries % 90_000 < 45_000, "a", "b")
    return [{"age": int(age), "y": y} for age, y in zip(ages, targets, strict=True)]


def targets_by_leaf(model, records):
    found = {}
    for record, answer in zip(records, ask(model, records), strict=True):
        found.setdefault(answer["rule"], []).append(record["y"])
    return found


def check_small_leaves(model, records):
    """Returns how many leaves are small."""
    tree, text = model.description.tree, rules(model, "text")
    targets = targets_by_leaf(model, records)
    small = {leaf for leaf, own in targets.items() if len(own) < 5}
    for answer in ask(model, records, explain=True):
        leaf = answer["rule"]
        own = targets[leaf]
        assert answer["samples"] == len(own)
        if len(own) == 1:  # only with a teacher's estimate
            assert (model.description.algorithm, model.description.target.task) == (
                "distilled",
                "regression",
            )
        if leaf not in small:
            assert "range" in answer or tree.nodes[leaf].counts
            continue
        assert "range" not in answer
        assert "ended this way" not in answer["summary"]
        assert "were from" not in answer["summary"]
        assert re.search(rf"Rule {leaf}: .* \({len(own)} rows?\)\n", text)
        if "probabilities" in answer:
            assert max(answer["probabilities"].values()) < 1
        else:
            assert answer["prediction"] not in own
        for number in [leaf, *(step["node"] for step in answer["path"])]:
            node = tree.nodes[number]
            assert (node.counts, node.impurity) == ((), -1)
            assert number == leaf or node.spread == ()
    assert "impurity -" not in rules(model, "dot") + rules(model, "svg")
    return len(small)


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("options", AUTO, ids=str)
def test_small_leaves_keep_only_their_size(options, regression):
    records = staff(36, regression)
    model = train(records, algorithm="auto", **options).model
    assert check_small_leaves(model, records) or options == {"prune": "reduced-error"}


@pytest.mark.parametrize("regression", [False, True])
def test_a_distilled_trees_small_leaves_keep_only_their_size(regression):
    random = np.random.default_rng(1)
    x = random.integers(0, 100, (60, 3))
    y = x.sum(axis=1).tolist() if regression else (x.sum(axis=1) // 60).astype(str)
    rows = zip(x.tolist(), y, strict=True)
    records = [{"a": a, "b": b, "c": c, "y": own} for (a, b, c), own in rows]
    model = train(records, algorithm="auto").model
    assert model.description.algorithm == "distilled"
    assert check_small_leaves(model, records)


def test_a_small_leaf_of_equal_targets_does_not_predict_them():
    records = [{"x": 0, "y": 90_000}] * 3 + [{"x": 5, "y": 30_000}] * 9
    model = train(records, algorithm="auto", task="regression").model
    assert predictions(model, [{"x": 0}, {"x": 5}]) == [(3 * 90_000 + 45_000) / 4, 30_000]


def test_a_small_leaf_whose_estimate_falls_on_a_target_is_removed():
    records = [{"x": 0, "y": y} for y in (30, 70)] + [{"x": 5, "y": -30}] * 6  # (30 + 70 - 10) / 3
    model = train(records, algorithm="auto", task="regression").model
    assert predictions(model, [{"x": 0}]) == [-10]


def test_the_tree_is_the_same_whatever_a_small_leafs_rows_were():
    def tree(small, large):
        records = [{"x": 0, "y": y} for y in small] + [{"x": 5, "y": y} for y in large]
        found = train(records, algorithm="auto").model.description.tree
        assert len(found.leaves) == 2
        return found

    assert tree("aaaa", "abbbbbbb") == tree("aaab", "abbbbbbb")
    large = [11.5, 12, 13, 14, 15, 16]
    assert tree([80, 100], large) == tree([70, 110], large)


@pytest.mark.parametrize("size", [5, 10])
def test_a_range_of_few_rows_is_not_the_lowest_and_highest_target(size):
    records = [{"x": 1, "y": 1000 * n} for n in range(size)]
    model = train(records, algorithm="auto", task="regression").model
    (answer,) = ask(model, [{"x": 1}], explain=True)
    assert answer["range"] == pytest.approx([100 * (size - 1), 900 * (size - 1)])


def test_the_report_plots_no_row_of_a_small_leaf():
    records = [{"x": 0, "y": 90_000}, {"x": 0, "y": 70_000}] + [{"x": 5, "y": 30_000}] * 12
    trained = train(records, algorithm="auto", task="regression")
    (panel,) = results(trained.model.description, trained.training.answers, False).plots
    assert panel.plot.series[0].ys.tolist() == [30_000]
    assert b"leave out 2 of the rows" in training_report(trained, [])


def test_tiny_tables_still_get_useful_trees():
    weather = train(DATA / "weather.nominal.csv", "play", algorithm="auto").model.description
    assert weather.scores["training"]["accuracy"] >= 12 / 14  # always "yes" gets 9
    steps = list(csv.DictReader((DATA / "steps.csv").read_text("utf-8").splitlines()))
    assert train(steps, algorithm="auto").model.description.scores["training"]["r2"] > 0.95


def test_importance_needs_no_withheld_impurity():
    cells = [(0, 0, 0, 8), (0, 5, 10, 8), (5, 0, 30, 8), (5, 5, 40, 8), (5, 9, 41, 3)]
    records = [{"a": a, "b": b, "y": y} for a, b, y, rows in cells for _ in range(rows)]
    auto, cart = (
        train(records, algorithm=algorithm, prune="none", task="regression").model.description
        for algorithm in ("auto", "cart")
    )
    assert auto.tree.nodes[0].impurity == -1
    assert auto.importance == pytest.approx(cart.importance, abs=1e-3)


@pytest.mark.parametrize("algorithm", ["cart", "id3"])
def test_textbook_learners_keep_their_small_leaves(algorithm):
    model = train(staff(36, False), algorithm=algorithm, prune="none").model
    assert "(1 of 1 row)" in rules(model, "text")
