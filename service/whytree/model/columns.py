"""The kinds of column that a model takes.

Each kind reads a cell into the float64 that the tree compares, with NaN for a missing value.
The fields of these structs are stored in the model file.
"""

import math
import re
from array import array
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from whytree.errors import InputError, LimitError, quoted
from whytree.model.calendar import DAY as DAY
from whytree.model.calendar import CalendarPart, calendar_part
from whytree.model.values import (
    SYMBOLS,
    Cell,
    DateOrder,
    DecimalMark,
    as_text,
    fold,
    iso_moment,
    plain,
    read_moment,
    read_number,
    tidy,
)
from whytree.model.words import pieces, words_of_piece

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Direction = Literal["any", "up", "down"]
Monotone = Literal["up", "down"]
TextWeights = Literal["presence", "count", "tfidf"]

UNSEEN = -1.0  # the code of a category that training never saw
LONGEST_TEXT = 1_000_000  # in characters

_SYMBOL = re.compile(f"[{SYMBOLS}]")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*+)(\.[0-9]++)?")


class _Column(Struct, frozen=True, kw_only=True, omit_defaults=True, dict=True, tag_field="type"):
    """What every kind of column has."""

    name: str
    label: str = ""  # the owner's words for it
    optional: bool = False  # training records left the key out, so requests may too
    change: Direction | None = None  # how a suggested change may move it
    code: str = ""  # the owner's stable code for a reason about it
    monotone: Monotone | None = None  # the only way that the answer moves as its value rises
    never_blank: bool = False  # every training row had a value; format 1 does not say

    @property
    def title(self) -> str:
        """The name that people see: the owner's label if there is one."""
        return self.label or self.name

    @property
    def kind(self) -> str:
        """One of "number", "date", "category" and "text"."""
        return str(self.__struct_config__.tag)

    def _wrong_value(self, expected: str, value: Cell) -> InputError:
        """Returns the error for a cell that this column cannot read."""
        return InputError(f"{self.name} must be {expected}, got {quoted(value)}.", column=self.name)


class NumberColumn(_Column, frozen=True, kw_only=True, tag="number"):
    """A column of numbers, which ran from `low` to `high` in training."""

    low: float = 0.0
    high: float = 0.0
    typical: float = 0.0  # the median
    decimals: int = 0
    mark: DecimalMark = "."
    unit: str = ""
    symbol: str = ""  # the currency or percent sign that the table's cells had
    minimum: float | None = None  # the owner's limits: a row outside them is refused
    maximum: float | None = None

    @property
    def expected(self) -> str:
        """What a cell must be, in the words of an error message."""
        return f"a number in {self.symbol}" if self.symbol else "a number"

    def read(self, value: Cell) -> float:
        """Returns a cell's number, or NaN for a blank. Raises InputError for anything else."""
        if value is None:
            return math.nan
        if type(value) is float and not math.isinf(value):
            return value

        text = value if type(value) is str else as_text(value)
        number = read_number(text, self.mark)
        if number is None and self.mark == "," and "," not in text:
            number = read_number(text)  # programs write 1.5 whatever the table's own mark
        symbol = _SYMBOL.search(text)
        if number is None or (symbol and not self._accepts_symbol(symbol[0])):
            raise self._wrong_value(self.expected, value)
        return number

    def write(self, number: float) -> Cell:
        """Returns the cell that `read` turns into this number."""
        return plain(number)

    @property
    def has_limits(self) -> bool:
        """Whether the owner set a least or a greatest value."""
        return self.minimum is not None or self.maximum is not None

    def check_limits(self, values: Floats) -> None:
        """Raises InputError for the first of some rows' values that breaks the owner's limits."""
        minimum = -math.inf if self.minimum is None else self.minimum
        maximum = math.inf if self.maximum is None else self.maximum
        wrong_rows = np.flatnonzero((values < minimum) | (values > maximum))
        if len(wrong_rows):
            value = float(values[wrong_rows[0]])
            limit = f"at least {plain(minimum)}" if value < minimum else f"at most {plain(maximum)}"
            raise self._wrong_value(limit, plain(value)).at(int(wrong_rows[0]))

    def _accepts_symbol(self, symbol: str) -> bool:
        """Returns whether a cell may carry this currency or percent sign."""
        if self.symbol:
            return symbol == self.symbol  # ¥500 is not $500
        return symbol != "%"  # without the table's own sign to go by, 5% could be 5 or 0.05


