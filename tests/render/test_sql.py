"""The SQL gives the model's own prediction in real databases, whatever the columns' types."""

import math
import sqlite3
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pytest
from msgspec.structs import replace

from tests import generated
from tests.render.engines import ENGINES, open_duckdb, open_sqlite
from tests.support import as_csv, predictions, train
from whytree.model.calendar import PART_VALUES
from whytree.model.columns import CategoryColumn, DateColumn, NumberColumn
from whytree.model.conditions import Calendar, In, Missing, NotIn, Range
from whytree.model.description import Target, TreeDescription
from whytree.model.tree import Branch, Node, Tree
from whytree.model.values.text import BLANK_WORDS
from whytree.render.rules.formats import stream_rules


def leaf(value):
    return Node(1, 0.0, (float(value),), 0, (), (), ())


def fork(*branches):
    return Node(1, 0.0, (0.0,), 0, (), (), branches)


def sql_of(description, dialect=None):
    return "".join(stream_rules(description, "sql", dialect))


def model_of(column, nodes):
    tree = Tree(tuple(nodes))
    return TreeDescription(
        name="m", target=Target(name="y"), columns=(column,), tree=tree, algorithm="cart"
    )


def one_split(column, conditions):
    """A model that predicts the number of the leaf, with a leaf for each condition."""
    numbered = list(enumerate(conditions, 1))
    root = fork(*(Branch(condition, number) for number, condition in numbered))
    return model_of(column, [root, *(leaf(number) for number, _ in numbered)])


def cuts_at(column, cut):
    """Models of one cut, with blanks on either side of it or on their own."""
    name = column.name
    low, high = Range(name, None, cut, False), Range(name, cut, None, False)
    return [
        one_split(column, [Range(name, None, cut, True), high]),
        one_split(column, [Range(name, cut, None, True), low]),
        one_split(column, [low, high, Missing(name)]),
        one_split(column, [Missing(name), Range(name, None, None, False)]),
        one_split(column, [Range(name, None, None, False), Missing(name)]),
    ]


def groups_of(column):
    """Models that tell apart each category, unseen values and blanks, in every way."""
    name, categories = column.name, column.categories
    singles = [In(name, (category,), False) for category in categories]
    first = categories[:1]
    return [
        one_split(column, [*singles, Missing(name), NotIn(name, categories, False)]),
        one_split(column, [NotIn(name, categories, False), *singles, Missing(name)]),
        one_split(column, [In(name, first, True), NotIn(name, first, False)]),
        one_split(column, [NotIn(name, first, True), In(name, first, False)]),
        one_split(column, [NotIn(name, (), False), Missing(name)]),
    ]


def own_answer(description, cell):
    row = [description.columns[0].read(cell)]
    for part in getattr(description.columns[0], "parts", ()):
        row += description.columns[0].part(np.array(row), part).tolist()
    number = description.tree.walk(lambda subject: description.value(row, subject))
    return description.tree.nodes[number].value[0]


def check(engine, cards, column_type, cells, stored=None):
    """Holds the standard text and the engine's dialect to the model's answers for `cells`."""
    if engine.name == "sqlite" and column_type == "enum":
        column_type = "text"
    engine.load(column_type, stored or cells, cards[0].columns[0].name)
    for description in cards:
        expected = [(cell, own_answer(description, cell)) for cell in cells]
        for dialect in (None, engine.name):
            answers = engine.answers(sql_of(description, dialect))
            assert list(zip(cells, answers, strict=True)) == expected, dialect


NUMBER = NumberColumn(name="x")
DAYS = DateColumn(name="x")
TIMES = DateColumn(name="x", timed=True)


