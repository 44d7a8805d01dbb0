"""Reads the column to predict, and decides its task and its classes."""

import re

import numpy as np
import polars as pl
from msgspec.structs import replace

from whytree.errors import WhytreeError, quoted
from whytree.model.columns import CategoryColumn, Floats
from whytree.model.description import Label, Target
from whytree.model.values import BLANK_WORDS, DecimalMark, as_text, fold, plain, read_number, tidy
from whytree_training.dataset.cells import bare_numbers, factorize
from whytree_training.dataset.describe import decimals, describe_categories
from whytree_training.dataset.kinds import is_empty
from whytree_training.dataset.listing import MOST_CLASSES_LISTED, listed
from whytree_training.dataset.number_columns import as_numbers
from whytree_training.files.table import Table

MAX_CLASSES = 1_000
MAX_INFERRED_CLASSES = 10  # whole numbers with more distinct values are a quantity
LARGEST_TARGET = 1e150  # its square still fits a float
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")


def read_target(
    table: Table, header: str, mark: DecimalMark, task: str | None, categorical: bool
) -> tuple[Target, Floats]:
    """Returns the target, and each row's number or position in the classes; NaN for a blank."""
    name = tidy(header)
    series = table.frame[header]
    values = None if categorical else _numbers_or_none(table, header, mark, task)
    if is_empty(factorize(series) if values is None else values):
        raise WhytreeError(f"{table.source} has no rows with a value in {quoted(name)}.")

    if values is None:
        if task == "regression":
            raise _not_numbers_error(table, header, mark)
        classes, y = _classes_of_texts(name, series)
    elif task == "regression" or (task is None and _is_quantity(values)):
        return _regression_target(table, header, values), values
    else:
        classes, y = _classes_of_numbers(values)

    if len(classes) > MAX_CLASSES:
        raise WhytreeError(
            f"{table.source}: {quoted(name)} has {len(classes):,} values; "
            f"the limit is {MAX_CLASSES:,} classes. Check --target and --task."
        )
    return Target(name=name, classes=tuple(classes)), y


def read_known_target(table: Table, header: str, mark: DecimalMark, target: Target) -> Floats:
    """Returns each row's number or position in a model's classes; NaN for a blank."""
    series = table.with_decimal_mark(header, mark)
    if target.classes:
        cells = factorize(series)
        positions = [_known_class(target, str(cell), mark) for cell in cells.distinct]
        y = np.array(positions, float)[cells.positions]
        known = listed(target.keys, MOST_CLASSES_LISTED)
        expected = f"one of the model's classes, which are {known}"
    else:
        y = bare_numbers(series, mark)
        expected = "a number below 1e150"
    wrong_rows = np.flatnonzero(np.abs(y) > LARGEST_TARGET)
    if len(wrong_rows):
        row = int(wrong_rows[0])
        problem = f"{quoted(series[row])} is not {expected}."
        raise table.error(row, header, f"{problem} Correct or empty the cell.")
    return y


def _known_class(target: Target, text: str, mark: DecimalMark) -> float:
    """Returns a cell's position among the classes, NaN for a blank, or infinity for any other."""
    position = class_position(target, text, mark)
    if position is not None:
        return position
    return np.nan if fold(text) in BLANK_WORDS else np.inf


def with_positive(
    target: Target, y: Floats, named: str | None, weights: Floats | None = None
) -> Target:
    """Returns a target of two classes with its positive one: that named, or else the rarer."""
    if len(target.classes) != 2:
        if named is not None:
            found = f"has {len(target.classes)}" if target.classes else "is a number"
            raise WhytreeError(f"--positive needs two classes, but {target.name} {found}.")
        return target
    if named is None:
        first_rows, second_rows = np.bincount(y.astype(np.intp), weights, minlength=2)
        return replace(target, positive=int(second_rows <= first_rows))
    position = class_position(target, named)
    if position is None:
        raise WhytreeError(
            f"--positive names {quoted(named)}, which {target.name} does not have. "
            f"Its classes are {', '.join(target.keys)}."
        )
    return replace(target, positive=position)


def class_position(target: Target, text: str, mark: DecimalMark = ".") -> int | None:
    """Returns the position of the class that is written so, allowing for case and 1.0 for 1."""
    spelling = tidy(text)
    if spelling in target.keys:
        return target.keys.index(spelling)
    number = read_number(spelling, mark)
    for position, label in enumerate(target.classes):
        if fold(as_text(label)) == fold(spelling) or label == number:
            return position
    return None


def _numbers_or_none(
    table: Table, header: str, mark: DecimalMark, task: str | None
) -> Floats | None:
    """Returns the target's numbers if it has only those. Classes may mix numbers and words."""
    try:
        found = as_numbers(table, header, mark, "use --task classification")
    except WhytreeError:
        if task == "classification":
            return None
        raise
    if found is None:
        return None
    _, values = found
    return values


def _is_quantity(values: Floats) -> bool:
    """Returns whether numbers are a quantity: not two values, nor a few whole ones that repeat."""
    present = values[~np.isnan(values)]
    distinct = np.unique(present)
    few_and_repeated = len(distinct) <= min(MAX_INFERRED_CLASSES, len(present) / 2)
    are_labels = few_and_repeated and decimals(distinct) == 0
    return len(distinct) > 2 and not are_labels


def _regression_target(table: Table, header: str, values: Floats) -> Target:
    """Returns a target of numbers, unless one is too large to learn from."""
    row = int(np.nanargmax(np.abs(values)))
    if abs(values[row]) > LARGEST_TARGET:
        raise table.error(row, header, "a target must be below 1e150. Rescale it.")
    return Target(name=tidy(header), decimals=decimals(values[~np.isnan(values)]))


def _classes_of_numbers(values: Floats) -> tuple[list[Label], Floats]:
    """Returns the distinct numbers as classes, and each row's position among them."""
    is_blank = np.isnan(values)
    distinct = np.unique(values[~is_blank])
    classes: list[Label] = distinct.tolist()
    if decimals(distinct) == 0:
        classes = [plain(number) for number in distinct.tolist()]
    return classes, np.where(is_blank, np.nan, np.searchsorted(distinct, values))


def _classes_of_texts(name: str, series: pl.Series) -> tuple[list[Label], Floats]:
    """Returns the column's categories as classes, and each row's position among them."""
    cells = factorize(series)
    column = describe_categories(CategoryColumn(name=name), cells)
    return _as_labels(column.categories), cells.read(column)


def _as_labels(categories: tuple[str, ...]) -> list[Label]:
    """Returns the categories as integers or booleans if all are one of those, or else as text."""
    if all(_PLAIN_INTEGER.fullmatch(category) for category in categories):
        return [int(category) for category in categories]
    if all(category.casefold() in ("true", "false") for category in categories):
        return [category.casefold() == "true" for category in categories]
    return list(categories)


def _not_numbers_error(table: Table, header: str, mark: DecimalMark) -> WhytreeError:
    """Returns the error for --task regression on words, which points at the first of them."""
    series = table.with_decimal_mark(header, mark)
    word_rows = (row for row, cell in enumerate(series) if read_number(as_text(cell), mark) is None)
    row = next(word_rows, 0)
    return table.error(row, header, f"--task regression needs numbers, got {quoted(series[row])}.")
