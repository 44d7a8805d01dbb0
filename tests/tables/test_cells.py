"""Units, dates, durations and infinities mean the same through every door."""

import math
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.support import ask, predictions, train
from tests.tables.one_column import DAYS, answers_through_each_door, halves, read, scored
from whytree.errors import InputError, WhytreeError
from whytree.inference.runtime import open_session
from whytree_training.dataset.features import TableEncoder


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        ([f"{n}.4 kmpl" for n in range(10, 40)], {}),
        ([f"{2**n}GB" for n in range(12)], {}),
        ([f"${n}.50/hr" for n in range(10, 40)], {}),
        ([f"₹{n} Lakh" for n in range(10, 40)], {}),
        ([f"{n},5 €/kg" for n in range(10, 40)], {}),
        ([f'{n}.6"' for n in range(10, 40)], {}),
        ([f"{n}.2 l/100km" for n in range(10, 40)], {}),
        ([f"{n}00 Square Feet" for n in range(10, 40)], {}),
        ([f"{n:02} {('KG', 'Kg')[n % 2]}" for n in range(30)], {}),
        ([f"{n} hours and 5 minutes" for n in range(30)], {}),
        ([f"{day:%m.%Y}" for day in DAYS[::2]], {}),
        ([f"{day:%d/%b/%Y}:10:30:00 +0000" for day in DAYS], {}),
        ([f"{day:%Y/%m/%d} 8:58:43 p. m. GMT-6" for day in DAYS], {}),
        ([f"{day:%y-%b-%d}" for day in DAYS], {"date_order": "ymd"}),
        ([f"{day:%d-%b-%y}" for day in DAYS], {}),
        ([f"31-Dec-{n:02}" for n in range(24)], {}),
        ([f"{n},5 m²" for n in range(10, 40)], {}),
        ([f"USD {n * 700:,}" for n in range(1, 30)], {}),
        (["0", "1 month", *(f"{n} Months" for n in range(2, 30))], {}),
        ([f"{n // 2}:{n % 2 * 30:02}:07" for n in range(60)], {}),
        ([str(pd.Timedelta(hours=7 * n)) for n in range(-5, 30)], {}),
        (["45m", *(f"{n}h 5m" for n in range(1, 30))], {}),
        (["-inf", *map(str, range(30)), "Infinity"], {}),
        ([f"{2020 + n // 12}-{n % 12 + 1:02}" for n in range(40)], {}),
        ([f"{day:%b-%y}" for day in DAYS[::2]], {}),
        ([f"{day:%d%b%Y}:10:30:00".upper() for day in DAYS], {}),
        ([f"{day:%Y/%m/%d} 8:58:43 PM GMT+5:30" for day in DAYS], {}),
        ([f"{day:%y-%m-%d}" for day in DAYS], {"date_order": "ymd"}),
        ([f"{day:%d/%m/%y}" for day in DAYS], {}),
        ([int(f"{day:%Y%m%d}") for day in DAYS], {"date": ["x"]}),
        ([int(f"{day:%d%m%Y}") for day in DAYS], {"date": ["x"]}),
        ([(day - date(1899, 12, 30)).days + 0.5 for day in DAYS], {"date": ["x"]}),
        ([1_700_000_000 + 86_399 * n for n in range(30)], {"date": ["x"]}),
    ],
    ids=lambda value: str(value[-1]) if isinstance(value, list) else "",
)
def test_ordered_cells_are_ordered_through_every_door(tmp_path, cells, options):
    rows = halves(cells)
    trained = train(rows, max_depth=1, **options)
    assert trained.model.description.columns[0].kind in ("number", "date")
    for answers in answers_through_each_door(tmp_path, trained, rows):
        assert answers == [row["y"] for row in rows]


def test_a_unit_is_remembered_and_another_is_refused(tmp_path):
    trained = train(halves([f"{n} CC" for n in range(900, 2900, 100)]), max_depth=1)
    (answer,) = ask(trained.model, [{"x": "2500cc"}], explain=True)
    assert answer["reasons"][0]["text"].startswith("x is 2,500 CC, which is more than 1,8")
    assert predictions(trained.model, [{"x": 2500}]) == ["high"]
    with pytest.raises(InputError, match=r'a number in CC, got "1\.2 L"'):
        ask(trained.model, [{"x": "1.2 L"}])
    with pytest.raises(WhytreeError, match=r'row 2.*"1\.2 L" is not a number in CC'):
        scored(tmp_path, trained, [{"x": "1.2 L"}])


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (["1st", "2nd", "3rd"], ""),
        (["4th", "5th", "6th"], ""),
        (["1º", "2º", "3º"], ""),
        (["1980s", "1990s", "2000s"], ""),
        (["5 Jan", "7 Jan", "22 Jan"], ""),
        (["5 Mb", "7 Mb", "9 MB"], "more than one unit (Mb, MB)"),
        (["1.2.10", "1.1.11", "2.3.12", "2.4-beta"], "version numbers"),
        (["9am", "10am", "11am"], ""),
        (["007A", "012A", "120A"], "not all are plain numbers in A"),
        (["5 kg", "7 kg", "9 lb"], "more than one unit (kg, lb)"),
        (["5 mW", "7 mW", "9 MW"], "more than one unit (mW, MW)"),
        (["10k", "25k", "500"], "not all are plain numbers in k"),
        (["1.2.10", "1.1.11", "2.3.12"], "version numbers"),
        (["10.15.7", "11.0.1", "12.6"], "version numbers"),
        (["3.8", "3.9", "3.10", "3.11"], "version numbers"),
        (["2009-10", "2010-11", "2011-12"], ""),
        (["08:15:00", "12:00:00", "17:30:00"], ""),
        (["3:45", "4:10", "2:58"], ""),
        (["59:10", "1:02:03", "1:10:00"], "not all are durations"),
    ],
)
def test_what_only_resembles_a_number_or_a_date_is_a_category(cells, reason):
    column, _, notices = read(cells * 4)
    assert column.kind == "category"
    assert reason in notices


