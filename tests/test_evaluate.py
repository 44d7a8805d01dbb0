"""`whytree evaluate`, against answers worked out from each row's own prediction."""

import json
import os
import subprocess
from collections import Counter

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn import metrics

from tests.support import DATA, WHYTREE, as_csv, publish, train, whytree
from whytree.errors import WhytreeError
from whytree.inference.model import Model
from whytree_training.dataset.dataset import load
from whytree_training.dataset.separate_test import read_test
from whytree_training.files import delimited
from whytree_training.monitoring.evaluation import Evaluator, Version
from whytree_training.monitoring.gate import Gate
from whytree_training.monitoring.sources import TableSource
from whytree_training.monitoring.summary import sections
from whytree_training.monitoring.targets import positive_class
from whytree_training.options import Options, Reading


def loans(seed, count=1000, mean_income=50):
    rng = np.random.default_rng(seed)
    rows = []
    for _ in range(count):
        income = round(rng.normal(mean_income, 10))
        job = str(rng.choice(["fixed", "temp"]))
        risk = (40 - income) / 5 + (job == "temp") + rng.logistic()
        sex = str(rng.choice(["f", "m"]))
        rows.append({"income": income, "job": job, "sex": sex, "y": "bad" if risk > 0 else "good"})
    return rows


def without(rows, column):
    return [{name: cell for name, cell in row.items() if name != column} for row in rows]


@pytest.fixture(scope="module")
def better():
    return train(loans(0), max_leaves=8, protected=["sex"])


@pytest.fixture(scope="module")
def worse():
    rows = [{"job": row["job"], "y": "bad" if row["job"] == "temp" else "good"} for row in loans(0)]
    return train(rows, positive="good")


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 3000)  # so that tables come in parts

    def run(model, rows, against=None, by=()):
        path = tmp_path / "new.csv"
        path.write_text(rows if isinstance(rows, str) else as_csv(rows), "utf-8", newline="")
        other = Version("old", against) if against else None
        evaluation = Evaluator(Version("new", model), TableSource(path, Reading()), other, by)
        found = evaluation.evaluate()
        for section in sections(found):
            assert all(len(line) == len(section.headings) for line in section.lines)
        return found

    return run


def test_scores_groups_and_changes_follow_from_the_predictions(evaluate, better, worse):
    rows = loans(1)
    is_bad = np.array([row["y"] == "bad" for row in rows])
    new, old = (trained.model.predict(rows) for trained in (better, worse))

    found = evaluate(better.model, rows, against=worse.model)

    assert (found.rows, found.positive) == (1000, "bad")
    for scored, predictions in ((found, new), (found.against, old)):
        risks = [prediction.probabilities["bad"] for prediction in predictions]
        recall = metrics.recall_score(is_bad, predictions.labels == "bad")
        assert scored.scores["auc"] == pytest.approx(metrics.roc_auc_score(is_bad, risks))
        assert scored.scores["recall"] == pytest.approx(recall)
    moves = Counter(move for move in zip(old.labels, new.labels, strict=True) if len(set(move)) > 1)
    assert {(move.before, move.after): move.rows for move in found.against.changes} == moves
    assert found.against.changed == moves.total()
    is_female = np.array([row["sex"] == "f" for row in rows])
    women = found.groups["sex"]["f"]
    assert women["rows"] == is_female.sum()
    assert women["positive_rate"] == pytest.approx(np.mean(new.labels[is_female] == "bad"))


def test_only_the_shifted_column_drifts_and_no_target_is_needed(evaluate, better):
    assert max(evaluate(better.model, loans(1)).drift.values()) < 0.05
    found = evaluate(better.model, without(without(loans(1, mean_income=60), "y"), "sex"))
    assert found.drift["income"] > 0.5 > 0.05 > found.drift["job"]
    assert (found.scores, found.groups) == ({}, {})
    assert found.notices[0] == "No row has y (the target), so there are no scores."


def test_blank_targets_are_counted_and_spellings_are_matched(evaluate, better):
    rows = loans(1)
    respelt = [row | {"y": f" {row['y'].upper()}"} for row in rows]
    found = evaluate(better.model, [row | {"y": ""} for row in rows[:300]] + respelt)
    assert (found.rows, found.rows_without_target) == (1300, 300)
    assert found.scores == evaluate(better.model, rows).scores
    assert "The scores leave out 300 rows with no y (the target)." in found.notices


