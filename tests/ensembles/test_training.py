"""`train --algorithm forest` and `boosted`, and what an imported model says of its sample."""

import json
from datetime import datetime, timedelta

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.metrics import roc_auc_score

import whytree
import whytree_training
from tests.ensembles.random_ensembles import random_ensemble
from tests.support import as_csv, train
from whytree.cli import app
from whytree.encoding.cells import ColumnCells, FactorizedCells
from whytree.errors import InputError, WhytreeError
from whytree.inference.model import Model
from whytree_training.evaluation.report import imported_report
from whytree_training.learners.ensembles import settings
from whytree_training.publish.ensembles import checked_ensemble_file
from whytree_training.publish.facts import with_sample_facts

both = pytest.mark.parametrize("algorithm", ["forest", "boosted"])


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setattr(settings, "FOREST_TREES", 10)
    monkeypatch.setattr(settings, "MOST_ROUNDS", 20)
    monkeypatch.setattr(settings, "LEARNING_RATE", 0.4)


def loans(count=300, seed=0):
    """Risk falls with income, and is higher for temps. Some jobs are one person's alone."""
    random = np.random.default_rng(seed)
    rows = []
    for number in range(count):
        income = int(random.integers(100))
        job = str(random.choice(["fixed", "temp", "own"]))
        is_bad = income + random.normal(0, 15) < 20 + 40 * (job == "temp") or number % 30 == 0
        rows.append(
            {
                "id": f"person-{number}",
                "income": None if number % 17 == 0 else income,
                "job": f"secret-{number}" if number % 30 == 0 else job,
                "sex": "fm"[number % 2],
                "y": "bad" if is_bad else "good",
            }
        )
    return rows


@both
def test_a_version_is_trained_scored_and_evaluated(algorithm, tmp_path, capsys):
    new_rows = loans(seed=1)
    table = tmp_path / "new.csv"
    table.write_text(as_csv(new_rows))
    path = whytree_training.train(
        loans(), "y", models=tmp_path, algorithm=algorithm, test=table, protected=["sex"]
    )
    model = whytree.load(path)
    description = model.description
    chances = model.predict(new_rows).probabilities[:, 0]
    auc = roc_auc_score([row["y"] == "bad" for row in new_rows], chances)
    assert auc > 0.85
    assert description.scores["held_out"]["auc"] == pytest.approx(auc)
    assert set(description.importance) == {"income", "job"}
    assert description.provenance.options["algorithm"] == algorithm
    assert {name for _, name in description.named_categories()} <= {"fixed", "temp", "own"}
    report = path.with_name("report.html").read_text()
    assert "Mean absolute contribution" in report
    assert "Results by sex" in report
    assert "secret" not in report

    app(["evaluate", str(path), str(table), "--json"], result_action="return_value")
    evaluation = json.loads(capsys.readouterr().out)
    assert evaluation["scores"]["auc"] == pytest.approx(auc)
    assert set(evaluation["groups"]["sex"]) == {"f", "m"}
    assert set(evaluation["drift"]) == {"income", "job"}

    scored = tmp_path / "scored.csv"
    app(
        ["predict", str(path), str(table), "--explain", "--output", str(scored)],
        result_action="return_value",
    )
    added = "prediction,probability_bad,probability_good,reasons,summary,whytree_model"
    assert scored.read_text().splitlines()[0].endswith(added)


@both
def test_the_seed_settles_the_model(algorithm):
    rows = loans(100)
    models = [train(rows, algorithm=algorithm, seed=seed).model for seed in (1, 1, 2)]
    first, again, other = (model.predict(rows).values.tolist() for model in models)
    assert first == again != other


@pytest.mark.parametrize(
    ("options", "cut_off"), [({"threshold": 0.1}, 0.1), ({"config": "[costs.bad]\ngood = 3"}, 0.25)]
)
def test_a_threshold_or_costs_decide(options, cut_off):
    model = train(loans(), algorithm="forest", **options).model
    predictions = model.predict(loans(seed=1))
    assert model.description.target.threshold == cut_off
    assert np.array_equal(predictions.labels == "bad", predictions.probabilities[:, 0] >= cut_off)


@both
def test_costs_decide_among_many_classes(algorithm):
    rows = [row | {"y": row["y"] if n % 5 else "odd"} for n, row in enumerate(loans())]
    model = train(rows, algorithm=algorithm, config="[class_weights]\nodd = 3").model
    predictions = model.predict(rows)
    assert np.array_equal(predictions.outcomes, (predictions.values * [1, 1, 3]).argmax(axis=1))
    assert not np.array_equal(predictions.outcomes, predictions.values.argmax(axis=1))


@both
@pytest.mark.parametrize("positive", ["bad", "good"])
def test_limits_hold_even_against_the_data(algorithm, positive):
    config = '[columns.income]\nmonotone = "down"\nmin = 0'
    model = train(loans(), algorithm=algorithm, config=config, positive=positive).model
    for job in ("fixed", "temp", "new", None):
        rows = [{"income": income, "job": job, "sex": "f"} for income in range(110)]
        chances = model.predict(rows).probabilities[:, model.description.target.positive]
        assert (np.diff(chances) <= 1e-12).all()
        assert positive == "good" or chances[0] > chances[-1] + 0.2
    with pytest.raises(InputError, match="at least 0"):
        model.predict([{"income": -1, "job": "temp", "sex": "f"}])


