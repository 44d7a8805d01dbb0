"""`export` of ensembles and of pipelines, against the fitted objects' own answers."""

import logging

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from scipy.sparse import csr_matrix
from sklearn import ensemble, preprocessing
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import KNNImputer, MissingIndicator, SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.tree import DecisionTreeClassifier

from tests.support import ask, predictions
from whytree.errors import InputError, WhytreeError
from whytree.inference.model import Model
from whytree.model.conditions import Range
from whytree_training import export
from whytree_training.importers.boosters import read_booster

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NUMBERS = ["age", "debt"]
ROWS = 300


def table(seed=0, blanks=True):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(0, 9, ROWS).astype(float),
            "debt": random.lognormal(3, 1, ROWS).round(2),
            "city": random.choice(list("abcdefghijkl"), ROWS),
        }
    )
    amount = np.cos(frame.age) + np.log(frame.debt) + frame.city.isin(list("adg"))
    amount += random.normal(0, 0.3, ROWS)
    targets = {
        "number": np.exp(amount / 2),
        "two": np.where(amount > 3.7, "bad", "good"),
        "three": np.digitize(amount, [2.8, 3.8]),
    }
    return frame.mask(blanks & (random.random(frame.shape) < 0.08)), targets


def behind(estimator, numbers="passthrough", categories=None, **options):
    categories = categories or preprocessing.OneHotEncoder(handle_unknown="ignore")
    steps = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (categories, ["city"]),
        **{"sparse_threshold": 0, **options},
    )
    return make_pipeline(steps, estimator)


def small(kind, **options):
    is_histogram = kind.__name__.startswith("Hist")
    size = {"max_iter": 4, "min_samples_leaf": 5} if is_histogram else {"n_estimators": 4}
    return kind(max_depth=5, random_state=0, **size, **options)


def thresholds(description, name):
    if description.has_rules:
        conditions = description.tree.conditions()
    else:
        splits = range(len(description.ensemble.trees.left))
        conditions = [description.condition(split, left=True) for split in splits]
    ranges = [each for each in conditions if isinstance(each, Range) and each.column == name]
    return [each.at_most for each in ranges if each.at_most is not None]


def awkward_rows(model, blanks):
    """New rows with unseen categories, and numbers on, just past and near the thresholds."""
    frame, _ = table(seed=1, blanks=blanks)
    random = np.random.default_rng(2)
    frame.loc[::10, "city"] = "unseen"
    for name in NUMBERS:
        cuts = np.array([1.0, *thresholds(model.description, name)])
        values = np.concatenate([cuts, np.nextafter(cuts, np.inf), cuts.round(1), cuts.round()])
        moved = random.random(ROWS) < 0.5
        frame.loc[moved, name] = random.choice(values, moved.sum())
    return frame


def assert_same(model, fitted, frame, tolerance=1e-6):
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    answers = ask(model, records)
    labels = [answer["prediction"] for answer in answers]
    if not hasattr(fitted, "predict_proba"):
        assert labels == pytest.approx(fitted.predict(frame), rel=tolerance)
        return
    probabilities = [list(answer["probabilities"].values()) for answer in answers]
    np.testing.assert_allclose(probabilities, fitted.predict_proba(frame), atol=tolerance)
    assert labels == fitted.predict(frame).tolist()


