"""Decides whether a column holds numbers, dates, text or categories.

It never retypes silently: doubt is an error with a remedy.
"""

import polars as pl

from whytree.errors import quoted
from whytree.model.columns import CategoryColumn, Column, TextColumn
from whytree.model.values import DecimalMark, tidy
from whytree_training.dataset.cells import Cells, factorize, filled_sample, missing_words
from whytree_training.dataset.date_columns import as_dates, declared_dates
from whytree_training.dataset.number_columns import as_numbers
from whytree_training.dataset.prose import is_prose
from whytree_training.dataset.versions import are_versions
from whytree_training.files.table import Table
from whytree_training.options import Reading


def infer_column(
    table: Table, header: str, mark: DecimalMark, reading: Reading
) -> tuple[Column, Cells]:
    """Returns a column of the kind that its cells show, and the cells read as that kind."""
    name = tidy(header)
    series = table.frame[header]
    if any(table.match(declared) == header for declared in reading.date):
        return declared_dates(table, header, factorize(series), reading)
    remedy = f"use --categorical {quoted(name)}"
    missing = missing_words(reading)
    numbers = as_numbers(table, header, mark, remedy, missing)
    if numbers is not None:
        return numbers

    cells = factorize(series)
    categories = CategoryColumn(name=name, missing=missing)
    is_nominal = table.declared and series.dtype == pl.Enum
    if is_nominal or are_versions(filled_sample(series, categories)):
        return categories, cells
    is_declared_text = table.declared and series.dtype == pl.Categorical
    dates = None if is_declared_text else as_dates(table, header, cells, reading, remedy)
    if dates is not None:
        return dates
    return (TextColumn(name=name) if is_prose(cells) else categories), cells
