"""The person affected gets one figure, and is told when their case is unlike the past."""

import pytest
from msgspec.structs import replace

from tests.support import ask, publish, serving, train, whytree
from whytree.explain.percentages import percentages
from whytree.inference.model import Model
from whytree.store.model_file import serialize
from whytree_training.publish.graph import to_graph

RISKS = {1: 2, 2: 9, 3: 13, 4: 40}  # bad cases in a hundred, by x
LOANS = [
    {"x": x, "y": "bad" if n < bad else "good"} for x, bad in RISKS.items() for n in range(100)
]


def with_nodes(model, change, **target):
    description = model.description
    tree = replace(description.tree, nodes=tuple(map(change, description.tree.nodes)))
    description = replace(description, tree=tree, target=replace(description.target, **target))
    return Model(serialize(to_graph(description), description))


def summaries(model, *values):
    return [answer["summary"] for answer in ask(model, [{"x": x} for x in values], explain=True)]


def test_under_a_cut_off_the_summary_gives_the_risk_the_limit_and_the_average():
    def decide(node):
        return replace(node, outcome=int(node.value[0] < 0.12))

    model = with_nodes(train(LOANS, prune="none").model, decide, positive=0, threshold=0.12)
    safe, just_under, just_over, risky = summaries(model, 1, 2, 3, 4)
    assert risky == (
        "y: bad. Main reasons: x is more than 3. The estimated chance of bad is 40%; the limit is "
        "12%, and the average is 16%. This rests on 100 similar past cases."
    )
    assert safe.startswith(
        "y: good. Main reasons: x is at most 1. The estimated chance of bad is 2%"
    )
    closeness = ["close call" in text for text in (safe, just_under, just_over, risky)]
    assert closeness == [False, True, True, False]


def test_a_count_that_disagrees_with_the_probability_is_not_given():
    model = train(LOANS, prune="none").model
    assert "Of 100 similar past cases, 60 ended this way." in summaries(model, 4)[0]
    (summary,) = summaries(with_nodes(model, lambda node: replace(node, value=(0.29, 0.71))), 4)
    assert summary.endswith("chance of this outcome is 71%. This rests on 100 similar past cases.")


def test_a_range_that_does_not_hold_its_estimate_is_not_given():
    model = train([{"x": 1, "y": n} for n in range(101)], max_depth=1).model
    shifted = with_nodes(model, lambda node: replace(node, spread=(60.0, 70.0)))
    assert summaries(shifted, 1) == ["y is estimated at 50. This rests on 101 similar past cases."]


def test_one_case_is_spoken_of_in_the_singular():
    model = train([{"x": 1, "y": n} for n in range(101)], max_depth=1).model
    lone = with_nodes(model, lambda node: replace(node, samples=1), coverage=None)
    assert "There was one similar past case." in summaries(lone, 1)[0]
    assert repr(lone).endswith("tree of 1 leaf>")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((0.1196, 0.12, 0.05), ["11.96%", "12%", "5%"]),
        ((0.12, 0.12), ["12%", "12%"]),
        ((0.002, 0.3), ["0.2%", "30%"]),
        ((0.9996,), ["99.96%"]),
        ((2e-7,), ["0.00002%"]),
        ((1e-9, 0.3, 0.28154), ["<0.00001%", "30%", "28%"]),
        ((1 - 1e-13,), [">99.99999%"]),
        ((1.0, 0.0), ["100%", "0%"]),
    ],
)
def test_a_percentage_is_never_rounded_onto_the_limit_or_to_certainty(values, expected):
    assert percentages(*values) == expected


PEOPLE = [
    {"age": 20 + n % 50, "pay": None if n % 9 == 0 else n % 7, "shoe": 40 + n % 3}
    | {"y": n % 50 > 20 and n % 7 > 2}
    for n in range(350)
]


def test_only_tested_values_that_training_never_had_are_outside():
    model = train(PEOPLE, max_leaves=3).model
    usual = {"age": 69, "pay": 6, "shoe": 41}
    changes = [{}, {"shoe": 99}, {"pay": None}, {"age": 999}, {"age": None}, {"age": 70, "pay": 7}]
    rows = [usual | change for change in changes]
    expected = [None, None, None, ["age"], ["age"], ["age", "pay"]]
    assert [answer.get("outside") for answer in ask(model, rows)] == expected
    explanations = ask(model, rows, explain=True)
    assert [answer.get("outside") for answer in explanations] == expected
    assert ["outside" in answer["summary"] for answer in explanations] == list(map(bool, expected))


def test_an_empty_text_is_outside_if_training_had_none():
    model = train("t,y\nlate again,bad\nfine,good\nlate,bad\n", text=["t"], max_depth=1).model
    answers = ask(model, [{"t": ""}, {"t": "new words"}])
    assert [answer.get("outside") for answer in answers] == [["t"], None]


def test_the_owners_limits_and_codes_hold_at_every_door(tmp_path):
    config = 'columns.age = {min = 18, max = 120, code = "R12"}'
    publish(tmp_path, "m", train(PEOPLE, config=config, max_leaves=3))
    rows = [{"age": age, "pay": 6, "shoe": 41} for age in (18, None, 120, 121)]
    inputs = [
        {"name": name, "shape": [4], "datatype": "FP64", "data": [row[name] for row in rows]}
        for name in rows[0]
    ]
    error = {"error": "Row 3: age must be at most 120, got 121.", "row": 3, "column": "age"}
    with serving(tmp_path) as server:
        assert server.predict("m", rows).json() == error
        assert server.post("/v2/models/m/infer", json={"inputs": inputs}).json() == error
        reasons = server.predict("m", rows[:3], "explain").json()["explanations"][2]["reasons"]
    assert {r["condition"]["column"]: r.get("code") for r in reasons} == {"age": "R12", "pay": None}
    (tmp_path / "t.csv").write_text("age,pay,shoe\n18,1,41\n17,1,41\n")
    message = whytree("predict", "m", "t.csv", cwd=tmp_path).stderr
    assert 'row 3, column "age": age must be at least 18' in message
