"""What a cell means. Training, file scoring and HTTP all read values through here."""

from whytree.model.values.dates import DateOrder, iso_moment, read_moment
from whytree.model.values.numbers import SYMBOLS, DecimalMark, read_number
from whytree.model.values.spelling import Cell, as_text, plain
from whytree.model.values.text import BLANK_WORDS, fold, tidy

__all__ = [
    "BLANK_WORDS",
    "SYMBOLS",
    "Cell",
    "DateOrder",
    "DecimalMark",
    "as_text",
    "fold",
    "iso_moment",
    "plain",
    "read_moment",
    "read_number",
    "tidy",
]
