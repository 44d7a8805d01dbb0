"""An ensemble's rules are the model: read back from JSON and text, and run in real databases."""

import dataclasses
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from msgspec.structs import replace

from tests.ensembles.random_ensembles import (
    COLUMNS,
    KINDS,
    expected_values,
    random_ensemble,
    random_rows,
    random_tree,
)
from tests.ensembles.small_ensembles import altered, model_of, stump
from tests.support import satisfies
from whytree import cli
from whytree.errors import InputError
from whytree.model.columns import CategoryColumn, DateColumn, NumberColumn, TextColumn
from whytree.model.tree_builder import NO_CHILD, NodeArrays
from whytree.render.rules.ensembles import stream_ensemble_rules
from whytree.render.rules.formats import FORMATS


def load(engine, rows, names="xczw", types=("float8", "text", "float8", "float8")):
    quoted = ['"' + name.replace('"', '""') + '"' for name in names]
    columns = ", ".join(f"{name} {type}" for name, type in zip(quoted, types, strict=True))
    engine.connection.execute("DROP TABLE IF EXISTS t")
    engine.connection.execute(f"CREATE TABLE t (id integer, {columns})")
    values = ", ".join([engine.placeholder] * (1 + len(names)))
    for number, row in enumerate(rows):
        engine.connection.execute(f"INSERT INTO t VALUES ({values})", [number, *row.values()])


def selecting(column, sql):
    return sql.replace("SELECT prediction FROM", f"SELECT {column} FROM")


@pytest.mark.parametrize("kind", KINDS)
def test_the_sql_gives_the_models_label_and_probabilities(engine, kind):
    classes = KINDS[kind][1]
    model, _, trees = random_ensemble(3, kind)
    rows = random_rows(3, 25)
    expected = np.array([expected_values(model, trees, row) for row in rows])
    load(engine, rows)
    for dialect in (None, engine.name):
        sql = model.rules("sql", dialect)
        labels = model.predict(rows).labels.tolist()
        assert engine.answers(sql) == (labels if classes else pytest.approx(expected[:, 0], 1e-12))
    for place in range(classes):
        chances = engine.answers(selecting(f"probability_{place + 1}", sql))
        assert chances == pytest.approx(expected[:, place], 1e-12)


def test_the_sql_keeps_to_the_cut_off_and_the_costs(engine):
    rows = random_rows(1, 25)
    load(engine, rows)
    two, _, _ = random_ensemble(1, "boosted")
    three, _, _ = random_ensemble(1, "forest classes")
    threshold = float(np.mean(two.predict(rows).values[:, 0]))
    target = replace(two.description.target, positive=0, threshold=threshold)
    costs = ((0, 1, 1), (1.3, 0, 1.3), (0.8, 0.8, 0))
    for plain, model in ((two, altered(two, target=target)), (three, altered(three, costs=costs))):
        labels = model.predict(rows).labels.tolist()
        assert labels != plain.predict(rows).labels.tolist()
        assert engine.answers(model.rules("sql", engine.name)) == labels


def test_the_sql_breaks_ties_and_bears_extreme_scores_as_the_model_does(engine):
    rows = [{"x": x, "c": "a", "z": 0, "w": 0} for x in (0, 9)]
    load(engine, rows)
    votes = [stump(0, 4, 1, 1), stump(0, 4, 0, 1)]
    two = {"classes": ("p", "q"), "positive": 1}
    extreme = [stump(0, 4, -900, 900)]
    for model, labels in [
        (model_of(votes, "share", divisor=2, **two), ["p", "q"]),
        (model_of(votes, "share", divisor=2, threshold=0.5, **two), ["q", "q"]),
        (model_of(extreme, "logistic", **two), ["p", "q"]),
        (model_of(extreme, "softmax", (0, 0, 0), classes=(7, 8, 9)), [8, 7]),
    ]:
        assert model.predict(rows).labels.tolist() == labels
        assert engine.answers(model.rules("sql")) == labels


def test_the_sql_of_over_a_thousand_trees_runs(engine):
    random = np.random.default_rng(0)
    model = model_of([stump(0, n % 9, *random.normal(size=2)) for n in range(1100)])
    rows = random_rows(0, 10)
    load(engine, rows)
    answers = engine.answers(model.rules("sql", engine.name))
    assert answers == pytest.approx(model.predict(rows).labels.tolist(), 1e-9)


