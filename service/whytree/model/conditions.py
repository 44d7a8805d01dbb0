"""The kinds of condition that a branch can have. Paths, reasons and rules are made of them.

The fields of these structs are stored in the model file. `or_missing` says whether a missing
value satisfies the condition, and a bound of None is open.
"""

from typing import Any

from msgspec import Struct, to_builtins

from whytree.model.calendar import CalendarPart
from whytree.model.columns import Column, DateColumn
from whytree.model.values import plain


class _Condition(Struct, frozen=True, gc=False, omit_defaults=True, tag_field="kind"):
    """What every kind of condition has."""

    column: str


class Range(_Condition, frozen=True, tag="range"):
    """A number or date lies between two bounds."""

    above: float | None
    at_most: float | None
    or_missing: bool


class In(_Condition, frozen=True, tag="in"):
    """A category is one of `values`."""

    values: tuple[str, ...]
    or_missing: bool


class NotIn(_Condition, frozen=True, tag="not_in"):
    """A category is none of `values`. A category that training never saw satisfies this."""

    values: tuple[str, ...]
    or_missing: bool


class Missing(_Condition, frozen=True, tag="missing"):
    """The value is missing."""

    @property
    def or_missing(self) -> bool:
        return True


class Term(_Condition, frozen=True, tag="term"):
    """The weight of one word in a text lies between two bounds."""

    term: str
    above: float | None
    at_most: float | None

    @property
    def tests_presence(self) -> bool:
        """Whether the condition asks only if the word occurs, or only if it does not."""
        return (self.above, self.at_most) in ((0, None), (None, 0))


class Calendar(_Condition, frozen=True, tag="calendar"):
    """A date's weekday, month or hour is one of `values`, which are in order."""

    part: CalendarPart
    values: tuple[int, ...]
    or_missing: bool


Condition = Range | In | NotIn | Missing | Term | Calendar
Subject = tuple[str, str | None]  # a column's name, and a word of a text or a part of a date


def subject(condition: Condition) -> Subject:
    """Returns what a condition tests: a column, one word of it, or one part of its date."""
    if isinstance(condition, Term):
        return condition.column, condition.term
    if isinstance(condition, Calendar):
        return condition.column, condition.part
    return condition.column, None


def quoted_subject(condition: Condition) -> Subject:
    """Returns the subject whose value a reason quotes: for a part of a date, the whole date."""
    return (condition.column, None) if isinstance(condition, Calendar) else subject(condition)


def holds(condition: Condition, value: float | str | None) -> bool:
    """Returns whether a value satisfies a condition.

    The value is a number, a word's weight, a part of a date, a category, or None if missing.
    """
    if value is None:
        return not isinstance(condition, Term) and condition.or_missing
    if isinstance(condition, In | Calendar):
        return value in condition.values
    if isinstance(condition, NotIn):
        return value not in condition.values
    if isinstance(condition, Missing) or isinstance(value, str):
        return False
    high_enough = condition.above is None or value > condition.above
    low_enough = condition.at_most is None or value <= condition.at_most
    return high_enough and low_enough


def intersection(first: Condition, second: Condition) -> Condition:
    """Returns the single condition that holds exactly when two conditions on one subject do."""
    if isinstance(first, Term) and isinstance(second, Term):
        above, at_most = _tighter_bounds(first, second)
        return Term(first.column, first.term, above, at_most)
    if isinstance(first, Range) and isinstance(second, Range):
        return _both_ranges(first, second)
    if isinstance(first, In | NotIn) and isinstance(second, In | NotIn):
        return _both_category_sets(first, second)
    if isinstance(first, Calendar) and isinstance(second, Calendar):
        values = tuple(value for value in first.values if value in second.values)
        return Calendar(first.column, first.part, values, first.or_missing and second.or_missing)
    return Missing(first.column)  # one of the two is Missing, and admits nothing else


def as_json(condition: Condition, column: Column) -> dict[str, Any]:
    """Returns a condition as clients see it: no open bounds, whole numbers whole, ISO dates."""
    write_bound = column.write if isinstance(column, DateColumn) else plain
    fields: dict[str, Any] = {}
    for name, value in to_builtins(condition).items():
        if isinstance(value, float):
            fields[name] = write_bound(value)
        elif value is not None:
            fields[name] = value
    return fields


def _both_ranges(first: Range, second: Range) -> Range | Missing:
    """Returns the intersection of two ranges."""
    above, at_most = _tighter_bounds(first, second)
    or_missing = first.or_missing and second.or_missing
    is_empty = above is not None and at_most is not None and above >= at_most
    if is_empty and or_missing:
        return Missing(first.column)
    return Range(first.column, above, at_most, or_missing)


def _both_category_sets(first: In | NotIn, second: In | NotIn) -> In | NotIn | Missing:
    """Returns the intersection of two sets of categories."""
    or_missing = first.or_missing and second.or_missing
    if isinstance(first, In):
        values = _passing(first.values, second)
    elif isinstance(second, In):
        values = _passing(second.values, first)
    else:
        excluded = tuple(dict.fromkeys(first.values + second.values))
        return NotIn(first.column, excluded, or_missing)
    if not values and or_missing:
        return Missing(first.column)
    return In(first.column, values, or_missing)


def _passing(categories: tuple[str, ...], condition: In | NotIn) -> tuple[str, ...]:
    """Returns the categories that satisfy a condition, in their order."""
    listed = set(condition.values)
    if isinstance(condition, In):
        return tuple(category for category in categories if category in listed)
    return tuple(category for category in categories if category not in listed)


def _tighter_bounds(first: Range | Term, second: Range | Term) -> tuple[float | None, float | None]:
    """Returns the greater of the lower bounds and the lesser of the upper bounds."""
    lower_bounds = [bound for bound in (first.above, second.above) if bound is not None]
    upper_bounds = [bound for bound in (first.at_most, second.at_most) if bound is not None]
    return max(lower_bounds, default=None), min(upper_bounds, default=None)
