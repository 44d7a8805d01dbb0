"""A column of categories."""

import math
from collections import Counter
from functools import cached_property

from whytree.model.columns.base import BaseColumn, loose_spelling
from whytree.model.values import Cell, as_text, is_spreadsheet_error, tidy

UNSEEN = -1.0  # the code of a category that training never saw


class CategoryColumn(BaseColumn, frozen=True, kw_only=True, tag="category"):
    """A column of categories. A category's code is its position in `categories`."""

    categories: tuple[str, ...] = ()
    typical: str | None = None  # the commonest
    spellings: dict[str, str] = {}  # the table's other spellings of a category, or of "" (a blank)
    rare: tuple[str, ...] = ()  # could point at one person, so shown only where a rule names them
    names: dict[str, str] = {}  # the owner's words for categories
    ordered: bool = False

    @cached_property
    def codes(self) -> dict[str, float]:
        """The code of every spelling that the training table had."""
        codes = {"": math.nan}
        for code, category in enumerate(self.categories):
            codes[category] = float(code)
        respelt = {spelling: codes[category] for spelling, category in self.spellings.items()}
        return codes | respelt

    @cached_property
    def _loose_codes(self) -> dict[str, float]:
        """The code of each loose spelling that only one category has."""
        spellings = [loose_spelling(category) for category in self.categories]
        uses = Counter(spellings)
        return {spelling: code for code, spelling in enumerate(spellings) if uses[spelling] == 1}

    @cached_property
    def _label_codes(self) -> dict[str, float]:
        """The code of each label's loose spelling, unless another label or a category has it."""
        labels = {
            code: loose_spelling(self.names[category])
            for code, category in enumerate(self.categories)
            if category in self.names
        }
        uses = Counter([*labels.values(), *map(loose_spelling, self.categories)])
        return {label: code for code, label in labels.items() if uses[label] == 1}

    def read(self, value: Cell) -> float:
        """Returns the code of a category or its label: NaN for a blank, and UNSEEN for others."""
        text = as_text(value)
        code = self.codes.get(text)
        if code is None:
            code = self.codes.get(tidy(text))
        if code is None and self.is_blank(text):
            code = math.nan
        if code is None:
            code = self._loose_codes.get(loose_spelling(text))
        if code is None:
            code = self._label_codes.get(loose_spelling(text), UNSEEN) if self.names else UNSEEN
        return code

    def is_blank(self, text: str) -> bool:
        """Returns whether a cell is empty, a spreadsheet's error or one of the owner's blanks."""
        text = tidy(text)
        return not text or is_spreadsheet_error(text) or self.is_missing_word(text)

    def write(self, number: float) -> Cell:
        """Returns the category that has this code."""
        return self.categories[int(number)]

    def display(self, category: str) -> str:
        """Returns a category as people see it: in the owner's words if there are any."""
        return self.names.get(category, category)
