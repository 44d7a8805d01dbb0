"""An ensemble's changes work, and brute force finds none nearer."""

from datetime import datetime, timedelta
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.ensembles.random_ensembles import (
    CATEGORIES,
    COLUMNS,
    KINDS,
    random_ensemble,
    random_rows,
)
from tests.ensembles.small_ensembles import altered, model_of, stump
from whytree.errors import InputError
from whytree.explain.ensembles.changes import EnsembleChangeFinder
from whytree.explain.language import english
from whytree.explain.wording import Wording
from whytree.model.columns import DateColumn, NumberColumn

seeds = st.integers(0, 2**31)
directions = st.sampled_from(["any", "up", "down"])


def changes(model, row, towards, vary=()):
    """One row's changes. Every search is held to the number of predictions that it stated."""
    asked = []

    def values(matrix):
        asked.append(len(matrix))
        return model.predictor.values(matrix)

    finder = EnsembleChangeFinder(model.description, values, towards, vary)
    rows = model.predict([row]).rows
    wording = Wording(model.description, english())
    found = finder.find(rows.matrix[0], rows.unseen.get(0, {}), wording)
    assert sum(asked) <= finder.most_predictions
    for change in found:
        assert model.predict([row | change.set])[0].prediction == change.prediction
    return found


def settings_of(model, row, towards, vary=()):
    return [change.set for change in changes(model, row, towards, vary)]


@given(seeds, st.sampled_from(list(KINDS)), directions, st.booleans())
def test_brute_force_finds_no_nearer_change_of_one_column_or_two(seed, kind, direction, ordered):
    cut_off = {"positive": 0, "threshold": 0.6} if KINDS[kind][1] == 2 else {}
    model, _, _ = random_ensemble(seed, kind, **cut_off)
    x, c, z, w = COLUMNS
    c = replace(c, change=direction if ordered else "any", ordered=ordered, rare=("d",))
    model = altered(model, columns=(replace(x, change=direction), c, replace(z, change="any"), w))
    rows = random_rows(seed, 6)
    labels = model.predict(rows).labels.tolist()
    towards = labels[0] if KINDS[kind][1] else f"{max(labels)}.."

    def is_wanted(label):
        return label == labels[0] if KINDS[kind][1] else label >= max(labels)

    def costs(name, old):
        """Each allowed new value's distance."""
        values = list(CATEGORIES) if name == "c" else range(10)
        way = model.description.by_name[name].change
        others = [new for new in values if new not in (old, "d")]
        if old in (None, "new") or (name == "c" and not ordered):
            return dict.fromkeys(others, 1) if way == "any" else {}
        place = values.index if name == "c" else float
        steps = {new: (place(new) - place(old)) / (len(values) - 1) for new in others}
        return {
            new: abs(step)
            for new, step in steps.items()
            if way == "any" or (step > 0) == (way == "up")
        }

    def cost(row, new):
        return sum(costs(name, row[name])[value] for name, value in new.items())

    def least_costs(row, size):
        """The least cost that works, for each set of so many columns."""
        least = []
        for names in combinations("xcz", size):
            choices = product(*(costs(name, row[name]) for name in names))
            tries = [dict(zip(names, values, strict=True)) for values in choices]
            answers = zip(tries, model.predict([row | new for new in tries]).labels, strict=True)
            working = [cost(row, new) for new, label in answers if is_wanted(label)]
            least += sorted(working)[:1]
        return sorted(least)

    for row, label in zip(rows, labels, strict=True):
        found = changes(model, row, towards)
        expected = [] if is_wanted(label) else least_costs(row, 1) or least_costs(row, 2)
        assert [cost(row, change.set) for change in found] == pytest.approx(expected)
        assert all(is_wanted(change.prediction) for change in found)


