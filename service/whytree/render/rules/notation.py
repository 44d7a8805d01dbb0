"""Conditions in short, exact notation, for rule text and pictures."""

import json
from functools import cache

from whytree.explain.language import Language, english
from whytree.model.columns import CategoryColumn, Column, DateColumn
from whytree.model.conditions import Condition, In, Missing, NotIn, Range, Term
from whytree.model.description import ModelDescription
from whytree.model.values import plain


class Notation:
    """Rule text uses the table's own names, and can be typed. Pictures use the owner's labels."""

    def __init__(
        self, description: ModelDescription, picture: bool = False, language: Language | None = None
    ) -> None:
        self._description, self._picture = description, picture
        self._say, self._isolate = (language or english()).say, (language or english()).isolate
        self._at_most = "≤" if picture else "<="
        self._signs = (
            language is None or language.direction == "ltr"
        )  # right to left, a sign is drawn mirrored
        self.write = cache(self._write)

    def _write(self, condition: Condition) -> str:
        column = self._description.by_name[condition.column]
        name = self._isolate(printable(column.title if self._picture else column.name))
        if isinstance(condition, Term):
            term = self._isolate(condition.term)
            if (condition.above, condition.at_most) in ((0, None), (None, 0)):
                return self._say(
                    "lacks" if condition.above is None else "contains", column=name, term=term
                )
            measure = self._say(
                "weight_of" if getattr(column, "idf", ()) else "count_of", column=name, term=term
            )
            return self._bounds(measure.removeprefix("The "), condition, column)
        if isinstance(condition, Missing):
            return self._state(name, "missing")
        if isinstance(condition, Range):
            unbounded = condition.above is None and condition.at_most is None
            text = None if unbounded else self._bounds(name, condition, column)
        else:
            assert isinstance(column, CategoryColumn)
            text = (
                self._members(name, condition, column)
                if condition.values or isinstance(condition, In)
                else None
            )
        text = text or self._state(name, "not_missing")
        return self._or(text, "or_missing") if condition.or_missing else text

    def _or(self, text: str, phrase: str) -> str:
        """In words, "not a or missing" would read as "neither", so pictures set the alternative apart."""
        if self._picture:
            return f"{text} ({self._say(phrase, condition='').strip()})"
        return self._say(phrase, condition=text)

    def _state(self, name: str, state: str) -> str:
        return f"{name}: {self._say(state)}" if self._picture else f"{name} is {self._say(state)}"

    def _bounds(self, name: str, test: Range | Term, column: Column) -> str:
        write = column.write if isinstance(column, DateColumn) else plain
        low, high = (
            b if b is None else self._isolate(str(write(b))) for b in (test.above, test.at_most)
        )
        if not self._signs:
            limit = "between" if low and high else "above" if low else "at_most"
            return f"{name}: {self._say(limit, low=low, high=high)}"
        if high is None:
            return f"{name} > {low}"
        return (
            f"{name} {self._at_most} {high}"
            if low is None
            else f"{low} < {name} {self._at_most} {high}"
        )

    def _members(self, name: str, test: In | NotIn, column: CategoryColumn) -> str:
        values = test.values
        if isinstance(test, NotIn) and 0 < len(column.categories) - len(values) < len(values):
            listed = set(values)
            rest = tuple(
                value
                for value in self._description.public_categories[column.name]
                if value not in listed
            )
            if len(rest) + len(values) == len(column.categories):
                return self._or(self._members(name, In(name, rest, False), column), "or_unseen")
        inside, single = isinstance(test, In), len(values) == 1
        if self._picture:
            shown = [printable(column.display(value)) for value in values]
            text = self._say("comma").join(
                self._isolate(f'"{s}"' if "," in s else s) for s in shown
            )
            if not (inside and single):
                text = self._say(
                    "one_of" if inside else "other_than" if single else "none_of", values=text
                )
            return f"{name}: {text}"
        text = ", ".join(
            self._isolate(printable(json.dumps(value, ensure_ascii=False))) for value in values
        )
        if single:
            return f"{name} {'=' if inside else '!='} {text}"
        return f"{name} {'in' if inside else 'not in'} {{{text}}}"


def printable(text: str) -> str:
    """Spells out control characters, which would act on a terminal and are not allowed in XML."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or c in "\u200c\u200d\u2068\u2069" else ascii(c)[1:-1] for c in text
    )
