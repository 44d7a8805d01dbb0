"""Trains on one column of cells, and asks about it through each door."""

from datetime import date, timedelta

import pandas as pd
import polars as pl

from tests.support import as_csv, predictions, train
from whytree_training.commands import predict
from whytree_training.options import Reading

DAYS = [date(2023, 1, 3) + timedelta(17 * n) for n in range(40)]


def halves(cells):
    """Rows whose answer is whether the cell is in the later half."""
    return [
        {"x": cell, "y": "high" if 2 * n >= len(cells) else "low"} for n, cell in enumerate(cells)
    ]


def read(cells, **options):
    data = train(halves(cells), max_depth=1, **options).training.data
    return data.columns[0], data.cells[0], " ".join(data.notices)


def scored(tmp_path, trained, rows, **reading):
    (model := tmp_path / "model.onnx").write_bytes(trained.file)
    (table := tmp_path / "new.csv").write_text(as_csv(rows), "utf-8")
    predict.run(model, table, Reading(**reading), False, tmp_path / "out.csv")
    return pl.read_csv(tmp_path / "out.csv")["prediction"].to_list()


def answers_through_each_door(tmp_path, trained, rows):
    model = trained.model
    return [
        predictions(model, rows),
        [answer.prediction for answer in model.predict(rows)],
        [answer.prediction for answer in model.predict(pd.DataFrame(rows))],
        scored(tmp_path, trained, rows),
    ]
