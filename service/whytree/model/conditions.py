"""The one vocabulary of paths, reasons and rules."""

from typing import Any

from msgspec import Struct, to_builtins

from whytree.model.columns import Column, DateColumn
from whytree.model.values import plain


class _Condition(Struct, frozen=True, gc=False, omit_defaults=True, tag_field="kind"):
    column: str


class Range(_Condition, frozen=True, tag="range"):
    above: float | None
    at_most: float | None
    or_missing: bool


class In(_Condition, frozen=True, tag="in"):
    values: tuple[str, ...]
    or_missing: bool


class NotIn(_Condition, frozen=True, tag="not_in"):
    values: tuple[str, ...]
    or_missing: bool


class Missing(_Condition, frozen=True, tag="missing"):
    @property
    def or_missing(self) -> bool:
        return True


class Term(_Condition, frozen=True, tag="term"):
    term: str
    above: float | None
    at_most: float | None


Condition = Range | In | NotIn | Missing | Term
Subject = tuple[str, str | None]


def subject(condition: Condition) -> Subject:
    """What the condition tests: a column, or one word of it."""
    return condition.column, condition.term if isinstance(condition, Term) else None


def holds(condition: Condition, value: float | str | None) -> bool:
    """Whether a number, a word's weight, a category or a missing value (None) satisfies the condition."""
    match condition, value:
        case ((Range() | In() | NotIn() | Missing()) as test, None):
            return test.or_missing
        case ((Range() | Term()) as test, int() | float() as number):
            return (test.above is None or number > test.above) and (
                test.at_most is None or number <= test.at_most
            )
        case ((In() | NotIn()) as test, _):
            return (value in test.values) == isinstance(test, In)
    return False


def both(first: Condition, second: Condition) -> Condition:
    """The single condition that holds exactly when two conditions on one subject do."""
    column = first.column
    if isinstance(first, Term) and isinstance(second, Term):
        return Term(column, first.term, *_overlap(first, second))
    or_missing = holds(first, None) and holds(second, None)
    match first, second:
        case Range() as a, Range() as b:
            above, at_most = _overlap(a, b)
            if above is None or at_most is None or above < at_most or not or_missing:
                return Range(column, above, at_most, or_missing)
        case NotIn() as c, NotIn() as d:
            return NotIn(column, tuple(dict.fromkeys(c.values + d.values)), or_missing)
        case (In() as listed, (In() | NotIn()) as other) | (NotIn() as other, In() as listed):
            others = set(other.values)
            values = tuple(v for v in listed.values if (v in others) == isinstance(other, In))
            if values or not or_missing:
                return In(column, values, or_missing)
    return Missing(column)


def as_json(condition: Condition, column: Column) -> dict[str, Any]:
    """The condition as clients see it: open bounds left out, whole numbers whole, dates in ISO form."""
    write = column.write if isinstance(column, DateColumn) else plain
    fields = to_builtins(condition)
    return {
        key: write(v) if isinstance(v, float) else v for key, v in fields.items() if v is not None
    }


def _overlap(first: Range | Term, second: Range | Term) -> tuple[float | None, float | None]:
    return (
        max((bound for bound in (first.above, second.above) if bound is not None), default=None),
        min(
            (bound for bound in (first.at_most, second.at_most) if bound is not None), default=None
        ),
    )
