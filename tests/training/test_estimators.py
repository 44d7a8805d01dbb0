"""TreeClassifier and TreeRegressor, as a scikit-learn user meets them."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator, estimator_checks_generator

from tests.support import predictions, train
from whytree.errors import WhytreeError
from whytree.inference.model import Model
from whytree_training import TreeClassifier, TreeRegressor, export

ROWS = 240
NOTES = ["please call me back soon about", "all was fine thank you for"]


@pytest.fixture(scope="module")
def mixed():
    """Columns of every kind, and a target that is the number whose bits they are."""
    bits = np.random.default_rng(0).integers(2, size=(5, ROWS))
    columns = {
        "amount": [None if bit else 1.5 + row % 7 for row, bit in enumerate(bits[0])],
        "town": [None if bit else ["Leeds", "York"][row % 2] for row, bit in enumerate(bits[1])],
        "member": [bool(bit) for bit in bits[2]],
        "day": [datetime.date(2024, 1 + 6 * bit, 1 + row % 20) for row, bit in enumerate(bits[3])],
        "note": [f"{NOTES[bit]} order {row}" for row, bit in enumerate(bits[4])],
    }
    return columns, 2 ** np.arange(5) @ bits


def as_pandas(columns):
    types = {"town": "category", "member": "boolean", "day": "datetime64[ns]"}
    return pd.DataFrame(columns).astype(types)


@pytest.fixture(scope="module")
def numbers():
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 3)).round(3)
    return x, x[:, 0] * x[:, 1] + x[:, 2] + random.normal(0, 0.3, 300)


@pytest.mark.parametrize(
    "estimator", [TreeClassifier(algorithm="c45"), TreeRegressor(algorithm="cart")], ids=repr
)
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    failures = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert failures == {}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_scikit_learns_checks_pass_with_default_parameters():
    # `auto` is slow, so a check's repeats on read-only and float32 arrays are left to the above.
    # The array API check runs only where SciPy is set up for it.
    done = {"check_array_api_input"}
    for estimator, check in estimator_checks_generator(TreeClassifier()):
        if check.func.__name__ not in done:
            check(estimator)
            done.add(check.func.__name__)
    assert "check_classifiers_train" in done


@pytest.mark.parametrize("as_frame", [as_pandas, pl.DataFrame])
def test_every_kind_of_column_is_learned_from(mixed, as_frame):
    columns, y = mixed
    frame = as_frame(columns)
    tree = TreeRegressor(algorithm="cart", max_depth=5).fit(frame, y)
    kinds = [column.kind for column in tree.model_.description.columns]
    assert kinds == ["number", "category", "category", "date", "text"]
    assert tree.feature_names_in_.tolist() == list(columns)
    assert tree.predict(frame).tolist() == y.tolist()
    assert pickle.loads(pickle.dumps(tree)).predict(frame).tolist() == y.tolist()
    assert [answer.prediction for answer in tree.model_.explain(frame)] == y.tolist()


def test_cart_gives_scikit_learns_answers_and_importances(numbers):
    x, y = numbers
    labels = np.where(y > 0, "b", "a")
    ours = TreeClassifier(algorithm="cart", max_depth=3).fit(x, labels)
    theirs = DecisionTreeClassifier(max_depth=3, random_state=0).fit(x, labels)
    assert ours.predict_proba(x) == pytest.approx(theirs.predict_proba(x))
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)
    ours = TreeRegressor(algorithm="cart", max_leaves=6).fit(x, y)
    theirs = DecisionTreeRegressor(max_leaf_nodes=6, random_state=0).fit(x, y)
    assert ours.predict(x) == pytest.approx(theirs.predict(x))


def test_the_tree_is_the_commands(numbers):
    x, y = numbers
    frame = pl.DataFrame(x, ["a", "b", "c"])
    records = frame.with_columns(y=y > 0).to_dicts()
    fitted = TreeClassifier(algorithm="cart", random_state=3).fit(frame, y > 0)
    assert fitted.model_.description.tree == train(records, seed=3).model.description.tree


def test_model_selection_and_pipelines(mixed, numbers):
    columns, y = mixed
    search = GridSearchCV(TreeClassifier(algorithm="cart"), {"max_depth": np.arange(1, 3)}, cv=2)
    search.fit(as_pandas(columns), y % 4)
    assert (search.best_params_, search.best_score_) == ({"max_depth": 2}, 1)
    assert clone(search.best_estimator_).get_params()["max_depth"] == 2
    pipeline = make_pipeline(StandardScaler(), TreeRegressor(algorithm="cart", max_depth=2))
    expected = cross_val_score(DecisionTreeRegressor(max_depth=2), *numbers, cv=2)
    assert cross_val_score(pipeline, *numbers, cv=2) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    "classes", [["b", "B "], ["1", "01"], [True, False], [10, 2], [1.0, 0.0], ["true", "false"]]
)
def test_classes_stay_as_given(classes):
    x = [[0], [0], [1], [1]]
    y = [classes[0], classes[0], classes[1], classes[1]]
    tree = TreeClassifier().fit(x, y)
    assert repr(tree.predict(x).tolist()) == repr(y)
    assert tree.classes_.tolist() == sorted(classes)


def test_a_nullable_target_keeps_its_type_and_may_have_no_blank():
    x = [[0], [0], [1], [1]]
    tree = TreeClassifier().fit(x, pd.Series([True, True, False, False], dtype="boolean"))
    assert repr(tree.predict(x).tolist()) == "[True, True, False, False]"
    with pytest.raises(ValueError, match="Leave out the rows that have no target"):
        tree.fit(x, pd.Series(["a", None, "b", "b"], dtype="string"))


def test_a_list_may_mix_numbers_text_and_blanks():
    x = [[1.5, "a"], [2.5, "b"], [float("nan"), float("nan")]] * 3
    tree = TreeClassifier(algorithm="id3").fit(x, [0, 1, 2] * 3)
    assert tree.model_.description.by_name["x1"].categories == ("a", "b")
    assert tree.predict(x[:3]).tolist() == [0, 1, 2]


def test_numbers_are_always_kept_and_identifiers_are_left_out_with_a_warning():
    frame = pl.DataFrame({"email": [f"u{n}@example.com" for n in range(60)], "step": range(60)})
    frame = frame.with_columns(noise=pl.col("step") % 2)
    y = np.arange(60) >= 30
    with pytest.warns(UserWarning, match="Left out email: .*`keep`"):
        tree = TreeClassifier(algorithm="cart").fit(frame, y)
    assert tree.feature_importances_.tolist() == [0, 1, 0]
    assert tree.score(frame, y) == 1
    kept = TreeClassifier(algorithm="cart", keep=["email"]).fit(frame, y)
    assert "email" in kept.model_.description.by_name


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (TreeClassifier(max_leaves=0), "`max_leaves` must be at least 1"),
        (TreeClassifier(max_depth="deep"), "max_depth must be a whole number"),
        (TreeClassifier(algorithm="c4.5"), "Choose from: auto, cart"),
        (TreeClassifier(random_state=-1), "`random_state` must be at least 0"),
        (TreeRegressor(algorithm="c45"), "does not apply to regression"),
    ],
)
def test_a_wrong_parameter_is_a_value_error_that_names_it(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit([[0], [1]], [0, 1])


def test_columns_in_another_order_are_refused():
    frame = pl.DataFrame({"a": [0, 1], "b": [1, 0]})
    tree = TreeClassifier(algorithm="cart").fit(frame, [0, 1])
    with pytest.raises(ValueError, match="same order"):
        tree.predict(frame.select("b", "a"))


def test_a_notebook_shows_the_fitted_tree():
    tree = TreeClassifier(algorithm="cart", max_depth=1)
    assert "x0" not in tree._repr_mimebundle_()["text/html"]
    assert "x0" in tree.fit([[0], [1]], [0, 1])._repr_mimebundle_()["text/html"]


def test_export_publishes_the_fitted_tree(mixed, tmp_path):
    columns, y = mixed
    frame = as_pandas(columns)
    tree = TreeClassifier(algorithm="cart", max_depth=5).fit(frame, pd.Series(y, name="bits"))
    model = Model.open(export(make_pipeline(tree), frame, name="own", models=tmp_path))
    assert (model.description.name, model.description.target.name) == ("own", "bits")
    assert model.description.tree == tree.model_.description.tree
    records = pl.DataFrame(columns).cast({"day": pl.String}).to_dicts()
    assert predictions(model, records) == y.tolist()


def test_export_refuses_what_it_cannot_serve(numbers, tmp_path):
    x, y = numbers
    tree = TreeRegressor(algorithm="cart", max_depth=1)
    for fitted, sample, message in [
        (clone(tree), x, "not fitted"),
        (clone(tree).fit(x, y), x[:, :2], "does not take the sample"),
        (make_pipeline(StandardScaler(), tree).fit(x, y), x, "StandardScaler"),
    ]:
        with pytest.raises(WhytreeError, match=message):
            export(fitted, sample, name="own", models=tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_rare_class_is_predicted_only_where_likeliest_unless_there_is_a_threshold():
    random = np.random.default_rng(0)
    x = random.random((600, 2)).round(2)
    y = (random.random(600) < 0.35 * x[:, 0] ** 3).astype(int)

    fitted = TreeClassifier().fit(x, y)
    probabilities = fitted.predict_proba(x)
    assert probabilities[:, 1].max() > 0.15
    assert fitted.predict(x).tolist() == probabilities.argmax(axis=1).tolist()
    assert fitted.model_.description.target.threshold is None
    assert fitted.model_.description.scores["training"]["accuracy"] == fitted.score(x, y)

    fitted = TreeClassifier(threshold=0.85, positive=0).fit(x, y)
    assert (fitted.predict(x) == 0).tolist() == (fitted.predict_proba(x)[:, 0] >= 0.85).tolist()
    assert fitted.predict(x).any()
