"""`whytree import` and `export` publish a booster that answers as the original does."""

import hashlib
import subprocess
import sys

import joblib
import lightgbm
import numpy as np
import onnxruntime
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import whytree
from tests.ensembles.boosters import hard_rows, table
from whytree.errors import WhytreeError
from whytree_training import export
from whytree_training.commands.cli import import_model
from whytree_training.importers.boosters import read_booster

FRAME, TARGETS = table()
FRAME["is new"] = FRAME.debt > 1
FRAME["zone"] = FRAME.children.map({0: "01", 1: "02", 2: "None"}).astype("category")
LABELS = np.array(["paid", "late"])[TARGETS["two"]]
QUICK = {"n_estimators": 5, "n_jobs": 1}

WITHOUT_LIBRARIES = """
import sys, whytree.cli
sys.modules.update(lightgbm=None, xgboost=None, catboost=None, pandas=None)
whytree.cli.main()
"""


@pytest.fixture(scope="module")
def light():
    model = lightgbm.LGBMClassifier(**QUICK, min_data_per_group=3, verbose=-1)
    return model.fit(FRAME, LABELS)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with the sample, whose columns are in another order than the model's."""
    monkeypatch.chdir(tmp_path)
    sample = FRAME.assign(status=LABELS, note="unused")
    sample[sample.columns[::-1]].to_csv("sample.csv", index=False)
    return tmp_path


def assert_serves(path, rows, expected):
    records = rows.astype(object).where(rows.notna(), None).to_dict("records")
    answers = [
        list(answer.probabilities.values()) for answer in whytree.load(path).predict(records)
    ]
    np.testing.assert_allclose(answers, expected, rtol=0, atol=1e-6)


def test_the_command_needs_none_of_the_libraries(light, folder):
    light.booster_.save_model("loans.txt")
    arguments = ["import", "loans.txt", "--sample", "sample.csv", "--target", "status"]
    command = [sys.executable, "-c", WITHOUT_LIBRARIES, *arguments]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert "Classes, in the model's order: late, paid." in result.stderr
    assert f"accuracy {light.score(FRAME, LABELS):.4g}" in result.stdout
    assert result.stdout.endswith("Version 1 is live.\nNext: whytree serve\n")

    origin = whytree.load("models/loans").description.provenance
    assert origin.table == "sample.csv"
    assert origin.sha256 == hashlib.sha256((folder / "sample.csv").read_bytes()).hexdigest()

    source = read_booster(light, list(FRAME), [FRAME[name].to_numpy() for name in FRAME])
    rows = hard_rows(FRAME, source).assign(**{"is new": FRAME["is new"]})
    assert_serves("models/loans", rows, light.predict_proba(rows))


@pytest.mark.parametrize(
    ("dtype", "categorical"), [(bool, []), (bool, ["is new"]), (int, ["is new"])]
)
def test_a_boolean_is_its_number_in_every_spelling(dtype, categorical, tmp_path, capfd):
    frame = FRAME[["is new"]].astype(dtype)
    model = lightgbm.LGBMClassifier(**QUICK, min_data_per_group=3, verbose=-1)
    model.fit(frame, LABELS, categorical_feature=categorical)
    expected = model.predict_proba(frame.head(2).assign(**{"is new": [0, 1]}))
    path = export(model, frame, name="flag", models=tmp_path)

    served = whytree.load(path)
    session = onnxruntime.InferenceSession(path)
    assert "whytree.covers" not in capfd.readouterr().err
    for cells in [(False, True), (0, 1), (0.0, 1.0)]:
        answers = served.predict([{"is new": cell} for cell in cells], strict=True)
        np.testing.assert_allclose(answers.probabilities, expected)
        texts = np.array([[str(cell)] for cell in cells], object)
        np.testing.assert_allclose(session.run(["probabilities"], {"is new": texts})[0], expected)


def test_a_model_that_tells_empty_text_from_a_blank_is_refused(folder):
    frame = FRAME[["zone"]].assign(zone=FRAME.zone.cat.rename_categories({"None": ""}))
    model = lightgbm.LGBMClassifier(**QUICK, verbose=-1).fit(frame, frame.zone == "")
    model.booster_.save_model("zones.txt")
    frame.assign(other=1).to_csv("zones.csv", index=False)
    with pytest.raises(WhytreeError, match="tells empty text in zone from a missing value"):
        import_model(folder / "zones.txt", sample=folder / "zones.csv")


