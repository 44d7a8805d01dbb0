"""The owner's words and costs, from --config."""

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
    label: str = ""
    unit: str = ""
    names: dict[str, str] = {}


class ColumnConfig(TargetConfig, frozen=True):
    order: list[str | int | float | bool] = []
    change: Direction | None = None


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    language: str = "en"
    target: TargetConfig = TargetConfig()
    columns: dict[str, ColumnConfig] = {}
    class_weights: dict[str, float] = {}
    costs: dict[str, dict[str, float]] = {}  # by true class, then by predicted class


def read_config(path: Path | None) -> Config:
    try:
        return (
            msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), Config)
            if path
            else Config()
        )
    except ValueError as error:
        raise WhytreeError(f"{path} is not a valid config: {error}.") from None


def configure_column(column: Column, config: ColumnConfig) -> Column:
    column = replace(column, label=config.label, change=config.change)
    unordered = isinstance(column, CategoryColumn) and not config.order
    for wrong, problem in (
        (
            config.unit and not isinstance(column, NumberColumn),
            "a unit, but it is not a column of numbers",
        ),
        (config.change in ("up", "down") and unordered, "a direction of change, but no order"),
        (config.change and isinstance(column, TextColumn), "a direction of change, but it is text"),
    ):
        if wrong:
            raise WhytreeError(f"The config gives {column.name} {problem}.")
    if isinstance(column, CategoryColumn):
        order = tuple(map(as_text, config.order))
        return replace(column, names=config.names, categories=order, ordered=bool(order))
    return (
        replace(column, unit=config.unit or column.symbol)
        if isinstance(column, NumberColumn)
        else column
    )


def configure_target(target: Target, config: TargetConfig) -> Target:
    names = {target.keys[_class(target, name)]: shown for name, shown in config.names.items()}
    return replace(target, label=config.label, unit=config.unit, names=names)


def error_costs(target: Target, config: Config) -> Floats | None:
    """The cost of each prediction (column) for each true class (row), if the config sets any."""
    if not config.costs and not config.class_weights:
        return None
    costs = 1 - np.eye(len(target.classes))
    for actual, mistakes in config.costs.items():
        for predicted, cost in mistakes.items():
            costs[_class(target, actual), _class(target, predicted)] = cost
    for actual, weight in config.class_weights.items():
        costs[_class(target, actual)] *= weight
    if not (np.isfinite(costs) & (costs >= 0)).all():
        raise WhytreeError("The config's costs and class weights must be numbers of at least 0.")
    return costs


def _class(target: Target, name: str) -> int:
    for keys, key in ((target.keys, name), (list(map(fold, target.keys)), fold(name))):
        if key in keys:
            return keys.index(key)
    known = f"Its classes are {', '.join(target.keys)}." if target.classes else "It is a number."
    raise WhytreeError(
        f"The config names the class {quoted(name)}, which {target.name} does not have. {known}"
    )