def test_names_stay_text_and_hide_no_column(engine):
    names = ["total_1", "a\"b`c'); --", "prediction", "*/ score_1"]
    columns = tuple(replace(each, name=name) for each, name in zip(COLUMNS, names, strict=True))
    random = np.random.default_rng(2)
    trees = [random_tree(random, "softmax", 1, n % 3) for n in range(6)]
    classes = ("it's", "*/ --", "a\nTree 9")
    model = model_of(trees, "softmax", (0, 0, 0), columns=columns, classes=classes)
    rows = [dict(zip(names, row.values(), strict=True)) for row in random_rows(2, 20)]
    load(engine, rows, names)
    for dialect in (None, engine.name):
        assert engine.answers(model.rules("sql", dialect)) == model.predict(rows).labels.tolist()
    assert re.findall(r"^Tree (\d+)", model.rules(), re.MULTILINE) == list("012345")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_one_json_rule_of_each_tree_holds_and_they_add_up_to_the_answer(seed, kind):
    positive = {"positive": seed % 2} if KINDS[kind][1] == 2 else {}
    model, _, trees = random_ensemble(seed, kind, **positive)
    whole = json.loads(model.rules("json"))
    assert whole["trees"] == [json.loads(model.rules("json", tree=n)) for n in range(6)]
    rows = random_rows(seed, 20)
    for row, paths in zip(rows, model.predictor.paths.find(model.predict(rows)), strict=True):
        scores = by_class(whole["base"], whole.get("of"))
        for tree, path in zip(whole["trees"], paths, strict=True):
            (rule,) = (
                rule for rule in tree["rules"] if all(satisfies(c, row) for c in rule["conditions"])
            )
            added = by_class(rule["value"], tree.get("of"))
            assert rule["rule"] == path.rule
            assert path.value in added.values()
            for name, value in added.items():
                scores[name] += value
        raw = np.array(list(scores.values()))
        linked = {
            "log": np.exp(raw),
            "logistic": 1 / (1 + np.exp(-raw)),
            "softmax": np.exp(raw) / np.exp(raw).sum(),
        }.get(whole["link"], raw)
        expected = expected_values(model, trees, row)
        assert linked.tolist() == pytest.approx([expected[seed % 2]] if positive else expected)


def by_class(value, of):
    return dict(value) if isinstance(value, dict) else {of: value}


def test_the_text_says_how_the_trees_give_the_answer():
    trees = [stump(0, 4, -1, 0.5), stump(2, np.inf, 2, 3, missing_left=False)]
    model = model_of(trees, "logistic", (0.25,), classes=("p", "q"), positive=0, threshold=0.3)
    assert model.rules().splitlines() == [
        "To predict y, start with a score of -0.25 for p.",
        "In each tree one rule holds, and adds to the score.",
        "The probability is 1 / (1 + exp(-score)).",
        "The prediction is p if its probability is at least 0.3, and otherwise q.",
        "Thresholds are written to their column's precision. JSON and SQL have every digit.",
        "",
        "Tree 0",
        "Rule 0: IF (x <= 4 or missing) THEN add 1 for p (cover 1)",
        "Rule 1: IF x > 4 THEN add -0.5 for p (cover 1)",
        "",
        "Tree 1",
        "Rule 0: IF z is not missing THEN add -2 for p (cover 1)",
        "Rule 1: IF z is missing THEN add -3 for p (cover 1)",
    ]


def test_a_rule_that_no_row_can_meet_is_left_out():
    model = model_of([stump(0, -np.inf, 1, 2, missing_left=False)])
    assert model.rules(tree=0) == "Rule 1: IF TRUE THEN add 2 (cover 1)\n"


@pytest.mark.parametrize("kind", KINDS)
def test_one_tree_has_the_same_rules_in_every_format(kind):
    model, _, _ = random_ensemble(5, kind)
    for tree in range(6):
        numbers = [rule["rule"] for rule in json.loads(model.rules("json", tree=tree))["rules"]]
        for format in FORMATS.keys() - {"json", "sql"}:
            written = re.findall(r"[Rr]ule (\d+)", model.rules(format, tree=tree))
            assert list(map(int, written)) == numbers
        assert ElementTree.fromstring(model.rules("svg", tree=tree))[0].text == f"m, tree {tree}"


def test_one_trees_sql_gives_what_it_adds_or_its_vote(engine):
    rows = random_rows(4, 15)
    load(engine, rows)
    model, _, _ = random_ensemble(4, "forest", positive=0)
    paths = model.predictor.paths.find(model.predict(rows))
    added = list(map(float, engine.answers(model.rules("sql", tree=2))))
    assert added == pytest.approx([path[2].value for path in paths])

    model, _, _ = random_ensemble(4, "forest classes")
    trees = model.description.ensemble.trees
    leaves = trees.walk(model.predict(rows).rows.matrix)[:, 2]
    votes = ["pqr"[best] for best in trees.values[leaves].argmax(axis=1)]
    assert engine.answers(model.rules("sql", tree=2)) == votes