@pytest.mark.parametrize(
    ("column_type", "cut", "cells"),
    [
        ("integer", 2.5, ["2", "3", "-3", "0"]),
        ("integer", -3.0, ["-4", "-3", "-2"]),
        ("bigint", 1_700_000_000_001.0, ["1700000000001", "1700000000002"]),
        ("bigint", 2.0**53, ["9007199254740992", "9007199254740993", "9007199254740994"]),
        ("numeric(18, 3)", 0.1, ["0.099", "0.100", "0.101"]),
        ("numeric(38, 20)", 0.3, ["0.3", "0.30000000000000000001", "0.3000000000000001"]),
        ("numeric(38, 20)", 1234.5, ["1234.5", "1234.50000000000000000001", "1234.500000000001"]),
        ("real", 0.1, ["0.099999994", "0.1", "0.10000001", "NaN"]),
        ("real", 0.7, ["0.6999999", "0.7", "0.70000005"]),
        ("real", 0.699999999, ["0.6999999", "0.7"]),
        ("real", -0.7, ["-0.6999999", "-0.7", "-0.70000005"]),
        ("real", 123456790.0, ["123456780", "123456790", "123456800"]),
        ("double precision", 5.0, ["5", "6", "NaN"]),
        ("text", 9.0, ["9", "10", " 8.5 ", "1e2", "0", "", " ", "NA", "n/a", "?", "nan", "\\N"]),
    ],
)
def test_numbers(engine, column_type, cut, cells):
    check(engine, cuts_at(NUMBER, cut), column_type, [*cells, None])


EVERY_BLANK = [None, " ", *sorted(BLANK_WORDS), *sorted(map(str.upper, BLANK_WORDS))]


@pytest.mark.parametrize("cut", [-3.0, 0.0, 0.1, 9.0])
def test_dialects_take_every_blank_word_for_a_missing_number(engine, cut):
    cells = [*EVERY_BLANK, "0", "0.0", "-4", "+10", ".5", "9.", " 1e2 "]
    engine.load("text", cells)
    for description in cuts_at(NUMBER, cut):
        answers = engine.answers(sql_of(description, engine.name))
        assert answers == [own_answer(description, cell) for cell in cells]


@pytest.mark.parametrize("column", [DAYS, TIMES], ids=["days", "times"])
def test_every_blank_word_is_a_missing_date(engine, column):
    cards = cuts_at(column, column.read("2024-03-01"))
    check(engine, cards, "text", [*EVERY_BLANK, "2024-03-01", "2024-03-02"])


@pytest.mark.parametrize("column_type", ["integer", "real", "numeric", ""])
@pytest.mark.parametrize("cut", [-3.0, 9.0])
def test_blanks_that_sqlite_imports_into_a_typed_column(column_type, cut):
    with open_sqlite() as engine:
        check(engine, cuts_at(NUMBER, cut), column_type, ["", "NA", "0", "-4", "9", "9.5", None])


def test_a_nan_with_a_sign_is_missing(engine):
    check(engine, cuts_at(NUMBER, 5.0), "double precision", [math.nan, 6.0], [-math.nan, 6.0])


@pytest.mark.parametrize("cut", [0.1, 0.1 + 0.2, float(np.float32(0.7)), 1e-50, 1e22, 1e300, 0.0])
def test_doubles_on_and_beside_a_cut(engine, cut):
    cells = [cut, math.nextafter(cut, math.inf), math.nextafter(cut, -math.inf), math.nan]
    check(engine, cuts_at(NUMBER, cut), "double precision", [*cells, 0.10000000149011612])


@pytest.mark.parametrize("cell", ["3313441.8", "78820700", "111406860", "-1793000000"])
def test_dialects_read_a_float32_that_the_engine_prints_with_more_digits(engine, cell):
    assert float(str(np.float32(cell))) == float(cell)
    engine.load("real", [cell])
    for cut in (float(cell), math.nextafter(float(cell), -math.inf)):
        description = cuts_at(NUMBER, cut)[0]
        assert engine.answers(sql_of(description, engine.name)) == [own_answer(description, cell)]


def test_infinities_lie_beyond_every_cut(engine):
    stored = [math.inf, -math.inf]
    for column_type in ("real", "double precision"):
        check(engine, cuts_at(NUMBER, 0.1), column_type, [1e300, -1e300], stored)
    for column in (DAYS, TIMES):
        cards = cuts_at(column, column.read("2024-03-01"))
        check(engine, cards, "timestamp", ["9999-01-01", "1000-01-01"], ["infinity", "-infinity"])