def test_a_unit_without_a_number_is_missing():
    column, values, notices = read(["null bhp", " bhp", *(f"{n} bhp" for n in range(70, 90))])
    assert column.symbol == "bhp"
    assert np.array_equal(values[:3], [np.nan, np.nan, 70], equal_nan=True)
    assert "2 cells are read as missing" in notices


def test_dotted_dates_are_not_versions():
    for form in ("{0.day}.{0.month}.{0:%y}", "{0:%d.%m.%y}", "{0.day}.{0.month}.{0.year}"):
        _, days, _ = read([form.format(day) for day in DAYS])
        assert days.tolist() == [(day - date(1970, 1, 1)).days for day in DAYS]


@pytest.mark.parametrize(
    "cells",
    [
        [f"{day:%y-%m-%d}" for day in DAYS],
        [f"{day:%y/%m/%d}" for day in DAYS],
        [f"{day:%y-%b-%d}" for day in DAYS],
        [f"{year}-{month:02}-01" for year in (22, 23, 24) for month in range(1, 13)],
    ],
)
def test_a_short_year_that_may_be_first_is_asked_about(cells):
    with pytest.raises(WhytreeError, match=r"or the year first.*--date-order ymd"):
        read(cells)


def test_year_first_dates_are_not_scored_as_day_first(tmp_path):
    trained = train(halves([f"{day:%d/%m/%y}" for day in DAYS]), max_depth=1)
    rows = halves([f"{day:%y/%m/%d}" for day in DAYS])
    with pytest.raises(WhytreeError, match="--date-order ymd"):
        scored(tmp_path, trained, rows)
    assert scored(tmp_path, trained, rows, date_order="ymd") == [row["y"] for row in rows]


def test_dates_as_numbers_are_declared_and_keep_their_form(tmp_path):
    numbers = [int(f"{day:%Y%m%d}") for day in DAYS]
    column, _, notices = read(numbers)
    assert column.kind == "number"
    assert 'add --date "x"' in notices

    trained = train(halves(numbers), max_depth=1, date=["x"])
    assert predictions(trained.model, [{"x": "2024-11-01"}, {"x": 20230105.0}]) == ["high", "low"]
    with pytest.raises(InputError, match="or a number as yyyymmdd, got 45322"):
        ask(trained.model, [{"x": 45322}])
    assert scored(tmp_path, trained, [{"x": 44930}, {"x": 45600}], date=["x"]) == ["low", "high"]
    with pytest.raises(WhytreeError, match=r'row 3.*"20231301" is not a date as yyyymmdd'):
        read([20230101, 20231301, 20230301], date=["x"])
    with pytest.raises(WhytreeError, match="--date-order dmy or --date-order mdy"):
        read(["01022024", "03042024"], date=["x"])


def test_typed_durations_are_seconds(tmp_path):
    waits = [timedelta(minutes=50 * n, milliseconds=500) for n in range(40)]
    pl.DataFrame(halves(waits)).write_parquet(path := tmp_path / "t.parquet")
    trained = train(path, max_depth=1)
    assert trained.training.data.cells[0].tolist() == [wait.total_seconds() for wait in waits]
    late = [waits[-1], np.timedelta64(2, "D"), pd.Timedelta(days=2), "PT48H", "2 days", 172_800]
    assert {answer.prediction for answer in trained.model.predict([{"x": x} for x in late])} == {
        "high"
    }
    with pytest.raises(InputError, match="a duration such as 1:30:00"):
        ask(trained.model, [{"x": "3:45"}])


@pytest.mark.parametrize("algorithm", ["auto", "cart", "id3", "boosted"])
def test_infinity_is_beyond_every_number(algorithm):
    cells = [*range(40), *["inf", "-inf", ""] * 20]
    names = {"inf": "above", "-inf": "below", "": "blank"}
    rows = [{"x": cell, "y": names.get(cell, "finite")} for cell in cells] * 3
    trained = train(rows, algorithm=algorithm)
    model = trained.model
    asked = [math.inf, -math.inf, 17.0, math.nan]
    expected = ["above", "below", "finite", "blank"]
    assert [answer.prediction for answer in model.predict([{"x": x} for x in asked])] == expected
    plain = open_session(trained.file).run(["label"], {"x": np.array(asked)[:, None]})
    assert plain[0].tolist() == expected

    (answer,) = ask(model, [{"x": "inf"}], explain=True, towards="finite", vary=("x",))
    assert answer["reasons"][0]["text"].startswith("x is ∞")
    assert "outside" not in answer
    assert predictions(model, [change["set"] for change in answer["changes"]])[0] == "finite"
    assert model.description.columns[0].high == 39


def test_a_target_may_have_a_unit():
    model = train([{"x": n % 20, "y": f"{n % 20}.5 Lakh"} for n in range(40)], max_depth=1).model
    (answer,) = ask(model, [{"x": 0}], explain=True)
    assert answer["prediction"] == 5
    assert "5 Lakh" in answer["summary"]


def test_months_are_not_split_by_weekday():
    months = [f"{datetime(2020 + n // 12, n % 12 + 1, 1):%B %Y}" for n in range(48)]
    data = train(halves(months)).training.data
    encoder = TableEncoder(data.columns, data.kept, textbook=False).fit(data.cells)
    assert encoder.described_columns[0].parts == ("month",)