@pytest.mark.parametrize(
    ("trained_on", "written", "blank"),
    [
        (["0", "1"], ["0.0", "1.0"], "NA"),
        (["0.5", "1.5"], ["0,50", "1,50"], ""),
        (["False", "True"], ["FALSE", "true"], ""),
        (["5%", "10%"], ["5%", "10%"], ""),
    ],
)
def test_classes_are_read_as_in_training(evaluate, trained_on, written, blank):
    model = train([{"x": n % 2, "y": trained_on[n % 2]} for n in range(40)]).model
    cells = [*written, blank]
    found = evaluate(model, "x;y\n" + "".join(f"{n % 2};{cell}\n" for n, cell in enumerate(cells)))
    assert (found.scores["accuracy"], found.rows_without_target) == (1, 1)


def test_bad_input_names_its_cause(evaluate, better):
    rows = loans(1)
    with pytest.raises(WhytreeError, match=r"row 1002, column .y.: .late. is not .* bad, good"):
        evaluate(better.model, [*rows, rows[0] | {"y": "late"}])
    with pytest.raises(WhytreeError, match=r"no column .sx. for --by\. Did you mean .sex."):
        evaluate(better.model, rows, by=["sx"])
    with pytest.raises(WhytreeError, match="no rows"):
        evaluate(better.model, "income,job,y\n")
    with pytest.raises(WhytreeError, match="--against is for regression"):
        evaluate(better.model, rows, against=train(rows, "income", max_leaves=2).model)
    with pytest.raises(WhytreeError, match="no class in common"):
        evaluate(better.model, rows, against=train(rows, "job", max_leaves=2).model)


def test_any_column_can_group_the_rows(evaluate, better):
    rows = loans(1, 1500)
    for n, row in enumerate(rows):
        row["age"] = n // 15 if n >= 300 else ""
        row["day"] = f"2024-01-{1 + n % 30:02}"
        row["children"] = n % 3
        row["zip"] = f"{n % 20:03}"
        row["flat"] = "2b" if n == 1499 else n % 2
        row["name"] = f"person {n}"
    groups = evaluate(better.model, rows, by=list(rows[0])[4:]).groups

    for results in groups.values():
        assert sum(result["rows"] for result in results.values()) == 1500
    assert groups["age"].pop("(blank)")["rows"] == 300
    for column, read, past in (("age", int, "over"), ("day", str, "after")):
        assert len(groups[column]) == 4
        for band, result in groups[column].items():
            bounds = dict(bound.rsplit(" ", 1) for bound in band.split(", "))
            inside = [row[column] for row in rows if row[column] != ""]
            if past in bounds:
                inside = [value for value in inside if value > read(bounds[past])]
            if "up to" in bounds:
                inside = [value for value in inside if value <= read(bounds["up to"])]
            assert result["rows"] == len(inside)
    assert list(groups["children"]) == ["0", "1", "2"]
    assert groups["zip"]["007"]["rows"] == 75
    assert list(groups["flat"]) == ["0", "1", "2b"]
    assert groups["name"]["(all others)"]["rows"] > 490


def test_regression_goes_up_and_down_and_a_total_is_no_row(evaluate):
    rows = [{"x": n, "z": n % 7, "y": n * 1.5} for n in range(60)]
    new, old = (train(rows, max_leaves=leaves, keep=["x"]).model for leaves in (8, 2))
    y = [row["y"] for row in rows]
    estimates = new.predict(rows).labels
    change = estimates - old.predict(rows).labels
    total = {name: sum(row[name] for row in rows) for name in rows[0]}

    found = evaluate(new, [*rows, total], against=old, by=["z"])

    assert found.scores["r2"] == pytest.approx(metrics.r2_score(y, estimates))
    assert (found.against.up, found.against.down) == (sum(change > 0), sum(change < 0))
    assert found.groups["z"]["0"]["mean_estimate"] == pytest.approx(estimates[::7].mean())
    assert Gate(new.description.target, ["mae=100"], True, "rmse").failures(found) == []
    assert len(Gate(new.description.target, ["mae=0.1"], False, None).failures(found)) == 1


@pytest.mark.parametrize("classes", [3, 12])
def test_a_version_that_lacks_a_class_is_wrong_on_its_rows(evaluate, classes):
    rows = [{"x": f"x{n % classes}", "y": f"c{n % classes}"} for n in range(classes * 20)]
    old = train([row for row in rows if row["y"] != "c0"]).model
    found = evaluate(train(rows).model, rows, against=old)
    assert (found.scores["accuracy"], found.against.changed) == (1, 20)
    assert found.against.scores["accuracy"] == pytest.approx(1 - 1 / classes)
    assert found.scores["log-loss"] < found.against.scores["log-loss"]
    assert ("auc" in found.scores) == (classes == 3)


