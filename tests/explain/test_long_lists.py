import msgspec
import pytest

from tests.support import ask, rules, satisfies, train

SHOPS = [f"shop{number}" for number in range(600)]
ROWS = [{"shop": shop} for shop in ("shop1", " SHOP2", 'new "one"', None)]


@pytest.fixture(scope="module")
def model():
    table = "shop,y\n" + "".join(f"{shop},{'ab'[n % 2]}\n" * 6 for n, shop in enumerate(SHOPS))
    return train(table, algorithm="cart", categorical=["shop"], holdout=0).model


def test_a_long_list_of_categories_is_narrowed_to_the_rows_own(model):
    listed = {"kind": "in", "column": "shop", "or_missing": False, "narrowed": True}
    expected = [listed | {"values": [shop]} for shop in ("shop1", "shop2", 'new "one"')]
    expected.append({"kind": "missing", "column": "shop", "narrowed": True})
    answers = ask(model, ROWS, explain=True, paths=True)
    for answer, condition in zip(answers, expected, strict=True):
        assert [reason["condition"] for reason in answer["reasons"]] == [condition]
        assert answer["path"] == answer["trees"][0]["path"] == [{"node": 0, "condition": condition}]
    assert msgspec.to_builtins(list(model.explain(ROWS, paths=True))) == answers


def test_the_rules_keep_the_whole_list(model):
    answer = ask(model, ROWS, explain=True)[0]
    (rule,) = [rule for rule in rules(model) if rule["rule"] == answer["rule"]]
    (condition,) = rule["conditions"]
    assert [shop for shop in SHOPS if satisfies(condition, {"shop": shop})] == SHOPS[1::2]
