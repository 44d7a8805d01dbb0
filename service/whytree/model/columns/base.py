"""What every kind of column has. The fields of these structs are stored in the model file."""

import re
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from whytree.errors import InputError, quoted
from whytree.model.values import Cell, fold

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Direction = Literal["any", "up", "down"]
Monotone = Literal["up", "down"]

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*+)(\.[0-9]++)?")


class BaseColumn(
    Struct, frozen=True, kw_only=True, omit_defaults=True, dict=True, tag_field="type"
):
    """What every kind of column has."""

    name: str
    label: str = ""  # the owner's words for it
    optional: bool = False  # training records left the key out, so requests may too
    change: Direction | None = None  # how a suggested change may move it
    code: str = ""  # the owner's stable code for a reason about it
    monotone: Monotone | None = None  # the only way that the answer moves as its value rises
    never_blank: bool = False  # every training row had a value; format 1 does not say
    missing: tuple[str, ...] = ()  # the owner's words for a blank, folded

    @property
    def title(self) -> str:
        """The name that people see: the owner's label if there is one."""
        return self.label or self.name

    @property
    def kind(self) -> str:
        """One of "number", "date", "category" and "text"."""
        return str(self.__struct_config__.tag)

    def is_missing_word(self, text: str) -> bool:
        """Returns whether a cell is one of the owner's words for a blank."""
        return bool(self.missing) and loose_spelling(text) in map(loose_spelling, self.missing)

    def _wrong_value(self, expected: str, value: Cell) -> InputError:
        """Returns the error for a cell that this column cannot read."""
        return InputError(f"{self.name} must be {expected}, got {quoted(value)}.", column=self.name)


def loose_spelling(text: str) -> str:
    """Returns one spelling for texts that differ only in case, or as 3 does from 3.0."""
    text = fold(text)
    if "." in text and _PLAIN_NUMBER.fullmatch(text):
        return text.rstrip("0").rstrip(".")
    return text
