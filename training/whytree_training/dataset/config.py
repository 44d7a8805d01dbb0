"""Reads the --config file, and applies its labels, units, orders and costs."""

import tomllib
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from whytree.errors import WhytreeError, quoted
from whytree.model.columns import (
    CategoryColumn,
    Column,
    Direction,
    Floats,
    NumberColumn,
    TextColumn,
)
from whytree.model.description import Target
from whytree.model.values import as_text, fold


class TargetConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """The `[target]` table: how explanations name the target and its values."""

    label: str = ""
    unit: str = ""
    names: dict[str, str] = {}


class ColumnConfig(TargetConfig, frozen=True):
    """A `[columns.NAME]` table: also its categories' order, and how its value may change."""

    order: list[str | int | float | bool] = []
    change: Direction | None = None


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    """The whole config file."""

    language: str = "en"
    target: TargetConfig = TargetConfig()
    columns: dict[str, ColumnConfig] = {}
    class_weights: dict[str, float] = {}
    costs: dict[str, dict[str, float]] = {}  # by true class, then by predicted class


def read_config(path: Path | None) -> Config:
    """Returns the config in a TOML file, or the defaults if there is no file."""
    if path is None:
        return Config()
    try:
        return msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), Config)
    except ValueError as error:
        raise WhytreeError(f"{path} is not a valid config: {error}.") from None


def configure_column(column: Column, config: ColumnConfig) -> Column:
    """Returns the column with the config's label, unit, names, order and direction of change."""
    problem = _mismatch(column, config)
    if problem:
        raise WhytreeError(f"The config gives {column.name} {problem}.")
    column = replace(column, label=config.label, change=config.change)
    if isinstance(column, CategoryColumn):
        order = tuple(map(as_text, config.order))
        return replace(column, names=config.names, categories=order, ordered=bool(order))
    if isinstance(column, NumberColumn):
        return replace(column, unit=config.unit or column.symbol)
    return column


def configure_target(target: Target, config: TargetConfig) -> Target:
    """Returns the target with the config's label, unit and class names."""
    names = {
        target.keys[_class_position(target, name)]: shown for name, shown in config.names.items()
    }
    return replace(target, label=config.label, unit=config.unit, names=names)


def error_costs(target: Target, config: Config) -> Floats | None:
    """Returns the cost of each prediction (column) for each true class (row), if any is set."""
    if not config.costs and not config.class_weights:
        return None
    costs = 1 - np.eye(len(target.classes))
    for actual, mistakes in config.costs.items():
        for predicted, cost in mistakes.items():
            costs[_class_position(target, actual), _class_position(target, predicted)] = cost
    for actual, weight in config.class_weights.items():
        costs[_class_position(target, actual)] *= weight
    if not (np.isfinite(costs) & (costs >= 0)).all():
        raise WhytreeError("The config's costs and class weights must be numbers of at least 0.")
    return costs


def _mismatch(column: Column, config: ColumnConfig) -> str | None:
    """Returns what the config asks that this kind of column cannot have, if anything."""
    if config.unit and not isinstance(column, NumberColumn):
        return "a unit, but it is not a column of numbers"
    if config.change in ("up", "down") and isinstance(column, CategoryColumn) and not config.order:
        return "a direction of change, but no order"
    if config.change and isinstance(column, TextColumn):
        return "a direction of change, but it is text"
    return None


def _class_position(target: Target, name: str) -> int:
    """Returns the position of the class that the config names, allowing for case."""
    if name in target.keys:
        return target.keys.index(name)
    folded = [fold(key) for key in target.keys]
    if fold(name) in folded:
        return folded.index(fold(name))
    known = f"Its classes are {', '.join(target.keys)}." if target.classes else "It is a number."
    raise WhytreeError(
        f"The config names the class {quoted(name)}, which {target.name} does not have. {known}"
    )