class DateColumn(_Column, frozen=True, kw_only=True, tag="date"):
    """A column of dates, counted in days since 1970, or in seconds if it has times of day."""

    low: float = 0.0
    high: float = 0.0
    typical: float = 0.0  # the median
    timed: bool = False  # whether it has times of day
    order: DateOrder | None = None
    zoned: bool = False  # training's times had zones, so these are in UTC
    parts: tuple[CalendarPart, ...] = ()  # those that are features too

    @property
    def decimals(self) -> int:
        """Always 0, since days and seconds are counted whole."""
        return 0

    def read(self, value: Cell) -> float:
        """Returns a cell's day or second, or NaN for a blank. Raises InputError for a non-date."""
        seconds = read_moment(as_text(value), self.order, in_utc=self.timed)
        if seconds is None:
            raise self._wrong_value("a date such as 2024-12-31", value)
        return seconds if self.timed else seconds // DAY

    def write(self, number: float) -> Cell:
        """Returns the ISO date or time that `read` turns into this number."""
        if self.timed:
            return iso_moment(number)
        date, _, _ = iso_moment(number * DAY).partition("T")
        return date

    def part(self, values: Floats, part: CalendarPart) -> Floats:
        """Returns the weekday, month or hour of each of the column's encoded values."""
        return calendar_part(values if self.timed else values * DAY, part)


class CategoryColumn(_Column, frozen=True, kw_only=True, tag="category"):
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
        spellings = [_loose_spelling(category) for category in self.categories]
        uses = Counter(spellings)
        return {spelling: code for code, spelling in enumerate(spellings) if uses[spelling] == 1}

    def read(self, value: Cell) -> float:
        """Returns a cell's code: NaN for a blank, and UNSEEN for an unknown category."""
        text = as_text(value)
        code = self.codes.get(text)
        if code is None:
            code = self.codes.get(tidy(text))
        if code is None:
            code = self._loose_codes.get(_loose_spelling(text), UNSEEN)
        return code

    def write(self, number: float) -> Cell:
        """Returns the category that has this code."""
        return self.categories[int(number)]

    def display(self, category: str) -> str:
        """Returns a category as people see it: in the owner's words if there are any."""
        return self.names.get(category, category)


class TermMatrix(NamedTuple):
    """A sparse matrix of texts by terms, with an entry for each term that a text contains."""

    rows: Indexes  # each entry's text
    terms: Indexes  # each entry's term
    values: Floats  # each entry's count or weight
    lengths: Floats  # each text's length in words


class TextColumn(_Column, frozen=True, kw_only=True, tag="text"):
    """A column of free text, read as its length in words and a weight for each of `terms`."""

    weights: TextWeights = "presence"
    terms: tuple[str, ...] = ()
    idf: tuple[float, ...] = ()  # each term's inverse document frequency, for "tfidf"

    @cached_property
    def _term_positions(self) -> dict[str, int]:
        return {term: position for position, term in enumerate(self.terms)}

    def count(self, texts: Sequence[Cell]) -> TermMatrix:
        """Counts how often each of the column's terms occurs in each text."""
        positions = self._term_positions
        width = len(self.terms) or 1
        occurrences = array("q")  # each is an index into the flattened matrix
        lengths = []
        for row, cell in enumerate(texts):
            text = as_text(cell)
            if len(text) > LONGEST_TEXT:
                raise self._too_long()
            row_start = row * width
            length = 0
            for piece in pieces(text):  # a long text's words would fill memory if all were kept
                found = words_of_piece(piece)
                length += len(found)
                known = [row_start + positions[word] for word in found if word in positions]
                occurrences.extend(known)
            lengths.append(length)

        entries, counts = np.unique(np.array(occurrences, np.intp), return_counts=True)
        rows, terms = np.divmod(entries, width)
        return TermMatrix(rows, terms, counts.astype(float), np.array(lengths, float))

    def weigh(self, texts: Sequence[Cell]) -> TermMatrix:
        """Returns the weight of each of the column's terms in each text."""
        counts = self.count(texts)
        weights = counts.values
        if self.weights == "presence":
            weights = np.ones_like(weights)
        elif self.weights == "tfidf":
            weights = weights * np.array(self.idf)[counts.terms] / counts.lengths[counts.rows]
        return TermMatrix(counts.rows, counts.terms, weights, counts.lengths)

    def _too_long(self) -> LimitError:
        return LimitError(
            f"A text in {self.name} has more than {LONGEST_TEXT:,} characters, which is the limit."
        )


OrderedColumn = NumberColumn | DateColumn
Column = NumberColumn | DateColumn | CategoryColumn | TextColumn


def _loose_spelling(text: str) -> str:
    """Returns one spelling for texts that differ only in case, or as 3 does from 3.0."""
    text = fold(text)
    if "." in text and _PLAIN_NUMBER.fullmatch(text):
        return text.rstrip("0").rstrip(".")
    return text
