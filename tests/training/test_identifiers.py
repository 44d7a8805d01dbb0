"""Columns and values that point at single rows or people."""

import re

import numpy as np
import pytest
from msgspec.structs import replace

from tests.support import as_csv, ask, rules, train
from whytree.errors import WhytreeError
from whytree_training.dataset.dataset import load
from whytree_training.options import Options


@pytest.fixture
def loaded(tmp_path):
    def loaded(columns, **options):
        size = len(next(iter(columns.values())))
        columns = {"y": ["ab"[n % 2] for n in range(size)]} | columns
        path = tmp_path / "t.csv"
        path.write_text(
            as_csv([{k: v[n] for k, v in columns.items()} for n in range(size)]), "utf-8"
        )
        return load(path, Options(target="y", **options))

    return loaded


def names(data):
    return [column.name for column in data.columns]


def ages(size):
    return [20 + n * 7 % 31 for n in range(size)]


def customers(spelling="customer{}@example.com", each=4):
    """150 people, each of whom always has the same outcome."""
    outcomes = np.random.default_rng(0).choice(["yes", "no"], 150)
    people = list(range(150)) * each
    return [
        {"who": spelling.format(f"{person:03}"), "age": age, "y": outcomes[person]}
        for person, age in zip(people, ages(len(people)), strict=True)
    ]


def test_no_address_reaches_the_model():
    trained = train(customers(), max_depth=3, holdout=0.2)
    assert list(trained.model.description.by_name) == ["age"]
    assert b"example.com" not in trained.file


@pytest.mark.parametrize(
    ("values", "rows", "stays"), [(50, 499, False), (50, 500, True), (49, 196, True)]
)
def test_many_values_of_few_rows_each_are_left_out(loaded, values, rows, stays):
    data = loaded({"code": [f"c{n % values}" for n in range(rows)], "age": ages(rows)})
    assert ("code" in names(data)) == stays
    assert [n.startswith("Left out code: ") and "--keep" in n for n in data.notices] == (
        [] if stays else [True]
    )


def test_spellings_of_one_value_count_once(loaded):
    spellings = [
        spelling.format(n) for n in range(20) for spelling in ("town{}", "TOWN{}", " town{}")
    ]
    assert names(loaded({"town": spellings * 3})) == ["town"]


def test_the_owner_may_keep_a_column(loaded, tmp_path):
    columns = {"Code": [f"c{n % 60}" for n in range(120)], "id": range(120), "age": ages(120)}
    (config := tmp_path / "c.toml").write_text('columns.code.names = {c1 = "first"}')
    for options in ({"keep": ["code"]}, {"categorical": ["code"]}, {"config": config}):
        data = loaded(columns, **options)
        assert (names(data), data.kept) == (["Code", "age"], {"Code"})
    assert [column.kind for column in loaded(columns, keep=["id"]).columns] == ["number", "number"]
    for options in ({"keep": ["id"], "ignore": ["ID"]}, {"keep": ["y"]}):
        with pytest.raises(WhytreeError, match="two roles"):
            loaded(columns, **options)


@pytest.mark.parametrize(
    ("numbers", "stays"),
    [
        (range(30), False),
        (range(1, 31), False),
        ([f"{n}.0" for n in range(30)], False),
        (range(29), True),
        (range(2, 40), True),
        (range(0, 80, 2), True),
        ([*range(20), *range(20)], True),
    ],
)
def test_a_row_counter_is_left_out(loaded, numbers, stays):
    assert ("n" in names(loaded({"n": numbers, "age": ages(len(numbers))}))) == stays


def test_rows_without_a_target_do_not_hide_a_counter(loaded):
    targets = ["" if n % 7 == 0 else "ab"[n % 2] for n in range(40)]
    assert names(loaded({"n": range(40), "age": ages(40), "y": targets})) == ["age"]


