"""whytree_training.export against scikit-learn's own answers."""

import math
import tempfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests import generated
from tests.support import ask, predictions, rules, satisfies
from whytree.errors import WhytreeError
from whytree.inference.model import Model
from whytree_training import export

pytestmark = pytest.mark.filterwarnings("ignore:Found unknown categories")
NUMBER_STEPS = [
    lambda: "passthrough",
    StandardScaler,
    lambda: MinMaxScaler(clip=True),
    lambda: make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()),
    lambda: SimpleImputer(strategy="constant", fill_value=-999),
]
CATEGORY_STEPS = [
    lambda: OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    lambda: OneHotEncoder(
        handle_unknown="infrequent_if_exist", min_frequency=4, drop="first", sparse_output=False
    ),
    lambda: OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
    lambda: make_pipeline(
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan), MinMaxScaler()
    ),
    lambda: make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    ),
    lambda: make_pipeline(
        SimpleImputer(strategy="constant"), OneHotEncoder(handle_unknown="ignore", max_categories=5)
    ),
]


def exported(pipeline, sample):
    with tempfile.TemporaryDirectory() as models:
        return Model.open(export(pipeline, sample, name="m", models=models))


@given(
    st.integers(0, 2**31),
    st.sampled_from(NUMBER_STEPS),
    st.sampled_from(CATEGORY_STEPS),
    st.booleans(),
)
@pytest.mark.slow
def test_the_served_model_is_that_very_tree(seed, numbers, categories, regression):
    records = generated.table(
        seed, regression, kinds=["whole", "cents", "fine", "huge", "few", "many"]
    )
    frame = pd.DataFrame(records)
    y = frame.pop("y")
    numeric = list(frame.select_dtypes("number"))
    steps = [
        ("n", numbers(), numeric),
        ("c", categories(), [name for name in frame if name not in numeric]),
    ]
    tree = (DecisionTreeRegressor if regression else DecisionTreeClassifier)(random_state=0)
    pipeline = make_pipeline(ColumnTransformer(steps, sparse_threshold=0), tree).fit(frame, y)

    model = exported(pipeline, frame)
    rows, printed = generated.awkward_rows(model, records, seed), rules(model)
    asked = (
        pd.DataFrame([records[0] | row for row in rows])
        .drop(columns="y")
        .astype({name: float if name in numeric else "str" for name in frame})
    )
    answers = ask(model, rows)
    assert len(printed) == tree.get_n_leaves()
    assert [answer["prediction"] for answer in answers] == pipeline.predict(asked).tolist()
    if not regression:
        assert [
            list(answer["probabilities"].values()) for answer in answers
        ] == pipeline.predict_proba(asked).tolist()
    for row, answer in zip(rows[:30], answers, strict=False):
        assert [r["rule"] for r in printed if all(satisfies(c, row) for c in r["conditions"])] == [
            answer["rule"]
        ]


@pytest.mark.parametrize("dtype", [np.float64, np.float32, int])
def test_a_bare_tree_on_a_matrix_is_cut_where_float32_rounds(dtype):
    x = np.array([[30], [31]], dtype)
    tree = DecisionTreeClassifier().fit(x, [0, 1])
    model = exported(tree, x)
    cut = rules(model)[0]["conditions"][0]["at_most"]
    values = [30.5, cut, math.nextafter(cut, math.inf)]
    assert (
        predictions(model, [{"x0": v} for v in values])
        == tree.predict(np.c_[values]).tolist()
        == [0, 0, 1]
    )


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_boolean_fractional_and_coded_categories(make):
    frame = make(
        {
            "flag": [True, False] * 6,
            "dose": [0.5, 1.5, 2.5] * 4,
            "zip": [1, 1, 7, 7] * 3,
            "unused": range(12),
        }
    )
    steps = [("flag", "passthrough", ["flag"]), ("hot", OneHotEncoder(), ["dose", "zip"])]
    pipeline = make_pipeline(ColumnTransformer(steps), DecisionTreeRegressor()).fit(
        frame, np.arange(12.0)
    )
    model = exported(pipeline, frame)
    rows = [{name: frame[name].to_list()[n] for name in ("flag", "dose", "zip")} for n in range(12)]
    assert predictions(model, rows) == list(range(12))
    assert ask(model, [{"flag": True, "dose": 9, "zip": 1}])[0]["unseen"] == ["dose"]


