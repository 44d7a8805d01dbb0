"""The promise: prediction, path, reasons, rules, SQL and the plain ONNX graph never disagree."""

import sqlite3
from datetime import date

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests import generated
from tests.support import ask, rules, satisfies, train


@given(
    seed=st.integers(0, 2**31),
    learner=st.sampled_from(generated.LEARNERS),
    regression=st.booleans(),
)
def test_every_door_agrees(seed, learner, regression):
    assume(not (regression and learner["algorithm"] == "c45"))
    check_every_door(seed, learner, regression)


@pytest.mark.parametrize(("seed", "regression"), [(1, False), (2, True), (3, False), (4, True)])
def test_every_door_agrees_for_auto(seed, regression):
    check_every_door(seed, {"algorithm": "auto"}, regression)


@given(seed=st.integers(0, 2**31), threshold=st.sampled_from([0.1, 0.25, 0.5, 0.8]))
def test_every_door_agrees_under_a_cut_off(seed, threshold):
    assume(len({record["y"] for record in generated.table(seed)}) == 2)
    learner = {"algorithm": "cart", "max_depth": 4, "positive": "class 0", "threshold": threshold}
    for answer in check_every_door(seed, learner, regression=False):
        reaches_cut_off = answer["probabilities"]["class 0"] >= threshold
        assert answer["prediction"] == ("class 0" if reaches_cut_off else "class 1")


def check_every_door(seed, learner, regression):
    records = generated.table(seed, regression)
    trained = train(records, categorical=generated.categorical(records), **learner)
    model, printed = trained.model, rules(trained.model)
    rows = generated.awkward_rows(model, records, seed)
    explanations = ask(model, rows, explain=True)

    for row, answer, explanation in zip(rows, ask(model, rows), explanations, strict=True):
        (rule,) = (rule for rule in printed if all(satisfies(c, row) for c in rule["conditions"]))
        assert (answer["rule"], answer["prediction"]) == (rule["rule"], rule["prediction"])
        assert answer.items() <= explanation.items()
        assert all(satisfies(step["condition"], row) for step in explanation["path"])
        reasons = explanation["reasons"]
        assert sorted(map(str, rule["conditions"])) == sorted(
            str(reason["condition"]) for reason in reasons
        )
        subjects = {(r["condition"]["column"], r["condition"].get("part")) for r in reasons}
        assert len(subjects) == len(reasons)
        for reason in reasons:
            assert reason["value"] == row[reason["condition"]["column"]]
            assert ("left blank" in reason["text"]) == (reason["value"] is None)
            assert ("seen in training" in reason["text"]) == (reason["value"] == "never seen")
        assert answer.get("unseen", []) == [
            name for name, value in row.items() if value == "never seen"
        ]

    reached = [answer["rule"] for answer in ask(model, records)]
    assert all(reached.count(rule["rule"]) == rule["samples"] > 0 for rule in printed)
    expected = [answer["prediction"] for answer in explanations]
    assert plain_onnxruntime(trained, rows) == expected
    assert sqlite(model, rows) == (pytest.approx(expected, rel=1e-15) if regression else expected)
    return explanations


def plain_onnxruntime(trained, rows):
    onnx.checker.check_model(onnx.load_from_string(trained.file), full_check=True)
    feed = {}
    for column in trained.model.description.columns:
        values = [row[column.name] for row in rows]
        if column.kind == "date":
            values = [
                value and (date.fromisoformat(value) - date(1970, 1, 1)).days for value in values
            ]
        array = (
            np.array([v or "" for v in values], object)
            if column.kind == "category"
            else np.array(values, float)
        )
        feed[column.name] = array.reshape(-1, 1)
    return onnxruntime.InferenceSession(trained.file).run(None, feed)[0].tolist()


def sqlite(model, rows):
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE t ({', '.join(f'[{name}]' for name in rows[0])})")
    database.executemany(
        f"INSERT INTO t VALUES ({','.join('?' * len(rows[0]))})", [list(r.values()) for r in rows]
    )
    return [value for (value,) in database.execute(f"SELECT {rules(model, 'sql')} FROM t")]
