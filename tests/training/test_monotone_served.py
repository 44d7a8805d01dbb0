"""By brute force on a grid of rows, no served answer moves against a monotone limit."""

import datetime
import itertools

import numpy as np
import pytest

from tests.support import train
from whytree.errors import WhytreeError

GRADES = ["low", "fair", "good", "top"]
DAYS = [str(datetime.date(2024, 1, 1) + datetime.timedelta(40 * step)) for step in range(4)]
CONFIG = f"""
columns.debt = {{monotone = "up"}}
columns.grade = {{monotone = "down", order = {GRADES}}}
columns.day = {{monotone = "up"}}
"""
# Each column's values in rising order, then those that have no place in it.
IN_ORDER = {"debt": [-9, 0, 0.5, 1, 2, 3, 4, 5, 99], "grade": GRADES, "day": DAYS, "age": range(4)}
UNORDERED = {"grade": ["new"], "home": ["own", "rent", "boat", "other", "new"]}
NAMES = ["debt", "grade", "day", "age", "home"]
DIRECTIONS = {"debt": 1, "grade": -1, "day": 1}


def table(seed, task):
    """Returns rows with blanks, whose target follows the limits only roughly."""
    random = np.random.default_rng(seed)
    rows = []
    for debt, grade, day, age, home in random.integers([6, 4, 4, 4, 4], size=(400, 5)).tolist():
        risk = debt / 2 - grade * (home - 0.7) + day * (age - 1) / 2 - 3 * (debt == 4)
        risk += random.normal()
        cells = [debt, GRADES[grade], DAYS[day], age, UNORDERED["home"][home]]
        cells = [None if random.random() < 0.1 else cell for cell in cells]
        y = round(risk, 2) if task == "number" else ["no", "yes"][risk > 0.5]
        rows.append(dict(zip(NAMES, cells, strict=True), y=y))
    return rows


def worst_step(model, task):
    """Returns the furthest that any answer or decision moves the wrong way on the grid."""
    axes = [[*IN_ORDER.get(name, []), *UNORDERED.get(name, []), None] for name in NAMES]
    answers = model.predict(
        [dict(zip(NAMES, row, strict=True)) for row in itertools.product(*axes)]
    )
    if task == "number":
        figures = answers.labels[:, None]
    else:
        positive = model.description.target.keys.index(task)
        decisions = answers.outcomes == positive
        figures = np.column_stack([answers.probabilities[:, positive], decisions])
    assert len(np.unique(figures[:, 0])) > 2
    grid = figures.reshape(*map(len, axes), -1)

    steps = []
    for name, direction in DIRECTIONS.items():
        axis = NAMES.index(name)
        ordered = grid.take(range(len(IN_ORDER[name])), axis)
        steps.append((-direction * np.diff(ordered, axis=axis)).max())
    return max(steps)


LEARNERS = [
    {"algorithm": "auto"},
    {"algorithm": "cart", "prune": "none"},
    {"algorithm": "cart", "prune": "reduced-error"},
    {"algorithm": "id3"},
    {"algorithm": "c45"},
]
CASES = [
    (task, options)
    for task, options in itertools.product(["yes", "no", "number"], LEARNERS)
    if (task, options["algorithm"]) != ("number", "c45")
]


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)), ids=str)
def test_no_row_moves_against_a_limit(seed, case):
    task, options = case
    positive = None if task == "number" else task
    model = train(table(seed, task), config=CONFIG, positive=positive, **options).model
    assert worst_step(model, task) <= 0


def test_the_grid_finds_what_a_tree_without_limits_does():
    assert worst_step(train(table(0, "yes"), max_depth=6).model, "yes") > 0


def test_three_classes_have_no_direction():
    rows = [{"debt": row % 9, "y": "abc"[row % 3]} for row in range(30)]
    with pytest.raises(WhytreeError, match="a number or has two classes, and this one has 3"):
        train(rows, config="columns.debt.monotone = 'up'")
