"""Reads numbers as people write them: 1,400.5 or 1.400,5, $5, 45 %, (1,200)."""

import math
import re
import sys
from typing import Literal

from whytree.model.values.text import LONGEST_NAME, is_blank_word, tidy

DecimalMark = Literal[".", ","]

SYMBOLS = "$€£¥₹₩₽%"
# An infinite cell is read as the largest float. It is above every cut, and JSON can carry it.
INFINITE = sys.float_info.max

_INFINITY = re.compile(r"(?P<sign>[+\-−]?)(?:inf|infinity|∞|1\.#inf0*)", re.IGNORECASE)

# Typographic, Arabic and full-width forms of the minus sign and the separators.
_TO_ASCII_PUNCTUATION = str.maketrans("−－’٫٬．，", "--'.'.,")
_SYMBOL_AT_AN_END = re.compile(rf"^(?P<sign>[+-]?)[{SYMBOLS}] ?| ?[{SYMBOLS}]$")


def _number_pattern(decimal_mark: str, thousands_mark: str) -> re.Pattern[str]:
    """Returns the pattern of a number with these marks. Its one group is the separator used."""
    return re.compile(
        rf"""
        [+-]?
        (?=.?\d)                                   # there is at least one digit
        (?:
            (?!0)\d{{1,3}} ([{thousands_mark} '])  # grouped digits, as in 1,400
            (?:\d{{2,3}} \1)* \d{{3}}              # India groups by two, as in 1,00,000
          | \d*
        )
        (?:[{decimal_mark}]\d*)?
        (?:[eE][+-]?\d+)?
        """,
        re.VERBOSE,
    )


_NUMBER_PATTERNS = {
    ".": _number_pattern(decimal_mark=".", thousands_mark=","),
    ",": _number_pattern(decimal_mark=",", thousands_mark="."),
}


def read_number(text: str, mark: DecimalMark = ".") -> float | None:
    """Reads a number with this decimal mark. Returns NaN for a blank, and None for other text."""
    if len(text) > LONGEST_NAME:
        return None

    pattern = _NUMBER_PATTERNS[mark]
    match = pattern.fullmatch(text)
    if not match:
        text = tidy(text)
        if is_blank_word(text):
            return math.nan
        infinity = _INFINITY.fullmatch(text)
        if infinity:
            return INFINITE if infinity["sign"] in ("", "+") else -INFINITE
        text = _without_decoration(text)
        match = pattern.fullmatch(text)
        if not match:
            return None

    thousands_separator = match[1]
    if thousands_separator:
        text = text.replace(thousands_separator, "")
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def read_any_number(text: str) -> float | None:
    """Reads a number with a decimal point, or failing that with a decimal comma."""
    number = read_number(text, ".")
    return read_number(text, ",") if number is None else number


def _without_decoration(text: str) -> str:
    """Returns a number's text without a currency or percent sign, and in ASCII punctuation."""
    text = _SYMBOL_AT_AN_END.sub(r"\g<sign>", text.translate(_TO_ASCII_PUNCTUATION))
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        return "-" + _SYMBOL_AT_AN_END.sub(r"\g<sign>", text[1:-1])
    return text
