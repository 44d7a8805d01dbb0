"""Headers, merged cells and footers."""

import zipfile

import polars as pl
import pytest
import xlsxwriter

from tests.support import train
from whytree.errors import WhytreeError
from whytree_training.commands import predict
from whytree_training.files import delimited
from whytree_training.files.reading import read_table
from whytree_training.options import Reading

BODY = "".join(f"{n},{n % 7},{3 * n},{n % 5},{'ab'[n > 9]}\n" for n in range(20))
GROUPED = ["2023 sales", "2023 returns", "2024 sales", "2024 returns", "y"]


def table(tmp_path, text, wanted=("y",), **reading):
    (path := tmp_path / "t.csv").write_text(text, "utf-8", newline="")
    return read_table(path, wanted, Reading(**reading))


@pytest.mark.parametrize(
    ("header", "names", "notice"),
    [
        ("2023,,2024,,y\nsales,returns,sales,returns,\n", GROUPED, "Joined rows 1 and 2"),
        ("2023,,2024,,\nsales,returns,sales,returns,y\n", GROUPED, "Joined rows 1 and 2"),
        ("T\n\n2023,2023,2024,2024,y\nsales,returns,sales,returns,y\n", GROUPED, "rows 3 and 4"),
        (
            "id,sales,,cost,y\n,2023,2024,,\n",
            ["id", "sales 2023", "sales 2024", "cost", "y"],
            "Joined",
        ),
        ("a,b,c,d,y\ncm,kg,,days,\n", list("abcdy"), "Left out row 2"),
        ("a,b,c,d,y\nAge?,Pets?,Pay?,Cars?,Buy?\n{1},{2},{3},{4},{5}\n", list("abcdy"), "row 3"),
        ("pre,,post,,y\n1,2,1,2,\n", ["pre 1", "pre 2", "post 1", "post 2", "y"], "Joined"),
        ("Size,Size,Cost,Cost,Cost\na,b,c,d,y\n", list("abcdy"), "starts at row 2"),
        ("Printed:,today,,,\na,a,c,d,y\n", ["a", "a_2", "c", "d", "y"], "starts at row 2"),
        ("Printed:,today,,,\na,b,c,d,y\n", list("abcdy"), "starts at row 2"),
        ("Ledger,,,,\na,a,c,d,y\n", ["a", "a_2", "c", "d", "y"], "Column 2 is also named a"),
        ("a,a ,a_2,a,y\n", ["a", "a_3", "a_2", "a_4", "y"], "so it is a_4"),
        ("a,,c,,y\n", ["a", "column_2", "c", "column_4", "y"], ""),
        ("400.5,401,401.5,402,y\n", ["400.5", "401", "401.5", "402", "y"], ""),
    ],
)
def test_headers(tmp_path, header, names, notice):
    read = table(tmp_path, header + BODY)
    assert read.frame.columns == names
    assert read.frame.height == 20
    assert notice in " ".join(read.notices)


def test_tick_boxes_are_named_by_their_answers(tmp_path):
    header = "id,day,Travel,,y\n,,Car,Bus,Response\n"
    read = table(tmp_path, header + "1,Mon,Car,,a\n2,Tue,,Bus,b\n")
    assert read.frame.columns == ["id", "day", "Travel Car", "Travel Bus", "y"]


@pytest.mark.parametrize("first", ["inf,-inf,,,c", "<5,<0.1,,,c", "refused,refused,,,a"])
def test_an_odd_first_row_is_not_taken_for_units(tmp_path, first):
    assert table(tmp_path, f"a,b,c,d,y\n{first}\n{BODY}").frame.height == 21


def test_a_first_row_with_a_gap_is_not_taken_for_names(tmp_path):
    read = table(tmp_path, "name,,town,y\nAnn,p,,maybe\nBo,q,Rome,a\nCy,r,Oslo,b\n")
    assert read.frame.columns == ["name", "column_2", "town", "y"]


@pytest.mark.parametrize(
    ("header", "wanted"),
    [
        ("400.5,402,417,460,y", ["400.5", "402", "417", "460"]),
        ("400,410,420,430,440", ["440"]),
        (",0,1,2,3", ["3"]),
    ],
)
def test_numbers_can_name_columns(tmp_path, header, wanted):
    assert table(tmp_path, f"{header}\n{BODY}", wanted).frame.height == 20


@pytest.mark.parametrize("first", ["5,,,,\n", ",,,,a\n"])
def test_no_header_keeps_a_first_row_with_one_cell(tmp_path, first):
    assert table(tmp_path, first + BODY, no_header=True).frame.height == 21


@pytest.mark.parametrize("target", ["y", "a", "column_5"])
def test_a_file_without_a_header_is_told_the_remedy(target):
    with pytest.raises(WhytreeError, match="--no-header"):
        train("1.5,2,3,4,a\n" + BODY, target)


def test_a_file_of_categories_without_a_header_is_told_the_remedy():
    with pytest.raises(WhytreeError, match="--no-header"):
        train("p,x,s\ne,x,y\ne,b,s\np,x,y\n", "p")


def test_columns_that_pandas_numbered_are_a_header():
    assert train("0,1,2,3,4\n" + BODY, "4").model.description.target.classes == ("a", "b")


