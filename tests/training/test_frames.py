"""A frame is read as its file would be, whatever its library and types."""

import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from whytree.errors import WhytreeError
from whytree.model.description import Target
from whytree_training.dataset.dataset import build_dataset, build_dataset_for_target
from whytree_training.files.frames import table_from_frame
from whytree_training.options import Options

NOON = datetime(2024, 3, 1, 12)
SECONDS = NOON.replace(tzinfo=UTC).timestamp()
DAYS = (date(2024, 3, 1) - date(1970, 1, 1)).days
PLUS_TWO = timezone(timedelta(hours=2))
COLUMNS = [
    (pd.Series([1, None, 3], dtype="Int64"), "number", [1, None, 3]),
    (pd.Series([1, None, 3], dtype="UInt8"), "number", [1, None, 3]),
    (pd.Series([0.1, None, 3], dtype="Float32"), "number", [0.1, None, 3]),
    (pd.Series([0.1, None, 3], dtype="float32"), "number", [0.1, None, 3]),
    (pd.Series([0.1, None, 3], dtype="Sparse[float]"), "number", [0.1, None, 3]),
    (pd.Series([np.float32(0.1), pd.NA, Decimal("2.5")]), "number", [0.1, None, 2.5]),
    (pd.Series([1.5, pd.NaT, "3"]), "number", [1.5, None, 3]),
    (pd.Series([True, False, True]), "category", ["true", "false", "true"]),
    (pd.Series([True, None, False], dtype="boolean"), "category", ["true", "", "false"]),
    (pd.Series([True, np.nan, False]), "category", ["true", "", "false"]),
    (pd.Series(["a", None, "b"], dtype="string"), "category", ["a", "", "b"]),
    (pd.Series(["a", None, "b"], dtype="category"), "category", ["a", "", "b"]),
    (pd.Series([10, None, 20], dtype="category"), "category", ["10", "", "20"]),
    (pd.Series(["a", True, [1]]), "category", ["a", "true", "[1]"]),
    (pd.Series([NOON, None, NOON], dtype="datetime64[s]"), "date", [SECONDS, None, SECONDS]),
    (pd.Series([NOON.date(), None, NOON.date()]), "date", [DAYS, None, DAYS]),
    (
        pd.Series([NOON, None, NOON]).dt.tz_localize(PLUS_TWO),
        "date",
        [SECONDS - 7200, None, SECONDS - 7200],
    ),
    (
        pd.Series([NOON, None, NOON]).dt.tz_localize("Europe/Paris"),
        "date",
        [SECONDS - 3600, None, SECONDS - 3600],
    ),
]


def dataset(frame, target="y", **options):
    return build_dataset(table_from_frame(frame), Options(target=target, **options))


def values(cells):
    if isinstance(cells, np.ndarray):
        return [None if np.isnan(cell) else cell for cell in cells]
    return [cells.distinct[position] for position in cells.positions]


@pytest.mark.parametrize(("series", "kind", "expected"), COLUMNS)
def test_each_pandas_type_is_read_and_left_unchanged(series, kind, expected):
    frame = pd.DataFrame({0: series, "y": ["a", "b", "a"]}).set_axis(["r", "r", "q"])
    before = frame.copy(deep=True)
    data = dataset(frame)
    assert [(column.name, column.kind) for column in data.columns] == [("0", kind)]
    assert values(data.cells[0]) == expected
    pd.testing.assert_frame_equal(frame, before)


def test_pandas_needs_no_pyarrow():
    program = """
import sys
sys.modules["pyarrow"] = None
import pandas as pd
from whytree_training.files.frames import table_from_frame
frame = pd.DataFrame({"s": ["a", None], "i": pd.array([1, None]), "c": pd.Categorical([None, "u"])})
frame["t"] = pd.to_datetime([None, "2024-03-01"], utc=True)
print(table_from_frame(frame).frame.rows())
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    expected = [("a", 1, None, None), (None, None, "u", "2024-03-01 00:00:00+00:00")]
    assert done.stdout.strip() == str(expected), done.stderr


def test_polars_frames_may_be_lazy_and_keep_their_names():
    frame = pl.DataFrame({" ": [1.5, None, float("nan")], "y": ["a", "b", "a"]})
    for given in (frame, frame.lazy()):
        data = dataset(given)
        assert data.columns[0].name == "column_1"
        assert values(data.cells[0]) == [1.5, None, None]
    assert frame.columns == [" ", "y"]


def test_a_key_that_some_dicts_leave_out_is_optional():
    data = dataset([{"a": 1, "b": 2, "y": "u"}, {"a": None, "y": "v"}])
    assert [(column.name, column.optional) for column in data.columns] == [("a", 0), ("b", 1)]


def test_a_frames_last_row_is_never_a_total():
    data = dataset(pl.DataFrame({"x": [3, 1, 4, 1, 5, 9, 23], "y": list("abababa")}))
    assert len(data.y) == 7


def test_the_target_may_be_given_apart():
    table = table_from_frame(pl.DataFrame({"y": [5, 7]}))
    target = Target(name="label", classes=("u", "v"))
    data = build_dataset_for_target(table, Options(target="label"), target, np.array([1.0, 0.0]))
    assert values(data.cells[0]) == [5, 7]
    assert data.y.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"x": [1]}), 'The frame has no column "y"'),
        (pd.DataFrame({"x": [], "y": []}), "The frame has no rows"),
        (
            pd.DataFrame({"x": [1, 2, "oops", 4], "y": list("abab")}, index=[9, 8, 7, 6]),
            'The frame, row at position 2, column "x": "oops" is not a number',
        ),
        ([{"y": "\ud83d"}], "surrogate"),
        ([], "The frame has no columns"),
        ([[1, 2]], "position 0: expected a dict"),
        (np.eye(2), "Expected a pandas or Polars frame"),
    ],
)
def test_a_faulty_frame_is_a_clear_error(frame, message):
    with pytest.raises(WhytreeError, match=message):
        dataset(frame)
