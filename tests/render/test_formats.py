import sqlite3
import subprocess
from xml.etree import ElementTree

import pytest

from tests.support import DATA, DEMO_MODEL, as_csv, predictions, rules, train
from whytree.errors import InputError
from whytree.inference.model import Model
from whytree.render.rules.formats import FORMATS, stream_rules
from whytree.render.viewer import tree_viewer
from whytree_training.evaluation.report import training_report

NAME, CATEGORY, LABEL = "<b>\"x'\\", "');<i>&amp;--", "</svg><u>\\N"
MARKED = [{NAME: CATEGORY, "y": "<s>'"}, {NAME: "plain", "y": "ok"}, {NAME: "plain", "y": "ok"}]


@pytest.fixture(scope="module")
def marked():
    return train(as_csv(MARKED), max_depth=1, config=f"target.names.ok = '{LABEL}'")


def test_text_and_tree():
    model = train(DATA / "weather.numeric.csv", "play", algorithm="c45").model
    assert rules(model, "tree") == (
        "all rows\n"
        '├─ outlook = "overcast": play = yes (4 of 4 rows) [rule 1]\n'
        '├─ outlook = "sunny"\n'
        "│  ├─ humidity <= 77: play = yes (2 of 2 rows) [rule 3]\n"
        "│  └─ humidity > 77 or missing: play = no (3 of 3 rows) [rule 4]\n"
        '└─ outlook = "rainy" or unseen or missing\n'
        '   ├─ windy = "TRUE": play = no (2 of 2 rows) [rule 6]\n'
        '   └─ windy != "TRUE" or missing: play = yes (3 of 3 rows) [rule 7]\n'
    )
    assert "windy: not TRUE (or missing)" in rules(model, "dot")
    line = (
        'Rule 4: IF outlook = "sunny" AND (humidity > 77 or missing) THEN play = no (3 of 3 rows)'
    )
    assert rules(model, "text").splitlines()[2] == line


def test_no_picture_shows_a_mixed_leaf_as_certain():
    rows = [{"x": 1, "y": "a"}] * 999 + [{"x": 1, "y": "b"}]
    model = train(rows, algorithm="c45").model
    for picture in (rules(model, "svg"), rules(model, "dot"), tree_viewer(model.description)):
        assert "a · 99.9%" in picture


def test_markup_stays_text_in_svg_and_the_report(marked):
    texts = " ".join(ElementTree.fromstring(rules(marked.model, "svg")).itertext())
    assert all(text in texts for text in (NAME, CATEGORY, LABEL))
    report = training_report(marked, [NAME]).decode().partition("</header>")[2]
    assert not any(text in report for text in (NAME, CATEGORY, LABEL, "<i>", "<u>", "<s>"))


def test_quotes_stay_text_in_sql(marked):
    database = sqlite3.connect(":memory:")
    query = f"SELECT {rules(marked.model, 'sql')} FROM (SELECT ? AS [{NAME}])"
    assert [database.execute(query, [row[NAME]]).fetchone()[0] for row in MARKED] == predictions(
        marked.model, MARKED
    )


def test_sql_takes_every_spelling_and_both_kinds_of_blank():
    model = train(
        "x,y\nYes,a\nYes,a\nyes ,a\n,a\nNo,b\nNo,b\nNo,b\nNo,b\nNo,b\n", max_depth=1
    ).model
    query = f"SELECT {rules(model, 'sql')} FROM (SELECT ? AS x)"
    values = ["Yes", "yes ", "", None, "No", "new"]
    assert [
        sqlite3.connect(":memory:").execute(query, [value]).fetchone()[0] for value in values
    ] == list("aaaabb")


def test_right_to_left_names_are_fenced_off_from_signs():
    assert "\u2068الدخل\u2069 <= 15" in rules(
        train("الدخل,y\n10,a\n20,b\n", max_depth=1).model, "text"
    )


@pytest.mark.system
def test_graphviz_draws_the_dot_with_markup_as_text(marked):
    def drawn(model):
        svg = subprocess.run(
            ["dot", "-Tsvg"], input=rules(model, "dot").encode(), capture_output=True, check=True
        ).stdout
        return " ".join(ElementTree.fromstring(svg).itertext())

    assert all(text in drawn(marked.model) for text in (NAME, CATEGORY, LABEL))
    rows = [{"c": f"category {n}", "y": n % 2} for n in range(4000)] * 5
    many = train(rows, keep=["c"], max_depth=1).model
    assert "3998" in drawn(many) or "3999" in drawn(many)


def test_sql_takes_times_after_a_t_or_a_space():
    model = train("t,y\n2024-03-01 06:00:00,a\n2024-03-01 06:00:01,b\n", max_depth=1).model
    query = f"SELECT {rules(model, 'sql')} FROM (SELECT ? AS t)"
    values = [f"2024-03-01{gap}06:00:{seconds}" for gap in "T " for seconds in ("00", "00.5", "01")]
    assert [
        sqlite3.connect(":memory:").execute(query, [value]).fetchone()[0] for value in values
    ] == list("aabaab")


@pytest.mark.parametrize(
    ("format", "dialect", "message"),
    [
        ("pdf", None, 'format must be one of text, .*; got "pdf"'),
        ("sql", "oracle", 'dialect must be one of sqlite, duckdb, postgresql.*; got "oracle"'),
        ("sql", "", "dialect must be one of"),
        ("text", "sqlite", "Only the sql format has a dialect"),
    ],
)
def test_a_wrong_format_or_dialect_is_refused(marked, format, dialect, message):
    with pytest.raises(InputError, match=message):
        stream_rules(marked.model.description, format, dialect)  # before any piece is asked for


def test_sql_for_a_model_of_words_is_refused_before_any_piece():
    rows = [{"t": f"{word} thing {n}", "y": word} for n in range(20) for word in ("good", "bad")]
    description = train(rows, text=["t"], max_depth=1).model.description
    with pytest.raises(InputError, match="tests the words of t"):
        stream_rules(description, "sql")


@pytest.mark.parametrize("format", FORMATS)
def test_no_piece_of_a_stream_holds_much_of_the_tree(format):
    description = Model.open(DEMO_MODEL).description
    sizes = [len(piece) for piece in stream_rules(description, format)]
    assert max(sizes) < sum(sizes) / 10
