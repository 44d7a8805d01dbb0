"""Picks from the caller's sample the columns that a model takes, and its target."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from whytree.errors import WhytreeError, quoted
from whytree.model.values import as_text
from whytree_training.importers.scikit_learn.sample import (
    Sample,
    is_blank,
    is_list_of_records,
    object_array,
)
from whytree_training.importers.source_ensemble import SourceEnsemble
from whytree_training.wording import counted, listed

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
        has_equal_value = any(cell in known for cell in cells if isinstance(cell, bool))  # as 0, 1
        if found and expected and set(found).isdisjoint(expected) and not has_equal_value:
            raise WhytreeError(
                f"The model knows {sample.names[feature]} as {listed(expected, MOST_NAMES_LISTED)}"
                f", but the sample has {listed(found, MOST_NAMES_LISTED)}. Give the column as the "
                "model was fitted on it: as codes, if the model knows only those."
            )


def check_blank_categories(source: SourceEnsemble, names: Sequence[str]) -> None:
    """Raises if a split tells a category such as "" from a missing value. `names` are by feature.

    A request cannot say which of the two it means, and nor can a CSV file.
    """
    blank_codes = {
        feature: [code for code, value in enumerate(known) if is_blank(value)]
        for feature, known in source.categories.items()
    }
    for tree in source.trees:
        for node, left_codes in tree.left_codes.items():
            feature = int(tree.features[node])
            ways = {code in left_codes for code in blank_codes[feature]}
            if ways - {bool(tree.missing_left[node])}:
                raise WhytreeError(
                    f"The model tells empty text in {names[feature]} from a missing value, but "
                    "whytree reads both as blank. Make those cells missing, or give them a name "
                    'such as "unknown", and fit again.'
                )


def _check_count(names: list[str], count: int) -> None:
    """Raises unless the sample has as many columns as the model takes."""
    if len(names) != count:
        raise WhytreeError(
            f"The model takes {counted(count, 'column')} by position, but the sample has "
            f"{len(names):,} ({listed(names, MOST_NAMES_LISTED)}). Give only the model's columns, "
            "in its order, and name any target among them as the target."
        )
