"""`whytree_training.train`: the command's work, from Python."""

import logging
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import whytree_training
from tests.support import DEMO_TABLE, rules, whytree
from whytree.errors import WhytreeError
from whytree.inference.model import Model
from whytree.store import repository
from whytree_training import train

ROWS = [{"Age": age * 7 % 40, "y": "old" if age * 7 % 40 > 20 else "young"} for age in range(40)]


@pytest.fixture(scope="module")
def loans(tmp_path_factory):
    """A CSV with numbers, categories, booleans, dates and blanks, and the command's model of it."""
    folder = tmp_path_factory.mktemp("loans")
    frame = (
        pl.read_csv(DEMO_TABLE)
        .head(600)
        .with_columns(
            Price=pl.col("Price") / 8,
            Records=pl.col("Records") == "yes",
            Seniority=pl.date(2020 - pl.col("Seniority"), 1, 1),
        )
    )
    frame.write_csv(folder / "loans.csv")
    flags = ["--target", "Status", "--algorithm", "cart", "--prune", "none", "--max-leaves", 24]
    done = whytree("train", "loans.csv", *flags, cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / "loans.csv", Model.open(folder / "models/loans/1/model.onnx")


@pytest.mark.parametrize(
    "read",
    [
        str,
        pd.read_csv,
        lambda path: pd.read_csv(path, parse_dates=["Seniority"]).convert_dtypes(),
        lambda path: pd.read_csv(path, dtype={"Job": "category", "Price": "float32"}),
        lambda path: pl.read_csv(path, try_parse_dates=True),
        lambda path: pl.read_csv(path).to_dicts(),
    ],
    ids=["path", "pandas", "nullable", "narrow", "polars", "dicts"],
)
def test_a_frame_gives_the_rules_of_its_csv(loans, read, tmp_path):
    table, expected = loans
    options = {"algorithm": "cart", "prune": "none", "max_leaves": 24}
    path = train(read(table), target="Status", name="loans", models=tmp_path, **options)
    assert path == tmp_path / "loans" / "1" / "model.onnx"
    model = Model.open(path)
    assert len(rules(model)) > 10
    assert rules(model) == rules(expected)
    assert model.description.columns == expected.description.columns


def test_notices_are_logged_and_reported_but_not_printed(tmp_path, capfd, caplog):
    rows = [row | {"note": None} for row in ROWS]
    with caplog.at_level(logging.INFO, "whytree"):
        path = train(rows, target="y", models=str(tmp_path), algorithm="cart")
    notice = "Left out note: it is empty."
    assert ("whytree", logging.INFO, notice) in caplog.record_tuples
    assert notice in path.with_name("report.html").read_text("utf-8")
    assert capfd.readouterr() == ("", "")


def test_a_later_version_is_live_only_if_promoted(tmp_path):
    live = []
    for promote in (False, False, True):
        train(ROWS, target="y", models=tmp_path, promote=promote, algorithm="cart")
        live.append(repository.live_version(tmp_path / "y"))
    assert live == [1, 1, 3]


def test_options_take_the_forms_that_python_callers_use(tmp_path):
    config = tmp_path / "config.toml"
    config.write_text('[columns.Age]\nunit = "years"')
    frame = pd.DataFrame(ROWS).rename(columns={"y": 0}).assign(Agent=1, Other=2)
    path = train(
        frame,
        target=0,
        models=tmp_path,
        algorithm="cart",
        ignore="Agent",
        keep=frame.columns[:1],
        config=str(config),
        max_leaves=np.int64(2),
        max_depth=None,
        holdout=0,
    )
    columns = Model.open(path).description.columns
    assert [(column.name, column.unit) for column in columns] == [("Age", "years"), ("Other", "")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_leafs": 3}, 'no option "max_leafs". Did you mean "max_leaves"'),
        ({"model": "m"}, 'Did you mean "models"'),
        ({"algorithm": "nope"}, 'cannot be "nope". Choose from: auto, cart'),
        ({"algorithm": "C4.5"}, 'Did you mean "c45"'),
        ({"max_leaves": "8"}, "max_leaves must be a whole number"),
        ({"max_leaves": 2.5}, "max_leaves must be a whole number"),
        ({"max_leaves": True}, "max_leaves must be a whole number"),
        ({"max_leaves": 0}, "at least 1"),
        ({"config": {"language": "de"}}, "config must be a path"),
        ({"target": None}, "Name the column to predict"),
        ({"target": ["y"]}, "target takes a column's name"),
        ({"promote": "no"}, "promote must be True or False"),
        ({"name": "../up"}, "cannot name a model"),
    ],
)
def test_a_wrong_option_is_a_clear_error(tmp_path, options, message):
    with pytest.raises(WhytreeError, match=message):
        train(ROWS, **{"target": "y", "models": tmp_path} | options)
    assert list(tmp_path.iterdir()) == []


