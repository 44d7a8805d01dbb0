"""The column to predict: its task, and its classes."""

import re

import numpy as np

from whytree.errors import WhytreeError, quoted
from whytree.model.columns import CategoryColumn, Floats
from whytree.model.description import Label, Target
from whytree.model.values import DecimalMark, as_text, plain, read_number, tidy
from whytree_training.dataset.cells import factorize
from whytree_training.dataset.describe import decimals, describe_categories
from whytree_training.dataset.kinds import as_numbers, is_empty
from whytree_training.files.table import Table

MAX_CLASSES = 1_000
MAX_INFERRED_CLASSES = 10  # whole numbers with more distinct values are a quantity


def read_target(
    table: Table, header: str, mark: DecimalMark, task: str | None, categorical: bool
) -> tuple[Target, Floats]:
    name, series = tidy(header), table.frame[header]
    try:
        found = (
            None if categorical else as_numbers(table, header, mark, "use --task classification")
        )
    except WhytreeError:
        if task != "classification":
            raise
        found = None
    y = found[1] if found else None
    if is_empty(factorize(series) if y is None else y):
        raise WhytreeError(f"{table.source} has no rows with a value in {quoted(name)}.")

    classes: list[Label]
    if y is not None:
        present = y[~np.isnan(y)]
        distinct = np.unique(present)
        labels = (
            len(distinct) <= min(MAX_INFERRED_CLASSES, len(present) / 2) and decimals(distinct) == 0
        )
        if task == "regression" or (task is None and len(distinct) > 2 and not labels):
            if np.abs(distinct).max() > 1e150:
                raise table.error(
                    int(np.nanargmax(np.abs(y))),
                    header,
                    "a target must be below 1e150. Rescale it.",
                )
            return Target(name=name, decimals=decimals(distinct)), y
        classes = list(
            map(plain, distinct.tolist()) if decimals(distinct) == 0 else distinct.tolist()
        )
        y = np.where(np.isnan(y), np.nan, np.searchsorted(distinct, y))
    elif task == "regression":
        row = next(
            (n for n, cell in enumerate(series) if read_number(as_text(cell), mark) is None), 0
        )
        raise table.error(
            row, header, f"--task regression needs numbers, got {quoted(series[row])}."
        )
    else:
        cells = factorize(series)
        column = describe_categories(CategoryColumn(name=name), cells)
        truths = all(category.casefold() in ("true", "false") for category in column.categories)
        classes = [
            category.casefold() == "true" if truths else category for category in column.categories
        ]
        if all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", category) for category in column.categories):
            classes = list(map(int, column.categories))
        y = cells.read(column)
    if len(classes) > MAX_CLASSES:
        raise WhytreeError(
            f"{table.source}: {quoted(name)} has {len(classes):,} values; the limit is {MAX_CLASSES:,} classes. "
            "Check --target and --task."
        )
    return Target(name=name, classes=tuple(classes)), y