def test_classes_from_1_are_not_renumbered_by_a_sample_without_the_last(folder):
    sample = FRAME.assign(stars=TARGETS["three"] + 1)
    model = lightgbm.LGBMClassifier(**QUICK, verbose=-1).fit(FRAME, sample.stars)
    with pytest.raises(WhytreeError, match="Give a sample with every class"):
        export(model.booster_, sample[sample.stars < 3], name="stars", target="stars")


def test_a_class_may_be_called_none(folder):
    sample = FRAME.assign(risk=np.array(["None", "Low", "High"])[TARGETS["three"]])
    model = lightgbm.LGBMClassifier(**QUICK, verbose=-1).fit(FRAME, sample.risk)
    model.booster_.save_model("risk.txt")
    sample.to_csv("risk.csv", index=False)
    import_model(folder / "risk.txt", sample=folder / "risk.csv", target="risk")
    assert whytree.load("models/risk").predict(FRAME).labels.tolist() == list(model.predict(FRAME))


def test_an_xgboost_file_without_a_target_has_numbered_classes(folder, capsys):
    model = xgboost.XGBClassifier(**QUICK, enable_categorical=True).fit(FRAME, TARGETS["three"])
    model.save_model("loans.ubj")
    import_model(folder / "loans.ubj", sample=folder / "sample.csv")
    assert "0, 1, 2" in capsys.readouterr().err
    assert_serves("models/loans", FRAME, model.predict_proba(FRAME))


def test_trusted_pickles_are_imported(light, folder):
    columns = ["debt", "children", "plan", "town"]
    encoder = make_column_transformer((OneHotEncoder(), columns[2:]), remainder="passthrough")
    forest = RandomForestClassifier(**QUICK, max_depth=4, random_state=0)
    pipeline = make_pipeline(encoder, forest).fit(FRAME[columns], LABELS)
    for model, rows in ((light, FRAME), (pipeline, FRAME[columns])):
        joblib.dump(model, "loans.joblib", compress=3)
        sample = folder / "sample.csv"
        import_model(folder / "loans.joblib", sample=sample, trust_pickle=True, promote=True)
        assert_serves("models/loans", rows, model.predict_proba(rows))


def test_a_model_that_knows_only_codes_refuses_a_sample_of_names(folder):
    codes = FRAME[["town"]].assign(town=FRAME.town.cat.codes.replace(-1, np.nan))
    data = lightgbm.Dataset(codes, TARGETS["number"], categorical_feature=["town"])
    lightgbm.train({"verbose": -1, "num_threads": 1}, data, 2).save_model("loans.txt")
    with pytest.raises(WhytreeError, match=r"knows town as .* but the sample has town"):
        import_model(folder / "loans.txt", sample=folder / "sample.csv")


def test_the_target_names_an_xgboost_wrappers_classes(tmp_path):
    rows = FRAME[["debt", "town"]]
    model = xgboost.XGBClassifier(**QUICK, enable_categorical=True).fit(rows, LABELS == "paid")
    path = export(model, rows.assign(status=LABELS), name="m", models=tmp_path, target="status")
    assert whytree.load(path).description.target.classes == ("late", "paid")


def test_classes_in_another_order_are_never_misnamed(folder):
    rows = FRAME[["debt", "town"]]
    model = xgboost.XGBClassifier(**QUICK, enable_categorical=True).fit(rows, LABELS == "late")
    with pytest.raises(WhytreeError, match="not status's values in sorted order"):
        export(model, rows.assign(status=LABELS), name="m", target="status")

    (folder / "names.toml").write_text('[target]\nnames = { 0 = "paid", 1 = "late" }')
    sample = rows.assign(status=(LABELS == "late").astype(int))
    path = export(model, sample, name="m", target="status", config="names.toml")
    assert whytree.load(path).description.target.display(1) == "late"


def test_a_booster_that_predicts_labels_is_exported(tmp_path):
    rows = FRAME[["debt", "town"]]
    data = xgboost.DMatrix(rows, TARGETS["three"], enable_categorical=True)
    booster = xgboost.train({"objective": "multi:softmax", "num_class": 3, "nthread": 1}, data, 3)
    path = export(booster, rows, name="loans", models=tmp_path)
    booster.set_param("objective", "multi:softprob")
    assert_serves(path, rows, booster.predict(data))
