"""Values and limits in the owner's words and the reader's language."""

import math
from collections.abc import Sequence

from whytree.explain.language import Language
from whytree.model.columns import CategoryColumn, Column, DateColumn, NumberColumn
from whytree.model.conditions import In, NotIn, Range, Term
from whytree.model.description import ModelDescription
from whytree.model.tree import Node
from whytree.model.values import plain

LISTED = 5  # longer lists of categories are shortened


def is_grouped(column: Column) -> bool:
    """Whether thousands get separators. Years do not."""
    return not (
        isinstance(column, NumberColumn)
        and not column.decimals
        and 1500 <= column.low <= column.high <= 2200
    )


def show_number(number: float, grouped: bool = True) -> str:
    """Every digit that the number has, and no more."""
    return format(plain(float(number)), "," if grouped else "")


class Wording:
    def __init__(self, description: ModelDescription, language: Language) -> None:
        self.description, self.language = description, language
        self.say, self.isolate = language.say, language.isolate

    def title(self, column: Column) -> str:
        return self.isolate(column.title)

    def value(self, column: Column, number: float) -> str:
        """An encoded value as a person reads it."""
        if isinstance(column, CategoryColumn):
            return self.isolate(column.display(column.categories[int(number)]))
        if isinstance(column, DateColumn):
            return self.isolate(str(column.write(number)))
        return self.amount(
            show_number(number, is_grouped(column)),
            column.unit if isinstance(column, NumberColumn) else "",
        )

    def amount(self, number: str, unit: str) -> str:
        if not unit or unit == "%":
            return self.isolate(number + unit)
        return self.say("with_unit", value=self.isolate(number), unit=self.isolate(unit))

    def outcome(self, node: Node) -> str:
        target = self.description.target
        if target.classes:
            return self.isolate(target.display(node.outcome))
        return self.amount(self.estimate(node.value[0]), target.unit)

    def estimate(self, number: float) -> str:
        """A mean, to a digit more than the targets had, or to four figures where they had very many."""
        figures = 3 - math.floor(math.log10(abs(number) or 1))
        return show_number(
            round(number, min(self.description.target.decimals + 1, max(figures, 2)))
        )

    def bounds(self, test: Range | Term) -> str:
        column = self.description.by_name[test.column]
        above, at_most, between = (
            ("after", "until", "during")
            if isinstance(column, DateColumn)
            else ("above", "at_most", "between")
        )
        low, high = (
            "" if bound is None else self.value(column, bound)
            for bound in (test.above, test.at_most)
        )
        if (
            low and high and isinstance(column, NumberColumn) and len(column.unit) > 1
        ):  # the unit is said once
            low = self.isolate(show_number(test.above or 0, is_grouped(column)))
        return self.say(between if low and high else above if low else at_most, low=low, high=high)

    def choices(self, test: In | NotIn) -> str | None:
        """The shortest true way to say which categories pass, or None if only one does."""
        column = self.description.by_name[test.column]
        assert isinstance(column, CategoryColumn)
        listed, inside = set(test.values), isinstance(test, In)
        passing = [name for name in column.categories if (name in listed) == inside]
        failing = [name for name in column.categories if (name in listed) != inside]
        if len(passing) <= 1 or not failing:
            return None
        first, last = column.codes[passing[0]], column.codes[passing[-1]]
        if column.ordered and last - first + 1 == len(passing):
            phrase = (
                "or_lower"
                if first == 0
                else "or_higher"
                if last + 1 == len(column.categories)
                else "from_to"
            )
            return self.say(phrase, low=self.value(column, first), high=self.value(column, last))
        public = set(self.description.public_categories[column.name])
        if public.isdisjoint(failing) or (
            len(passing) <= len(failing) and not public.isdisjoint(passing)
        ):
            return self.say("one_of", values=self._list(column, passing, public))
        return self.say(
            "other_than" if len(failing) == 1 else "none_of",
            values=self._list(column, failing, public),
        )

    def _list(self, column: CategoryColumn, names: Sequence[str], public: set[str]) -> str:
        shown = [name for name in names if name in public][
            : LISTED if len(names) <= LISTED else LISTED - 2
        ]
        text = self.say("comma").join(
            self.say("quoted", value=self.value(column, column.codes[name])) for name in shown
        )
        return (
            text
            if len(shown) == len(names)
            else self.say("and_others", values=text, count=len(names) - len(shown))
        )
