import json
import unicodedata
from datetime import date, timedelta

import polars as pl
import pytest
import xlsxwriter

from tests.support import DEMO_TABLE, as_csv, ask, predictions, rules, train
from whytree.errors import InputError, WhytreeError
from whytree_training.dataset.dataset import load
from whytree_training.files import delimited
from whytree_training.files.reading import read_table
from whytree_training.options import Options, Reading

FRAME = pl.read_csv(DEMO_TABLE).with_columns(
    pl.col("Home").replace("rent", "loué"), pl.col("Price") / 4
)
ROWS = FRAME.to_dicts()
CLEAN = as_csv(ROWS, lineterminator="\n")
HEADER, BODY = CLEAN.split("\n", 1)


def respelt(spell, rows=ROWS, **dialect):
    return as_csv(
        [
            {k: v if v is None or isinstance(v, str) else spell(v) for k, v in r.items()}
            for r in rows
        ],
        **dialect,
    )


def european(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def write_workbook(path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes").write("A1", "Read me")
        sheet = book.add_worksheet("Loans")
        sheet.write("B2", "Loan book")
        for number, row in enumerate([FRAME.columns, *FRAME.rows()[:9], [], *FRAME.rows()[9:]]):
            sheet.write_row(3 + number, 1, row)


FORMS = {
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "semicolons.csv": CLEAN.replace(",", ";"),
    "hint.csv": "sep=;\n" + CLEAN.replace(",", ";"),
    "european.csv": respelt(european, delimiter=";"),
    "thousands.csv": respelt("{:,}".format),
    "title.csv": "Loan book, 2024\n\n" + CLEAN,
    "padded-title.csv": "Status" + "," * 13 + "\n" + "," * 13 + "\n" + CLEAN,
    "empty-rows.csv": CLEAN.replace("\nbad,", "\n\n" + "," * 13 + "\nbad,", 5) + "\n\n",
    "spaces.csv": CLEAN.replace(",", " , "),
    "trailing.csv": CLEAN.replace("\n", ",\n"),
    "case.csv": HEADER + "\n" + BODY.replace("partime", "Partime", 20).replace("good", "GOOD", 9),
    "decomposed.csv": unicodedata.normalize("NFD", CLEAN),
    "markers.csv": as_csv(
        [row | {"Income": "NA" if row["Income"] is None else row["Income"]} for row in ROWS]
    ),
    "footer.csv": CLEAN + f"Total,{FRAME['Seniority'].sum()}" + "," * 12 + "\n\nSource: the bank\n",
    "records.json": json.dumps(ROWS),
    "records.jsonl": "\n".join(
        json.dumps({k: v for k, v in row.items() if v is not None}) for row in ROWS
    ),
    "table.parquet": FRAME.write_parquet,
    "book.xlsx": write_workbook,
}


@pytest.fixture(scope="module")
def clean_rules():
    return rules(train(CLEAN, "Status", max_depth=7).model)


@pytest.mark.parametrize("name", FORMS)
def test_every_saved_form_gives_the_same_rules(tmp_path, name, clean_rules):
    path, form = tmp_path / name, FORMS[name]
    path.write_bytes(form.encode()) if isinstance(form, str) else form(path)
    assert rules(train(path, "status", max_depth=7).model) == clean_rules


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_other_encodings_must_be_named(tmp_path, encoding, clean_rules):
    (path := tmp_path / "old.csv").write_bytes(CLEAN.encode(encoding))
    with pytest.raises(WhytreeError, match=r"old\.csv is not UTF-8.*--encoding"):
        train(path, "Status")
    assert rules(train(path, "Status", max_depth=7, encoding=encoding).model) == clean_rules


def test_blocks_may_end_anywhere(tmp_path, monkeypatch):
    lines = [
        f'{n},"line\n{n % 3}, ""q""",5\'{n % 2}",{n % 2}\n' + "\n" * (n % 7 == 0)
        for n in range(400)
    ]
    (path := tmp_path / "t.csv").write_text("n,note,height,y\n" + "".join(lines))
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 50)
    data = load(path, Options(target="y", keep=["n"]))
    assert data.cells[0].tolist() == list(range(400))
    assert data.cells[1].cells() == [f'line\n{n % 3}, "q"' for n in range(400)]
    assert data.cells[2].cells() == [f"5'{n % 2}\"" for n in range(400)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "d,y\n01/02/2024,a\n03/04/2024,b\n",
            r'row 2, column "d".*day or the month first.*--date-order',
        ),
        ("x;y\n1.234;a\n2.345;b\n", r'row 2, column "x".*1\.234 or 1234.*--decimal'),
        (
            "Title\nx,y\n1,a\n\n2,b\nlots,a\n4,b\n",
            r'table\.csv, row 6, column "x": "lots" is not a number.*--categorical',
        ),
        (
            "d,y\n2024-01-01,a\n2024-01-02,a\n2024-01-03,a\nsoon,b\n",
            r'row 5, column "d": "soon" is not a date',
        ),
        ("x,y\n$1,a\n$2,a\n€3,b\n", r'row 4, column "x".*another unit'),
        ("x,y\n1,1.5\n2,2.5\n3,3.5\n4,high\n", r'row 5, column "y".*--task classification'),
        ("x,yy\n1,a\n", r'no column "y" for --target. Did you mean "yy"'),
        ("x,y\n1,a\n2,b\n3,c,d\n", r"row 4: 3 cells, but the header has 2"),
        ('x,y\n1,a\n2,"b\n3,c\n', r"row 3: a quote"),
        ("x,z,y\n1,2,a\n2,b\n3,4,c\n", r"row 3: 2 cells, but the header has 3"),
        ("x,y\n", "no rows"),
        ("", "is empty"),
    ],
)
def test_ambiguity_is_a_message(text, message):
    with pytest.raises(WhytreeError, match=message):
        train(text)


