"""Splits, weights and protected columns, and the scores and provenance that a model file stores."""

import hashlib
import logging
import re
from datetime import date, timedelta

import msgspec
import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import whytree
from tests import support
from whytree.errors import WhytreeError
from whytree_training import train
from whytree_training.dataset.dataset import build_dataset
from whytree_training.dataset.splitting import folds, held_out_share
from whytree_training.evaluation.baselines import LINEAR, trained_baselines
from whytree_training.evaluation.leaks import gives_target_away
from whytree_training.evaluation.protected import group_results
from whytree_training.evaluation.study import Study
from whytree_training.files.frames import table_from_frame
from whytree_training.options import Options

SMALL_TREE = {"algorithm": "cart", "max_leaves": 6, "prune": "none"}


def loans(rows=400, seed=0):
    random = np.random.default_rng(seed)
    debt = random.normal(size=rows).round(3)
    return pl.DataFrame(
        {
            "debt": debt,
            "income": random.normal(size=rows).round(3),
            "age": random.integers(18, 80, rows),
            "sex": random.choice(["female", "male"], rows),
            "w": random.integers(1, 5, rows),
            "y": np.where(debt + random.normal(size=rows) > 1, "bad", "good"),
        }
    )


def dataset(frame, **options):
    return build_dataset(table_from_frame(frame), Options(target="y", **options))


def with_cell(frame, column, value):
    return frame.with_columns(frame[column].clone().scatter(3, value))


@pytest.fixture
def trained(tmp_path):
    def load(table, **options):
        path = train(table, "y", models=tmp_path, **SMALL_TREE | options)
        return whytree.load(path), path.with_name("report.html").read_text("utf-8")

    return load


@pytest.mark.parametrize("seed", range(10))
def test_groups_and_equal_times_stay_on_one_side(seed):
    random = np.random.default_rng(seed)
    y = (random.random(300) < 0.2).astype(float)
    labels = random.integers(random.choice([2, 5, 60]), size=300)
    for by in ({"groups": labels}, {"times": labels.astype(float)}):
        is_held_out = held_out_share(y, True, 0.2, seed, **by)
        for fit, scored in [(~is_held_out, is_held_out), *folds(y, True, seed, 5, **by)]:
            assert min(len(y[fit]), len(y[scored])) > 0
            assert not set(labels[fit]) & set(labels[scored])
            assert "groups" in by or labels[fit].max() < labels[scored].min()


def test_copied_rows_do_not_lift_the_score(trained):
    random = np.random.default_rng(0)
    noise = pl.DataFrame(random.normal(size=(300, 4)).round(2)).with_columns(
        y=random.choice(["a", "b"], 300)
    )
    model, report = trained(pl.concat([noise] * 4), max_leaves=None)
    assert model.description.scores["training"]["accuracy"] == 1
    assert model.description.scores["held_out"]["accuracy"] < 0.65
    assert "900 rows repeat" in report


def test_equal_inputs_are_grouped_whatever_their_target():
    frame = loans(100)
    groups = dataset(pl.concat([frame, frame.with_columns(y=pl.lit("good"))])).groups
    assert groups[:100].tolist() == groups[100:].tolist() == list(range(100))


def test_repeats_by_chance_keep_an_ordinary_split():
    random = np.random.default_rng(0)
    party = random.integers(2, size=(435, 1))
    votes = party ^ (random.random((435, 16)) < 0.12)  # columns that are far from independent
    for inputs in (votes, random.integers(4, size=(435, 3))):
        frame = pl.DataFrame(inputs)
        assert frame.n_unique() < 380
        assert dataset(frame.with_columns(y=party[:, 0])).groups is None


def test_a_test_table_gets_scikit_learns_weighted_scores(trained):
    test = loans(seed=1)
    model, _ = trained(loans(), test=test, weight="w", positive="good")
    assert model.description.tree.nodes[0].samples == 400
    predictions = model.predict(test.drop("w", "y"))
    truth = (test["y"] == "good").to_numpy()
    chosen = predictions.labels == "good"
    chance = predictions.probabilities[:, 1]
    weighted = {"sample_weight": test["w"].to_numpy()}
    expected = {
        "accuracy": metrics.accuracy_score(truth, chosen, **weighted),
        "precision": metrics.precision_score(truth, chosen, **weighted),
        "recall": metrics.recall_score(truth, chosen, **weighted),
        "auc": metrics.roc_auc_score(truth, chance, **weighted),
        "average-precision": metrics.average_precision_score(truth, chance, **weighted),
        "log-loss": metrics.log_loss(truth, chance, **weighted),
    }
    for name, score in expected.items():
        assert model.description.scores["held_out"][name] == pytest.approx(score)
        low, high = model.description.intervals["held_out"][name]
        assert low < score < high


