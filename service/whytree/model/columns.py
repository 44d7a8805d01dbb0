"""The user's columns. Each kind reads a cell into the float64 that the tree compares; NaN is a missing value."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from whytree.errors import InputError, LimitError, quoted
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
TextWeights = Literal["presence", "count", "tfidf"]

UNSEEN = -1.0
LONGEST_TEXT = 1_000_000
DAY = 86_400
_SYMBOL = re.compile(f"[{SYMBOLS}]")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*+)(\.[0-9]++)?")


class _Column(Struct, frozen=True, kw_only=True, omit_defaults=True, dict=True, tag_field="type"):
    name: str
    label: str = ""
    optional: bool = False  # training records left the key out, so requests may too
    change: Direction | None = None

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    def _refusal(self, expected: str, value: Cell) -> InputError:
        return InputError(f"{self.name} must be {expected}, got {quoted(value)}.", column=self.name)


class NumberColumn(_Column, frozen=True, kw_only=True, tag="number"):
    low: float = 0.0
    high: float = 0.0
    typical: float = 0.0
    decimals: int = 0
    mark: DecimalMark = "."
    unit: str = ""
    symbol: str = ""  # the currency or percent sign that the table's cells had

    @property
    def expected(self) -> str:
        return f"a number in {self.symbol}" if self.symbol else "a number"

    def read(self, value: Cell) -> float:
        if value is None:
            return math.nan
        if type(value) is float and not math.isinf(value):
            return value
        text = value if type(value) is str else as_text(value)
        number = read_number(text, self.mark)
        if number is None and self.mark == "," and "," not in text:
            number = read_number(text)
        # Without the table's own sign to go by, 5% could be 5 or 0.05, and ¥500 is not $500.
        sign = _SYMBOL.search(text)
        if number is None or (sign and sign[0] != self.symbol and (self.symbol or sign[0] == "%")):
            raise self._refusal(self.expected, value)
        return number

    def write(self, number: float) -> Cell:
        return plain(number)


class DateColumn(_Column, frozen=True, kw_only=True, tag="date"):
    """Counts days since 1970, or seconds if the table had times of day."""

    low: float = 0.0
    high: float = 0.0
    typical: float = 0.0
    timed: bool = False
    order: DateOrder | None = None

    @property
    def decimals(self) -> int:
        return 0

    def read(self, value: Cell) -> float:
        seconds = read_moment(as_text(value), self.order, in_utc=self.timed)
        if seconds is None:
            raise self._refusal("a date such as 2024-12-31", value)
        return seconds if self.timed else seconds // DAY

    def write(self, number: float) -> Cell:
        return iso_moment(number) if self.timed else iso_moment(number * DAY)[:10]


class CategoryColumn(_Column, frozen=True, kw_only=True, tag="category"):
    """Reads a category as its position in `categories`, and any other value as UNSEEN."""

    categories: tuple[str, ...] = ()
    typical: str | None = None
    spellings: dict[
        str, str
    ] = {}  # the table's other spellings of a category, or of "" for a blank
    rare: tuple[str, ...] = ()  # could point at one person, so shown only where a rule names them
    names: dict[str, str] = {}
    ordered: bool = False

    @cached_property
    def codes(self) -> dict[str, float]:
        """Every spelling that the training table had."""
        codes: dict[str, float] = {"": math.nan} | {
            name: float(code) for code, name in enumerate(self.categories)
        }
        return codes | {spelling: codes[name] for spelling, name in self.spellings.items()}

    @cached_property
    def _loose_codes(self) -> dict[str, float]:
        keys = [_loose(name) for name in self.categories]
        uses = Counter(keys)
        return {key: code for code, key in enumerate(keys) if uses[key] == 1}

    def read(self, value: Cell) -> float:
        text = as_text(value)
        if (code := self.codes.get(text)) is None and (code := self.codes.get(tidy(text))) is None:
            return self._loose_codes.get(_loose(text), UNSEEN)
        return code

    def write(self, number: float) -> Cell:
        return self.categories[int(number)]

    def display(self, category: str) -> str:
        return self.names.get(category, category)


class TextColumn(_Column, frozen=True, kw_only=True, tag="text"):
    """Reads a text as its length in words and a weight for each of `terms`."""

    weights: TextWeights = "presence"
    terms: tuple[str, ...] = ()
    idf: tuple[float, ...] = ()

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {term: position for position, term in enumerate(self.terms)}

    def count(self, texts: Sequence[Cell]) -> tuple[Indexes, Indexes, Floats, Floats]:
        """The row, term and count of each term that is present, and each text's length in words."""
        positions, size = self._positions, len(self.terms)
        places, lengths = array("q"), []
        for row, text in enumerate(texts):
            if len(text := as_text(text)) > LONGEST_TEXT:
                raise LimitError(
                    f"A text in {self.name} has more than {LONGEST_TEXT:,} characters, which is the limit."
                )
            length = 0
            for piece in pieces(text):  # a long text's words would fill memory if all were kept
                found = words_of_piece(piece)
                length += len(found)
                places.extend([row * size + positions[word] for word in found if word in positions])
            lengths.append(length)
        place, counts = np.unique(np.array(places, np.intp), return_counts=True)
        return *np.divmod(place, size or 1), counts.astype(float), np.array(lengths, float)

    def weigh(self, texts: Sequence[Cell]) -> tuple[Indexes, Indexes, Floats, Floats]:
        """Like `count`, with weights in place of counts."""
        rows, terms, weights, lengths = self.count(texts)
        if self.weights == "presence":
            weights = np.ones_like(weights)
        elif self.weights == "tfidf":
            weights = weights * np.array(self.idf)[terms] / lengths[rows]
        return rows, terms, weights, lengths


OrderedColumn = NumberColumn | DateColumn
Column = NumberColumn | DateColumn | CategoryColumn | TextColumn


def _loose(text: str) -> str:
    """One key for spellings that differ in case, or as 3 does from 3.0."""
    text = fold(text)
    return text.rstrip("0").rstrip(".") if "." in text and _PLAIN_NUMBER.fullmatch(text) else text