def column(values, **options):
    return train(
        [{"x": value, "n": n % 3, "y": n % 2} for n, value in enumerate(values)],
        max_depth=1,
        **options,
    ).model.description.columns[0]


def test_what_cells_mean():
    assert column(["NA", "EU", "?", ""] * 2).categories == ("?", "EU", "NA")
    assert (column(["1", "NA", "?", "3"]).low, column(["1", "NA", "?", "3"]).high) == (1, 3)
    assert column(["007", "7", "12"] * 2).categories == ("007", "12", "7")
    assert column(["1", "2", "3+"] * 5).kind == "category"
    assert column(["mb"] * 30 + ["MB"] * 20).categories == ("MB", "mb")
    assert column(["mb"] * 48 + ["MB"] * 2).categories == ("mb",)
    assert column(["1.234", "2.345"], decimal="comma").high == 2345


def test_what_is_left_out_is_said(tmp_path):
    rows = [
        {
            "id": f"u{n}",
            "serial": n,
            "home": f"{n} Mill Lane, Leeds",
            "y": "ab"[n % 2] if n > 2 else "",
        }
        for n in range(40)
    ]
    (path := tmp_path / "t.csv").write_text(as_csv(rows))
    data = load(path, Options(target="y"))
    assert [column.name for column in data.columns] == ["serial"]
    assert [notice.split(":")[0] for notice in data.notices] == [
        "Left out 3 rows with no y (the target).",
        "Left out id",
        "Left out home",
    ]


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y"])
def test_dates_are_ordered_and_printed_as_dates(form):
    days = [date(2023, 12, 20) + timedelta(n) for n in range(30)]
    model = train(
        [{"d": day.strftime(form), "y": day > date(2024, 1, 2)} for day in days], max_depth=1
    ).model
    (answer,) = ask(model, [{"d": "2024-01-03"}], explain=True)
    assert answer["prediction"] is True
    assert answer["reasons"][0]["condition"]["above"] == "2024-01-02"
    assert answer["reasons"][0]["text"] == "d is 2024-01-03, which is after 2024-01-02."


def test_only_keys_that_training_left_out_may_be_left_out(tmp_path):
    (path := tmp_path / "t.jsonl").write_text(
        '{"a":1,"b":null,"y":"p"}\n{"a":2,"b":1,"c":"u","y":"q"}\n'
    )
    model = train(path, max_depth=1).model
    assert len(ask(model, [{"a": 1, "b": None}])) == 1
    with pytest.raises(InputError, match="b is absent"):
        ask(model, [{"a": 1, "c": "u"}])


