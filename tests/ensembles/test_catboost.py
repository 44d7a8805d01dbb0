"""CatBoost's models are read as CatBoost itself runs them."""

import numpy as np
import pytest

from tests.ensembles.boosters import assert_answers, contributions, hard_rows, table
from whytree.errors import WhytreeError
from whytree_training.importers.boosters import read_booster
from whytree_training.importers.boosters.catboost import read_catboost

pytestmark = pytest.mark.system

FRAME, TARGETS = table(categories=False)
QUICK = {"iterations": 6, "depth": 4, "thread_count": 1, "verbose": 0, "allow_writing_files": False}


def fit(target, frame=FRAME, **parameters):
    import catboost

    kind = catboost.CatBoostRegressor if target == "number" else catboost.CatBoostClassifier
    return kind(**QUICK | parameters).fit(frame, TARGETS[target])


@pytest.mark.parametrize(
    ("target", "parameters"),
    [
        ("two", {}),
        ("two", {"nan_mode": "Max"}),
        ("two", {"loss_function": "CrossEntropy"}),
        ("two", {"loss_function": "MultiClass"}),
        ("two", {"ignored_features": [0]}),
        ("three", {}),
        ("three", {"grow_policy": "Lossguide"}),
        ("number", {"grow_policy": "Depthwise", "nan_mode": "Max"}),
        ("number", {"depth": 0}),
        *[
            ("number", {"loss_function": loss})
            for loss in ["MAE", "MAPE", "Quantile", "LogCosh", "Poisson", "Huber:delta=1", "Lq:q=3"]
        ],
        ("number", {"loss_function": "Expectile:alpha=0.3"}),
        ("number", {"loss_function": "Tweedie:variance_power=1.5"}),
    ],
)
def test_answers_agree(target, parameters):
    model = fit(target, **parameters)
    source = read_booster(model)
    rows = hard_rows(FRAME, source)
    assert_answers(
        source, rows, (model.predict if target == "number" else model.predict_proba)(rows)
    )


def test_scale_and_bias_apply():
    model = fit("number")
    model.set_scale_and_bias(0.5, [3])
    assert_answers(read_booster(model), FRAME, model.predict(FRAME))


def test_contributions_agree():
    import catboost

    model = fit("two")
    expected = model.get_feature_importance(catboost.Pool(FRAME), "ShapValues", thread_count=1)
    np.testing.assert_allclose(contributions(read_booster(model), FRAME), expected, atol=1e-9)


def test_names_classes_and_weights_are_known():
    model = fit("two", auto_class_weights="Balanced", class_names=[1, 0])
    model.set_probability_threshold(0.3)
    source = read_booster(model)
    assert source.feature_names == tuple(FRAME)
    assert source.classes == tuple(model.classes_)
    assert "class weights" in source.warnings[0]
    assert "0.3" in source.warnings[1]
    assert read_booster(fit("two", FRAME.to_numpy())).feature_names is None


def test_categorical_features_and_other_losses_are_refused_by_name(tmp_path):
    model = fit("two", FRAME.astype({"children": int}), cat_features=["children"])
    with pytest.raises(WhytreeError, match=r"categorical features \(children\)"):
        read_booster(model)
    model.save_model(str(tmp_path / "model.json"), format="json")
    with pytest.raises(WhytreeError, match=r"categorical features \(children\)"):
        read_catboost((tmp_path / "model.json").read_bytes())
    with pytest.raises(WhytreeError, match="MultiClassOneVsAll"):
        read_booster(fit("three", loss_function="MultiClassOneVsAll"))