def test_a_test_file_has_its_own_conventions(trained, tmp_path):
    test = tmp_path / "test.csv"
    test.write_text("Y;x\nLOW;1,5\nhigh;8,5\nhigh;2,5\n;3,5\n")
    rows = [{"x": x + 0.5, "y": "low" if x < 5 else "high"} for x in range(10)]
    model, _ = trained(rows, test=test)
    assert model.description.scores["held_out"]["accuracy"] == pytest.approx(2 / 3)
    assert model.description.provenance.options["test"] == "test.csv"


def test_time_holds_out_the_latest_rows_and_is_checked_without_being_asked(trained):
    days = np.random.default_rng(0).permutation(200)
    frame = pl.DataFrame({"day": [date(2020, 1, 1) + timedelta(int(day)) for day in days]})
    frame = frame.with_columns(y=days * 1.5)
    unasked, report = trained(frame)
    asked, _ = trained(frame, time="day")
    assert unasked.description.scores["held_out"]["r2"] > 0.9
    assert unasked.description.scores["latest"] == asked.description.scores["held_out"]
    assert asked.description.scores["held_out"]["r2"] < 0
    assert "latest" not in asked.description.scores
    assert "Score on the latest 40 rows" in report


def test_a_group_is_not_learned_from_or_split(trained):
    people = loans(80).with_row_index("person").with_columns(y=pl.col("person") % 2)
    visits = pl.concat([people.with_columns(w=visit) for visit in range(5)])
    model, _ = trained(visits, group="person", max_leaves=None)
    assert "person" not in model.description.by_name
    assert model.description.scores["held_out"]["accuracy"] < 0.8
    study = Study(dataset(visits, group="person"), Options(target="y", algorithm="cart"))
    assert study._trials.run(prune="none").score("accuracy") < 0.8


def test_rows_of_no_weight_are_left_out():
    data = dataset(with_cell(loans(), "w", 0), weight="w")
    assert (len(data.y), data.notices) == (399, ["Left out 1 row whose w is 0."])


def test_the_linear_baseline_has_the_same_weights_and_cut_off():
    frame = loans().select("debt", "w", "y")
    result = support.train(frame.to_dicts(), weight="w", threshold=0.2, **SMALL_TREE)
    x = ((frame["debt"] - frame["debt"].mean()) / frame["debt"].std(ddof=0)).to_numpy()[:, None]
    peer = LogisticRegression().fit(x, frame["y"], frame["w"] / frame["w"].mean())
    answers = trained_baselines(result).others[LINEAR]
    assert answers.probabilities == pytest.approx(peer.predict_proba(x), abs=1e-3)
    assert ((answers.predicted == 0) == (answers.probabilities[:, 0] >= 0.2)).all()


def test_protected_columns_are_compared_and_not_learned_from():
    frame = with_cell(loans(), "sex", "intersex")
    config = "[columns.age]\nprotected = true"
    result = support.train(frame.to_dicts(), config=config, protected=["sex"], **SMALL_TREE)
    assert result.model.description.protected == ("age", "sex")
    assert list(result.model.description.by_name) == ["debt", "income", "w"]
    frame = frame.with_columns(given=result.model.predict(frame.drop("age", "sex")).labels == "bad")

    results = {
        name: group_results(result.training.answers, cells)
        for name, cells in result.training.data.protected.items()
    }
    assert list(results["sex"]) == ["female", "male", "(smaller groups)"]
    assert results["sex"]["(smaller groups)"] == {"rows": 1}
    good_women = frame.filter(sex="female", y="good")
    assert results["sex"]["female"]["false_positive_rate"] == good_women["given"].mean()
    assert len(results["age"]) == 4
    name, youngest = next(iter(results["age"].items()))
    band = frame.filter(pl.col("age") <= int(name.removeprefix("up to ")))
    assert (youngest["rows"], youngest["positive_rate"]) == (len(band), band["given"].mean())