@pytest.mark.parametrize(
    ("format", "dialect", "tree", "message"),
    [
        ("text", None, 6, "tree must be from 0 to 5 for this model; got 6"),
        ("svg", None, -1, "tree must be from 0 to 5"),
        ("svg", None, None, "shows one tree, and this model has 6. Give tree a number"),
        ("tree", None, None, "shows one tree"),
        ("pdf", None, 0, "format must be one of"),
        ("json", "sqlite", None, "Only the sql format has a dialect"),
        ("sql", "oracle", None, "dialect must be one of"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(format, dialect, tree, message):
    model, _, _ = random_ensemble(0, "boosted")
    with pytest.raises(InputError, match=message):
        stream_ensemble_rules(model.description, format, dialect, tree)


@pytest.mark.parametrize("tree", [None, 0])
def test_sql_is_refused_for_words(tree):
    description = model_of([stump(1, 0, 1, 2)], columns=COLUMNS[::2]).description
    description = replace(description, columns=(TextColumn(name="note", terms=("late",)),))
    with pytest.raises(InputError, match="tests the words of note"):
        stream_ensemble_rules(description, "sql", None, tree)


def test_the_command_prints_all_trees_or_one(tmp_path, capsys):
    model, file, _ = random_ensemble(0, "boosted")
    (tmp_path / "model.onnx").write_bytes(file)
    cli.rules(tmp_path / "model.onnx")
    cli.rules(tmp_path / "model.onnx", format="dot", tree=3)
    assert capsys.readouterr().out == model.rules() + model.rules("dot", tree=3)


def test_the_sql_tests_dates_and_long_lists_of_categories(engine):
    random = np.random.default_rng(0)
    names = tuple(f"shop {number}" for number in range(30))
    columns = (
        DateColumn(name="day", timed=True, parts=("weekday", "hour")),
        CategoryColumn(name="shop", categories=names),
    )
    trees = [stump(0, 86_400 * 9.5, 0, 1), stump(2, 5, 0, 2, missing_left=False), stump(3, 9, 4, 0)]
    for value in (8, 16):
        listed = {0: random.permutation(30)[:13].tolist()}
        trees.append(dataclasses.replace(stump(1, 0, value, 0), left_codes=listed))
    model = model_of(trees, columns=columns)
    rows = [
        {"day": f"1970-01-{number + 1:02} {number * 7 % 24:02}:30:00", "shop": name}
        for number, name in enumerate(names)
    ]
    rows += [{"day": None, "shop": "new"}, {"day": "1970-01-10 12:00:01", "shop": None}]
    load(engine, rows, ["day", "shop"], ["timestamp", "text"])
    for dialect in (None, engine.name):
        assert engine.answers(model.rules("sql", dialect)) == model.predict(rows).labels.tolist()
    # DuckDB would plan each longer list as a join.
    assert not re.search(r" IN \(([^,()]*,){4}", model.rules("sql") + model.rules("sql", "duckdb"))


@pytest.mark.parametrize(
    ("column_type", "cells"),
    [
        ("real", [0.1, 0.2, 3, None, float("nan")]),
        ("float8", [0.1, 0.10000000000000002, 3, None, float("nan")]),
        ("numeric(9, 2)", [0.1, 0.11, 3, None]),
        ("integer", [0, 2, 3, None]),
        ("text", ["0.1", " 0.2 ", "3", "", "NA", None]),
    ],
)
def test_the_sql_reads_numbers_and_blanks_in_any_type(engine, column_type, cells):
    trees = [stump(0, 0.1, 0, 1, missing_left=False), stump(0, 2.5, 0, 2)]
    model = model_of([*trees, stump(0, np.inf, 0, 4, missing_left=False)], columns=COLUMNS[:1])
    engine.load(column_type, cells)
    expected = model.predict([{"x": cell} for cell in cells]).labels.tolist()
    for dialect in (None, engine.name):
        assert engine.answers(model.rules("sql", dialect)) == expected


def test_the_sql_of_trees_that_test_nothing_gives_their_sum(engine):
    leaf = NodeArrays(*map(np.array, ([NO_CHILD], [NO_CHILD], [0], [0], [False], [1.5], [1])))
    engine.load("integer", [1, 2])
    assert engine.answers(model_of([leaf, leaf]).rules("sql")) == [3, 3]


@pytest.mark.parametrize(
    ("cut", "decimals", "shown"),
    [
        (0.5000000298023223, 0, "0.5"),
        (54.99999809265136, 0, "54"),
        (38.050000000000004, 1, "38.05"),
        (-50.800001, 1, "-50.9"),
        (1.0000000180025095e-35, 2, "0"),
        (-1.0000000180025095e-35, 2, "-0.01"),
    ],
)
def test_people_see_a_short_threshold_and_json_keeps_the_exact_one(cut, decimals, shown):
    model = model_of([stump(0, cut, 1, 2)], columns=(NumberColumn(name="x", decimals=decimals),))
    assert f"IF x > {shown} THEN" in model.rules()
    assert f">x &gt; {shown}<" in model.rules("svg", tree=0)
    assert json.loads(model.rules("json", tree=0))["rules"][1]["conditions"][0]["above"] == cut
