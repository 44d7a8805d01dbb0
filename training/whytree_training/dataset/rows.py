"""Finds the rows of a table that count: those with a target, and with a weight above 0."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from whytree.errors import WhytreeError, quoted
from whytree.model.columns import Floats
from whytree.model.description import Target
from whytree.model.values import DecimalMark, as_text, tidy
from whytree_training.dataset.side_columns import read_weights, refuse_blanks
from whytree_training.files.table import Table
from whytree_training.wording import counted


class CountedRows(NamedTuple):
    """The rows that count, and notices of those that do not."""

    table: Table
    target: Target
    y: Floats
    weights: Floats | None
    notices: list[str]


def counted_rows(
    table: Table,
    read_target: Callable[[Table], tuple[Target, Floats]],
    weight_header: str | None,
    marks: dict[str, DecimalMark],
) -> CountedRows:
    """Returns the rows that count. `read_target` gives NaN for a row that has no target."""
    if weight_header is None:
        return _with_target(table, *read_target(table), weights=None)

    weights = read_weights(table, weight_header, marks.get(weight_header, "."))
    weighty_rows = np.flatnonzero(weights != 0)
    if not (weights > 0).any():
        raise WhytreeError(f"{table.source} has no row with a {quoted(weight_header)} above 0.")
    weighty = table.keep(weighty_rows)
    rows = _with_target(weighty, *read_target(weighty), weights[weighty_rows])
    assert rows.weights is not None
    refuse_blanks(rows.table, weight_header, np.isnan(rows.weights), "--weight")
    notices = _left_out(len(weights) - len(weighty_rows), f"whose {tidy(weight_header)} is 0")
    # Only their proportions matter, and these can be summed without overflow.
    return rows._replace(weights=rows.weights / rows.weights.max(), notices=notices + rows.notices)


def _with_target(table: Table, target: Target, y: Floats, weights: Floats | None) -> CountedRows:
    """Returns the rows that have a target. Wholly empty rows go without a notice."""
    is_blank = np.isnan(y)
    if not is_blank.any():
        return CountedRows(table, target, y, weights, [])
    left_out = table.keep(np.flatnonzero(is_blank)).frame
    count = sum(any(tidy(as_text(cell)) for cell in row) for row in left_out.iter_rows())
    notices = _left_out(count, f"with no {target.name} (the target)")
    kept = np.flatnonzero(~is_blank)
    kept_weights = None if weights is None else weights[kept]
    return CountedRows(table.keep(kept), target, y[kept], kept_weights, notices)


def _left_out(count: int, reason: str) -> list[str]:
    """Returns the notice that this many rows were left out, if any were."""
    if not count:
        return []
    return [f"Left out {counted(count, 'row')} {reason}."]
