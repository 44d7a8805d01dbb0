"""Scores against scikit-learn's, and intervals against a simulated population."""

import json
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import binomtest
from sklearn import metrics

from whytree_training.scores import Answers, results_by_group, scores, scores_and_intervals


def classified(rng, rows, classes, rarity=0.0, decimals=1):
    """Returns true classes, and calibrated probabilities that often tie."""
    logits = rng.normal(size=(rows, classes)).round(decimals)
    logits[:, -1] -= rarity
    probabilities = softmax(logits, axis=1)
    y = (rng.random((rows, 1)) > probabilities.cumsum(axis=1)).sum(axis=1)
    return y, probabilities


def answers_of(y, probabilities, **more):
    classes = probabilities.shape[1]
    return Answers(
        y=y,
        predicted=probabilities.argmax(axis=1),
        probabilities=probabilities,
        class_count=classes,
        **{"positive": 1 if classes == 2 else None} | more,
    )


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("positive", [0, 1])
def test_two_classes_score_as_in_scikit_learn(weighted, positive):
    rng = np.random.default_rng(0)
    y, probabilities = classified(rng, 300, 2, decimals=0)
    weights = rng.integers(0, 5, 300) / 3 if weighted else None
    costs = np.array([[0, 1.0], [5, 0]])
    predicted = probabilities.argmax(axis=1)
    by_weight = {"sample_weight": weights}
    of_class = {"pos_label": positive, **by_weight}
    risks = probabilities[:, positive]

    found = scores(answers_of(y, probabilities, positive=positive, weights=weights, costs=costs))

    assert found == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, predicted, **by_weight),
            "f1": metrics.f1_score(y, predicted, **of_class),
            "balanced-accuracy": metrics.balanced_accuracy_score(y, predicted, **by_weight),
            "cost": np.average(costs[y, predicted], weights=weights),
            "auc": metrics.roc_auc_score(y == positive, risks, **by_weight),
            "average-precision": metrics.average_precision_score(y, risks, **of_class),
            "log-loss": metrics.log_loss(y, probabilities, **by_weight),
            "precision": metrics.precision_score(y, predicted, **of_class),
            "recall": metrics.recall_score(y, predicted, **of_class),
        }
    )


@pytest.mark.parametrize("absent", [None, 2])
def test_many_classes_score_as_in_scikit_learn(absent):
    rng = np.random.default_rng(1)
    y, probabilities = classified(rng, 400, 6, decimals=0)
    y[y == absent] = 0
    weights = rng.random(400)
    predicted = probabilities.argmax(axis=1)
    macro = {"average": "macro", "zero_division": np.nan, "sample_weight": weights}

    def against_the_rest(metric):
        each = [metric(y == k, probabilities[:, k], sample_weight=weights) for k in np.unique(y)]
        return np.mean(each)

    assert scores(answers_of(y, probabilities, weights=weights)) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, predicted, sample_weight=weights),
            "f1": metrics.f1_score(y, predicted, **macro),
            "balanced-accuracy": metrics.recall_score(y, predicted, **macro),
            "auc": against_the_rest(metrics.roc_auc_score),
            "average-precision": against_the_rest(metrics.average_precision_score),
            "log-loss": metrics.log_loss(y, probabilities, labels=range(6), sample_weight=weights),
            "precision": metrics.precision_score(y, predicted, **macro),
            "recall": metrics.recall_score(y, predicted, **macro),
        }
    )


@pytest.mark.parametrize("scale", [1, 1e149])
def test_estimates_score_as_in_scikit_learn(scale):
    rng = np.random.default_rng(2)
    y = rng.normal(size=200) * scale
    predicted = y + rng.normal(size=200) * scale / 2
    weights = rng.random(200)

    found, intervals = scores_and_intervals(Answers(y=y, predicted=predicted, weights=weights))

    assert found == pytest.approx(
        {
            "r2": metrics.r2_score(y, predicted, sample_weight=weights),
            "mae": metrics.mean_absolute_error(y, predicted, sample_weight=weights),
            "rmse": metrics.root_mean_squared_error(y, predicted, sample_weight=weights),
        }
    )
    assert all(intervals[name][0] < found[name] < intervals[name][1] for name in found)