@pytest.fixture
def exported(tmp_path):
    return lambda fitted, sample, **options: Model.open(
        export(fitted, sample, name="m", models=tmp_path, **options)
    )


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (small(ensemble.RandomForestClassifier), "two"),
        (small(ensemble.ExtraTreesClassifier), "three"),
        (small(ensemble.RandomForestRegressor), "number"),
        (small(ensemble.GradientBoostingClassifier, loss="exponential"), "two"),
        (small(ensemble.GradientBoostingClassifier), "three"),
        (small(ensemble.GradientBoostingRegressor, loss="huber"), "number"),
        (small(ensemble.HistGradientBoostingClassifier), "two"),
        (small(ensemble.HistGradientBoostingRegressor, loss="poisson"), "number"),
        (small(lightgbm.LGBMClassifier, verbose=-1, n_jobs=1), "two"),
        (small(xgboost.XGBClassifier, n_jobs=1), "three"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_an_ensemble_answers_as_it_was_fitted(exported, estimator, target):
    frame, targets = table()
    numbers = preprocessing.StandardScaler()
    if type(estimator).__name__.startswith("GradientBoosting"):
        numbers = make_pipeline(SimpleImputer(add_indicator=True), numbers)
    pipeline = behind(estimator, numbers).fit(frame, targets[target])
    model = exported(pipeline, frame)
    assert list(model.description.by_name) == ["age", "debt", "city"]
    assert_same(model, pipeline, awkward_rows(model, blanks=True))


@pytest.mark.parametrize(
    "estimator",
    [
        small(ensemble.HistGradientBoostingClassifier),
        small(lightgbm.LGBMClassifier, verbose=-1, n_jobs=1, min_data_per_group=5, cat_smooth=1),
    ],
    ids=["scikit-learn", "LightGBM"],
)
def test_native_categories(exported, estimator):
    frame, targets = table()
    estimator.fit(frame.astype({"city": "category"}), targets["three"])
    model = exported(estimator, frame)
    assert "city" in model.description.tested_columns
    assert_same(model, estimator, awkward_rows(model, blanks=True).astype({"city": "category"}))


def test_native_categories_behind_an_encoder(exported):
    frame, targets = table()
    encoder = preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    booster = small(ensemble.HistGradientBoostingRegressor, categorical_features=[2])
    pipeline = behind(booster, categories=encoder).fit(frame, targets["number"])
    model = exported(pipeline, frame)
    assert_same(model, pipeline, awkward_rows(model, blanks=True))


def test_xgboost_reads_the_zeros_of_a_sparse_matrix_as_blanks(exported):
    frame, targets = table()
    pipeline = behind(small(xgboost.XGBRegressor, n_jobs=1), sparse_threshold=1)
    pipeline.fit(frame, targets["number"])
    model = exported(pipeline, frame)
    rows = awkward_rows(model, blanks=True)
    rows.loc[::7, "debt"] = 0
    rows.loc[::11, "age"] = -1
    assert_same(model, pipeline, rows)


def test_xgboost_tells_a_stored_zero_from_an_absent_key(exported):
    frame, targets = table()
    records = [row.dropna().to_dict() for _, row in frame.iterrows()]
    pipeline = make_pipeline(DictVectorizer(), small(xgboost.XGBRegressor, n_jobs=1))
    pipeline.fit(records, targets["number"])
    expected = pipeline.predict(records)
    assert predictions(exported(pipeline, records), records) == pytest.approx(expected)


def test_xgboost_fitted_on_a_sparse_matrix(exported):
    frame, targets = table(blanks=False)
    x = csr_matrix(frame[NUMBERS])
    booster = small(xgboost.XGBRegressor, n_jobs=1).fit(x, targets["number"])
    records = [{"x0": age, "x1": debt} for age, debt in x.toarray().tolist()]
    assert predictions(exported(booster, x), records) == pytest.approx(booster.predict(x))


def filled(*steps):
    return make_pipeline(SimpleImputer(), *steps)


STEPS = {
    "robust": {"numbers": filled(preprocessing.RobustScaler(), preprocessing.MaxAbsScaler())},
    "log1p": {"numbers": preprocessing.FunctionTransformer(np.log1p)},
    "power": {"numbers": preprocessing.PowerTransformer()},
    "quantile": {"numbers": preprocessing.QuantileTransformer(n_quantiles=20)},
    "one-hot bins": {"numbers": filled(preprocessing.KBinsDiscretizer())},
    "scaled bins": {
        "numbers": filled(
            preprocessing.StandardScaler(), preprocessing.KBinsDiscretizer(encode="ordinal")
        )
    },
    "indicator": {"numbers": make_union(SimpleImputer(), MissingIndicator())},
    "selector": {"numbers": filled(SelectKBest(k=1)), "remainder": "drop"},
    "target encoder": {"categories": preprocessing.TargetEncoder()},
}


@pytest.mark.parametrize("steps", STEPS)
@pytest.mark.parametrize("is_forest", [False, True], ids=["tree", "forest"])
def test_steps_before_a_tree_or_a_forest(exported, steps, is_forest):
    frame, targets = table()
    tree = DecisionTreeClassifier(max_depth=6, random_state=0)
    estimator = small(ensemble.RandomForestClassifier) if is_forest else tree
    pipeline = behind(estimator, **STEPS[steps]).fit(frame, targets["three"])
    model = exported(pipeline, frame)
    rows = awkward_rows(model, blanks=True)
    assert_same(model, pipeline, rows)


def test_a_number_for_which_the_logarithm_is_undefined_is_refused(exported):
    frame, targets = table()
    pipeline = behind(DecisionTreeClassifier(max_depth=3), **STEPS["log1p"])
    model = exported(pipeline.fit(frame, targets["two"]), frame)
    with pytest.raises(InputError, match="debt must be at least -1"):
        ask(model, [{"age": 1, "debt": -2, "city": "a"}])


def test_a_search_around_nested_pipelines(exported):
    frame, targets = table()
    nested = Pipeline([("inner", behind(small(ensemble.RandomForestClassifier)))])
    grid = {"inner__randomforestclassifier__max_depth": [1, 4]}
    search = GridSearchCV(nested, grid, cv=2).fit(frame, targets["two"])
    assert_same(exported(search, frame), search, frame)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda inner: TunedThresholdClassifierCV(inner, cv=2, thresholds=10),
        lambda inner: FixedThresholdClassifier(inner, threshold=0.2, pos_label="bad"),
    ],
    ids=["tuned", "fixed"],
)
@pytest.mark.parametrize(
    "estimator",
    [DecisionTreeClassifier(max_depth=3), small(ensemble.RandomForestClassifier)],
    ids=["tree", "forest"],
)
def test_a_wrappers_cut_off_is_kept(exported, wrap, estimator):
    frame, targets = table()
    fitted = wrap(behind(estimator)).fit(frame, targets["two"])
    model = exported(fitted, frame)
    assert model.description.target.cut_off is not None
    assert_same(model, fitted, frame)


