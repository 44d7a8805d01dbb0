"""`export` gives a scikit-learn tree a cut-off and a config, and otherwise changes no decision."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import whytree
from whytree.errors import WhytreeError
from whytree_training import TreeClassifier, export

# In the four bands of debt, 0, 2, 5 and 8 rows of 10 are "bad".
SAMPLE = pd.DataFrame(
    {"debt": np.repeat([1, 2, 3, 4], 10), "home": ["own"] * 39 + [None], "sex": ["f", "m"] * 20}
)
Y = np.array(["bad" if row < bad else "good" for bad in (0, 2, 5, 8) for row in range(10)])
BANDS = [{"debt": debt, "home": "own"} for debt in (1, 2, 3, 4)]


@pytest.fixture(scope="module")
def pipeline():
    encoder = make_column_transformer(("passthrough", ["debt"]), (OneHotEncoder(), ["home"]))
    return make_pipeline(encoder, DecisionTreeClassifier(min_samples_leaf=10)).fit(SAMPLE, Y)


@pytest.fixture
def exported(tmp_path, pipeline):
    def load(fitted=pipeline, sample=SAMPLE, config=None, **settings):
        if config:
            settings["config"] = tmp_path / "config.toml"
            settings["config"].write_text(config)
        return whytree.load(export(fitted, sample, name="m", models=tmp_path, **settings))

    return load


def decisions(model):
    return [answer.prediction for answer in model.predict(BANDS)]


@pytest.mark.parametrize(("positive", "position"), [(None, 0), ("good", 1)])
def test_without_a_threshold_even_a_tie_is_kept(exported, pipeline, positive, position):
    model = exported(positive=positive)
    assert decisions(model) == pipeline.predict(SAMPLE[::10]).tolist()
    assert model.description.target.positive == position
    assert model.description.target.threshold is None


def test_a_threshold_decides_for_the_positive_class(exported):
    model = exported(threshold=0.2)
    assert decisions(model) == ["good", "bad", "bad", "bad"]
    assert model.description.target.threshold == 0.2
    assert decisions(exported(threshold=0.5, positive="good")) == ["good", "good", "good", "bad"]


def test_costs_decide(exported):
    assert decisions(exported(config="class_weights = {bad = 9}")) == ["good", "bad", "bad", "bad"]


def test_the_config_and_the_sample_describe_the_columns(exported):
    description = exported(
        config="""
        target = {label = "Risk", names = {bad = "Declined"}}
        columns.debt = {label = "Debt", unit = "k", code = "R1", min = 0, max = 9, monotone = "up"}
        columns.home = {names = {own = "Owner"}}
        columns.sex = {protected = true}
        """
    ).description
    debt, home = description.columns
    assert (debt.label, debt.unit, debt.code) == ("Debt", "k", "R1")
    assert (debt.minimum, debt.maximum, debt.monotone) == (0, 9, "up")
    assert (home.categories, home.display("own")) == (("own",), "Owner")
    assert (debt.never_blank, home.never_blank) == (True, False)
    assert (description.target.title, description.target.display(0)) == ("Risk", "Declined")
    assert (description.provenance.rows, description.provenance.table) == (40, None)
    assert description.provenance.options["config"] == "config.toml"
    assert description.protected == ("sex",)
    assert description.distributions["home"].shares == (0.975, 0, 0.025)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"config": "columns.debt.monotone = 'down'"}, "breaks the monotone limit on debt"),
        ({"config": "columns.debt.monotone = 'up'", "positive": "good"}, "breaks the monotone"),
        ({"config": "columns.debt.max = 3"}, "debt 4, which is above"),
        ({"config": "columns.home.protected = true"}, "takes that column as an input"),
        ({"config": "columns.home.order = ['own']"}, "only training can use"),
        ({"config": "columns.dept.code = 'R1'"}, "the sample does not have"),
        ({"positive": "ugly"}, "Its classes are bad, good"),
        ({"threshold": 1.5}, "between 0 and 1"),
    ],
)
def test_what_the_tree_cannot_honour_is_refused(exported, tmp_path, settings, message):
    with pytest.raises(WhytreeError, match=message):
        exported(**settings)
    assert not list(tmp_path.rglob("*.onnx"))


def test_a_regression_takes_no_threshold(exported):
    debt = SAMPLE[["debt"]]
    with pytest.raises(WhytreeError, match="needs two classes"):
        exported(DecisionTreeRegressor().fit(debt, SAMPLE.debt), debt, threshold=0.3)


def test_our_own_estimator_takes_its_settings_when_fitted(exported):
    debt = SAMPLE[["debt"]]
    fitted = TreeClassifier(algorithm="id3", threshold=0.9, positive="good").fit(debt, Y)
    assert fitted.predict(debt[::10]).tolist() == ["good", "bad", "bad", "bad"]
    assert decisions(exported(fitted, debt)) == ["good", "bad", "bad", "bad"]
    with pytest.raises(WhytreeError, match="Give `threshold` to the estimator"):
        exported(fitted, debt, threshold=0.3)