@both
def test_a_limit_holds_along_ordered_categories(algorithm):
    config = '[columns.grade]\norder = ["a", "b", "c", "d"]\nmonotone = "up"'
    means = {"a": 1.5, "b": 4.5, "c": 2.5, "d": 7.5}
    rows = [{"grade": grade, "y": means[grade]} for grade in "aabcd" * 30]
    model = train(rows, algorithm=algorithm, config=config).model
    estimates = model.predict([{"grade": grade} for grade in "abcd"]).labels
    assert (np.diff(estimates) >= 0).all()
    assert estimates[0] < estimates[-1]


@pytest.mark.parametrize("direction", ["up", "down"])
def test_trees_that_break_a_limit_are_not_published(direction):
    description = train(loans(), algorithm="forest").model.description
    income, *others = description.columns
    limited = replace(description, columns=(replace(income, monotone=direction), *others))
    with pytest.raises(WhytreeError, match="monotone limit on income"):
        checked_ensemble_file(limited, [])


def test_a_class_of_only_the_latest_rows_stops_training_only_if_they_are_held_out(tmp_path):
    days = [(datetime(2024, 1, 1) + timedelta(n)).date().isoformat() for n in range(100)]
    rows = [{"day": day, "y": "abc"[n // 43]} for n, day in enumerate(days)]
    path = whytree_training.train(rows, "y", models=tmp_path, algorithm="forest")
    assert set(whytree.load(path).description.scores) == {"training", "held_out"}
    with pytest.raises(WhytreeError, match="all those of c are held out"):
        whytree_training.train(rows, "y", models=tmp_path, algorithm="forest", time="day")


@both
def test_weights_count(algorithm):
    rows = [{"x": n % 7, "w": 9 if n % 2 else 1, "y": n % 2 * 10.0} for n in range(280)]
    model = train(rows, algorithm=algorithm, weight="w", task="regression").model
    assert model.predict([{"x": 3}]).labels[0] == pytest.approx(9, abs=0.7)


@both
@pytest.mark.parametrize("unit", [1e-20, 1e60])
def test_calendar_parts_and_words_are_learned_at_any_scale(algorithm, unit):
    random = np.random.default_rng(0)
    rows = []
    for number in range(400):
        moment = datetime(2024, 1, 1) + timedelta(hours=7 * number, seconds=number)
        is_urgent = random.random() < 0.5
        y = 2 * (moment.isoweekday() > 5) + (moment.hour >= 12) + 2 * is_urgent + 0.5
        note = "please call urgently" if is_urgent else "please call"
        rows.append({"at": moment.isoformat(), "note": note, "y": y * unit})
    options = {"time": "at", "holdout": 0.2, "text": ["note"], "task": "regression"}
    description = train(rows, algorithm=algorithm, **options).model.description
    assert description.scores["held_out"]["r2"] > 0.85
    assert description.by_name["at"].parts == ("weekday", "hour")
    assert description.by_name["note"].terms == ("urgently",)


@both
def test_size_options_bound_each_tree_and_thresholds_are_whole(algorithm):
    options = {"max_leaves": 3, "min_samples_leaf": 40}
    trees = train(loans(), algorithm=algorithm, **options).model.description.ensemble.trees
    assert np.diff(trees.first_leaves).max() == 3
    assert trees.covers.min() >= 40
    assert np.array_equal(trees.thresholds, trees.thresholds.round())


@pytest.mark.parametrize(
    ("algorithm", "options", "message"),
    [
        ("boosted", {"prune": "none"}, "--prune does not apply"),
        ("boosted", {"criterion": "gini"}, "--criterion does not apply"),
        ("boosted", {"min_samples_split": 9}, "--min-samples-split does not apply"),
        ("boosted", {"max_depth": 0}, "--max-depth must be"),
        ("boosted", {"metric": "auc"}, "too few rows"),
        ("forest", {"ccp_alpha": 0.1}, "--ccp-alpha does not apply"),
        ("forest", {"min_impurity": 0.1}, "--min-impurity does not apply"),
        ("forest", {"metric": "f1"}, "--metric does not apply"),
        ("forest", {"max_leaves": 1}, "--max-leaves must be"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(algorithm, options, message):
    with pytest.raises(WhytreeError, match=message):
        train(loans(30), algorithm=algorithm, **options)


def test_the_tree_estimators_refuse_an_ensemble():
    with pytest.raises(ValueError, match="one tree, so `algorithm` cannot be forest"):
        whytree_training.TreeClassifier(algorithm="forest").fit([[0], [1]], [0, 1])


@both
def test_a_table_too_small_to_split_gives_the_average(algorithm):
    model = train("x,y\n1,1.5\n2,2.5\n3,3.5\n", algorithm=algorithm).model
    assert model.explain([{"x": 1}])[0].prediction == pytest.approx(2.5, abs=0.5)


def test_an_imported_model_is_scored_on_its_sample_with_a_warning():
    model, file, _ = random_ensemble(0, "boosted", positive=1)
    random = np.random.default_rng(0)
    x, z, w = random.random((3, 60)) * 9
    cells = [x, FactorizedCells(list("abcd"), random.integers(4, size=60)), z, w]
    y = np.append(random.integers(2, size=59), np.nan)
    facts = with_sample_facts(file, model, cells, y)

    description = Model(facts.file).description
    chances = model.predict(ColumnCells(cells, 60)).probabilities
    auc = roc_auc_score(y[:59], chances[:59, 1])
    low, high = description.intervals["sample"]["auc"]
    assert low < auc < high
    assert description.scores["sample"]["auc"] == pytest.approx(auc)
    assert description.averages == pytest.approx(chances.mean(axis=0))
    sizes = [abs(row.contributions.values["x"]) for row in model.explain(ColumnCells(cells, 60))]
    assert description.importance["x"] == pytest.approx(np.mean(sizes))
    assert b"training data" in imported_report(facts, [])
    assert not with_sample_facts(file, model, cells).description.scores
