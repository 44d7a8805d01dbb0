"""Words for a blank mean the same through every door."""

import random

import numpy as np
import pytest

from tests.support import predictions, rules, train
from tests.tables.one_column import DAYS, answers_through_each_door, halves, read, scored
from whytree.errors import WhytreeError


def test_errors_and_words_for_unknown_are_missing_and_counted():
    words = ["#DIV/0!", "#DIV/0!", "#WERT!", "Err:502", "Unknown", "not available"]
    _, values, notices = read([*words, *range(20)])
    assert np.isnan(values).tolist() == [True] * 6 + [False] * 20
    assert '6 cells are read as missing ("#DIV/0!", "#WERT!"' in notices
    trained = train(halves(["a", "b", "#N/A", "Unknown", "#REF!"] * 4))
    assert trained.model.description.columns[0].categories == ("a", "b", "Unknown")


def test_the_owners_words_for_a_blank_hold_through_every_door(tmp_path):
    generator = random.Random(0)
    rows = []
    for n in range(120):
        blank = generator.choice(["x", "c", "d", None])
        row = {"x": n, "c": "ab"[n % 2], "d": f"{DAYS[n % 40]}"}
        row |= {"x": {"x": -999}, "c": {"c": "Refused"}, "d": {"d": "1900-01-01"}, None: {}}[blank]
        rows.append(row | {"y": f"no {blank}"})
    trained = train(rows, missing=["-999.0", "refused", "1900-01-01"], prune="none")
    conditions = [each for rule in rules(trained.model) for each in rule["conditions"]]
    assert "999" not in str(conditions)
    assert "Refused" not in str(conditions)
    expected = [row["y"] for row in rows]
    blanked = [
        {key: None if row["y"] == f"no {key}" else row[key] for key in "xcd"} for row in rows
    ]
    for answers in (
        *answers_through_each_door(tmp_path, trained, rows),
        predictions(trained.model, blanked),
    ):
        assert answers == expected


@pytest.mark.parametrize(
    ("column_type", "cells", "blank"),
    [
        ("integer", range(20), -999),
        ("text", [f"{day}" for day in DAYS], "1900-01-01"),
        ("text", ["a"] * 5 + ["b"] * 5, "Refused"),
    ],
)
def test_the_owners_words_for_a_blank_hold_in_sql(engine, column_type, cells, blank):
    model = train(halves(cells) + [{"x": blank, "y": "none"}] * 9, missing=[str(blank)]).model
    engine.load(column_type, [cells[0], cells[-1], blank, None])
    for dialect in (None, engine.name):
        assert engine.answers(model.rules("sql", dialect=dialect)) == [
            "low",
            "high",
            "none",
            "none",
        ]


def test_scoring_takes_more_words_for_a_blank(tmp_path, capsys):
    trained = train([*halves(range(20)), *[{"x": "", "y": "blank"}] * 5])
    with pytest.raises(WhytreeError, match="--missing"):
        scored(tmp_path, trained, [{"x": "pending"}])
    assert scored(tmp_path, trained, [{"x": "pending"}], missing=["Pending"]) == ["blank"]
    assert 'x: 1 cell is read as missing ("pending")' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("labels", "options", "classes", "notice"),
    [
        (["yes", "no", "NA"], {}, ("no", "yes"), 'y: read as missing: "NA"'),
        (["TRUE", "FALSE", "n/a"], {}, (False, True), "Left out 4 rows with no y"),
        (["0", "1", "NA"], {}, (0, 1), "Left out 4 rows with no y"),
        (["EU", "APAC", "NA"], {}, ("APAC", "EU", "NA"), '"NA" is kept as a class'),
        (["EU", "APAC", "NA"], {"missing": ["NA"]}, ("APAC", "EU"), "Left out 4 rows"),
        (["yes", "no", "NA"], {"categorical": ["y"]}, ("NA", "no", "yes"), "kept as a class"),
        (["36 months", "60 months", "?"], {}, ("36 months", "60 months"), "Left out 4 rows"),
    ],
)
def test_na_in_a_target(labels, options, classes, notice):
    data = train([{"x": n % 5, "y": y} for n, y in enumerate(labels * 4)], **options).training.data
    assert data.target.classes == classes
    assert notice in " ".join(data.notices)
