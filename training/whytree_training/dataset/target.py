"""Reads the column to predict, and decides its task and its classes."""

import re

import numpy as np
import polars as pl
from msgspec.structs import replace

from whytree.errors import WhytreeError, quoted
from whytree.model.columns import CategoryColumn, Floats, NumberColumn
from whytree.model.description import Label, Target
from whytree.model.values import (
    SYMBOLS,
    DecimalMark,
    as_text,
    fold,
    is_blank_word,
    plain,
    read_number,
    tidy,
)
from whytree_training.dataset.cells import as_texts, bare_numbers, factorize, is_empty, numbers
from whytree_training.dataset.describe import decimals, describe_categories
from whytree_training.dataset.number_columns import as_numbers
from whytree_training.files.table import Table
from whytree_training.wording import MOST_CLASSES_LISTED, listed

MAX_CLASSES = 1_000
MAX_INFERRED_CLASSES = 10  # whole numbers with more distinct values are a quantity
LARGEST_TARGET = 1e150  # its square still fits a float
_YES_AND_NO = [
    {"yes", "no"}, {"y", "n"}, {"true", "false"}, {"t", "f"}, {"positive", "negative"},
    {"ja", "nein"}, {"ja", "nee"}, {"oui", "non"}, {"si", "no"}, {"sí", "no"}, {"sì", "no"},
    {"sim", "não"}, {"да", "нет"}, {"ha", "yo'q"}, {"是", "否"}, {"예", "아니오"},
    {"نعم", "لا"},
]  # fmt: skip
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")


def read_target(
    table: Table,
    header: str,
    mark: DecimalMark,
    task: str | None,
    categorical: bool,
    missing: tuple[str, ...] = (),
) -> tuple[Target, Floats]:
    """Returns the target, and each row's number or position in the classes; NaN for a blank."""
    name = tidy(header)
    series = table.frame[header]
    if table.declared and series.dtype.is_numeric():
        task = task or "regression"
    found = None if categorical else _numbers_or_none(table, header, mark, task, missing)
    if is_empty(factorize(series) if found is None else found[1]):
        raise empty_target_error(table, name)

    if found is None:
        if task == "regression":
            raise _not_numbers_error(table, header, mark)
        classes, y = _classes_of_texts(name, series, missing, categorical or table.declared)
    else:
        column, values = found
        if task == "regression" or (task is None and _is_quantity(values)):
            return _regression_target(table, header, column, values), values
        if column.symbol in SYMBOLS:
            classes, y = _classes_of_numbers(values)
        else:  # a class such as "36 months" keeps its name
            texts = as_texts(series).set(pl.Series(np.isnan(values)), None)
            classes, y = _classes_of_texts(name, texts)

    if not classes:
        raise empty_target_error(table, name)
    if len(classes) > MAX_CLASSES:
        raise WhytreeError(
            f"{table.source}: {quoted(name)} has {len(classes):,} values; "
            f"the limit is {MAX_CLASSES:,} classes. Check --target and --task."
        )
    return Target(name=name, classes=tuple(classes), missing=missing), y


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
        y = _known_numbers(series, mark, target)
        expected = "a number below 1e150"
    wrong_rows = np.flatnonzero(np.abs(y) > LARGEST_TARGET)
    if len(wrong_rows):
        row = int(wrong_rows[0])
        problem = f"{quoted(series[row])} is not {expected}."
        raise table.error(row, header, f"{problem} Correct or empty the cell.")
    return y


def empty_target_error(table: Table, name: str) -> WhytreeError:
    """Returns the error for a table whose target is blank in every row."""
    return WhytreeError(f"{table.source} has no rows with a value in {quoted(name)}.")


def _known_numbers(series: pl.Series, mark: DecimalMark, target: Target) -> Floats:
    """Returns the cells' numbers in the target's unit, with infinity for any other cell."""
    if not target.symbol:
        return bare_numbers(series, mark, target.missing)
    column = NumberColumn(
        name=target.name,
        mark=mark,
        symbol=target.symbol,
        duration=target.duration,
        missing=target.missing,
    )
    return numbers(series, column)


def _known_class(target: Target, text: str, mark: DecimalMark) -> float:
    """Returns a cell's position among the classes, NaN for a blank, or infinity for any other."""
    if CategoryColumn(name=target.name, missing=target.missing).is_blank(text):
        return np.nan
    position = class_position(target, text, mark)
    if position is not None:
        return position
    return np.nan if is_blank_word(text) else np.inf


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
    table: Table, header: str, mark: DecimalMark, task: str | None, missing: tuple[str, ...]
) -> tuple[NumberColumn, Floats] | None:
    """Returns the target as numbers if it has only those. Classes may mix numbers and words."""
    try:
        return as_numbers(table, header, mark, "use --task classification", missing)
    except WhytreeError:
        if task == "classification":
            return None
        raise


def _is_quantity(values: Floats) -> bool:
    """Returns whether numbers are a quantity: not two values, nor a few whole ones that repeat."""
    present = values[~np.isnan(values)]
    distinct = np.unique(present)
    few_and_repeated = len(distinct) <= min(MAX_INFERRED_CLASSES, len(present) / 2)
    are_labels = few_and_repeated and decimals(distinct) == 0
    return len(distinct) > 2 and not are_labels


def _regression_target(table: Table, header: str, column: NumberColumn, values: Floats) -> Target:
    """Returns a target of numbers, unless one is too large to learn from."""
    row = int(np.nanargmax(np.abs(values)))
    if abs(values[row]) > LARGEST_TARGET:
        raise table.error(row, header, "a target must be below 1e150. Rescale it.")
    return Target(
        name=column.name,
        decimals=decimals(values[~np.isnan(values)]),
        symbol="" if column.symbol in SYMBOLS else column.symbol,
        duration=column.duration,
        missing=column.missing,
    )


def _classes_of_numbers(values: Floats) -> tuple[list[Label], Floats]:
    """Returns the distinct numbers as classes, and each row's position among them."""
    is_blank = np.isnan(values)
    distinct = np.unique(values[~is_blank])
    classes: list[Label] = distinct.tolist()
    if decimals(distinct) == 0:
        classes = [plain(number) for number in distinct.tolist()]
    return classes, np.where(is_blank, np.nan, np.searchsorted(distinct, values))


def _classes_of_texts(
    name: str, series: pl.Series, missing: tuple[str, ...] = (), as_spelt: bool = True
) -> tuple[list[Label], Floats]:
    """Returns the column's categories as classes, and each row's position among them.

    Beside yes and no, NA is no class unless the cells are taken `as_spelt`. Beside others, it may
    be North America.
    """
    cells = factorize(series)
    column = describe_categories(CategoryColumn(name=name, missing=missing), cells)
    blanks = [fold(category) for category in column.categories if is_blank_word(category)]
    answers = set(map(fold, column.categories)).difference(blanks)
    if blanks and not as_spelt and answers in _YES_AND_NO:
        column = describe_categories(CategoryColumn(name=name, missing=(*missing, *blanks)), cells)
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
