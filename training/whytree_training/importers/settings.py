"""Applies the owner's config and cut-off to a model that was fitted elsewhere."""

from collections.abc import Sequence

from msgspec.structs import replace

from whytree.encoding.cells import FactorizedCells
from whytree.errors import WhytreeError, quoted
from whytree.model.columns import CategoryColumn, Column, NumberColumn
from whytree.model.description import Target
from whytree_training.dataset.cells import Cells
from whytree_training.dataset.config import (
    ColumnConfig,
    Config,
    check_within_limits,
    configure_column,
    error_costs,
)
from whytree_training.dataset.describe import display_names
from whytree_training.dataset.features import monotone_directions
from whytree_training.learners import monotone
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective


def check_column_names(config: Config, sample_names: Sequence[str]) -> None:
    """Raises if the config names a column that the sample does not have."""
    for name, entry in config.columns.items():
        if name not in sample_names and not entry.protected:
            raise WhytreeError(
                f"The config names the column {quoted(name)}, which the sample does not have. "
                f"Its columns are {', '.join(sample_names)}."
            )


def protected_columns(config: Config) -> tuple[str, ...]:
    """Returns the names of the columns that the config protects."""
    return tuple(name for name, entry in config.columns.items() if entry.protected)


def configured_column(column: Column, cells: Cells, config: Config) -> Column:
    """Returns a column that is already described, with the config's words, code and limits."""
    entry = config.columns.get(column.name, ColumnConfig())
    problem = _needs_refitting(column, entry)
    if problem:
        raise WhytreeError(f"The config {problem}. Remove that entry, or fit the model again.")
    configured = configure_column(column, entry)
    if isinstance(column, CategoryColumn):
        names = display_names(entry.names, column.categories)
        return replace(configured, categories=column.categories, names=names)
    if isinstance(configured, NumberColumn):
        assert not isinstance(cells, FactorizedCells)
        assert isinstance(column, NumberColumn)
        minimums = [each.minimum for each in (column, configured) if each.minimum is not None]
        configured = replace(configured, minimum=max(minimums, default=None))
        check_within_limits(configured, cells)
    return configured


def decision_rule(target: Target, config: Config, threshold: float | None) -> Objective:
    """Returns how the model decides: as it did, unless there is a cut-off or there are costs."""
    if threshold is not None and len(target.classes) != 2:
        found = f"has {len(target.classes)}" if target.classes else "is a number"
        raise WhytreeError(f"A threshold needs two classes, but {target.name} {found}.")
    return Objective(
        classes=len(target.classes),
        costs=error_costs(target, config),
        positive=target.positive or 0,
        threshold=threshold,
    )


def check_monotone(root: TrainingNode, columns: Sequence[Column], objective: Objective) -> None:
    """Raises if the tree breaks a column's monotone limit. An imported tree is never changed."""
    asked = monotone_directions(columns)
    directions = monotone.oriented_directions(asked, objective.classes, objective.positive)
    for feature, direction in directions.items():
        pairs = monotone.ordered_pairs(root, {feature: direction}, ordered_categories=())
        if not monotone.holds(pairs, objective):
            raise WhytreeError(
                f"The tree breaks the monotone limit on {columns[feature].name}, so nothing was "
                "published. Fit it with monotonic_cst, or train with whytree."
            )


def _needs_refitting(column: Column, entry: ColumnConfig) -> str | None:
    """Returns what the entry asks that a fitted model cannot be given, if anything."""
    if entry.protected:
        return f"protects {column.name}, but the model takes that column as an input"
    if entry.order:
        return f"gives {column.name} an order, which only training can use"
    if entry.names and not isinstance(column, CategoryColumn):
        return f"names categories of {column.name}, but the model reads it as numbers"
    return None
