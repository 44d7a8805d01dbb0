"""Writes conditions in short, exact notation, for rule text and for pictures."""

import json
import math
from functools import cache

from whytree.explain.calendar import calendar_limit, part_name
from whytree.explain.language import Language, english
from whytree.explain.wording import bounds_phrase
from whytree.model.columns import CategoryColumn, Column, DateColumn, NumberColumn, TextColumn
from whytree.model.conditions import Calendar, Condition, In, Missing, NotIn, Range, Term
from whytree.model.description import ModelDescription
from whytree.model.values import plain, round_down
from whytree.render.printable import printable

_FLOAT32_ERROR = 1e-6  # relative, with room to spare


class Notation:
    """Writes conditions for rule text: in the table's own names, with signs that can be typed."""

    _AT_MOST_SIGN = "<="

    def __init__(self, description: ModelDescription, language: Language | None = None) -> None:
        self._description = description
        self._language = language or english()
        self._say = self._language.say
        self._isolate = self._language.isolate
        self.write = cache(self._write)

    def _write(self, condition: Condition) -> str:
        """Writes a condition, such as "Income <= 90 or missing"."""
        column = self._description.by_name[condition.column]
        name = self._isolate(printable(self._name_of(column)))
        if isinstance(condition, Term):
            assert isinstance(column, TextColumn)
            return self._term(name, condition, column)
        if isinstance(condition, Missing) or _admits_no_date(condition):
            return self._state(name, "missing")

        if isinstance(condition, Range):
            text = self._bounds(name, condition, column)
        elif isinstance(condition, Calendar):
            assert isinstance(column, DateColumn)
            text = self._calendar(name, condition, column)
        else:
            assert isinstance(column, CategoryColumn)
            text = self._categories(name, condition, column)
        if condition.or_missing:
            return self._with_alternative(text, "or_missing")
        return text

    def _term(self, name: str, condition: Term, column: TextColumn) -> str:
        """Writes a condition on a word: whether it occurs, or the bounds of its count or weight."""
        term = self._isolate(condition.term)
        if condition.tests_presence:
            phrase = "lacks" if condition.above is None else "contains"
            return self._say(phrase, column=name, term=term)
        phrase = "weight_of" if column.weights == "tfidf" else "count_of"
        measure = self._say(phrase, column=name, term=term).removeprefix("The ")
        return self._bounds(measure, condition, column)

    def _bounds(self, name: str, condition: Range | Term, column: Column) -> str:
        """Writes a condition's bounds around a name, such as "5 < Age <= 10"."""
        low = self._bound(condition.above, column)
        high = self._bound(condition.at_most, column)
        if not low and not high:
            return self._state(name, "not_missing")
        if self._language.direction == "rtl":  # a sign would be drawn mirrored, so words are used
            return f"{name}: {self._say(bounds_phrase(condition), low=low, high=high)}"
        if not high:
            return f"{name} > {low}"
        if not low:
            return f"{name} {self._AT_MOST_SIGN} {high}"
        return f"{low} < {name} {self._AT_MOST_SIGN} {high}"

    def _bound(self, bound: float | None, column: Column) -> str:
        """Writes one bound, or "" if it is open. A single tree's has every digit."""
        if bound is None:
            return ""
        if isinstance(column, NumberColumn) and not self._description.has_rules:
            bound = _shortened(bound, column.decimals)
        value = column.write(bound) if isinstance(column, DateColumn) else plain(bound)
        return self._isolate(str(value))

    def _categories(self, name: str, condition: In | NotIn, column: CategoryColumn) -> str:
        """Writes a condition on a category, from the side that has the shorter list."""
        if isinstance(condition, In):
            return self._membership(name, condition.values, column, negated=False)
        if not condition.values:
            return self._state(name, "not_missing")

        others = self._shorter_complement(condition.values, column)
        if others:
            text = self._membership(name, others, column, negated=False)
            return self._with_alternative(text, "or_unseen")
        return self._membership(name, condition.values, column, negated=True)

    def _shorter_complement(
        self, values: tuple[str, ...], column: CategoryColumn
    ) -> tuple[str, ...]:
        """Returns the column's other categories if they are fewer and may all be shown, or ()."""
        other_count = len(column.categories) - len(values)
        if other_count >= len(values):
            return ()
        listed = set(values)
        public = self._description.public_categories[column.name]
        others = tuple(category for category in public if category not in listed)
        return others if len(others) == other_count else ()

    # Pictures write the following in their own way.

    def _calendar(self, name: str, condition: Calendar, column: DateColumn) -> str:
        """Writes a condition on a part of a date, such as "weekday(day) in {Saturday, Sunday}"."""
        names = [part_name(self._language, condition.part, value) for value in condition.values]
        zone = " in UTC" if column.zoned else ""
        return f"{condition.part}({name}{zone}) in {{{', '.join(names)}}}"

    def _name_of(self, column: Column) -> str:
        """Returns what a column is called."""
        return column.name

    def _state(self, name: str, phrase: str) -> str:
        """Writes that a column is "missing" or "not_missing"."""
        return f"{name} is {self._say(phrase)}"

    def _with_alternative(self, text: str, phrase: str) -> str:
        """Adds "or_missing" or "or_unseen" to a written condition."""
        return self._say(phrase, condition=text)

    def _membership(
        self, name: str, values: tuple[str, ...], column: CategoryColumn, negated: bool
    ) -> str:
        """Writes that a category is one of `values`, or if `negated` that it is none of them."""
        literals = [printable(json.dumps(value, ensure_ascii=False)) for value in values]
        text = ", ".join(map(self._isolate, literals))
        if len(values) == 1:
            sign = "!=" if negated else "="
            return f"{name} {sign} {text}"
        sign = "not in" if negated else "in"
        return f"{name} {sign} {{{text}}}"


