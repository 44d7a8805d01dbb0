"""What a stock ONNX export of a tree gets wrong."""

import numpy as np
import onnx
import onnxruntime
import pytest
from sklearn.tree import DecisionTreeClassifier

from tests.support import DEMO_MODEL, ask, predictions, rules, train
from whytree.errors import WhytreeError
from whytree_training.publish import graph


def records(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@pytest.mark.parametrize("blank_class", ["low", "high", "blank"])
def test_missing_numbers_take_the_fitted_direction(blank_class):
    model = train(
        records(x=[1, 2, 3, 8, 9, None, None], y=["low"] * 3 + ["high"] * 2 + [blank_class] * 2),
        max_depth=3,
    ).model
    assert predictions(model, [{"x": None}, {"x": 1}, {"x": 9}]) == [blank_class, "low", "high"]


def test_missing_and_unseen_values_without_example_follow_most_rows():
    numbers = train(records(x=[1, 2, 7, 8, 9], y=list("aabbb")), max_depth=1).model
    categories = train(records(x=list("pppqq"), y=list("aaabb")), max_depth=1).model
    assert predictions(numbers, [{"x": None}]) == ["b"]
    assert predictions(categories, [{"x": None}, {"x": "new"}]) == ["a", "a"]


def test_whole_numbers_are_cut_whole_and_fractions_are_answered():
    model = train(records(x=[45, 47, 48, 50], y=list("aabb")), max_depth=1).model
    assert "x <= 47 " in rules(model, "text")
    assert predictions(model, [{"x": 47}, {"x": 47.5}]) == ["a", "b"]


def test_values_that_float32_merges_stay_apart():
    rows = records(x=[1_700_000_000 + n for n in range(6)], y=list("aabbaa"))
    assert predictions(train(rows, max_depth=2).model, rows) == list("aabbaa")


@pytest.mark.parametrize("targets", [[1e9 + 0.25, 1e9 + 1.5, 1e9 + 3], [1e-12, 2e-12, 4e-12]])
@pytest.mark.parametrize("algorithm", ["cart", "id3"])
def test_regression_targets_are_exact_at_any_scale(targets, algorithm):
    rows = records(x=[1, 2, 3] * 3, y=targets * 3)
    assert predictions(train(rows, max_depth=3, algorithm=algorithm).model, rows) == targets * 3


def test_a_null_category_is_not_the_text_none_and_does_not_depend_on_its_batch():
    model = train(records(x=["None", "", "a"] * 2, y=["text", "blank", "a"] * 2), max_depth=2).model
    rows = [{"x": None}, {"x": "None"}, {"x": "a"}]
    assert (
        predictions(model, rows)
        == [predictions(model, [row])[0] for row in rows]
        == ["blank", "text", "a"]
    )


def test_boolean_and_fractional_categories():
    model = train(
        "a,b,y\nTRUE,0.5,p\nFALSE,0.5,q\nFALSE,2.0,r\n", categorical=["b"], max_depth=2
    ).model
    answers = ask(model, records(a=[True, False, "false"], b=[0.5, "0.50", 2]))
    assert [(answer["prediction"], "unseen" in answer) for answer in answers] == [
        (c, False) for c in "pqr"
    ]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("0 1", [0, 1]),
        ("FALSE TRUE", [False, True]),
        ("0.5 1.0", [0.5, 1.0]),
        ("01 02", ["01", "02"]),
    ],
)
def test_predictions_keep_the_targets_type(labels, expected):
    rows = records(x=[1, 2], y=labels.split())
    assert repr(predictions(train(rows, max_depth=1).model, rows)) == repr(expected)


@pytest.mark.parametrize("algorithm", ["auto", "cart", "id3", "c45"])
@pytest.mark.parametrize(
    "rows",
    [
        records(x=range(50), y="a" * 50),
        records(x=[1] * 50, y="aaab" * 12 + "aa"),
        records(x=[1], y="a"),
    ],
)
def test_one_class_or_one_leaf_is_a_constant_model(rows, algorithm):
    model = train(rows, algorithm=algorithm).model
    (answer,) = ask(model, [{"x": 5}], explain=True)
    assert (answer["prediction"], answer["path"], answer["reasons"]) == ("a", [], [])
    assert ask(model, []) == ask(model, [], explain=True) == []