def test_no_header_numbers_the_columns_and_keeps_the_first_row(tmp_path):
    read = table(tmp_path, "Ledger\n1,,,,a\n" + BODY, ["column_5"], no_header=True)
    assert read.frame.columns == [f"column_{n}" for n in range(1, 6)]
    assert read.frame.row(0) == ("1", None, None, None, "a")
    assert read.rows[0] == 2


def write_merged_xlsx(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B1:E1", "Ledger")
        sheet.merge_range("B2:B3", "region")
        sheet.merge_range("C2:D2", "2023")
        sheet.merge_range("E2:E3", "y")
        sheet.write_row("C3", ["sales", "returns"])
        sheet.merge_range("B4:B6", "north")
        for n in range(4):
            sheet.write_row(3 + n, 2, [10 * n, n, "ab"[n % 2]])
        sheet.merge_range("B9:E9", "Source: the ledger")


def write_merged_ods(path):
    def cell(value, rows=1, columns=1):
        typed = f'"float" office:value="{value}"' if isinstance(value, int) else '"string"'
        spans = f'table:number-rows-spanned="{rows}" table:number-columns-spanned="{columns}"'
        text = f"<text:p>{value}</text:p>"
        return f"<table:table-cell office:value-type={typed} {spans}>{text}</table:table-cell>"

    covered, empty = "<table:covered-table-cell/>", "<table:table-cell/>"
    rows = [
        cell("Ledger", columns=4) + covered * 3,
        cell("region", rows=2) + cell("2023", columns=2) + covered + cell("y", rows=2),
        covered + cell("sales") + cell("returns") + covered,
        *(
            first + cell(10 * n) + cell(n) + cell("ab"[n % 2])
            for n, first in enumerate([cell("north", rows=3), covered, covered, empty])
        ),
        empty,
        cell("Source: the ledger", columns=4) + covered * 3,
    ]
    prefix = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{name}="{prefix}:{name}:1.0"' for name in ("office", "table", "text"))
    body = "".join(f"<table:table-row>{empty}{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Loans">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


@pytest.mark.parametrize(
    ("name", "write"), [("t.xlsx", write_merged_xlsx), ("t.ods", write_merged_ods)]
)
def test_a_merged_cell_reaches_all_that_it_covers_and_no_further(tmp_path, name, write):
    write(path := tmp_path / name)
    data = train(path).training.data
    assert [column.name for column in data.columns] == ["region", "2023 sales", "2023 returns"]
    assert data.cells[0].cells() == ["north", "north", "north", ""]
    assert data.cells[1].tolist() == [0, 10, 20, 30]
    assert "Left out row 9: it is a note under the table." in data.notices


def test_merged_cells_that_overlap_are_refused(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for n in range(5):
            sheet.write_row(n, 0, [n or "x", "y"])
        sheet.merge = [[1, 0, 4, 0]] * 9  # merge_range would refuse
    with pytest.raises(WhytreeError, match="overlap"):
        train(path)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.onnx"
    path.write_bytes(train("x,y\n" + "".join(f"{n},{'ab'[n > 9]}\n" for n in range(20))).file)
    return path


def scored(tmp_path, model, text):
    (path := tmp_path / "new.csv").write_text(text, "utf-8", newline="")
    predict.run(model, path, Reading(), False, tmp_path / "out.csv")
    return pl.read_csv(tmp_path / "out.csv", infer_schema=False)


@pytest.mark.parametrize(
    ("header", "row", "footer"),
    [
        ("x", "{}", "\nSource: the ledger\n"),
        ("x,y", "{},a", "\nConfidential\nSource: the ledger, March, 2024\n"),
        ("x,y", "{},a", "\n12 rows selected.\n"),
        ("x,y", "{},a", "Exported by the ledger,\n"),
        ("name,x,y", "Ann Lee{0},{0},a", ",,\nSource:,the ledger,\n* Provisional,,\n"),
        ("name,x,y", "n{0},{0},a", "Total,66,\n"),
    ],
)
@pytest.mark.parametrize("block", [20, 2**20])
def test_a_footer_is_not_scored(tmp_path, model, monkeypatch, capsys, header, row, footer, block):
    if "March" not in footer:
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", block)
    rows = "".join(row.format(n) + "\n" for n in range(12))
    assert scored(tmp_path, model, f"{header}\n{rows}{footer}")["prediction"].to_list() == [
        *"a" * 10,
        *"bb",
    ]
    assert "Left out row" in capsys.readouterr().err


def test_a_last_row_with_few_cells_is_scored(tmp_path, model):
    assert (
        scored(tmp_path, model, "name,x,z\nAnn Lee,1,2\nBo Li,2,3\nCy de Wit,,\n,,\n").height == 4
    )
    assert scored(tmp_path, model, "x,name,z\n1,a,2\n2,b,3\n\n3,,\n").height == 3
    with pytest.raises(WhytreeError, match='"lots" is not a number'):
        scored(tmp_path, model, "x\n1\n2\nlots\n")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("inside", ["\n", "\r\n", "\r"])
def test_a_line_break_in_a_cell_comes_back_as_it_went_in(tmp_path, model, ending, inside):
    notes = [f"one{inside}two", f"{inside}three".lstrip("\r") + inside, "four"]
    lines = ["x,note", *(f'{n},"{note}"' for n, note in enumerate(notes))]
    assert scored(tmp_path, model, ending.join(lines) + ending)["note"].to_list() == notes