@pytest.mark.parametrize(
    ("column_type", "categories", "cells"),
    [
        ("integer", ("1", "2", "10"), ["1", "2", "10", "100", "0"]),
        ("bigint", ("1.0", "20.0", "2.5"), ["1", "20", "2"]),
        ("double precision", ("1", "10", "2.5", "0"), [1.0, 10.0, 2.5, 0.0, 100.0, math.nan]),
        ("real", ("0.1", "-3"), ["0.1", "-3", "3"]),
        ("numeric(12, 4)", ("1", "10", "2.50"), ["1", "10", "2.5", "100"]),
        ("boolean", ("True", "False"), [True, False]),
        ("boolean", ("FALSE", "TRUE"), [True, False]),
        ("text", ("True", "False"), ["True", "true", "FALSE", "maybe", ""]),
        ("text", ("007", "010", "120"), ["007", "7", "07", "010", "10", "120", "120.0", ""]),
        ("integer", ("007", "7"), ["7", "8"]),
        ("text", ("1", "1.0", "1.5", "1.5.0"), ["1", "1.0", "1.00", "1.50", "1.5.0", "1."]),
        ("text", ("ab", "Ab", "cd"), ["ab", "Ab", " Ab ", "AB", "CD", " cd ", " ", "nan", "NA"]),
        ("text", ("École", "日本", "NA", "nan"), ["École", "école", "日本", "NA", "nan", "E"]),
        ("text", ("a" * 300, "b"), ["a" * 300, "a" * 301, "a" * 255]),
        ("text", ("a", " a"), ["a", " a"]),
        ("char(8)", ("red", "blue"), ["red", "blue", "green"]),
        ("enum", ("red", "blue", "gone"), ["red", "blue", "green"]),
        ("time", ("09:00", "17:30"), ["09:00", "17:30", "12:00"]),
    ],
)
def test_categories(engine, column_type, categories, cells):
    column = CategoryColumn(name="x", categories=categories)
    check(engine, groups_of(column), column_type, [*cells, None])


@pytest.mark.parametrize(
    ("column_type", "cells", "stored"),
    [
        ("boolean", ["yes", "no"], [True, False]),
        ("boolean", ["1", "0"], [True, False]),
        ("integer", ["True", "False"], [1, 0]),
        ("double precision", ["True", "False"], [1.0, 0.0]),
        ("integer", ["007", "010", "120"], [7, 10, 120]),
        ("double precision", ["007", "010"], [7.0, 10.0]),
    ],
)
def test_categories_that_the_loader_respelt(engine, column_type, cells, stored):
    column = CategoryColumn(name="x", categories=tuple(cells))
    check(engine, groups_of(column), column_type, [*cells, None], [*stored, None])


def test_the_tables_other_spellings(engine):
    spellings = {"new  york": "New York", "e\u0301": "é", "\t": "", "n/a": ""}
    column = CategoryColumn(name="x", categories=("New York", "é"), spellings=spellings)
    check(engine, groups_of(column), "text", [*spellings, "NEW YORK", "é", "N/A"])


def test_quotes_and_backslashes_stay_text(engine):
    categories = ("');--", "back\\", "\\'", '"', "100%", "a_c", "{x}")
    name = "a\"b'`c\\ ?%s {x}"
    column = CategoryColumn(name=name, categories=categories)
    check(engine, groups_of(column), "text", [*categories, "back", "abc"])
    check(engine, cuts_at(NumberColumn(name=name), 0.1), "real", ["0.1", "0.2"])
    check(engine, cuts_at(DateColumn(name=name, timed=True), 0.0), "date", ["1970-01-01"])


def moments_around(cut):
    steps = [0, 0.5, 0.999999, 1, -1, 60, -1800, 1800, 43_200, 86_400, -86_400, 300_000, -300_000]
    return [datetime.fromisoformat(cut) + timedelta(seconds=step) for step in steps]


