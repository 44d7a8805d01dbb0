"""The config's limits and codes reach the model's columns, or are refused with a reason."""

import pytest

from tests.support import train
from whytree.errors import WhytreeError

ROWS = [
    {
        "age": 20 + row % 30,
        "debt": None if row == 3 else row % 7,
        "day": f"2024-01-{1 + row % 9:02}",
        "home": ["own", "rent"][row % 2],
        "job": None if row == 5 else ["fixed", "free"][row // 30],
        "note": ["all fine", "call me"][row % 2],
        "remark": "?!" if row == 7 else "nothing new",
        "y": ["no", "yes"][row % 30 > 20],
    }
    for row in range(60)
]


def columns(config=None):
    return train(ROWS, config=config, text=["note", "remark"]).model.description.by_name


def test_limits_and_codes_go_on_a_column_and_leave_its_kind():
    age = columns("[columns.age]\nmonotone = 'up'\nmin = 20\nmax = 120.5\ncode = 'R1'")["age"]
    assert age.kind == "number"
    assert (age.monotone, age.minimum, age.maximum, age.code) == ("up", 20, 120.5, "R1")


def test_every_kind_of_column_knows_whether_it_was_ever_blank():
    never_blank = [name for name, column in columns().items() if column.never_blank]
    assert never_blank == ["age", "day", "home", "note"]


@pytest.mark.parametrize(
    ("column", "entries", "message"),
    [
        ("home", "monotone = 'up'", "home a monotone limit, but no order"),
        ("note", "monotone = 'up'", "note a monotone limit, but it is text"),
        ("age", "monotone = 'rising'", "not a valid config.*rising"),
        ("day", "min = 0", "not a column of numbers"),
        ("age", "max = nan", "not a finite number"),
        ("age", "min = 9\nmax = 3", "a min of 9, which is above its max of 3"),
        ("age", "min = 21", "age 20, which is below the config's min of 21. Correct"),
        ("debt", "max = 5", "debt 6, which is above the config's max of 5. Correct"),
    ],
)
def test_a_limit_that_cannot_hold_is_refused(column, entries, message):
    with pytest.raises(WhytreeError, match=message):
        columns(f"[columns.{column}]\n{entries}")