def test_the_public_names_are_listed_and_need_the_extra(monkeypatch):
    assert {"train", "export"} <= set(dir(whytree_training))
    assert not hasattr(whytree_training, "trian")
    monkeypatch.setitem(sys.modules, "numba", None)
    for name in whytree_training.__all__:
        with pytest.raises(ImportError, match=f"{name} needs the train extra"):
            getattr(whytree_training, name)


UNTOUCHED = """
import csv, gc, logging, signal, warnings
import numpy, polars, scipy.sparse, sklearn.ensemble, xlsxwriter  # some add filters of their own

def state():
    loggers = [logging.getLogger(name) for name in ("", "whytree")]
    return (
        (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        [(log.getEffectiveLevel(), log.handlers[:], log.filters[:]) for log in loggers],
        [signal.getsignal(number) for number in signal.valid_signals()],
        warnings.filters[:],
        csv.field_size_limit(),
    )

rows = [[n % 7, None, "ab"[n % 7 > 3]] for n in range(40)]
with xlsxwriter.Workbook("t.xlsx") as book:
    sheet = book.add_worksheet()
    for number, row in enumerate([["x", "empty", "y"], *rows]):
        sheet.write_row(number, 0, row)
with open("t.csv", "w") as file:  # the empty line calls for Python's reader
    file.write("x,long,y\\n\\n1," + "w" * 200_000 + ",a\\n2,,b\\n")

before = state()
from whytree_training import train
train("t.xlsx", target="y")
train("t.csv", target="y", ignore="long", algorithm="cart")
assert state() == before, [(old, new) for old, new in zip(before, state()) if old != new]
"""


@pytest.mark.slow
def test_the_callers_process_is_left_as_it_was(tmp_path):
    command = [sys.executable, "-c", UNTOUCHED]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("command", ["train", "study"])
def test_help_groups_the_options(command):
    text = whytree(command, "--help").stdout
    order = ["What to predict", "--target", "Where to save it", "--models", "Size of the tree"]
    order += ["--max-leaves", "Reading the table", "--encoding"]
    assert sorted(order, key=text.rindex) == order


def test_a_count_of_one_is_singular(tmp_path, caplog):
    with caplog.at_level(logging.INFO, "whytree"):
        path = train(ROWS, target="y", models=tmp_path, test=ROWS[:1], max_leaves=1)
    assert "Tree: 1 leaf, depth 0" in caplog.text
    assert "Held-out score on 1 row:" in caplog.text
    report = path.with_name("report.html").read_text("utf-8")
    assert not re.search(r"\b1 (held-out )?(rows|rules|leaves)", caplog.text + report)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "z"}, 'has no column "z" for `target`.'),
        ({"max_leaves": 0}, "`max_leaves` must be at least 1"),
        ({"target": "Age", "algorithm": "c45"}, '`algorithm="c45"` does not apply'),
        ({"ignore": "a --seed b"}, 'no column "a --seed b" for `ignore`.'),
        ({"time": "Age", "group": "y"}, "`time` and `group` cannot both hold"),
        ({"holdout": 0.5, "test": ROWS}, "`test` and `holdout` both say"),
    ],
)
def test_errors_name_keywords_and_not_flags(tmp_path, options, message):
    with pytest.raises(WhytreeError, match=re.escape(message)):
        train(ROWS, **{"target": "y", "models": tmp_path} | options)


def test_a_test_frame_is_not_told_to_hold_out_the_latest_rows(tmp_path, caplog):
    days = pd.date_range("2024-01-01", periods=60)
    frame = pd.DataFrame({"day": days, "y": days > "2024-01-30"})
    with caplog.at_level(logging.INFO, "whytree"):
        train(frame, target="y", models=tmp_path, test=frame, algorithm="cart")
    assert "To predict later rows, trust this score." in caplog.text
