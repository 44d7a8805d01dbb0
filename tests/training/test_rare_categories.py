"""In a column of many categories, no rule names a rare one."""

import json

import numpy as np
import pytest

from tests.support import ask, rules, satisfies, train
from tests.test_truth import plain_onnxruntime, sqlite
from whytree.render.rules.formats import FORMATS


def shops(common=30, rare=30):
    """Common shops have 20 rows or more, and rare ones 1 to 4. Each shop has its own outcome."""
    random = np.random.default_rng(0)
    sizes = {f"shop{n}": 20 + n for n in range(common)}
    sizes |= {f"private{n}": 1 + n % 4 for n in range(rare)}
    return [
        {"shop": name, "size": int(random.integers(9)), "y": "ab"[number % 2]}
        for number, (name, size) in enumerate(sizes.items())
        for _ in range(size)
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "auto"},
        {"algorithm": "cart"},
        {"algorithm": "cart", "prune": "none", "holdout": 0.2},
        {"algorithm": "id3"},
        {"algorithm": "c45"},
    ],
    ids=str,
)
def test_rare_values_are_never_named_and_every_door_agrees(options):
    records = shops() + [{"shop": None, "size": 1, "y": "a"}] * 3
    trained = train(records, **options)
    model = trained.model
    assert "shop" in rules(model, "text")
    assert [name for name in FORMATS if "private" in str(rules(model, name))] == []

    names = [*dict.fromkeys(record["shop"] for record in records), "new"]
    rows = [{"shop": name, "size": 1} for name in names]
    printed, answers = rules(model), {}
    for row in rows:
        (answer,) = ask(model, [row], explain=True, towards="b", vary=("shop",))
        (rule,) = (rule for rule in printed if all(satisfies(c, row) for c in rule["conditions"]))
        assert answer["rule"] == rule["rule"]
        assert "private" not in json.dumps(answer).replace(str(row["shop"]), "")
        assert ("never seen" in json.dumps(answer)) == ("unseen" in answer)
        answers[row["shop"]] = answer
    expected = [answer["prediction"] for answer in answers.values()]
    assert plain_onnxruntime(trained, rows) == sqlite(model, rows) == expected

    assert {answers[f"private{n}"]["rule"] for n in range(30)} == {answers["new"]["rule"]}
    assert "unseen" not in answers["private3"]
    assert [answers[f"shop{n}"]["prediction"] for n in range(30)] == ["a", "b"] * 15


def test_a_lone_rare_value_gets_no_leaf_of_its_own():
    model = train(shops(common=55, rare=1), algorithm="id3", ignore=["size"]).model
    assert min(rule["samples"] for rule in rules(model)) == 20


def test_categories_that_were_held_out_count_toward_the_fifty():
    model = train(shops(common=30, rare=20), algorithm="id3", holdout=0.4).model
    assert len(model.description.by_name["shop"].categories) < 50
    assert "private" not in rules(model, "text")


@pytest.mark.parametrize(("rare", "options"), [(19, {}), (30, {"keep": ["shop"]})])
def test_a_kept_column_or_one_of_fewer_categories_is_not_pooled(rare, options):
    model = train(shops(rare=rare), algorithm="id3", **options).model
    assert model.description.scores["training"]["accuracy"] == 1
    assert "private" in rules(model, "text")