def test_the_summary_names_the_positive_class_and_the_cut_off(trained, caplog):
    with caplog.at_level(logging.INFO, "whytree"):
        trained(loans(), threshold=0.3, protected="sex")
    assert re.search(r"Held-out score on 80 rows: accuracy 0\.\d+, f1", caplog.text)
    assert re.search(r"auc +0\.\d+ +0\.\d+ to 0\.\d+", caplog.text)
    assert "positive class is bad, predicted at a probability of 0.3 or more" in caplog.text
    assert "Results by sex" in caplog.text


def test_provenance_has_no_paths_and_is_all_that_differs_between_runs(trained, tmp_path):
    table = tmp_path / "loans.csv"
    loans().write_csv(table)
    (tmp_path / "loans.toml").write_text("")
    model, report = trained(table, config=tmp_path / "loans.toml")
    origin = model.description.provenance
    assert (origin.table, origin.rows) == ("loans.csv", 400)
    assert origin.sha256 == hashlib.sha256(table.read_bytes()).hexdigest()
    assert origin.options == {"target": "y", "config": "loans.toml", **SMALL_TREE}
    assert origin.sha256 in report
    assert str(tmp_path) not in report
    assert set(model.description.distributions) == set(model.description.by_name)

    again, _ = trained(table, config=tmp_path / "loans.toml")
    created = again.description.provenance.created.encode()
    expected = msgspec.json.encode(model.description).replace(origin.created.encode(), created)
    assert msgspec.json.encode(again.description) == expected


def test_scored_rows_must_keep_the_configs_limits_too(trained, tmp_path):
    config = tmp_path / "limits.toml"
    config.write_text("[columns.age]\nmax = 90")
    with pytest.raises(WhytreeError, match="above the config's max"):
        trained(with_cell(loans(), "age", 99), config=config, time="age")
    with pytest.raises(WhytreeError, match="at most 90, got 99"):
        trained(loans(), config=config, test=with_cell(loans(), "age", 99))


@pytest.mark.parametrize("rate", [0.04, 0.4, None])
def test_a_column_that_gives_the_target_away_in_most_rows_is_found(rate):
    random = np.random.default_rng(0)
    y = random.normal(size=1500) if rate is None else (random.random(1500) < rate) * 1.0
    is_filled = random.random(1500) < 0.85
    leaks = {"copy": np.where(is_filled, y, np.nan)}
    if rate:
        leaks["amount"] = np.where(is_filled & (y == 1), random.random(1500), np.nan)
    data = dataset(pl.DataFrame(leaks | {"honest": y + random.normal(size=1500) / 2, "y": y}))
    found = [column.name for at, column in enumerate(data.columns) if gives_target_away(data, at)]
    assert found == list(leaks)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (with_cell(loans(), "w", -1), {"weight": "w"}, "position 3.*at least 0"),
        (with_cell(loans(), "w", None), {"weight": "w"}, "position 3.*blank"),
        (loans().with_columns(w=0), {"weight": "w"}, "no row with"),
        (loans(), {"weight": "sex"}, "must be a number"),
        (with_cell(loans(), "age", None), {"time": "age"}, "position 3.*blank"),
        (loans(), {"time": "sex"}, "dates or numbers"),
        (loans().with_columns(w=1), {"time": "w"}, "none is later"),
        (loans().with_columns(w=1), {"group": "w"}, "no group"),
        (with_cell(loans(), "sex", None), {"group": "sex"}, "position 3.*blank"),
        (loans(), {"time": "age", "group": "w"}, "cannot both hold"),
        (loans(), {"weight": "w", "group": "w"}, "two roles"),
        (loans(), {"protected": "y"}, "two roles"),
        (loans(), {"protected": "age", "keep": "age"}, "two roles"),
        (loans(), {"positive": "fine"}, "classes are bad, good"),
        (loans().with_columns(y="debt"), {"positive": 1}, "needs two classes"),
        (loans(), {"test": loans(), "holdout": 0.2}, "`test` and `holdout`"),
        (loans(), {"test": loans().drop("debt")}, 'no column "debt"'),
        (loans(), {"test": with_cell(loans(), "y", "odd")}, "the model's classes"),
    ],
)
def test_misuse_is_refused(trained, table, options, message):
    with pytest.raises(WhytreeError, match=message):
        trained(table, **options)
