"""A cell means the same in training and in serving."""

import json
import math
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from tests.support import ask, predictions, train
from whytree.encoding import encoder
from whytree.errors import WhytreeError
from whytree.model import columns
from whytree_training.dataset import originals

DAYS = [datetime(2024, 3, 1) + timedelta(n) for n in range(30)]
LATE = [day >= datetime(2024, 3, 16) for day in DAYS]
NEW_YORK = ZoneInfo("America/New_York")  # its clocks change on March 10
MOMENTS = {
    "midnight in UTC alone": [f"{day:%F}T19:00:00-05:00" for day in DAYS],
    "across a clock change": [
        day.replace(tzinfo=UTC).astimezone(NEW_YORK).isoformat() for day in DAYS
    ],
    "mixed zones": [
        f"{day + timedelta(1):%F}T00:00Z" if day.day % 2 else f"{day:%F}T16:00-0800" for day in DAYS
    ],
    "midnight in its zone": [day.replace(tzinfo=NEW_YORK).isoformat() for day in DAYS],
    "midnight in the east": [f"{day:%F}T00:00:00+09:00" for day in DAYS],
}


@pytest.mark.parametrize("form", MOMENTS)
def test_a_moment_with_a_zone_gets_its_own_answer_in_any_zone(form):
    rows = [{"at": moment, "y": late} for moment, late in zip(MOMENTS[form], LATE, strict=True)]
    model = train(rows, max_depth=1).model
    assert predictions(model, rows) == LATE
    in_utc = [{"at": datetime.fromisoformat(row["at"]).astimezone(UTC).isoformat()} for row in rows]
    assert predictions(model, in_utc) == LATE


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Kolkata", "UTC"])
def test_parquet_moments_keep_their_zone(tmp_path, zone):
    moments = pl.Series(DAYS).dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    pl.DataFrame({"at": moments, "y": LATE}).write_parquet(path := tmp_path / "t.parquet")
    model = train(path, max_depth=1).model
    assert predictions(model, [{"at": moment.isoformat()} for moment in moments]) == LATE


def test_the_check_takes_every_parquet_type(tmp_path):
    frame = pl.DataFrame(
        {
            "narrow": pl.Series([0.1, 0.7, math.nan, None], dtype=pl.Float32),
            "narrow code": pl.Series([0.1, 1e10, 3, None], dtype=pl.Float32),
            "wide": [2**63 - 1, 2**53 + 1, -5, None],
            "exact": [Decimal("1.10"), Decimal("2.345"), Decimal(3), None],
            "flag": [True, False, True, None],
            "day": pl.Series([*DAYS[:3], None]).dt.date(),
            "time": pl.Series([*DAYS[:3], None]).dt.time(),
            "kind": pl.Series(["a", "b", "a", None], dtype=pl.Categorical),
            "y": ["p", "q", "p", "q"],
        }
    )
    frame.write_parquet(path := tmp_path / "t.parquet")
    assert len(train(path, categorical=["narrow code"]).model.description.columns) == 8


@pytest.mark.parametrize("reader", [columns.NumberColumn, columns.DateColumn])
def test_nothing_is_published_if_the_service_reads_a_cell_otherwise(monkeypatch, reader):
    read = reader.read
    monkeypatch.setattr(
        reader, "read", lambda self, cell: read(self, cell) + (cell in ("7", "2024-03-08"))
    )
    rows = [{"n": n % 9, "day": f"{day:%F}", "y": n > 20} for n, day in enumerate(DAYS)]
    with pytest.raises(WhytreeError, match=r"Row 9, column .* nothing was published"):
        train(rows, max_depth=1)


def test_nothing_is_published_if_requests_read_categories_otherwise(monkeypatch):
    monkeypatch.setattr(
        encoder._CategoryCodes, "__getitem__", lambda self, cell: 0.0, raising=False
    )
    with pytest.raises(WhytreeError, match=r'Row 3, column "c".*"b".*nothing was published'):
        train("c,y\na,1\nb,2\n")


@pytest.mark.parametrize(
    ("odd", "usual"), [("(77)", "{}.5"), ("2024-01-01T10:00-03:30", "2{:03}-01-01T10:00-05:00")]
)
def test_a_sample_of_many_cells_has_each_unusual_spelling(monkeypatch, odd, usual):
    monkeypatch.setattr(originals, "MOST_CELLS", 10)
    cells = [usual.format(n if "T" in usual else n - 150) for n in range(300)]
    cells[107] = odd
    trained = train([{"x": cell, "y": n % 2} for n, cell in enumerate(cells)], max_depth=1)
    (sample,) = trained.training.data.originals
    assert odd in sample.written
    assert len(sample.written) < 20


SIZES = ["XS", "S", "M", "L", "XL"]
ORDER = f'[columns.size]\norder = {json.dumps(SIZES)}\nnames = {{XS = "extra small"}}\n'


def shirts(sizes):
    return [
        {"size": size, "y": "small" if size.upper() in SIZES[:2] else "large"} for size in sizes
    ]


@pytest.mark.parametrize("algorithm", ["auto", "cart", "id3", "c45"])
@pytest.mark.parametrize("sizes", [["S", "M", "L", "L"], ["XS", "S", "S", "M"], ["S", "M", "XL"]])
def test_a_listed_value_goes_where_its_order_puts_it(algorithm, sizes):
    model = train(shirts(sizes * 12), config=ORDER, algorithm=algorithm).model
    answers = ask(model, shirts(SIZES), strict=True)
    assert [answer["prediction"] for answer in answers] == [
        "small",
        "small",
        "large",
        "large",
        "large",
    ]
    assert not any("unseen" in answer for answer in answers)


def test_a_listed_value_that_a_node_lacks_follows_the_order():
    rows = [row | {"shop": "a"} for row in shirts(["S", "M", "L", "L"] * 6)]
    rows += [{"size": size, "y": "other", "shop": "b"} for size in SIZES * 6]
    model = train(rows, config=ORDER, max_depth=2).model
    assert predictions(model, [{"size": "XS", "shop": "a"}]) == ["small"]


def test_a_listed_value_that_was_held_out_follows_the_order():
    rows = shirts(["S", "M", "L", "L"] * 10 + ["xs"])
    models = (train(rows, config=ORDER, holdout=0.5, seed=seed, max_depth=1) for seed in range(20))
    trained = next(trained for trained in models if "xs" in trained.held_out.data.cells[0].cells())
    assert trained.model.description.scores["held_out"]["accuracy"] == 1


def test_a_listed_value_without_rows_has_its_name_and_may_be_proposed():
    rows = [{"size": size, "y": size == "XS"} for size in ["XS", "L"] * 5]
    model = train(rows, config=ORDER, max_depth=1).model
    (answer,) = ask(model, [{"size": "L"}], explain=True, towards="true", vary=("size",))
    assert answer["changes"][0]["set"] == {"size": "S"}
    model = train(shirts(["S", "L"] * 5), config=ORDER, max_depth=1).model
    (answer,) = ask(model, [{"size": "XS"}], explain=True)
    assert "extra small" in answer["reasons"][0]["text"]
