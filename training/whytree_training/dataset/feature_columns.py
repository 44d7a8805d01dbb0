"""Gives each column to learn from its kind, and leaves out those not worth learning from."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import polars as pl
from msgspec.structs import replace

from whytree.model.columns import CategoryColumn, Column, TextColumn
from whytree.model.values import DecimalMark, tidy
from whytree_training.dataset.cells import Cells, factorize, is_empty, missing_words
from whytree_training.dataset.config import ColumnConfig, configure_column
from whytree_training.dataset.identifiers import why_identifier, why_uninformative
from whytree_training.dataset.kinds import infer_column
from whytree_training.dataset.reading_notices import reading_notices
from whytree_training.dataset.roles import ColumnRoles
from whytree_training.files.table import Table
from whytree_training.options import Options


@dataclass(frozen=True)
class TypedColumns:
    """The columns to learn from and their cells, both by header, in the table's order."""

    columns: dict[str, Column]
    cells: dict[str, Cells]
    notices: list[str]
    """How cells were read, and which columns were left out."""


def type_columns(
    table: Table,
    roles: ColumnRoles,
    marks: dict[str, DecimalMark],
    options: Options,
    all_rows: Table,
) -> TypedColumns:
    """Types the feature columns. `all_rows` is the table with its rows that have no target."""

    def type_column(header: str) -> tuple[Column, Cells]:
        return _type_column(table, header, roles, marks.get(header, "."), options)

    # Polars works on a column in one thread, so the columns are typed side by side.
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        typed = dict(zip(roles.features, pool.map(type_column, roles.features), strict=True))
    reasons = _reasons_to_leave_out(all_rows, typed, roles.kept)

    columns = {}
    cells = {}
    notices = []
    for header, (column, column_cells) in typed.items():
        is_inferred = header in roles.inferred
        if not is_empty(column_cells):
            notices += reading_notices(table.frame[header], column, column_cells, is_inferred)
        if header in reasons:
            notices.append(f"Left out {column.name}: {reasons[header]}.")
            continue
        column = replace(column, optional=header in table.optional)
        if isinstance(column, TextColumn):
            column = replace(column, weights=options.text_weights or "presence")
        columns[header] = configure_column(column, roles.configs.get(header, ColumnConfig()))
        cells[header] = column_cells
    return TypedColumns(columns, cells, notices)


def _type_column(
    table: Table, header: str, roles: ColumnRoles, mark: DecimalMark, options: Options
) -> tuple[Column, Cells]:
    """Returns a column and its cells, of the kind that the user named or else that they show."""
    if header in roles.text:
        return TextColumn(name=tidy(header)), factorize(table.frame[header])
    if header in roles.categorical:
        column = CategoryColumn(name=tidy(header), missing=missing_words(options))
        return column, factorize(table.frame[header])
    return infer_column(table, header, mark, options)


def _reasons_to_leave_out(
    all_rows: Table, typed: dict[str, tuple[Column, Cells]], kept: set[str]
) -> dict[str, str]:
    """Returns the headers of the columns not to learn from, each with the reason."""
    useless: dict[str, str] = {}
    last_resorts: dict[str, str] = {}
    for header, (column, cells) in typed.items():
        if is_empty(cells):
            useless[header] = "it is empty"
            continue
        if header in kept:
            continue
        reason = why_identifier(column, cells)
        if reason:
            useless[header] = f"{reason}. --keep or --text keeps it"
            continue
        reason = why_uninformative(column, cells, all_rows.frame[header])
        if reason:
            last_resorts[header] = f"{reason}. --keep keeps it"

    has_better_column = len(useless) + len(last_resorts) < len(typed)
    return useless | last_resorts if has_better_column else useless