def test_a_request_means_what_the_table_meant():
    model = train("x;y\n0,5;low\n2,5;low\n1.400,5;high\n", max_depth=1).model
    assert predictions(model, [{"x": "1.400"}, {"x": "1,4"}, {"x": 1.4}, {"x": "1.4"}]) == [
        "high",
        "low",
        "low",
        "low",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('w,picks,y\n1.037,"1,2",a\n1.074,"3,4",b\n', r'"1.037" could be 1.037 or 1037'),
        ('w,y\n"4,500",a\n"5,200",b\n"12,5",a\n', r'"4,500" could be 4500 or 4.5'),
        ('note\ty\n"Best buy\ta\nfine\tb\nfits a 15" laptop\ta\n', r"row 2.*a quote"),
        ("born,y\n15/06/60,a\n16/06/80,b\n", r"row 2.*either century"),
        (
            "x,y\n05,a\n" + "".join(f"{n},b\n" for n in range(100, 130)),
            r'row 2.*"05" looks like a code',
        ),
    ],
)
def test_signs_that_disagree_are_a_message(text, message):
    with pytest.raises(WhytreeError, match=message):
        train(text)


def test_the_header_is_found_under_a_long_preamble_and_totals_may_hold_averages():
    rows = "".join(f'{"ab"[n % 2]},{n},0.5,"big" box,{3 * n}\n' for n in range(1, 21))
    trained = train(
        "key,value\n" * 15 + "name,n,rate,box,y\n" + rows + "Total,210,0.5,,630\n", max_depth=1
    )
    assert (len(trained.training.data.y), trained.model.description.by_name["box"].categories) == (
        20,
        ('"big" box',),
    )


@pytest.mark.parametrize(
    "labels", [["1", "2", "None"], ["1.1", "1.10"], ["9007199254740992001", "9007199254740992002"]]
)
def test_classes_that_look_like_numbers_stay_apart(labels):
    rows = [{"x": x, "y": label} for x, label in enumerate(labels)] * 2
    model = train(rows, categorical=["y"] * (len(labels[0]) < 9), max_depth=2).model
    assert predictions(model, rows) == labels * 2


def test_a_workbooks_mixed_columns_lose_nothing(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["x", 0.1234567890123, 1e-12, "odd"])
        sheet.write_column("B1", ["c", 1, "None", 2])
    assert read_table(path, ["x"], Reading()).frame.rows() == [
        ("0.1234567890123", "1"),
        ("1e-12", "None"),
        ("odd", "2"),
    ]


def test_a_value_in_another_unit_is_refused():
    model = train("price,share,y\n$1,0.1,a\n$9,0.9,b\n", max_depth=1).model
    assert len(ask(model, [{"price": "$5", "share": 1}, {"price": 5, "share": "1"}])) == 2
    for row in ({"price": "¥5", "share": 1}, {"price": 5, "share": "5%"}):
        with pytest.raises(InputError, match="must be a number"):
            ask(model, [row])


def test_a_rows_keys_are_read_the_same_in_any_company(tmp_path):
    (path := tmp_path / "t.jsonl").write_text('{"a":1,"y":"lo"}\n{"a":1,"b":9,"y":"hi"}\n')
    model, row = train(path, max_depth=1).model, {"a": 1, "b ": 9}
    assert predictions(model, [row]) == predictions(model, [row, {"a": "NA"}])[:1] == ["hi"]


def test_a_date_without_a_time_keeps_the_day_that_was_written():
    model = train("d,y\n2024-02-20,early\n2024-02-21,late\n", max_depth=1).model
    assert predictions(model, [{"d": "2024-02-21T01:00:00+09:00"}]) == ["late"]


def test_a_parquet_file_may_hold_durations_and_ignored_bytes(tmp_path):
    columns = {
        "wait": [timedelta(hours=row % 2) for row in range(8)],
        "blob": [b"\xff"] * 8,
        "y": list("abababab"),
    }
    pl.DataFrame(columns).write_parquet(tmp_path / "t.parquet")
    data = load(tmp_path / "t.parquet", Options(target="y", ignore=["blob"]))
    assert data.cells[0].tolist() == [0, 3600] * 4
