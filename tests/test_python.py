"""The Python interface of the plain install."""

import pickle
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest

import whytree
from tests.support import DEMO_MODEL, DEMO_TABLE, ROOT, train
from whytree.render import table


@pytest.fixture(scope="module")
def model():
    return whytree.load(ROOT / "models" / "credit")


@pytest.fixture(scope="module")
def frame():
    return pd.read_csv(DEMO_TABLE, nrows=200)


def test_results_are_typed_and_behave_as_a_list(model, frame):
    predictions, explanations = model.predict(frame), model.explain(frame, towards="good")
    assert (type(predictions[0]), type(explanations[0])) == (
        whytree.Prediction,
        whytree.Explanation,
    )
    for results in (predictions, explanations):
        assert (results[-1], results[5:50:7]) == (list(results)[-1], list(results)[5:50:7])
        assert "... 197 more" in repr(results)
        with pytest.raises(IndexError):
            results[200]
    assert predictions.labels.tolist() == [row.prediction for row in explanations]
    assert predictions.probabilities[:, 0].tolist() == [p.probabilities["bad"] for p in predictions]
    change = next(row.changes[0] for row in explanations if row.changes)
    assert (change.prediction, model.predict([]), model.explain(frame[:0])) == ("good", [], [])


def test_numpy_and_pandas_values_mean_what_they_say():
    rows = [
        {"x": x, "d": day, "c": code, "y": f"{x} {day} {code}"}
        for x in (0.1, 0.2)
        for day in ("2024-01-01", "2024-01-02")
        for code in (True, False)
    ]
    model = train(rows, prune="none").model
    spellings = [
        {"x": np.float32(0.1), "d": date(2024, 1, 1), "c": np.True_},
        {"x": Decimal("0.1"), "d": pd.Timestamp("2024-01-01 23:00"), "c": "TRUE"},
        {"x": "0.1", "d": np.datetime64("2024-01-01"), "c": True},
        {"x": np.float64(0.1), "d": datetime(2024, 1, 1, tzinfo=UTC), "c": np.str_("true")},
    ]
    typed = pd.DataFrame(spellings[:1]).astype(
        {"x": "Float32", "d": "datetime64[s]", "c": "category"}
    )
    narrow = pl.DataFrame({"x": np.float32([0.1]), "d": [date(2024, 1, 1)], "c": [True]})
    for form in (spellings, pd.DataFrame(spellings), typed, narrow):
        assert set(model.predict(form).labels) == {"0.1 2024-01-01 True"}

    blanks = [dict.fromkeys("xdc", blank) for blank in (None, np.nan, pd.NA, pd.NaT)]
    nullable = typed.astype({"c": "boolean"}).shift(1)
    for form in (blanks, pd.DataFrame(blanks), nullable, narrow.clear(1)):
        assert {reason.value for row in model.explain(form) for reason in row.reasons} == {None}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda frame: frame.rename(columns={"Job": "job"}), 'Job is absent. The frame has "job"'),
        (
            lambda frame: frame.assign(Amount=[1] * 199 + ["lots"]),
            "Row 199: Amount must be a number",
        ),
        (lambda frame: frame.assign(Amount=[1] * 199 + [True]), "Row 199: Amount"),
        (lambda frame: pd.concat([frame, frame.Job], axis=1), "two columns of one name"),
        (lambda frame: frame.iloc[0].to_dict(), "a list of dicts"),
    ],
)
def test_wrong_rows_are_named(model, frame, make, message, monkeypatch):
    monkeypatch.setattr(table, "CELLS_AT_ONCE", 500)
    for method in (model.predict, model.predict_frame):
        with pytest.raises(whytree.InputError, match=message):
            method(make(frame))


def test_a_frame_comes_back_with_its_index_and_is_left_alone(model, frame, monkeypatch):
    monkeypatch.setattr(table, "CELLS_AT_ONCE", 500)
    shuffled = frame.sample(frac=1, replace=True, random_state=0)
    before = shuffled.copy()
    scored = model.predict_frame(shuffled)
    pd.testing.assert_frame_equal(shuffled, before)
    pd.testing.assert_frame_equal(scored[shuffled.columns], before)
    assert scored["rule"].tolist() == model.predict(shuffled).leaves.tolist()
    assert model.predict_frame(frame[:0]).dtypes.equals(scored.dtypes)


def test_a_pickled_model_needs_no_files(tmp_path, frame):
    shutil.copytree(ROOT / "models", tmp_path / "models")
    (tmp_path / "models" / "languages").mkdir()
    catalogue = 'name = "Deutsch"\nphrases.outcome = "{target} lautet {outcome}."'
    (tmp_path / "models" / "languages" / "de.toml").write_text(catalogue)
    model = whytree.load(tmp_path / "models" / "credit")
    pickled = pickle.dumps(model)
    shutil.rmtree(tmp_path / "models")
    explanations = pickle.loads(pickled).explain(frame, lang="de")
    assert " lautet " in explanations[0].summary
    assert pickle.loads(pickle.dumps(explanations)) == model.explain(frame, lang="de")


def test_a_notebook_shows_the_tree(model):
    assert "Amount requested" in " ".join(ElementTree.fromstring(model._repr_html_()).itertext())


def test_it_leaves_the_callers_process_alone_and_needs_no_training_library():
    script = """
import gc, logging, signal, sys
def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
    logs = logging.root.handlers[:], logging.root.level
    return handlers, collector, logs, sys.getswitchinterval()
before = state()
import whytree
model = whytree.load(sys.argv[1])
assert model.explain([model.description.example()])[0].summary
assert state() == before
print(sorted({"sklearn", "polars", "numba", "litestar"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script, DEMO_MODEL], text=True) == "[]\n"