def test_an_undefined_score_is_left_out():
    all_negative = answers_of(np.zeros(5), np.tile([0.8, 0.2], (5, 1)))
    assert set(scores(all_negative)) == {"accuracy", "balanced-accuracy", "log-loss"}
    assert scores_and_intervals(Answers(y=np.empty(0), predicted=np.empty(0))) == ({}, {})


@pytest.mark.filterwarnings("error")
def test_tiny_tables_give_finite_intervals_that_hold_their_scores():
    rng = np.random.default_rng(3)
    for _ in range(300):
        rows = rng.integers(1, 7)
        more = {"weights": rng.integers(0, 3, rows) / 7, "groups": rng.integers(0, 4, rows)}
        classes = rng.integers(1, 4)
        certain = np.eye(classes)[rng.integers(0, classes, rows)]
        y = rng.integers(0, classes, rows)
        estimated = Answers(y=y / 10, predicted=rng.integers(0, 2, rows) / 10, **more)
        for answers in (answers_of(y, certain, costs=1 - np.eye(classes), **more), estimated):
            found, intervals = scores_and_intervals(answers)
            json.dumps([found, intervals], allow_nan=False)
            for name, (low, high) in intervals.items():
                assert low <= found[name] <= high


@pytest.mark.parametrize("right", [0, 700, 1000])
def test_the_interval_of_accuracy_is_wilsons(right):
    answers = Answers(y=np.zeros(1000), predicted=np.arange(1000) >= right, class_count=2)
    _, intervals = scores_and_intervals(answers)
    expected = binomtest(right, 1000).proportion_ci(method="wilson")
    assert intervals["accuracy"] == pytest.approx(tuple(expected), abs=1e-4)


def population(kind, rng, rows):
    """Returns a sample of answers from one of several populations."""
    if kind == "regression":
        predicted = rng.normal(size=rows)
        return Answers(y=predicted + rng.laplace(size=rows) / 2, predicted=predicted)
    if kind == "many classes":
        return answers_of(*classified(rng, rows, 4))
    if kind == "rare":
        return answers_of(*classified(rng, rows, 2, rarity=2.5), costs=np.array([[0, 1.0], [5, 0]]))
    if kind == "weighted":
        return answers_of(*classified(rng, rows, 2), weights=rng.exponential(size=rows))
    y, probabilities = classified(rng, rows // 4, 2)
    groups = np.arange(rows) // 4  # each row comes four times
    return answers_of(y[groups], probabilities[groups], groups=groups)


@pytest.mark.parametrize("kind", ["regression", "many classes", "rare", "weighted", "grouped"])
def test_intervals_cover_the_true_score_about_95_times_in_100(kind):
    rng = np.random.default_rng(4)
    true_scores = scores(population(kind, rng, 200_000))
    covered = Counter()
    for _ in range(400):
        _, intervals = scores_and_intervals(population(kind, rng, 300))
        for name, (low, high) in intervals.items():
            covered[name] += low <= true_scores[name] <= high
    for name in true_scores:
        assert 0.92 <= covered[name] / 400 <= 0.99, name
    assert covered.total() / 400 / len(true_scores) == pytest.approx(0.955, abs=0.02)


def test_results_by_group_count_rows_without_a_target_only_where_they_can():
    answers = Answers(
        y=np.array([1, 1, 0, 0, np.nan, 0]),
        predicted=np.array([1, 0, 0, 0, 1, 1]),
        class_count=2,
        positive=1,
    )
    assert results_by_group(answers, np.array([0, 0, 0, 0, 0, 2]), ["a", "none", "b"]) == {
        "a": {
            "rows": 5,
            "positive_rate": 0.4,
            "actual_rate": 0.5,
            "false_positive_rate": 0,
            "false_negative_rate": 0.5,
            "accuracy": 0.75,
        },
        "b": {
            "rows": 1,
            "positive_rate": 1,
            "actual_rate": 0,
            "false_positive_rate": 1,
            "accuracy": 0,
        },
    }


def test_results_by_group_weigh_estimates():
    answers = Answers(y=np.array([1.0, 5]), predicted=np.array([2.0, 2]), weights=np.array([3, 1]))
    assert results_by_group(answers, np.array([0, 0]), ["a"]) == {
        "a": {"rows": 2, "mean_estimate": 2, "mean_actual": 2, "mean_error": 0, "mae": 1.5}
    }


def test_scoring_does_not_wait_for_scikit_learn():
    program = "import sys, whytree_training.scores; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