def test_a_format_1_file_has_scores_but_no_drift(evaluate):
    model = Model.open(DATA / "format-1" / "model.onnx")
    rows = json.loads((DATA / "format-1" / "answers.json").read_text("utf-8"))["instances"]
    target = model.description.target
    labels = model.predict(rows).labels
    rows = [row | {target.name: label} for row, label in zip(rows, labels, strict=True)]
    found = evaluate(model, rows)
    assert (found.scores["accuracy"], found.drift) == (1, {})


@pytest.mark.parametrize("rarer", ["a", "b"])
def test_without_a_named_positive_class_it_is_the_rarer_in_training(rarer):
    rows = [{"x": n % 2, "y": y} for n, y in enumerate(("ab" * 20).replace(rarer, "", 10))]
    description = train(rows).model.description
    unnamed = replace(description, target=replace(description.target, positive=None))
    assert description.target.keys[positive_class(unnamed)] == rarer


def test_the_gate_passes_an_equal_and_fails_what_it_cannot_measure(evaluate, better):
    target = better.model.description.target
    gate = Gate(target, [], True, None)
    assert gate.failures(evaluate(better.model, loans(1), against=better.model)) == []
    unlabelled = evaluate(better.model, without(loans(1), "y"), against=better.model)
    assert gate.failures(unlabelled) == ["auc cannot be measured on these rows."]
    for required in ("auc", "auc=nan", "auc>0.8"):
        with pytest.raises(WhytreeError, match="--require takes a score and a number"):
            Gate(target, [required], False, None)
    with pytest.raises(WhytreeError, match="Use one of accuracy, f1"):
        Gate(target, ["r2=0.5"], False, None)


def test_the_command_gates_a_promotion_and_keeps_text_as_text(tmp_path, better, worse):
    for trained in (better, worse):
        publish(tmp_path, "m", trained)
    rows = [row | {"sex": "<script>\x1b[2J[bold]"} for row in loans(1)]
    (tmp_path / "new.csv").write_text(as_csv(rows), "utf-8", newline="")
    compared = ["new.csv", "--against", "m", "--fail-if-worse", "--json"]

    passed = whytree("evaluate", "m", "new.csv", "--require", "auc=0.7", cwd=tmp_path)
    assert passed.returncode == 0
    assert "Scores on 1,000 rows" in passed.stdout
    assert "\x1b" not in passed.stdout
    assert "[bold]" in passed.stdout

    more = ["--by", "sex", "--output", "page.html"]
    failed = whytree("evaluate", "m/2", *compared, *more, cwd=tmp_path)
    assert failed.returncode == 3
    assert "Failed: auc is 0." in failed.stderr
    answer = json.loads(failed.stdout)
    assert {"rows", "scores", "intervals", "drift", "against", "groups"} <= set(answer)
    assert set(answer["against"]["changes"][0]) == {"from", "to", "rows"}
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>" not in page

    reader, writer = os.pipe()
    os.close(reader)
    unread = subprocess.run([*WHYTREE, "evaluate", "m/2", *compared], stdout=writer, cwd=tmp_path)
    os.close(writer)
    assert unread.returncode == 3


def test_notices_count_rows_outside_training_and_say_that_weights_are_not_used(evaluate):
    rows = [{"x": n, "w": 1 + n % 2, "y": "ab"[n > 20]} for n in range(40)]
    model = train(rows, weight="w", keep=["x"]).model
    assert evaluate(model, [*rows, {"x": 999, "w": 1, "y": "b"}]).notices == [
        "Every row counts the same here. Training weighted them by w.",
        "x: beyond the training range, or blank where none was, in 1 row.",
    ]


@pytest.mark.parametrize(
    ("trained_on", "written"),
    [
        (["1.5%", "2.5%", "7.5%"], ["1.5%", "2.5%", "7.5%"]),
        (["bad", "good", "good"], [" BAD", "Good", "good"]),
        (["true", "false", "false"], ["1", "0", "FALSE"]),
        (["1", "0", "0"], ["1.0", "0", "0.0"]),
    ],
)
def test_a_test_table_and_an_evaluated_one_are_read_alike(evaluate, tmp_path, trained_on, written):
    rows = [{"x": "pqr"[n % 3], "y": trained_on[n % 3]} for n in range(30)]
    new_rows = [{"x": x, "y": y} for x, y in zip("pqrp", [*written, "N/A"], strict=True)]
    options = Options(target="y")
    for name, table in (("old.csv", rows), ("test.csv", new_rows)):
        (tmp_path / name).write_text(as_csv(table), "utf-8", newline="")
    training = load(tmp_path / "old.csv", options)
    assert read_test(tmp_path / "test.csv", training, options).y.tolist() == training.y[:3].tolist()
    found = evaluate(train(rows, prune="none").model, new_rows)
    assert found.rows_without_target == 1
    assert found.scores.get("accuracy", found.scores.get("r2")) == 1