def test_records_whose_keys_vary():
    records = [
        {"city": "Oslo", "n": 3},
        {"city": "Rome"},
        {"n": -2},
        {"city": "Oslo", "n": -1, "vip": True},
    ] * 2
    pipeline = make_pipeline(DictVectorizer(), DecisionTreeClassifier(random_state=0)).fit(
        records, list("abcd") * 2
    )
    rows = [*records, {}, {"city": "Lima", "n": 0.5}, {"vip": False, "n": -1.5}]
    assert predictions(exported(pipeline, records), rows) == pipeline.predict(rows).tolist()


def test_weighted_classes_are_not_passed_off_as_counts():
    x, y = np.zeros((10, 1)), [0] * 8 + [1] * 2
    (answer,) = ask(
        exported(DecisionTreeClassifier(class_weight={1: 9}).fit(x, y), x),
        [{"x0": 0}],
        explain=True,
    )
    assert (answer["prediction"], "ended this way" in answer["summary"]) == (1, False)


@pytest.mark.parametrize(
    ("steps", "named"),
    [
        ([PCA(), DecisionTreeClassifier()], r'"pca" \(PCA\)'),
        ([SimpleImputer(missing_values=-1), DecisionTreeClassifier()], '"simpleimputer"'),
        ([AdaBoostClassifier(n_estimators=2)], "AdaBoostClassifier"),
    ],
)
def test_what_cannot_be_reproduced_is_refused_by_name(tmp_path, steps, named):
    x = np.array([[1.0, 2], [-1, 5], [3, 1]])
    with pytest.raises(WhytreeError, match=named):
        export(make_pipeline(*steps).fit(x, [0, 1, 0]), x, name="m", models=tmp_path)
    assert not list(tmp_path.iterdir())


def by_name(**steps):
    return ColumnTransformer(
        [(name, step, [name]) for name, step in steps.items()], remainder="passthrough"
    )


@pytest.mark.parametrize(
    ("frame", "step", "rows"),
    [
        (pd.DataFrame({"a": np.float32([0, 0.1, 0.2])}), by_name(a=OneHotEncoder()), [0, 0.1, 0.2]),
        (
            pd.DataFrame({"a": pd.array([True, False, None], "boolean"), "b": 0}),
            "passthrough",
            [True, False, None],
        ),
        (pl.DataFrame({"a": ["u", "v", None]}), by_name(a=OneHotEncoder()), ["u", "v", None]),
    ],
)
def test_narrow_and_nullable_types(frame, step, rows):
    pipeline = make_pipeline(step, DecisionTreeClassifier()).fit(frame, [0, 1, 2])
    assert predictions(exported(pipeline, frame), [{"a": value, "b": 0} for value in rows]) == [
        0,
        1,
        2,
    ]


def test_the_sample_may_have_other_columns_in_another_order():
    frame = pd.DataFrame({"n": [1, 2, 1, 2], "c": list("uuvv"), "y": range(4)})
    pipeline = make_pipeline(by_name(c=OneHotEncoder()), DecisionTreeClassifier()).fit(
        frame[["n", "c"]], frame.y
    )
    assert predictions(exported(pipeline, frame[["y", "c", "n"]]), frame.to_dict("records")) == [
        0,
        1,
        2,
        3,
    ]


@pytest.mark.parametrize(
    ("sample", "step", "cause"),
    [
        ([{"a": 1}, {"a": 5}, {"a": "unknown"}], DictVectorizer(), "a: the pipeline uses it both"),
        (
            pd.DataFrame({"a": ["u", None, np.nan]}, dtype=object),
            OneHotEncoder(),
            "kinds of blank in a",
        ),
    ],
)
def test_a_column_that_cannot_be_reproduced_is_named(sample, step, cause):
    with pytest.raises(WhytreeError, match=cause):
        exported(make_pipeline(step, DecisionTreeClassifier()).fit(sample, [0, 1, 2]), sample)
