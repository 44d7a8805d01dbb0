from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import generated
from tests.support import ask, predictions, train
from whytree.errors import InputError


@given(
    st.integers(0, 2**31),
    st.sampled_from(["any", "up", "down"]),
    st.sampled_from(["cart", "id3"]),
    st.booleans(),
)
@pytest.mark.slow
def test_changes_work_and_brute_force_finds_none_better(seed, direction, algorithm, regression):
    records = generated.table(seed, regression, kinds=["whole", "few"], width=3)
    names = generated.NAMES[:2]
    numeric = [name for name in names if any(isinstance(row[name], int) for row in records)]
    config = "".join(
        f'columns."{name}".change = "{direction if name in numeric else "any"}"\n' for name in names
    )
    model = train(records, config=config, algorithm=algorithm, max_depth=4).model
    towards, wanted = (
        ("0.5..", lambda p: p >= 0.5) if regression else ("class 1", lambda p: p == "class 1")
    )
    columns = model.description.by_name

    def options(name, old):
        if name not in numeric:
            return {old, *model.description.public_categories[name]}
        values = range(int(columns[name].low), int(columns[name].high) + 1)
        return {
            old,
            *(
                v
                for v in values
                if direction == "any" or (old is not None and (v > old) == (direction == "up"))
            ),
        }

    def cost(row, new):
        moved = [name for name in new if new[name] != row[name]]
        steps = (
            abs(new[n] - row[n]) / (columns[n].high - columns[n].low)
            if n in numeric and row[n] is not None
            else 1
            for n in moved
        )
        return len(moved), round(sum(steps), 9)

    rows = generated.awkward_rows(model, records, seed, 4)
    for row, answer in zip(rows, ask(model, rows, True, towards=towards), strict=True):
        tries = [
            dict(zip(names, values, strict=True))
            for values in product(*(options(n, row[n]) for n in names))
        ]
        working = [
            new
            for new, p in zip(tries, predictions(model, [row | new for new in tries]), strict=True)
            if wanted(p)
        ]
        changes = answer["changes"]
        assert bool(changes) == (bool(working) and not wanted(answer["prediction"]))
        for change in changes:
            assert predictions(model, [row | change["set"]]) == [change["prediction"]]
            assert {name: row[name] for name in names} | change["set"] in working
        if changes:
            costs = [cost(row, change["set"]) for change in changes]
            assert costs == sorted(costs)
            assert costs[0] == min(cost(row, new) for new in working)
            alone = {
                name
                for name in names
                for new in working
                if cost(row, new)[0] == 1 and new[name] != row[name]
            }
            assert alone == {
                next(iter(change["set"])) for change in changes if len(change["set"]) == 1
            }


LOANS = "rate,sex,y\n" + "1.25,f,yes\n2.25,f,yes\n2.75,f,no\n3.5,f,no\n3.5,m,yes\n2.75,m,yes\n"


def changes(config=None, **question):
    model = train(LOANS, config=config, max_depth=2).model
    return ask(model, [{"rate": 3.5, "sex": "f"}], True, towards="yes", **question)[0]["changes"]


def test_only_what_is_allowed_changes():
    assert changes() == []
    assert changes('columns.rate.change = "up"', vary=("rate",)) == []
    assert [(change["set"], change["text"]) for change in changes(vary=("rate",))] == [
        ({"rate": 2.5}, "The outcome would be yes with rate at 2.5 instead of 3.5.")
    ]


def test_an_ordered_category_moves_one_way_and_as_little_as_it_can():
    rows = [
        {"size": size, "y": size in ("XS", "L", "XL")} for size in ("XS", "S", "M", "L", "XL")
    ] * 5
    config = '[columns.size]\norder = ["XS", "S", "M", "L", "XL"]\nchange = "up"'
    (answer,) = ask(
        train(rows, config=config, max_depth=2).model, [{"size": "S"}], True, towards="true"
    )
    assert answer["changes"][0]["set"] == {"size": "L"}
    assert answer["reasons"][0]["text"] == "size is S, which is in the range from S to M."


def test_an_unknown_column_is_refused():
    with pytest.raises(InputError, match="not a column"):
        changes(vary=("rat",))
