"""What the report plots and tabulates is what scikit-learn finds for the shipped model."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, inspection, metrics
from sklearn.tree import DecisionTreeClassifier

import whytree
import whytree_training
from tests.reports import records, tables
from tests.support import as_csv, rules, train
from whytree_training.dataset.dataset import load
from whytree_training.evaluation import baselines, effects, headline, sampling
from whytree_training.evaluation.report import training_report
from whytree_training.evaluation.results import results
from whytree_training.evaluation.study import Study
from whytree_training.options import Options
from whytree_training.publish.trained import train_model
from whytree_training.scores import Answers


def tried(folder, kind, **options):
    """A model that is scored on a test table, its report, and those test rows."""
    rows = records(kind, seed=1)
    training = records(kind)
    if "weight" in options:
        rows, training = ([row | {"w": 1 + row["b"] % 7} for row in t] for t in (rows, training))
    options = {"algorithm": "cart", "max_leaves": 10} | options
    path = whytree_training.train(training, "y", models=folder, test=rows, **options)
    return whytree.load(path), path.with_name("report.html").read_text("utf-8"), rows


def percent(share):
    return f"{share:.1%}"


@pytest.mark.parametrize(
    "options", [{"threshold": 0.2}, {"weight": "w"}, {"algorithm": "boosted", "threshold": 0.3}]
)
def test_each_cut_off_flags_and_catches_what_it_says(tmp_path, options):
    model, report, rows = tried(tmp_path, "rare", **options)
    predictions = model.predict(rows)
    chances = predictions.probabilities[:, 0]
    is_bad = np.array([row["y"] == "bad" for row in rows])
    weights = np.array([row.get("w", 1) for row in rows])
    lines = tables(report)["Cut-offs"][1:]
    assert 4 < len(lines) <= len(set(chances)) + 1
    assert sum("in use" in line[0] for line in lines) == 1
    for cutoff, count, share, recall, precision, false_positives in lines:
        flagged = predictions.labels == "bad" if "in use" in cutoff else chances >= float(cutoff)
        assert count == f"{flagged.sum():,}"
        assert share == percent(np.average(flagged, weights=weights))
        assert recall == percent(metrics.recall_score(is_bad, flagged, sample_weight=weights))
        assert false_positives == percent(
            metrics.recall_score(~is_bad, flagged, sample_weight=weights)
        )
        if flagged.any():
            right = metrics.precision_score(is_bad, flagged, sample_weight=weights)
            assert precision == percent(right)
    counts = [int(line[1].replace(",", "")) for line in lines]
    assert np.diff(counts).min() >= 5


def test_the_curves_are_scikit_learns():
    trained = train(records("rare"), max_leaves=8, min_samples_leaf=100, holdout=0.3)
    answers = trained.held_out.answers
    is_bad, chances = answers.y == 0, answers.probabilities[:, 0]
    panels = results(trained.model.description, answers, True).plots
    roc, precision_recall, calibration = (panel.plot.series[0] for panel in panels)

    false_positives, recalls, _ = metrics.roc_curve(is_bad, chances, drop_intermediate=False)
    assert roc.xs == pytest.approx(false_positives)
    assert roc.ys == pytest.approx(recalls)
    area = np.sum(np.diff(precision_recall.xs) * precision_recall.ys[1:])
    assert area == pytest.approx(metrics.average_precision_score(is_bad, chances))
    alone = [(x, y) for x, y in zip(calibration.xs, calibration.ys, strict=True)]
    alone = [(x, y) for x, y in alone if np.isclose(chances, x).any()]  # bands of one leaf
    assert len(alone) > 2
    for chance, rate in alone:
        assert rate == pytest.approx(is_bad[np.isclose(chances, chance)].mean())


def test_a_dot_is_never_a_few_rows():
    trained = train(records("number", 95), prune="none", holdout=0.37)
    answers = trained.held_out.answers
    (panel,) = results(trained.model.description, answers, True).plots
    assert len(answers.y) == 35
    assert 2 <= len(panel.plot.series[0].ys) <= 3
    assert not set(panel.plot.series[0].ys) & set(answers.y)


def test_many_classes_have_their_commonest_confusions_listed(tmp_path):
    model, report, rows = tried(tmp_path, "classes", max_leaves=20)
    actual, predicted = [row["y"] for row in rows], model.predict(rows).labels
    wrong = Counter(pair for pair in zip(actual, predicted, strict=True) if pair[0] != pair[1])
    found = tables(report)
    assert "Confusion matrix" not in found
    lines = found["Commonest confusions"][1:]
    assert [int(line[2]) for line in lines] == [count for _, count in wrong.most_common(15)]
    assert all(wrong[line[0], line[1]] == int(line[2]) for line in lines)
    by_class = metrics.classification_report(actual, predicted, output_dict=True, zero_division=0)
    for name, _, recall, _ in found["Results by class"][1:]:
        assert recall == percent(by_class[name]["recall"])


def test_a_words_effect_is_that_of_leaving_it_out(tmp_path):
    model, report, _ = tried(tmp_path, "text", max_leaves=3, text=["note"])
    lines = tables(report)["The words that matter"][1:]
    assert [line[0] for line in lines] == ["prize", "free"]
    for word, _, count, effect in lines:
        rows = [row for row in records("text") if word in row["note"]]
        without = [{"note": row["note"].replace(word, "")} for row in rows]
        change = model.predict(rows).probabilities - model.predict(without).probabilities
        assert count == str(len(rows))
        assert effect == f"{100 * change[:, 1].mean():+.1f} points of spam"


def test_an_imported_ensemble_has_scikit_learns_partial_dependence_and_groups(
    tmp_path, monkeypatch
):
    frame = pd.DataFrame(records("rare", 300))
    x = frame[["a", "b"]].astype(float)
    fitted = ensemble.GradientBoostingClassifier(n_estimators=10, random_state=0).fit(x, frame.y)
    (config := tmp_path / "c.toml").write_text("[columns.sex]\nprotected = true\n")
    drawn = {}
    draw = effects._effect_panel

    def record(description, column, grid, means):
        drawn[column.name] = grid, means
        return draw(description, column, grid, means)

    monkeypatch.setattr(effects, "_effect_panel", record)
    sample = frame.drop(columns="job")
    path = whytree_training.export(
        fitted, sample, name="m", models=tmp_path, target="y", config=config
    )
    assert set(drawn) == {"a", "b"}
    for name, (grid, means) in drawn.items():
        expected = inspection.partial_dependence(
            fitted, x, [name], custom_values={name: grid}, method="brute"
        )
        assert means[:, 1] == pytest.approx(expected["average"][0])
    found = tables(path.with_name("report.html").read_text("utf-8"))
    assert {line[0]: int(line[1]) for line in found["Results by sex"][1:]} == Counter(frame.sex)
    assert "Cut-offs" in found


def test_a_sample_without_the_target_gets_a_report_that_says_so(tmp_path):
    frame = pd.DataFrame(records("rare", 100))
    fitted = DecisionTreeClassifier(max_depth=2).fit(frame[["a", "b"]], frame.y)
    path = whytree_training.export(fitted, frame[["a", "b"]], name="m", models=tmp_path)
    report = path.with_name("report.html").read_text("utf-8")
    assert "no scores on new rows" in report
    assert len(tables(report)["The rules"]) == 1 + fitted.get_n_leaves()


def test_a_rule_has_both_confidences_by_name(tmp_path):
    model, report, _ = tried(tmp_path, "rare", weight="w")
    headings, *lines = tables(report)["The rules"]
    assert headings[3:5] == ["Model's probability", "Share of training rows"]
    training = records("rare")
    leaves = model.predict(training).leaves
    for line, rule in zip(lines, rules(model), strict=True):
        own = [row["y"] for row, leaf in zip(training, leaves, strict=True) if leaf == rule["rule"]]
        assert line[0] == f"Rule {rule['rule']}"
        assert line[3] == percent(rule["probabilities"][rule["prediction"]])
        assert line[4] == percent(own.count(rule["prediction"]) / len(own))
    assert any(line[3] != line[4] for line in lines)


def test_a_reader_gets_rounded_estimates_and_a_program_exact_ones(tmp_path):
    model, report, _ = tried(tmp_path, "number")
    long_number = re.compile(r"\d\.\d{7}")
    for text in (report, model.rules("svg"), model.rules("dot")):
        assert not long_number.search(text)
    assert long_number.search(model.rules("text"))


def test_a_stump_is_ahead_of_a_constant_and_behind_the_other_models(tmp_path):
    model, report, rows = tried(tmp_path, "number", max_leaves=2)
    assert re.findall(r"This model is (\w+)", report) == ["ahead", "behind", "behind"]
    r2 = metrics.r2_score([row["y"] for row in rows], model.predict(rows).labels)
    assert f'<dd class="score">{r2:.3f}</dd>' in report


def test_a_small_lead_on_the_same_rows_counts_and_an_equal_score_is_level():
    y = np.arange(400) % 2
    own = np.where(np.arange(400) < 120, 1 - y, y)
    rival = np.where(np.arange(400) < 110, 1 - y, y)  # inside the model's interval, but never worse
    own, rival = (Answers(y=y, predicted=each, class_count=2) for each in (own, rival))
    assert headline._verdict("accuracy", own, rival) == "behind"
    assert headline._verdict("accuracy", own, own) == "level"


def test_baselines_on_a_sample_say_so(monkeypatch):
    monkeypatch.setattr(
        baselines, "sample_rows", lambda count, _=0: sampling.sample_rows(count, 100)
    )
    report = training_report(train(records("number"), max_leaves=4, holdout=0.25), []).decode()
    assert "scored on a sample of 100 of the 300 held-out rows" in report
    assert "learned from a sample of 100 of the 900 training rows" in report


@pytest.mark.parametrize(
    ("kind", "changed"), [("rare", {}), ("number", {"algorithm": "cart"})], ids=["auto", "cart"]
)
def test_the_study_sizes_the_tree_that_train_ships(tmp_path, kind, changed):
    (table := tmp_path / "t.csv").write_text(as_csv(records(kind, 80)))
    options = Options(target="y", **changed)
    data = load(table, options)
    shipped = train_model(data, options, "m").model.description
    section = dict(Study(data, options).experiments())["Growing trees of each size"]()
    size = len(shipped.tree.leaves)
    assert re.match(
        rf"whytree train would ship {size} rules? \({shipped.algorithm}\)", section.note
    )
    assert section.rows[section.marked_row][0] == "as train"
    assert [row[1] for row in section.rows if row[0] in (2, 4)] == [2, 4]