CUTS = ["2024-03-01T06:00:00", "2024-02-29T23:59:59", "1969-12-31T00:00:00"]


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("column", [DAYS, TIMES], ids=["days", "times"])
def test_dates_and_times(engine, column, cut):
    cards = cuts_at(column, column.read(cut))
    moments = moments_around(cut)
    days = [str(moment.date()) for moment in moments]
    spaced = [str(moment) for moment in moments]
    check(engine, cards, "date", [*days, None])
    check(engine, cards, "timestamp", [*spaced, None])
    check(engine, cards, "timestamptz", [*(moment + "+00:00" for moment in spaced), None])

    texts = [*days, *spaced, None, "", "NA", cut + ".9999999", cut + ".999999999Z"]
    for moment in moments:
        texts.append(moment.isoformat())
        texts.append(moment.isoformat() + "Z")
        texts.append(moment.isoformat(timespec="minutes") + "Z")
        texts.append(f"{moment} UTC")
    check(engine, cards, "text", texts)


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("column", [DAYS, TIMES], ids=["days", "times"])
def test_text_with_a_zone(engine, column, cut):
    texts = []
    for moment in moments_around(cut):
        for hours in (-11, -0.5, 5.75, 14):
            local = moment.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=hours)))
            texts.append(str(local))
            texts.append(local.isoformat(timespec="minutes"))
            texts.append(local.strftime("%Y-%m-%dT%H:%M:%S%z"))
            texts.append(local.strftime("%Y-%m-%d %H:%M:%S %z"))
            texts.append(local.isoformat().removesuffix(":00"))
    texts.append(cut[:10] + " 23:59:59.999999-05:00")
    check(engine, cuts_at(column, column.read(cut))[:3], "text", texts)


@pytest.mark.parametrize("column", [DAYS, TIMES], ids=["days", "times"])
@pytest.mark.parametrize(
    ("column_type", "fraction"),
    [("timestamp_s", ""), ("timestamp_ms", ".999"), ("timestamp_ns", ".999999999")],
)
def test_duckdb_timestamps_of_every_precision(column, column_type, fraction):
    cut = "1969-02-28 23:59:59"
    with open_duckdb() as engine:
        cells = [cut + fraction, "1969-03-01 00:00:00"]
        check(engine, cuts_at(column, column.read(cut)), column_type, cells)


@pytest.mark.system
def test_the_postgresql_dialect_needs_no_date_style():
    with ENGINES["postgresql"]() as engine:
        engine.connection.execute("SET DateStyle = 'SQL, DMY'")
        for column_type in ("date", "timestamp", "timestamptz"):
            engine.load(column_type, ["2024-03-01 00:00Z", "2024-03-02 00:00Z", None])
            for column in (DAYS, TIMES):
                description = cuts_at(column, column.read("2024-03-01"))[2]
                assert engine.answers(sql_of(description, "postgres")) == [1, 2, 3]


def test_the_sqlite_dialect_does_not_take_an_absent_column_for_text():
    with open_sqlite() as engine:
        engine.load("real", [1.0], column="other")
        with pytest.raises(sqlite3.OperationalError, match="no such column: x"):
            engine.answers(sql_of(cuts_at(NUMBER, 0.5)[0], "sqlite"))


@pytest.mark.parametrize("deep_side", ["low", "high"])
def test_a_tree_deeper_than_a_parser_can_nest(engine, deep_side):
    depth = 1100
    nodes = []
    for level in range(depth):
        cut = float(level if deep_side == "high" else depth - level)
        low, high = Range("x", None, cut, True), Range("x", cut, None, False)
        shallow, deep = (low, high) if deep_side == "high" else (high, low)
        branches = [Branch(shallow, len(nodes) + 1), Branch(deep, len(nodes) + 2)]
        nodes.append(fork(*sorted(branches, key=lambda branch: branch.condition is high)))
        nodes.append(leaf(level))
    description = model_of(NUMBER, [*nodes, leaf(-1)])
    check(engine, [description], "integer", [0, 1, 500, depth, depth + 1, None])


def test_a_tree_of_one_leaf(engine):
    check(engine, [model_of(NUMBER, [leaf(3)])], "integer", [1, None])


def test_estimates_keep_every_digit(engine):
    estimates = [0.1 + 0.2, 1e-20 / 3, 123456789012345.67, -2.0]
    conditions = [Range("x", n - 1.0, float(n), False) for n in range(len(estimates))]
    root = one_split(NUMBER, conditions).tree.nodes[0]
    engine.load("integer", range(len(estimates)))
    answers = engine.answers(sql_of(model_of(NUMBER, [root, *map(leaf, estimates)])))
    assert list(map(float, answers)) == estimates


