"""LightGBM's models are read as LightGBM itself runs them."""

import lightgbm
import numpy as np
import pytest

from tests.ensembles.boosters import assert_answers, contributions, hard_rows, table
from whytree.errors import LimitError, WhytreeError
from whytree_training.importers.boosters import blank_values, read_booster

FRAME, TARGETS = table()
QUICK = {"verbose": -1, "num_threads": 1, "num_leaves": 8, "min_data_in_leaf": 3}
FREE_SETS = {"min_data_per_group": 3, "cat_smooth": 1}


def fit(target, frame=FRAME, categorical="auto", **parameters):
    data = lightgbm.Dataset(frame, TARGETS[target], categorical_feature=categorical)
    return lightgbm.train(QUICK | FREE_SETS | parameters, data, 8)


def read(booster, frame=FRAME):
    return read_booster(booster, list(frame), [frame[name].to_numpy() for name in frame])


@pytest.mark.parametrize(
    ("target", "parameters"),
    [
        ("two", {"objective": "binary"}),
        ("two", {"objective": "binary", "sigmoid": 0.7}),
        ("two", {"objective": "binary", "zero_as_missing": True}),
        ("two", {"objective": "binary", "use_missing": False}),
        ("two", {"objective": "binary", "boosting": "dart"}),
        ("two", {"objective": "binary", "min_data_in_leaf": 300}),  # a single leaf
        ("two", {"objective": "cross_entropy"}),
        ("two", {"objective": "multiclass", "num_class": 2}),
        ("three", {"objective": "multiclass", "num_class": 3}),
        (
            "three",
            {"objective": "multiclass", "num_class": 3, "boosting": "rf", "colsample_bytree": 0.7},
        ),
        ("number", {"boosting": "rf", "colsample_bytree": 0.7}),
        *[("number", {"objective": name}) for name in ("l1", "huber", "fair", "quantile", "mape")],
        *[("number", {"objective": name}) for name in ("poisson", "gamma", "tweedie")],
    ],
)
def test_answers_agree(target, parameters):
    booster = fit(target, **parameters)
    source = read(booster)
    rows = hard_rows(FRAME, source)
    assert_answers(source, rows, booster.predict(rows))


@pytest.mark.parametrize("zero_as_missing", [False, True])
def test_contributions_agree(zero_as_missing):
    booster = fit("two", objective="binary", zero_as_missing=zero_as_missing)
    source = read(booster)
    rows = hard_rows(FRAME, source)
    expected = booster.predict(rows, pred_contrib=True)
    np.testing.assert_allclose(contributions(source, rows), expected, atol=1e-9)


def test_names_and_categories_are_the_users():
    source = read(fit("number"))
    assert source.feature_names == tuple(FRAME)
    assert source.categories[3] == ("small", "medium", "large")
    assert source.categories[5] == (7, 50, 900)


def test_an_array_has_no_names_and_its_categories_are_codes():
    codes = FRAME.assign(size=FRAME["size"].cat.codes, town=FRAME.town.cat.codes * 3)
    codes = codes.astype(float)
    booster = fit("number", codes.to_numpy(), categorical=[4, 5])
    source = read_booster(booster)
    assert source.feature_names is None
    rows = codes.assign(town=np.resize([np.nan, -3, *range(130)], len(codes)))
    assert_answers(source, rows, booster.predict(rows.to_numpy()))


def test_an_ordered_category_is_never_guessed():
    booster = fit("number")  # children and size both run from 0 to 2
    with pytest.raises(WhytreeError, match="children, size"):
        read_booster(booster)


def test_a_flag_is_not_taken_for_the_category_of_numbers_beside_it():
    frame = FRAME[["children"]].assign(grade=FRAME.town.cat.codes.astype("category"))
    as_in_a_file = [np.array(["0", "1", "2"]), np.array(["1.0", "2.0", "99.0"])]
    source = read_booster(fit("number", frame), list(frame), as_in_a_file)
    assert list(source.categories) == [1]


def test_a_wrapper_keeps_its_classes_and_stops_at_its_best_round():
    labels = TARGETS["two"] == 1
    model = lightgbm.LGBMClassifier(learning_rate=1, class_weight="balanced", n_jobs=1, verbose=-1)
    stop = lightgbm.early_stopping(3, verbose=False)
    model.fit(FRAME[:300], labels[:300], eval_X=FRAME[300:], eval_y=labels[300:], callbacks=[stop])
    source = read(model)
    assert source.classes == (False, True)
    assert len(source.trees) == model.best_iteration_ < 100
    assert "class_weight" in source.warnings[0]
    assert_answers(source, FRAME, model.predict_proba(FRAME))


def test_weighted_classes_get_a_warning():
    (warning,) = read(fit("two", objective="binary", is_unbalance=True)).warnings
    assert "is_unbalance" in warning


@pytest.mark.parametrize(
    ("parameters", "named"),
    [
        ({"linear_tree": True}, "linear trees"),
        ({"reg_sqrt": True}, "reg_sqrt"),
        ({"objective": "multiclassova", "num_class": 2}, "multiclassova"),
        ({"objective": "cross_entropy_lambda"}, "cross_entropy_lambda"),
        ({"objective": lambda raw, data: (raw - data.get_label(), raw * 0 + 1)}, "custom"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(parameters, named):
    with pytest.raises(WhytreeError, match=named):
        read(fit("two", **parameters))


def test_a_ranker_and_an_unfitted_wrapper_are_refused():
    ranker = lightgbm.LGBMRanker(n_estimators=1, n_jobs=1, verbose=-1)
    with pytest.raises(WhytreeError, match="not fitted"):
        read(ranker)
    with pytest.raises(WhytreeError, match="lambdarank"):
        read(ranker.fit(FRAME, TARGETS["three"], group=[len(FRAME)]))


def test_rewriting_for_zeros_is_bounded(monkeypatch):
    monkeypatch.setattr(blank_values, "MAX_NODES", 50)
    with pytest.raises(LimitError, match="zero_as_missing"):
        read(fit("number", zero_as_missing=True))
