"""Spells a row's encoded values for its reasons."""

from typing import NamedTuple

from msgspec.json import encode

from whytree.explain.reasons import ValueState
from whytree.explain.wording import Wording, is_grouped, show_number
from whytree.model.columns import CategoryColumn, Column, DateColumn
from whytree.model.values import INFINITE, Cell

GROUPED_FROM = 1000  # smaller numbers are shown as JSON writes them
_EXPONENT_FROM = 1e16  # JSON writes smaller whole numbers in full


class SpeltValue(NamedTuple):
    """A row's value for one feature."""

    state: ValueState
    exact: Cell  # as a request would give it
    shown: str  # as a person reads it


def spell(wording: Wording, column: Column, value: float, unseen: dict[str, str]) -> SpeltValue:
    """Returns an encoded value as it is written in a reason. The sentence adds any unit."""
    if value != value:
        return SpeltValue(ValueState.BLANK, None, "")
    if column.name in unseen:
        text = unseen[column.name]
        return SpeltValue(ValueState.UNSEEN, text, wording.isolate(text))
    if isinstance(column, CategoryColumn | DateColumn):
        return SpeltValue(ValueState.KNOWN, column.write(value), wording.value(column, value))
    return SpeltValue(ValueState.KNOWN, *spell_number(column, value))


def spell_number(column: Column, value: float) -> tuple[float, str]:
    """Returns a number as a request would give it, and as a person reads it."""
    number = int(value) if value.is_integer() and abs(value) < _EXPONENT_FROM else value
    if abs(value) >= (GROUPED_FROM if is_grouped(column) else INFINITE):
        return number, show_number(value)
    return number, encode(number).decode()