@pytest.mark.parametrize("seed", range(len(generated.LEARNERS)))
def test_trained_trees(engine, seed):
    records = generated.table(seed)
    learner = generated.LEARNERS[seed]
    model = train(records, categorical=generated.categorical(records), **learner).model
    rows = generated.awkward_rows(model, records, seed, count=60)
    types = {"number": "double precision", "date": "date", "category": "text"}
    columns = model.description.columns
    definitions = ", ".join(f'"{column.name}" {types[column.kind]}' for column in columns)
    engine.connection.execute("DROP TABLE IF EXISTS t")
    engine.connection.execute(f"CREATE TABLE t (id integer, {definitions})")
    placeholders = ", ".join([engine.placeholder] * len(columns))
    for number, row in enumerate(rows):
        cells = [row[column.name] for column in columns]
        engine.connection.execute(f"INSERT INTO t VALUES ({number}, {placeholders})", cells)
    for dialect in (None, engine.name):
        assert engine.answers(sql_of(model.description, dialect)) == predictions(model, rows)


CSV_COLUMNS = {
    "code": ["1", "2", "10", ""],
    "padded": ["007", "010", "120", ""],
    "flag": ["True", "False", ""],
    "answer": ["yes", "no", ""],
    "opens": ["09:00", "17:30", ""],
    "rate": ["0.1", "0.2", "0.3", "NA"],
    "day": ["2024-02-29", "2024-03-01", ""],
    "at": ["2024-03-01T19:00:00-05:00", "2024-03-02T05:30:01+05:30", "2024-03-02T00:00:02Z", ""],
}


@pytest.mark.parametrize("name", CSV_COLUMNS)
def test_the_types_that_loaders_choose(name, tmp_path):
    cells = CSV_COLUMNS[name] * 6
    rows = [{"id": number, name: cell, "y": f"is {cell}."} for number, cell in enumerate(cells)]
    csv, parquet = tmp_path / "table.csv", tmp_path / "table.parquet"
    csv.write_text(as_csv(rows), newline="")
    categorical = [name] if name == "code" else []
    model = train(csv, ignore=["id"], categorical=categorical).model
    expected = [row["y"] for row in rows]
    assert predictions(model, [{name: cell} for cell in cells]) == expected

    def check_loaded(engine):
        for dialect in (None, engine.name):
            assert engine.answers(sql_of(model.description, dialect)) == expected

    with open_sqlite() as engine:
        pd.read_csv(csv).to_sql("t", engine.connection)
        check_loaded(engine)
    with open_duckdb() as engine:
        engine.connection.read_csv(str(csv)).create_view("t")
        check_loaded(engine)
        frame = pl.read_csv(csv, try_parse_dates=True, null_values="NA")
        frame.cast({pl.Float64: pl.Float32}).write_parquet(parquet)
        engine.connection.read_parquet(str(parquet)).create_view("t")
        check_loaded(engine)


@pytest.mark.parametrize(
    ("column", "part"),
    [(DAYS, "weekday"), (DAYS, "month"), (TIMES, "weekday"), (TIMES, "month"), (TIMES, "hour")],
)
def test_parts_of_dates(engine, column, part):
    conditions = [Calendar("x", part, (value,), value == 3) for value in PART_VALUES[part]]
    column = replace(column, parts=(part,))
    cards = [one_split(column, conditions), one_split(column, conditions[::-1])]
    days = ["2100-02-28", "2000-02-29", "2023-02-28", "2023-12-31", "2024-01-01", "2024-02-28"]
    days += ["2024-03-01", *(f"2025-{month:02}-30" for month in range(3, 13))]
    times = [f"{day} {time}" for day in days for time in ("00:10:00", "23:59:59.7")]
    check(engine, cards, "date", [*days, None])
    check(engine, cards, "timestamp", times)
    check(engine, cards, "timestamptz", [f"{time}+00:00" for time in times])
    zoned = [time.replace(" ", "T") + zone for time in times for zone in ("+05:30", "-08", "Z")]
    check(engine, cards, "text", [*days, *zoned, "", "NA"])