def test_a_vote_that_lands_on_the_cut_off_counts_for_the_first_class_too(exported):
    frame, targets = table()
    forest = ensemble.RandomForestClassifier(5, random_state=0)
    fitted = FixedThresholdClassifier(behind(forest), threshold=0.2, pos_label="bad")
    fitted.fit(frame, targets["two"])
    assert (fitted.predict_proba(frame)[:, 0] == 0.2).any()  # while 1 - 0.8 is less
    assert_same(exported(fitted, frame), fitted, frame)


class Sampler(BaseEstimator):
    def fit_resample(self, x, y):
        return x, y


def test_weights_and_samplers_are_said_to_change_the_rates(exported, caplog):
    frame, targets = table()
    forest = small(ensemble.RandomForestClassifier, class_weight="balanced")
    pipeline = behind(forest).fit(frame, targets["two"])
    with_sampler = Pipeline([pipeline.steps[0], ("sampler", Sampler()), pipeline.steps[1]])
    with caplog.at_level(logging.INFO, "whytree"):
        assert_same(exported(with_sampler, frame), pipeline, frame)
    assert "class_weight, so its probabilities differ" in caplog.text
    assert "Sampler, so its probabilities differ" in caplog.text


@pytest.mark.parametrize(
    "estimator", [DecisionTreeClassifier(max_depth=3), small(ensemble.RandomForestClassifier)]
)
def test_a_model_fitted_on_an_array_is_named_and_scored_by_its_sample(tmp_path, estimator):
    frame, targets = table()
    x, y = frame[NUMBERS].to_numpy(), targets["two"]
    estimator.fit(x, y)
    sample = pl.DataFrame({"age": x[:, 0], "risk": y, "debt": x[:, 1]})
    path = export(estimator, sample, name="m", models=tmp_path, target="risk")
    description = Model.open(path).description
    assert list(description.by_name) == NUMBERS
    assert description.scores["sample"]["accuracy"] == pytest.approx(estimator.score(x, y))
    assert description.target.classes[description.target.positive] == "bad"
    assert "training data" in path.with_name("report.html").read_text()
    with pytest.raises(WhytreeError, match="takes 2 columns by position, but the sample has 3"):
        export(estimator, sample, name="m", models=tmp_path)


