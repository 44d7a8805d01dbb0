"""Writes values and limits in the owner's words and the reader's language."""

import math
from collections.abc import Sequence

from whytree.explain.language import Language
from whytree.model.columns import CategoryColumn, Column, DateColumn, NumberColumn
from whytree.model.conditions import In, NotIn, Range, Term
from whytree.model.description import ModelDescription
from whytree.model.tree import Node
from whytree.model.values import INFINITE, plain

_LONGEST_FULL_LIST = 5  # of categories
_SHORTENED_LIST = 3  # how many of a longer list are named

_EARLIEST_YEAR = 1500
_LATEST_YEAR = 2200

_ESTIMATE_FIGURES = 4
_ESTIMATE_DECIMALS = 2  # kept even where they make more figures


def is_grouped(column: Column) -> bool:
    """Returns whether a column's numbers are shown with thousands separators. Years are not."""
    if not isinstance(column, NumberColumn) or column.decimals:
        return True
    holds_years = _EARLIEST_YEAR <= column.low <= column.high <= _LATEST_YEAR
    return not holds_years


def show_number(number: float, grouped: bool = True) -> str:
    """Writes a number with every digit that it has, and no more."""
    if abs(number) == INFINITE:
        return "∞" if number > 0 else "-∞"
    return format(plain(float(number)), "," if grouped else "")


def bounds_phrase(condition: Range | Term, of_dates: bool = False) -> str:
    """Returns the name of the phrase that states the bounds which a condition has."""
    if condition.above is None:
        return "until" if of_dates else "at_most"
    if condition.at_most is None:
        return "after" if of_dates else "above"
    return "during" if of_dates else "between"


class Wording:
    """Writes the parts of a sentence about one model, in one language."""

    def __init__(self, description: ModelDescription, language: Language) -> None:
        self.description = description
        self.language = language
        self.say = language.say
        self.isolate = language.isolate

    def title(self, column: Column) -> str:
        """Writes a column's name."""
        return self.isolate(column.title)

    def value(self, column: Column, number: float) -> str:
        """Writes an encoded value as a person reads it: a category, a date or an amount."""
        if isinstance(column, CategoryColumn):
            category = column.categories[int(number)]
            return self.isolate(column.display(category))
        if isinstance(column, DateColumn):
            moment = self.isolate(str(column.write(number)))
            return self.say("in_utc", value=moment) if column.zoned else moment
        unit = column.unit if isinstance(column, NumberColumn) else ""
        return self.amount(show_number(number, is_grouped(column)), unit)

    def amount(self, number: str, unit: str) -> str:
        """Writes a number with its unit, if it has one."""
        if not unit or unit == "%":
            return self.isolate(number + unit)
        return self.say("with_unit", value=self.isolate(number), unit=self.isolate(unit))

    def outcome(self, node: Node) -> str:
        """Writes the class or the estimate that a node predicts."""
        return self.answer(node.value, node.outcome)

    def answer(self, values: Sequence[float], outcome: int) -> str:
        """Writes the class at a position, or for regression the estimate in `values`."""
        target = self.description.target
        if target.classes:
            return self.isolate(target.display(outcome))
        return self.estimate(values[0])

    def estimate(self, number: float) -> str:
        """Writes an estimate of the target, with its unit.

        It has one decimal more than the targets had, or four figures where they had very many.
        """
        target = self.description.target
        whole_digits = math.floor(math.log10(abs(number) or 1)) + 1
        most_decimals = max(_ESTIMATE_FIGURES - whole_digits, _ESTIMATE_DECIMALS)
        decimals = min(target.decimals + 1, most_decimals)
        return self.amount(show_number(round(number, decimals)), target.unit)

    def bounds(self, condition: Range | Term) -> str:
        """Writes a condition's bounds, such as "more than 5 and at most 10 years"."""
        column = self.description.by_name[condition.column]
        has_long_unit = isinstance(column, NumberColumn) and len(column.unit) > 1

        high = "" if condition.at_most is None else self.value(column, condition.at_most)
        if condition.above is None:
            low = ""
        elif high and has_long_unit:  # the unit is said once, after the upper bound
            low = self.isolate(show_number(condition.above, is_grouped(column)))
        else:
            low = self.value(column, condition.above)

        phrase = bounds_phrase(condition, of_dates=isinstance(column, DateColumn))
        return self.say(phrase, low=low, high=high)

    def choices(self, condition: In | NotIn) -> str | None:
        """Writes which categories satisfy a condition, in the shortest way that is true.

        Returns None if only one does, or all do, since the row's own value then says enough.
        """
        column = self.description.by_name[condition.column]
        assert isinstance(column, CategoryColumn)
        passing, failing = _split_categories(column, condition)
        if len(passing) <= 1 or not failing:
            return None

        first = column.codes[passing[0]]
        last = column.codes[passing[-1]]
        are_consecutive = last - first + 1 == len(passing)
        if column.ordered and are_consecutive:
            return self._category_range(column, first, last)

        # The shorter side is listed, unless all of its categories are too rare to show.
        public = set(self.description.public_categories[column.name])
        can_list_passing = not public.isdisjoint(passing)
        can_list_failing = not public.isdisjoint(failing)
        if not can_list_failing or (can_list_passing and len(passing) <= len(failing)):
            return self.say("one_of", values=self._category_list(column, passing, public))
        phrase = "other_than" if len(failing) == 1 else "none_of"
        return self.say(phrase, values=self._category_list(column, failing, public))

    def _category_range(self, column: CategoryColumn, first: float, last: float) -> str:
        """Writes a run of ordered categories, given by their codes, such as "B or higher"."""
        if first == 0:
            phrase = "or_lower"
        elif last == len(column.categories) - 1:
            phrase = "or_higher"
        else:
            phrase = "from_to"
        return self.say(phrase, low=self.value(column, first), high=self.value(column, last))

    def _category_list(
        self, column: CategoryColumn, categories: Sequence[str], public: set[str]
    ) -> str:
        """Writes a list of categories. Rare ones and the tail of a long list are only counted."""
        named = [category for category in categories if category in public]
        if len(categories) > _LONGEST_FULL_LIST:
            named = named[:_SHORTENED_LIST]

        values = [self.value(column, column.codes[category]) for category in named]
        text = self.say("comma").join(self.say("quoted", value=value) for value in values)
        others = len(categories) - len(named)
        if others == 1:
            return self.say("and_one_other", values=text)
        if others:
            return self.say("and_others", values=text, count=others)
        return text


def _split_categories(column: CategoryColumn, condition: In | NotIn) -> tuple[list[str], list[str]]:
    """Returns the column's categories that satisfy a condition, and those that do not."""
    values = set(condition.values)
    listed = [category for category in column.categories if category in values]
    unlisted = [category for category in column.categories if category not in values]
    if isinstance(condition, In):
        return listed, unlisted
    return unlisted, listed
