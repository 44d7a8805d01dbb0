"""Packed files, ARFF, and the limits on what a small file may expand to."""

import bz2
import gzip
import lzma
import zipfile

import polars as pl
import pytest
import xlsxwriter

from tests.support import train
from whytree.errors import LimitError, WhytreeError
from whytree_training.files import unpacking
from whytree_training.files.reading import read_table
from whytree_training.options import Reading, default_name

FRAME = pl.DataFrame({"x": ["1", "2"], "y": ["é", "b"]})
CSV = FRAME.write_csv().encode()


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def read(path, **reading):
    return read_table(path, ["y"], Reading(**reading)).frame


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_table_is_read_by_its_own_suffix(tmp_path, suffix, module):
    forms = {"csv": CSV, "tsv": CSV.decode().encode("utf-16"), "json": FRAME.write_json().encode()}
    for inner, content in forms.items():
        (path := tmp_path / f"loans.{inner}.{suffix}").write_bytes(module.compress(content))
        assert read(path).equals(FRAME)
        assert default_name(path) == "loans"

    path.write_bytes(module.compress(CSV)[:-9])
    with pytest.raises(WhytreeError, match=rf"cannot be read as a \.{suffix} file"):
        read(path)


def test_a_zip_holds_one_table(tmp_path):
    FRAME.write_parquet(parquet := tmp_path / "t.parquet")
    FRAME.write_excel(book := tmp_path / "t.xlsx")
    extras = {"README.txt": b"Read me", "__MACOSX/._t.csv": b"\0", "folder/": b""}
    for name, content in {
        "t.csv": CSV,
        "t.parquet": parquet.read_bytes(),
        "t.xlsx": book.read_bytes(),
    }.items():
        assert read(zipped(tmp_path / "t.zip", {f"folder/{name}": content} | extras)).equals(FRAME)
    with pytest.raises(WhytreeError, match=r'2 files that could be the table \("a.csv", "b.csv"'):
        read(zipped(tmp_path / "t.zip", {"a.csv": CSV, "b.csv": CSV}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_byte_order_mark_tells_the_encoding(tmp_path, encoding):
    (path := tmp_path / "t.txt").write_bytes(("\ufeff" + CSV.decode()).encode(encoding))
    assert read(path).equals(FRAME)
    assert read(path, encoding="cp1252").equals(FRAME)


ARFF = """% Loans, 100% made up
@RELATION loans of 2024
@ATTRIBUTE 'loan grade' {1, 2, 'n/a'}
@attribute amount\tinteger [0,100]
@attribute code string
@attribute opened DATE "dd/MM/yyyy HH:mm"
@attribute y real
@data
1, 10.5, '7', "01/02/2024 10:00", 0
% a comment
2, ?, '8', ?, 1
'n/a', 30, '7', "03/02/2024 00:00", 1
{0 2, 2 '8', 3 "04/02/2024 00:00"}
"""


def test_arff_keeps_its_declared_types(tmp_path):
    (path := tmp_path / "t.arff").write_text(ARFF, newline="\r\n")
    trained = train(path, max_depth=1)
    grade, amount, code, opened = trained.model.description.columns
    assert (grade.name, grade.categories) == ("loan grade", ("1", "2", "n/a"))
    assert trained.training.data.cells[1].tolist()[::3] == [10.5, 0]
    assert (amount.kind, code.categories) == ("number", ("7", "8"))
    assert opened.write(opened.low) == "2024-02-01T10:00:00"
    assert trained.model.description.target.task == "regression"

    path.write_text(ARFF + "5%, 1, a, ?, 1\n")
    with pytest.raises(WhytreeError, match=r"not valid ARFF.*5%.*line 14"):
        train(path)


def test_arff_takes_comments_and_any_separator(tmp_path):
    (path := tmp_path / "t.arff").write_text(
        "@relation r\n@attribute day string % it's no date\n@attribute y {'5 % off' none} % deal\n"
        "@data\n2024-01-01\t'5 % off' % first\n2024-01-02 none\n2024-01-01 , none,\n"
    )
    assert read(path)["y"].to_list() == ["5 % off", "none", "none"]
    assert train(path).training.data.columns[0].kind == "category"


def test_what_expands_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "ALWAYS_ALLOWED_BYTES", 2**20)
    monkeypatch.setattr(unpacking, "ALWAYS_ALLOWED_CELLS", 2**10)
    monkeypatch.setattr(unpacking, "MOST_EXPANSION", 20)
    rows = b"x,y\n" + b"1,a\n" * 2**19
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(rows))
    zipped(tmp_path / "t.zip", {"t.csv": rows})
    pl.read_csv(rows).write_parquet(tmp_path / "t.parquet")
    (tmp_path / "t.jsonl").write_text("".join(f'{{"key{n}":1}}\n' for n in range(999)))
    attributes = "".join(f"@attribute a{n} real\n" for n in range(300))
    (tmp_path / "t.arff").write_text(f"@relation r\n{attributes}@data\n" + "{0 1}\n" * 999)
    zipped(tmp_path / "t.xlsx", {"xl/worksheets/sheet1.xml": b"<row/>" * 2**19})
    for name in ("t.csv.gz", "t.zip", "t.xlsx", "t.parquet", "t.jsonl", "t.arff"):
        with pytest.raises(LimitError, match="the limit for a file of its size"):
            read(tmp_path / name)


@pytest.mark.parametrize("corner", ["Z1048576", "XFD1048576"])
def test_a_stray_cell_in_a_far_corner_is_refused(tmp_path, corner):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        FRAME.write_excel(book, "Loans")
        stray = book.add_worksheet("Stray")
        stray.write("A1", "a")
        stray.write(corner, "b")
    with pytest.raises(
        LimitError, match=r'sheet "Stray", expands to more than 38\d MB.*stray cell'
    ):
        read(path)
    assert read(path, sheet="Loans").equals(FRAME)


def test_a_damaged_workbook_is_a_message(tmp_path):
    (path := tmp_path / "t.xlsx").write_bytes(CSV)
    with pytest.raises(WhytreeError, match="cannot be read as a workbook"):
        read(path)
