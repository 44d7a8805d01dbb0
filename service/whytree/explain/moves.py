"""The smallest allowed move of one column's value that meets a condition."""

import math
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from whytree.model.calendar import DAY, HOUR, CalendarPart
from whytree.model.columns import (
    UNSEEN,
    CategoryColumn,
    DateColumn,
    Floats,
    OrderedColumn,
    TextColumn,
)
from whytree.model.conditions import Calendar, Condition, In, NotIn, Range
from whytree.model.description import ModelDescription
from whytree.model.values import INFINITE, round_down

_DAYS_TO_ANY_WEEKDAY = 8
_DAYS_TO_ANY_MONTH = 366 + _DAYS_TO_ANY_WEEKDAY
_WHOLE_RANGE = 1.0  # the distance of a move from a value that has no place in an order


class Move(NamedTuple):
    """A new encoded value, and how far it is as a share of the column's range."""

    distance: float
    value: float


class MoveFinder:
    """Finds moves that keep to a column's precision, training range and allowed direction."""

    def __init__(self, description: ModelDescription) -> None:
        self._description = description
        self._candidates = lru_cache(4096)(self._find_candidates)

    def nearest(self, conditions: tuple[Condition, ...], old: float) -> Move | None:
        """Returns the nearest allowed value to `old` that meets one column's conditions."""
        column = self._description.by_name[conditions[0].column]
        assert not isinstance(column, TextColumn)
        if isinstance(column, DateColumn) and any(isinstance(c, Calendar) for c in conditions):
            return self._nearest_date(column, conditions, old)
        (condition,) = conditions
        return nearest_among(column, self._candidates(condition), old)

    def _nearest_date(
        self, column: DateColumn, conditions: tuple[Condition, ...], old: float
    ) -> Move | None:
        """Returns the nearest date that has the weekday, month and hour that are asked for."""
        on_parts = [condition for condition in conditions if isinstance(condition, Calendar)]
        others = (condition for condition in conditions if not isinstance(condition, Calendar))
        bounds = next(others, Range(column.name, None, None, False))
        dates = self.dates_near(column, bounds, {each.part for each in on_parts}, old)
        for condition in on_parts:
            dates = dates[np.isin(column.part(dates, condition.part), condition.values)]
        if not len(dates):
            return None
        new = float(dates[np.abs(dates - start_of(column, old)).argmin()])
        return move_to(column, old, new)

    def dates_near(
        self, column: DateColumn, bounds: Condition, parts: Collection[CalendarPart], old: float
    ) -> Floats:
        """Returns allowed dates in order, among them the nearest with any values of the parts."""
        ends = self._candidates(bounds)
        if not ends or (math.isnan(old) and column.change in ("up", "down")):
            return np.empty(0)
        dates = _dates_around(min(max(start_of(column, old), ends[0]), ends[1]), column, parts)
        allowed = (dates >= ends[0]) & (dates <= ends[1])
        if column.change in ("up", "down"):
            allowed &= (dates > old) == (column.change == "up")
        return dates[allowed]

    def _find_candidates(self, condition: Condition) -> list[float]:
        """Returns the categories that meet a condition, or the least and the greatest number."""
        column = self._description.by_name[condition.column]
        if isinstance(condition, In | NotIn) and isinstance(column, CategoryColumn):
            listed = set(condition.values)
            wants_listed = isinstance(condition, In)
            public = self._description.public_categories[column.name]
            return [column.codes[name] for name in public if (name in listed) == wants_listed]
        if isinstance(condition, Range) and isinstance(column, OrderedColumn):
            return _ends_of(condition, column)
        return []


def nearest_among(
    column: CategoryColumn | OrderedColumn, candidates: list[float], old: float
) -> Move | None:
    """Returns the nearest allowed move to one of some categories, or into a range by its ends."""
    is_category = isinstance(column, CategoryColumn)
    is_unordered = isinstance(column, CategoryColumn) and not column.ordered
    if math.isnan(old) or is_unordered or (is_category and old == UNSEEN):
        return _move_to_typical(column, candidates)

    if column.change == "up":
        candidates = [new for new in candidates if new > old]
    elif column.change == "down":
        candidates = [new for new in candidates if new <= old]
    if not candidates:
        return None
    if isinstance(column, CategoryColumn):
        new = min(candidates, key=lambda code: abs(code - old))
        return Move(abs(new - old) / (len(column.categories) - 1 or 1), new)
    return move_to(column, old, candidates[0] if old < candidates[0] else candidates[-1])


def start_of(column: OrderedColumn, old: float) -> float:
    """Returns the value that a new one should be near: the old one, or for a blank the median."""
    return column.typical if math.isnan(old) else old


def move_to(column: OrderedColumn, old: float, new: float) -> Move:
    """Returns the move from a number, a date or a blank to a new value."""
    if math.isnan(old) or abs(old) == INFINITE:
        return Move(_WHOLE_RANGE, new)
    span = column.high - column.low
    return Move(abs(new - old) / (span or 1), new)


def _move_to_typical(
    column: CategoryColumn | OrderedColumn, candidates: list[float]
) -> Move | None:
    """Returns the move to the most typical candidate, for a value that has no neighbours."""
    if not candidates or column.change in ("up", "down"):  # the move would have no direction
        return None
    if isinstance(column, CategoryColumn):
        typical = column.codes[column.typical or ""]  # a blank, if every value is rare
        return Move(_WHOLE_RANGE, typical if typical in candidates else candidates[0])
    return Move(_WHOLE_RANGE, min(max(column.typical, candidates[0]), candidates[-1]))


def _dates_around(centre: float, column: DateColumn, parts: Collection[CalendarPart]) -> Floats:
    """Returns a date, and the nearest moment of each day or hour in which a match must occur."""
    days = _DAYS_TO_ANY_MONTH if "month" in parts else _DAYS_TO_ANY_WEEKDAY
    if not column.timed:
        return centre + np.arange(-days, days + 1.0)
    step = HOUR if "hour" in parts else DAY
    steps = step * np.arange(days * DAY / step)
    current = centre // step * step
    return np.concatenate([current - 1 - steps[::-1], [centre], current + step + steps])


def _ends_of(condition: Range, column: OrderedColumn) -> list[float]:
    """Returns the least and the greatest number in a range that the column could have held."""
    least = column.low
    greatest = column.high
    if condition.above is not None and condition.above >= least:
        next_written = round_down(condition.above, column.decimals, steps_up=1)
        least = max(next_written, math.nextafter(condition.above, math.inf))
    if condition.at_most is not None and condition.at_most < greatest:
        greatest = round_down(condition.at_most, column.decimals)
    return [least, greatest] if least <= greatest else []
