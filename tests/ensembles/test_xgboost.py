"""XGBoost's models are read as XGBoost itself runs them."""

import json

import numpy as np
import pandas as pd
import pytest
import xgboost

from tests.ensembles.boosters import assert_answers, contributions, hard_rows, table
from whytree.errors import WhytreeError
from whytree_training.importers.boosters import read_booster
from whytree_training.importers.boosters.xgboost import read_xgboost

FRAME, TARGETS = table()
NUMBERS, _ = table(categories=False)


def fit(target, frame=FRAME, **parameters):
    labels = TARGETS[target] if isinstance(target, str) else target
    data = xgboost.DMatrix(frame, labels, enable_categorical=True, nthread=1)
    return xgboost.train({"nthread": 1, "max_depth": 4} | parameters, data, 6)


def as_codes(rows):
    """XGBoost refuses a category that it does not know by name, but takes its code."""
    codes = rows.apply(lambda c: c.cat.codes.replace(-1, np.nan) if c.dtype == "category" else c)
    return xgboost.DMatrix(codes.to_numpy(float), feature_names=list(rows), nthread=1)


@pytest.mark.parametrize(
    ("target", "parameters"),
    [
        ("two", {"objective": "binary:logistic"}),
        ("two", {"objective": "binary:logistic", "base_score": 0.1, "max_cat_to_onehot": 100}),
        ("two", {"objective": "reg:logistic", "booster": "dart", "rate_drop": 0.5}),
        ("two", {"objective": "multi:softprob", "num_class": 2}),
        ("three", {"objective": "multi:softprob", "num_class": 3, "num_parallel_tree": 2}),
        ("number", {"objective": "reg:quantileerror", "quantile_alpha": 0.3}),
        ("number", {"gamma": 1e9}),  # single leaves
        *[("number", {"objective": f"reg:{name}"}) for name in ("gamma", "tweedie")],
        *[("number", {"objective": f"reg:{name}error"}) for name in ("squaredlog", "absolute")],
        ("number", {"objective": "reg:pseudohubererror"}),
        ("number", {"objective": "count:poisson"}),
    ],
)
def test_answers_agree_in_both_formats(target, parameters):
    booster = fit(target, **parameters)
    for file_format in ("json", "ubj"):
        source = read_xgboost(bytes(booster.save_raw(file_format)))
        rows = hard_rows(FRAME, source)
        assert_answers(source, rows, booster.predict(as_codes(rows)))


def test_names_and_categories_are_the_users():
    booster = fit("number")
    source = read_booster(booster)
    assert source.feature_names == tuple(FRAME)
    assert source.categories[5] == (7, 50, 900)
    assert_answers(source, FRAME, booster.inplace_predict(FRAME))


def test_pruned_nodes_are_passed_over():
    booster = fit("number", NUMBERS, tree_method="exact", gamma=0.3, max_depth=6)
    assert b'"num_deleted":"0"' not in booster[:1].save_raw("json")
    source = read_booster(booster)
    rows = hard_rows(NUMBERS, source)
    assert_answers(source, rows, booster.inplace_predict(rows))


def test_a_file_from_before_category_names_takes_codes():
    booster = fit("number")
    document = json.loads(booster.save_raw("json"))
    del document["learner"]["gradient_booster"]["model"]["cats"]
    parameters = document["learner"]["learner_model_param"]
    parameters["base_score"] = parameters["base_score"].strip("[]")
    source = read_xgboost(json.dumps(document).encode())
    codes = pd.DataFrame(as_codes(FRAME).get_data().toarray()).where(FRAME.notna().to_numpy())
    assert_answers(source, codes, booster.inplace_predict(FRAME))


def test_contributions_agree():
    booster = fit("three", objective="multi:softprob", num_class=3)
    source = read_booster(booster)
    rows = hard_rows(FRAME, source)
    expected = booster.predict(as_codes(rows), pred_contribs=True)[:, 2]
    np.testing.assert_allclose(contributions(source, rows, 2), expected, atol=1e-5)


def test_early_stopping_is_honoured_as_each_interface_does():
    y = TARGETS["three"]
    model = xgboost.XGBClassifier(learning_rate=1, early_stopping_rounds=3, n_jobs=1)
    model.fit(NUMBERS[:300], y[:300], eval_set=[(NUMBERS[300:], y[300:])], verbose=False)
    booster = model.get_booster()
    from_file = read_xgboost(bytes(booster.save_raw("json")))
    assert_answers(from_file, NUMBERS, model.predict_proba(NUMBERS))
    assert_answers(read_booster(model), NUMBERS, model.predict_proba(NUMBERS))
    assert_answers(read_booster(booster), NUMBERS, booster.inplace_predict(NUMBERS))
    assert f"first {model.best_iteration + 1} of" in from_file.warnings[0]


@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_wrappers_own_missing_value_is_a_blank(missing):
    model = xgboost.XGBRegressor(n_estimators=4, max_depth=3, missing=missing, n_jobs=1)
    source = read_booster(model.fit(NUMBERS, TARGETS["number"]))
    rows = hard_rows(NUMBERS, source)
    assert_answers(source, rows, model.predict(rows))


def test_weighted_classes_get_a_warning():
    (warning,) = read_booster(fit("two", objective="binary:logistic", scale_pos_weight=3)).warnings
    assert "scale_pos_weight" in warning


VECTOR_LEAVES = {
    "objective": "multi:softprob",
    "num_class": 3,
    "multi_strategy": "multi_output_tree",
}


@pytest.mark.parametrize(
    ("target", "parameters", "named"),
    [
        ("two", {"objective": "rank:pairwise"}, "rank:pairwise"),
        ("two", {"objective": "binary:hinge"}, "binary:hinge"),
        ("two", {"booster": "gblinear", "max_depth": None}, "gblinear"),
        (np.ones((len(FRAME), 2)), {}, "several targets"),
        ("three", VECTOR_LEAVES, "multi_output_tree"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(target, parameters, named):
    with pytest.raises(WhytreeError, match=named):
        read_booster(fit(target, NUMBERS, **parameters))


def test_category_names_that_the_file_cuts_short_are_refused():
    frame = FRAME.assign(size=FRAME["size"].cat.rename_categories(["소", "중", "대"]))
    with pytest.raises(WhytreeError, match="categories of size that are not ASCII"):
        read_booster(fit("number", frame))
