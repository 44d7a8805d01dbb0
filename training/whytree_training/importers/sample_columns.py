"""Picks from the caller's sample the columns that a model takes, and its target."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from whytree.errors import WhytreeError, quoted
from whytree.model.values import as_text
from whytree_training.dataset.dataset import listed
from whytree_training.importers.scikit_learn.sample import (
    Sample,
    is_blank,
    is_list_of_records,
    object_array,
)

MOST_NAMES_LISTED = 12


def target_values(whole: Sample, target: str | None) -> np.ndarray | None:
    """Returns the target's cells, if the sample has that column."""
    return whole.columns[whole.names.index(target)] if target in whole.names else None


def input_rows(
    whole: Sample, names: Sequence[Any] | None, count: int | None, target: str | None
) -> Any:
    """Returns the sample with only the model's columns, in the order that it was fitted with.

    A model that was fitted on an array has no `names`, and one on records has no `count` either.
    """
    rows = whole.original
    if count is None:
        return rows
    if is_list_of_records(rows):
        rows = pl.DataFrame(rows, infer_schema_length=None, strict=False)
    if isinstance(rows, np.ndarray):
        _check_count(whole.names, count)
        return rows

    key_of_name = dict(zip(whole.names, rows.columns, strict=True))
    if names is None:
        wanted = [name for name in whole.names if name != target]
        _check_count(wanted, count)
    else:
        wanted = list(map(str, names))
        absent = [quoted(name) for name in wanted if name not in key_of_name]
        if absent:
            raise WhytreeError(
                f"The model takes {listed(absent, MOST_NAMES_LISTED)}, which the sample does not "
                f"have. Its columns are {listed(whole.names, MOST_NAMES_LISTED)}."
            )
    return rows[[key_of_name[name] for name in wanted]]


def check_categories(sample: Sample, categories: Mapping[int, Sequence[Any]]) -> None:
    """Raises if a column has none of the categories that the model knows for that feature.

    The model would take every value for an unseen one, and answer without complaint.
    """
    for feature, known in categories.items():
        cells = object_array(sample.columns[feature].tolist())
        found = list(dict.fromkeys(as_text(cell) for cell in cells if not is_blank(cell)))
        expected = [as_text(value) for value in known]
        if found and expected and set(found).isdisjoint(expected):
            raise WhytreeError(
                f"The model knows {sample.names[feature]} as {listed(expected, MOST_NAMES_LISTED)}"
                f", but the sample has {listed(found, MOST_NAMES_LISTED)}. Give the column as the "
                "model was fitted on it: as codes, if the model knows only those."
            )


def _check_count(names: list[str], count: int) -> None:
    """Raises unless the sample has as many columns as the model takes."""
    if len(names) != count:
        raise WhytreeError(
            f"The model takes {count:,} columns by position, but the sample has {len(names):,} "
            f"({listed(names, MOST_NAMES_LISTED)}). Give only the model's columns, in its order, "
            "and name any target among them as the target."
        )
