"""A cell that is stored as a number means that number, whatever mark the text beside it has."""

import csv
import json

import pandas as pd
import pytest
import xlsxwriter

from tests.support import predictions, publish, train, whytree
from whytree.errors import WhytreeError
from whytree_training.dataset.dataset import build_dataset
from whytree_training.files.frames import table_from_frame
from whytree_training.files.reading import read_table
from whytree_training.options import Options

CELLS = [1.234, "2,5", "1.234", 0.5, "3,75", 7, "4,25", None]
NUMBERS = [1.234, 2.5, 1234, 0.5, 3.75, 7, 4.25]


def records(cells):
    return [{"x": cell, "y": "ab"[row % 2]} for row, cell in enumerate(cells)]


def write(path, cells):
    if path.suffix == ".json":
        path.write_text(json.dumps(records(cells)))
        return path
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        for row, record in enumerate(records(cells), 1):
            sheet.write_row(row, 0, record.values())
    return path


def read(folder, kind, cells, **options):
    options = Options(target="y", **options)
    if kind == "frame":
        table = table_from_frame(pd.DataFrame(records(cells)))
    else:
        table = read_table(write(folder / f"t.{kind}", cells), ["y"], options)
    return build_dataset(table, options).cells[0]


@pytest.mark.parametrize("decimal", ["comma", None])
@pytest.mark.parametrize("kind", ["json", "xlsx", "frame"])
def test_real_numbers_among_decimal_commas(tmp_path, kind, decimal):
    assert read(tmp_path, kind, CELLS, decimal=decimal)[:-1].tolist() == NUMBERS


@pytest.mark.parametrize("kind", ["json", "xlsx", "frame"])
def test_real_numbers_do_not_settle_the_mark_of_text(tmp_path, kind):
    with pytest.raises(WhytreeError, match=r'"1,234" could be 1234 or 1\.234'):
        read(tmp_path, kind, [1.5, 2.25, "1,234", 0.5])


@pytest.mark.parametrize("kind", ["json", "xlsx", "frame"])
def test_a_real_number_among_categories_keeps_its_point(tmp_path, kind):
    cells = read(tmp_path, kind, [1.5, "low", "high", "low"], decimal="comma")
    assert cells.cells() == ["1.5", "low", "high", "low"]


def test_the_model_answers_as_it_was_trained(tmp_path):
    cells = [1.234, "20,5", 1.125, "30,5", 1.375, "40,5"]
    model = train(write(tmp_path / "t.json", cells), decimal="comma", prune="none").model
    assert predictions(model, [{"x": 1.3}, {"x": "25,5"}, {"x": 1234}]) == ["a", "b", "b"]


def test_scoring_reads_real_numbers_as_training_does(tmp_path):
    publish(tmp_path, "m", train(records([1, 20, 2, 30, 3, 40]), prune="none"))
    done = whytree("predict", tmp_path / "m", write(tmp_path / "t.json", [1.234, "25,5"]))
    assert [row["prediction"] for row in csv.DictReader(done.stdout.splitlines())] == ["a", "b"]
