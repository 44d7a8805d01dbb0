"""Reads the --config file, and applies its labels, units, orders, limits and costs."""

import math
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
    Monotone,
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
    """A `[columns.NAME]` table: also its categories' order, how it may change, and its limits."""

    order: list[str | int | float | bool] = []
    change: Direction | None = None
    monotone: Monotone | None = None
    min: float | None = None
    max: float | None = None
    code: str = ""
    protected: bool = False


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
    """Returns the column with the config's words, order, direction of change, code and limits."""
    problem = _mismatch(column, config) or _unusable_limit(column, config)
    if problem:
        raise WhytreeError(f"The config gives {column.name} {problem}.")
    column = replace(
        column, label=config.label, change=config.change, code=config.code, monotone=config.monotone
    )
    if isinstance(column, CategoryColumn):
        order = tuple(map(as_text, config.order))
        return replace(column, names=config.names, categories=order, ordered=bool(order))
    if isinstance(column, NumberColumn):
        unit = config.unit or column.symbol
        return replace(column, unit=unit, minimum=config.min, maximum=config.max)
    return column


def check_within_limits(column: NumberColumn, values: Floats) -> None:
    """Raises if a value is outside the column's min and max, since serving would refuse its row."""
    if column.minimum is not None and (values < column.minimum).any():
        value = np.nanmin(values)
        limit = f"below the config's min of {as_text(column.minimum)}"
    elif column.maximum is not None and (values > column.maximum).any():
        value = np.nanmax(values)
        limit = f"above the config's max of {as_text(column.maximum)}"
    else:
        return
    raise WhytreeError(
        f"A row has {column.name} {as_text(float(value))}, which is {limit}. "
        "Correct or remove such rows, or widen the limit."
    )


def configure_target(target: Target, config: TargetConfig) -> Target:
    """Returns the target with the config's label, unit and class names."""
    names = {
        target.keys[_class_position(target, name)]: shown for name, shown in config.names.items()
    }
    return replace(target, label=config.label, unit=config.unit or target.symbol, names=names)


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


def _unusable_limit(column: Column, config: ColumnConfig) -> str | None:
    """Returns the limit that this column cannot have, if any, with the remedy."""
    if config.monotone and isinstance(column, TextColumn):
        return "a monotone limit, but it is text. Only numbers, dates and ordered categories rise"
    if config.monotone and isinstance(column, CategoryColumn) and not config.order:
        return "a monotone limit, but no order. List its categories in `order`, lowest first"
    bounds = [bound for bound in (config.min, config.max) if bound is not None]
    if bounds and not isinstance(column, NumberColumn):
        return "a min or max, but it is not a column of numbers"
    if not all(map(math.isfinite, bounds)):
        return "a min or max that is not a finite number. Leave it out to set no limit"
    if bounds != sorted(bounds):
        return f"a min of {as_text(config.min)}, which is above its max of {as_text(config.max)}"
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
