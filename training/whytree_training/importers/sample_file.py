"""Turns a table from a file back into the kind of frame that a model was fitted on."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl

from whytree.model.description import Label
from whytree.model.values import SYMBOLS, DecimalMark
from whytree_training.dataset.conventions import decimal_marks
from whytree_training.dataset.footer import without_footer
from whytree_training.dataset.number_columns import as_numbers
from whytree_training.files.python_values import EXACT_INTEGER_LIMIT
from whytree_training.files.table import Table
from whytree_training.importers.boosters import read_booster
from whytree_training.importers.source_ensemble import SourceEnsemble
from whytree_training.options import Reading

_BOOLEANS = {"true": True, "false": False}
# pandas reads these as blanks. Others, such as "?" and "none", reached the model as categories.
_BLANKS = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None")


def columns_of(table: Table) -> dict[str, np.ndarray]:
    """Returns the table's cells as the file has them, by header."""
    return {column.name: column.to_numpy() for column in table.frame}


def sample_for(
    fitted: Any, table: Table, target: str | None, reading: Reading
) -> tuple[Any, list[str]]:
    """Returns a frame of the model's columns and the target, and notices of rows left out.

    `target` is the target's header in the table.
    """
    cells = columns_of(table)
    is_bare = isinstance(fitted, SourceEnsemble)
    source = fitted if is_bare else read_booster(fitted, list(cells), list(cells.values()))
    headers = _input_headers(fitted, source, table, target)
    categories = {
        name: source.categories[feature]
        for feature, name in enumerate(headers)
        if source and feature in source.categories
    }
    if target is not None:
        headers[target] = target

    marks = decimal_marks(table, headers.values(), reading)
    table = without_footer(table, marks)
    columns = {
        name: _typed(table, header, marks.get(header, "."), categories.get(name, ()))
        for name, header in headers.items()
    }
    if target is not None:
        class_count = source.class_count if source else len(getattr(fitted, "classes_", ()))
        columns[target] = _with_every_class(columns[target], table.frame[target], class_count)
    frame = pl.DataFrame(columns)
    if is_bare or not find_spec("pandas"):
        return frame, list(table.notices)
    return _as_pandas(frame, list(categories)), list(table.notices)


def _input_headers(
    fitted: Any, source: SourceEnsemble | None, table: Table, target: str | None
) -> dict[str, str]:
    """Returns the table's header for each input, by the model's name for it and in its order."""
    names = source.feature_names if source else getattr(fitted, "feature_names_in_", None)
    if names is None:  # it was fitted on an array
        return {header: header for header in table.frame.columns if header != target}
    return {name: table.find(name, "that the model needs") for name in map(str, names)}


def _typed(table: Table, header: str, mark: DecimalMark, categories: Sequence[Label]) -> pl.Series:
    """Returns a column as numbers, booleans or text. Categories that are text stay so."""
    if any(isinstance(category, str) for category in categories):
        texts = table.frame[header].cast(pl.String)
        is_known = texts.is_in([str(category) for category in categories]).fill_null(False)
        return _with_blanks(texts.zip_with(is_known, texts.str.strip_chars()), kept=categories)
    read = as_numbers(table, header, mark, "call export on the frame itself")
    if read is not None and read[0].symbol in SYMBOLS:  # a model was fitted on 36 months as text
        _, values = read
        are_whole = (values == np.round(values)) & (np.abs(values) < EXACT_INTEGER_LIMIT)
        return pl.Series(values.astype(int) if are_whole.all() else values)
    if table.frame[header].dtype != pl.String:
        return table.frame[header]

    texts = _with_blanks(table.frame[header], kept=())
    if texts.is_null().all():
        return pl.Series(np.full(len(texts), np.nan))
    booleans = texts.str.to_lowercase().replace_strict(_BOOLEANS, default=None)
    return booleans if booleans.null_count() == texts.null_count() else texts


def _with_every_class(typed: pl.Series, cells: pl.Series, class_count: int) -> pl.Series:
    """Returns a target of text with words such as None as classes, if the model has that many."""
    if typed.dtype != pl.String:
        return typed
    written = _with_blanks(cells, kept=[word for word in _BLANKS if word])
    return written if written.drop_nulls().n_unique() == class_count else typed


def _with_blanks(column: pl.Series, kept: Sequence[Label]) -> pl.Series:
    """Returns a column as text, with nulls for words such as NA, but for those to be kept."""
    texts = column.cast(pl.String)
    blanks = [word for word in _BLANKS if word not in kept]
    return texts.set(texts.is_in(blanks).fill_null(False), None)


def _as_pandas(frame: pl.DataFrame, categorical: list[str]) -> Any:
    """Returns a pandas frame, which is what most pickled models expect."""
    import pandas as pd  # not a dependency

    converted = pd.DataFrame({column.name: column.to_numpy() for column in frame})
    return converted.astype(dict.fromkeys(categorical, "category"))