def test_classes_that_a_model_does_not_name(exported):
    frame, targets = table()
    data = lightgbm.Dataset(frame[NUMBERS], targets["two"] == "good")
    booster = lightgbm.train({"objective": "binary", "verbose": -1, "num_threads": 1}, data, 3)
    sample = frame.assign(risk=targets["two"])
    assert exported(booster, sample).description.target.classes == (0, 1)
    named = exported(read_booster(booster), sample, target="risk")
    assert named.description.target.classes == ("bad", "good")
    with pytest.raises(WhytreeError, match='2 classes and does not name them, but "city" has 12'):
        exported(booster, sample, target="city")


def test_an_infinite_number_in_the_sample_is_named(exported):
    frame, targets = table()
    booster = small(ensemble.HistGradientBoostingRegressor).fit(frame[NUMBERS], targets["number"])
    with pytest.raises(WhytreeError, match="infinite number in age"):
        exported(booster, frame.replace(3, np.inf))


def test_the_config_and_a_cut_off_apply(exported, tmp_path):
    frame, targets = table()
    config = tmp_path / "config.toml"
    config.write_text('[columns.debt]\nlabel = "Debt"\nunit = "EUR"\nmonotone = "up"\n')
    settings = {"config": config, "positive": "bad", "threshold": 0.3}
    booster = small(ensemble.HistGradientBoostingClassifier, monotonic_cst={"debt": -1})
    booster.fit(frame[NUMBERS], targets["two"])
    model = exported(booster, frame, **settings)
    assert model.description.by_name["debt"].unit == "EUR"
    cut = FixedThresholdClassifier(booster, threshold=0.3, pos_label="bad")
    assert_same(model, cut, frame[NUMBERS])

    forest = small(ensemble.RandomForestClassifier).fit(frame[NUMBERS], targets["two"])
    with pytest.raises(WhytreeError, match="monotone limit on debt"):
        exported(forest, frame, **settings)


class Doubled(ensemble.RandomForestRegressor):
    def predict(self, X):
        return 2 * super().predict(X)


@pytest.mark.parametrize(
    ("steps", "named"),
    [
        ([KNNImputer(), ensemble.RandomForestRegressor(2)], "KNNImputer"),
        ([preprocessing.FunctionTransformer(np.cos), ensemble.RandomForestRegressor(2)], "of cos"),
        ([ensemble.BaggingRegressor(n_estimators=2)], "BaggingRegressor"),
        ([small(ensemble.GradientBoostingRegressor, init=LinearRegression())], "LinearRegression"),
        ([Doubled(2)], "otherwise than the original"),
    ],
)
def test_what_cannot_be_reproduced_is_not_published(tmp_path, steps, named):
    frame, targets = table(blanks=False)
    pipeline = make_pipeline(*steps).fit(frame[NUMBERS], targets["number"])
    with pytest.raises(WhytreeError, match=named):
        export(pipeline, frame, name="m", models=tmp_path)
    assert not list(tmp_path.iterdir())