def test_a_counter_stays_if_nothing_else_does(loaded):
    assert names(
        loaded({"n": range(40), "name": [f"u{n}" for n in range(40)], "empty": [""] * 40})
    ) == ["n"]


@pytest.mark.parametrize(
    "spelling",
    [
        "josé.garcía{}@example.com",
        "ann smith ann.smith{}@example.com",
        "réf-été-paris-nord-{}",
        "MARIA DE LA CRUZ{}",
        "Flat 2, {} Mill Lane, Little Haddon, Leeds, West Yorkshire LS1 4AB, United Kingdom",
    ],
)
def test_identifiers_are_not_taken_for_prose(loaded, spelling):
    who = [row["who"] for row in customers(spelling)]
    assert names(loaded({"who": who, "age": ages(len(who))})) == ["age"]


@pytest.mark.parametrize("each", [2, 5])
def test_no_rule_names_an_identifier_inside_prose(each):
    trained = train(customers("a message that came from customer{} by post", each), max_depth=4)
    assert trained.model.description.by_name["who"].kind == "text"
    assert not re.search(rb"customer\d", trained.file)


def lone(value, times, size=60):
    return [
        {"note": value if n < times else "", "age": age, "y": age > 35}
        for n, age in enumerate(ages(size))
    ]


@pytest.mark.parametrize("value", ["ann@example.com", "447700900123", "1961-08-04"])
@pytest.mark.parametrize("times", [1, 4])
def test_a_nearly_empty_column_is_left_out(value, times):
    assert list(train(lone(value, times), max_depth=1).model.description.by_name) == ["age"]


@pytest.mark.parametrize(("times", "size", "keep"), [(1, 20, []), (3, 20, []), (4, 60, ["note"])])
def test_a_rare_value_is_never_typical(times, size, keep):
    model = train(lone("ann@example.com", times, size), max_depth=1, keep=keep).model
    assert model.description.by_name["note"].typical is None
    assert model.description.public_categories["note"] == []
    answers = ask(
        model, [model.description.example()], explain=True, towards="true", vary=("note", "age")
    )
    assert "example.com" not in str([answers, model.description.example(), rules(model)])


def test_a_file_whose_typical_value_is_rare_does_not_show_it():
    description = train(lone("ann@example.com", 1, 20), max_depth=1).model.description
    note = replace(description.by_name["note"], typical="ann@example.com")
    assert (
        replace(description, columns=(note, description.by_name["age"])).example()["note"] is None
    )


def test_among_many_categories_every_value_of_under_five_rows_is_rare():
    codes = [f"c{n}" for n in range(50)] * 3 + ["c0", "c1", "c1"]
    rows = [{"code": code, "y": n % 2} for n, code in enumerate(codes)]
    (column,) = train(rows, keep=["code"], max_depth=0).model.description.columns
    assert (set(column.categories) - set(column.rare), column.typical) == ({"c1"}, "c1")


def test_values_of_held_out_rows_stay_out_of_the_file():
    towns = ["Leeds", "York"] * 30 + [f" Hamlet {n:02} " for n in range(30)]
    trained = train(
        [{"town": town, "y": n % 2} for n, town in enumerate(towns)], holdout=0.3, max_depth=1
    )
    held_out = {town.strip() for town in trained.held_out.data.cells[0].cells()} - {"Leeds", "York"}
    assert held_out
    assert not [town for town in held_out if town.encode() in trained.file]


def test_addresses_are_left_out_beside_a_word_for_blank():
    rows = [
        {"mail": f"p{n}@example.com" if n < 45 else "unknown", "a": n % 7, "y": n < 23}
        for n in range(200)
    ]
    assert b"example.com" not in train(rows, algorithm="auto").file


def test_auto_never_names_the_one_address_in_a_column():
    rows = [{"note": "n/a", "a": n % 10, "y": n % 10 + n % 3 / 10} for n in range(300)]
    rows[7] |= {"note": "zed@example.com", "y": 900}
    assert "zed@" not in train(rows, algorithm="auto").model.rules()
