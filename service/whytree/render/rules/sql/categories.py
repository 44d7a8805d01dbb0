"""Finds categories in a database column, which may hold them as text, numbers or booleans."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from whytree.model.columns import CategoryColumn
from whytree.model.values import fold
from whytree.render.rules.sql.dialects import Dialect

_TRUTH_PAIRS = [("true", "false"), ("yes", "no"), ("t", "f"), ("y", "n"), ("1", "0")]
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_DIGITS = re.compile(r"[0-9]+")
_TIME = re.compile(r"([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?")


class Spellings:
    """The ways in which a database can spell each of a column's categories; "" is a blank."""

    def __init__(self, column: CategoryColumn) -> None:
        self._column = column
        # Each of these lists spellings by category, for one way of comparing a cell.
        self._exact: dict[str, list[str]] = defaultdict(list)
        self._any_case: dict[str, list[str]] = defaultdict(list)
        self._any_zeros: dict[str, list[str]] = defaultdict(list)  # without trailing zeros: "1."
        self._by_column_type = _respelt_by_type(column.categories)

        stripped = {category.strip(" ") for category in column.categories}
        self._spaces_matter = len(stripped) < len(column.categories)
        self._longest = max(map(len, column.codes))

        self._add_texts()
        self._add_numbers()
        self._add_booleans()

    def test(self, categories: Sequence[str], dialect: Dialect) -> str:
        """Returns the test that a cell is one of these categories. It is NULL for a NULL cell."""
        cell = dialect.identifier(self._column.name)
        text = dialect.text(cell, self._longest)
        trimmed = f"TRIM({text})"
        # RTRIM takes only spaces in some engines, so the zeros pass through it as spaces.
        without_zeros = f"REPLACE(RTRIM(REPLACE({trimmed}, '0', ' ')), ' ', '0')"
        comparisons = [
            (f"LOWER({trimmed})", self._any_case),
            (text if self._spaces_matter else trimmed, self._exact),
            (f"{trimmed} LIKE '%0' AND {without_zeros}", self._any_zeros),
            (cell, self._by_column_type),
        ]
        tests = []
        for expression, spellings in comparisons:
            listed = [each for category in categories for each in spellings.get(category, [])]
            if listed:
                tests.append(dialect.is_listed(expression, listed))
        return " OR ".join(tests) or "1 = 0"

    def _add_texts(self) -> None:
        """Adds the training table's spellings, in any case where the model takes any."""
        categories = ("", *self._column.categories)
        uses = Counter(map(fold, categories))
        spellings = {category: category for category in categories} | self._column.spellings
        for spelling, category in spellings.items():
            trimmed = spelling.strip(" ")
            any_case = uses[fold(category)] == 1 and fold(spelling) == fold(category)
            if any_case:
                self._any_case[category].append(trimmed.lower())
            # Engines agree on the lower case of ASCII only.
            engines_differ = not spelling.isascii() and spelling != spelling.lower()
            if not any_case or engines_differ:
                self._exact[category].append(spelling if self._spaces_matter else trimmed)

    def _add_numbers(self) -> None:
        """Adds 1, 1.0, 1.00 and so on for a category that the model reads them all as."""
        column = self._column
        numbers = list(filter(_NUMBER.fullmatch, column.categories))
        for category in numbers:
            stem = category.rstrip("0") if "." in category else category + "."
            shortest = stem.removesuffix(".")
            forms = [shortest, stem + "0", stem + "00"]
            if all(column.read(form) == column.codes[category] for form in forms):
                self._any_case[category].append(shortest)
                self._any_zeros[category].append(stem)
        if len(numbers) == len(column.categories):
            self._add_nan()

    def _add_booleans(self) -> None:
        """Adds what databases make of a column that has only a word for true and one for false."""
        words = {fold(category): category for category in self._column.categories}
        if len(words) < len(self._column.categories):  # some differ only in case
            return
        for true, false in _TRUTH_PAIRS:
            if words.keys() <= {true, false}:
                if true in words:
                    self._any_case[words[true]] += ["true", "1", "1.0"]
                if false in words:
                    self._any_case[words[false]] += ["false", "0", "0.0"]
                self._add_nan()

    def _add_nan(self) -> None:
        """Adds NaN as a blank, for a column that a database may store as floats."""
        self._any_case[""] += ["nan", "-nan"]


def _respelt_by_type(categories: Sequence[str]) -> dict[str, list[str]]:
    """Returns the categories that a typed column prints otherwise: 007 as 7, 09:00 as 09:00:00.

    They are compared with the cell itself, so the engine reads them as the column's type.
    That fails on a category which is not of that type, so all must have the same form.
    """
    if all(map(_TIME.fullmatch, categories)):
        return {category: [category] for category in categories}
    if not all(map(_DIGITS.fullmatch, categories)):
        return {}
    uses = Counter(category.lstrip("0") for category in categories)
    padded = [category for category in categories if len(category) > 1 and category[0] == "0"]
    return {category: [category] for category in padded if uses[category.lstrip("0")] == 1}
