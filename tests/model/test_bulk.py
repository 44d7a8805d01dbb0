"""Reading a column's cells at once gives what reading each does."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whytree.encoding import bulk
from whytree.errors import InputError
from whytree.model.columns import DateColumn, NumberColumn

NUMBER_COLUMNS = [
    NumberColumn(name="x"),
    NumberColumn(name="x", mark=","),
    NumberColumn(name="x", symbol="$"),
    NumberColumn(name="x", symbol="m2"),
    NumberColumn(name="x", symbol="s", duration=True),
]
FORMS = ["{}", "{:,}", "${:,}", "{} m2", "({})", "{:e}", "0{}", " {} ", "{}%", "{:_}"]
written_numbers = st.one_of(
    st.builds(
        str.format, st.sampled_from(FORMS), st.integers(-(10**8), 10**8).map(lambda n: n / 100)
    ),
    st.text('019,.-e:\n"\\', max_size=6),
    st.sampled_from([None, "NA", "inf", "-", math.inf, math.nan, True, 7, 1e-9, 10**30, "0,123"]),
)
written_dates = st.one_of(
    st.from_regex(r"(0000|1969|2024)-(02|13)-(00|29|30)([T ](23|24):59:(59|60))?", fullmatch=True),
    st.datetimes().map(lambda moment: moment.isoformat(timespec="seconds")),
    st.from_regex(r"(1969|2024)-12-31[T ]23:59(:59(\.[059]{1,10})?)?Z?", fullmatch=True),
    st.sampled_from([None, "NA", "2024-01-01T10:00:00+09:00", 5]),
)


def outcome(read):
    try:
        return np.array(read(), float).tobytes().hex().replace("f8ff", "f87f")
    except InputError as error:
        return error.problem


@settings(max_examples=300)
@given(
    st.tuples(st.sampled_from(NUMBER_COLUMNS), st.lists(written_numbers, min_size=1, max_size=3))
    | st.tuples(
        st.builds(DateColumn, name=st.just("x"), timed=st.booleans()),
        st.lists(written_dates, min_size=1, max_size=3),
    )
)
def test_both_ways_agree(case):
    column, cells = case
    cells = cells * bulk.FEWEST_CELLS
    assert outcome(lambda: bulk.read_cells(column, cells)) == outcome(
        lambda: list(map(column.read, cells))
    )


@pytest.mark.parametrize(
    ("column", "cells", "values"),
    [
        (NUMBER_COLUMNS[2], ["$1,400.5", "-3", None, "NA", 2.5], [1400.5, -3, None, None, 2.5]),
        (NUMBER_COLUMNS[1], ["1.400,5", ""], [1400.5, None]),
        (DateColumn(name="x"), ["1970-01-03", "1969-12-31 23:00:00"], [2, -1]),
        (DateColumn(name="x", timed=True), ["1970-01-01T00:01:01.900Z", None], [61, math.nan]),
    ],
)
def test_usual_cells_are_read_at_once(column, cells, values):
    np.testing.assert_equal(bulk._read_at_once(column, cells), values)