class PictureNotation(Notation):
    """Writes conditions for pictures: in the owner's labels and the reader's language."""

    _AT_MOST_SIGN = "≤"

    def _calendar(self, name: str, condition: Calendar, column: DateColumn) -> str:
        return f"{name}: {calendar_limit(self._language, condition, column)}"

    def _name_of(self, column: Column) -> str:
        return column.title

    def _state(self, name: str, phrase: str) -> str:
        return f"{name}: {self._say(phrase)}"

    def _with_alternative(self, text: str, phrase: str) -> str:
        # In words, "not a or missing" would read as "neither", so the alternative is set apart.
        alternative = self._say(phrase, condition="").strip()
        return f"{text} ({alternative})"

    def _membership(
        self, name: str, values: tuple[str, ...], column: CategoryColumn, negated: bool
    ) -> str:
        text = self._say("comma").join(self._category(value, column) for value in values)
        if negated:
            phrase = "other_than" if len(values) == 1 else "none_of"
            text = self._say(phrase, values=text)
        elif len(values) != 1:
            text = self._say("one_of", values=text)
        return f"{name}: {text}"

    def _category(self, value: str, column: CategoryColumn) -> str:
        """Writes one category of a list, in quotes if it has a comma of its own."""
        label = printable(column.display(value))
        return self._isolate(f'"{label}"' if "," in label else label)


def _shortened(cut: float, decimals: int) -> float:
    """Returns a short cut that divides numbers of so many decimals as a library's own cut does.

    0.5000000298023223 becomes 0.5, and for whole numbers 54.99999809265136 becomes 54.
    """
    between_values = round_down(cut, decimals + 1)
    if math.isclose(between_values, cut, rel_tol=_FLOAT32_ERROR):
        return between_values
    return round_down(cut, decimals)


def _admits_no_date(condition: Condition) -> bool:
    """Returns whether a condition is on a part of a date, and only a blank can satisfy it."""
    return isinstance(condition, Calendar) and not condition.values