def test_inputs_keep_the_users_names():
    trained = train('a b,a_b,label,"q""",y\n1,2,u,1,p\n2,1,v,1,q\n', max_depth=1)
    session = onnxruntime.InferenceSession(trained.file)
    assert [value.name for value in session.get_inputs()] == ["a b", "a_b", "label", 'q"']
    assert [value.name for value in session.get_outputs()] == [
        "whytree_label",
        "probabilities",
        "leaf",
    ]
    assert predictions(trained.model, [{"a b": 2, "a_b": 1, "label": "v", 'q"': 1}]) == ["q"]


def test_the_graph_takes_every_spelling_and_gives_true_probabilities():
    trained = train(
        records(x=["Yes"] * 3 + ["yes ", "No", "No", "No"], y=list("aaabbbb")), max_depth=1
    )
    feed = {"x": np.array([["Yes"], ["yes "], ["No"]], object)}
    _, probabilities, _ = onnxruntime.InferenceSession(trained.file).run(None, feed)
    assert probabilities.tolist() == [[0.75, 0.25], [0.75, 0.25], [0, 1]]


def test_opsets_are_those_known_to_load():
    model = onnx.load(DEMO_MODEL)
    assert ({opset.domain: opset.version for opset in model.opset_import}, model.ir_version) == (
        {"": 21, "ai.onnx.ml": 5},
        10,
    )


def test_a_tree_1200_deep_works_through_every_format():
    rows = records(x=range(1201), y=["ab"[n % 2] for n in range(1201)])
    model = train(rows, prune="none").model
    assert max(model.description.tree.depths) == 1200
    assert predictions(model, rows) == [row["y"] for row in rows]
    assert (
        max(len(answer["path"]) for answer in ask(model, [rows[0], rows[-1]], explain=True)) == 1200
    )
    assert all(rules(model, format) for format in ("text", "tree", "json", "sql", "dot", "svg"))


def test_thousands_of_categories_in_one_split():
    rows = records(x=[f"c{n}" for n in range(3000)] * 2, y=[n * n % 7 for n in range(3000)] * 2)
    for options in ({"algorithm": "id3"}, {"max_depth": 4}):
        assert predictions(train(rows, **options, keep=["x"]).model, rows) == [
            row["y"] for row in rows
        ]


def test_cart_is_scikit_learns_tree():
    random = np.random.default_rng(0)
    x = random.normal(size=(600, 3)).round(4)
    y = (x[:, 0] * x[:, 1] + random.normal(0, 0.3, 600) > x[:, 2]).astype(int)
    rows = records(a=x[:, 0], b=x[:, 1], c=x[:, 2], y=y.tolist())
    for ours, theirs in [
        ({"max_depth": 3}, {"max_depth": 3}),
        ({"max_leaves": 9, "criterion": "entropy"}, {"max_leaf_nodes": 9, "criterion": "entropy"}),
        ({"ccp_alpha": 0.005}, {"ccp_alpha": 0.005}),
        ({"min_samples_leaf": 40}, {"min_samples_leaf": 40}),
    ]:
        reference = DecisionTreeClassifier(random_state=0, **theirs).fit(x, y)
        served = [
            list(answer["probabilities"].values())
            for answer in ask(train(rows, **ours).model, rows)
        ]
        assert np.allclose(served, reference.predict_proba(x))


def test_a_graph_that_differs_from_the_tree_is_not_published(monkeypatch):
    monkeypatch.setattr(
        graph,
        "from_array",
        lambda a: onnx.numpy_helper.from_array(1 - a if a.dtype == float else a),
    )
    with pytest.raises(WhytreeError, match="nothing was published"):
        train(records(x=list("ppqq"), y=list("aabb")), max_depth=1)