@settings(max_examples=25)
@given(seeds, directions, st.booleans())
def test_a_date_moves_to_the_nearest_that_works_whatever_its_parts(seed, direction, timed):
    random = np.random.default_rng(seed)
    days, unit = (50, 86_400) if timed else (500, 1)
    parts = ("weekday", "month", "hour") if timed else ("weekday", "month")
    high = days * unit
    column = DateColumn(name="day", high=high, timed=timed, parts=parts, change=direction)
    # Times are cut on the hour, so that brute force need only try each hour's ends.
    highest_cuts = [days * 24 if timed else days, 7, 12, 23]
    trees = []
    for number in range(12):
        feature = number % (len(parts) + 1)
        cut = random.integers(1, highest_cuts[feature]) * (3600 if timed and not feature else 1)
        trees.append(stump(feature, cut, *random.normal(size=2)))
    model = model_of(trees, columns=(column,))

    hours = np.arange(0, high + 1, 3600)
    moments = np.concatenate([hours, hours[:-1] + 1, hours[1:] - 1]) if timed else np.arange(501)

    def row(moment):
        day = datetime(1970, 1, 1) + timedelta(seconds=int(moment) * 86_400 // unit)
        return {"day": day.isoformat() if timed else day.date().isoformat()}

    estimates = model.predict(list(map(row, moments))).values[:, 0]
    goal = float(np.quantile(estimates, 0.97))
    old = int(random.integers(high))
    allowed = (moments > old) == (direction == "up") if direction != "any" else True
    distances = np.abs(moments - old)[(estimates >= goal) & allowed]
    has_it = model.predict([row(old)])[0].prediction >= goal
    found = [
        abs(column.read(new["day"]) - old) for new in settings_of(model, row(old), f"{goal}..")
    ]
    assert found == ([] if has_it else sorted(distances)[:1])


def test_a_narrow_step_among_many_is_found_at_the_columns_precision():
    trees = [stump(0, cut / 10, 0, 1e-6) for cut in range(500)]
    trees += [stump(0, 41.2345, 0, 1), stump(0, 41.2401, 0, -1)]
    for decimals, expected in [(3, [{"x": 41.235}]), (2, [{"x": 41.24}]), (1, [])]:
        model = model_of(trees, columns=(NumberColumn(name="x", high=50, decimals=decimals),))
        assert settings_of(model, {"x": 3}, "0.5..", ["x"]) == expected


def test_a_pair_from_a_coarse_grid_cannot_be_made_smaller_in_either_column():
    columns = tuple(NumberColumn(name=name, high=300, change="up") for name in "ab")
    trees = [stump(feature, cut, 0, 1) for feature in (0, 1) for cut in range(300)]
    (new,) = settings_of(model_of(trees, columns=columns), {"a": 0, "b": 0}, "555..")
    assert new["a"] + new["b"] == 555


def test_pairs_are_made_of_the_columns_that_came_closest():
    columns = tuple(NumberColumn(name=f"x{n}", high=9, change="any") for n in range(10))
    model = model_of([stump(n, 4, 0, n) for n in range(10)], columns=columns)
    row = {column.name: 0 for column in columns}
    assert settings_of(model, row, "17..") == [{"x8": 5, "x9": 5}]
    assert settings_of(model, row, "18..") == []


ROW = {"x": 8, "c": "a", "z": None, "w": 0}


def loans(**fields):
    x, c, z, w = COLUMNS
    columns = (replace(x, label="Rate", change="down"), c, replace(z, typical=7), w)
    trees = [stump(0, 4.5, 2, 0), stump(2, 2, 0, 2)]
    model = model_of(trees, "logistic", (-1,), columns=columns, classes=("no", "yes"), positive=1)
    return altered(model, **fields)


def test_only_marked_or_named_columns_change_and_a_blank_gets_a_typical_value():
    assert [change.text for change in changes(loans(), ROW, "YES")] == [
        "The outcome would be yes with Rate at 4 instead of 8."
    ]
    assert [change.text for change in changes(loans(), ROW, "yes", ["z", "w"])] == [
        "The outcome would be yes with z at 7 instead of blank."
    ]
    assert changes(loans(), ROW, "yes", ["w"]) == changes(loans(), ROW, "no") == []


def test_a_protected_column_never_changes():
    model = loans(protected=("x",))
    assert changes(model, ROW, "yes") == []
    with pytest.raises(InputError, match="x, which is protected"):
        changes(model, ROW, "yes", ["x"])


def test_a_bad_question_is_refused_as_for_one_tree():
    with pytest.raises(InputError, match="towards must be one of no, yes"):
        changes(loans(), ROW, "maybe")
    with pytest.raises(InputError, match="not a column"):
        changes(loans(), ROW, "yes", ["rate"])
    with pytest.raises(InputError, match="towards must be a range"):
        changes(random_ensemble(0, "counts")[0], ROW, "5")


def test_explain_gives_the_changes_in_each_language():
    model = loans()
    texts = set()
    for lang in ("en", "ar", "ko", "uz", "zh"):
        (change,) = model.explain([ROW], towards="yes", lang=lang)[0].changes
        assert (change.set, change.prediction, change.rule) == ({"x": 4}, "yes", None)
        texts.add(change.text)
    assert len(texts) == 5
