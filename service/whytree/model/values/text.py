"""Cleans text, so that spellings which look alike compare as equal."""

import re
import unicodedata
from typing import Literal

# What stands for a missing number or date, in lower case.
BLANK_WORDS = {
    "",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "<na>",
    "nan",
    "nat",
    "null",
    "none",
    "missing",
    "\\n",
    "?",
    ".",
    "-",
    "--",
    "–",
    "—",
}
LONGEST_NAME = 10_000  # longer text is no number or name, and is not worth the memory of tidying

# The byte-order mark, the zero-width space and the direction marks.
_DELETE_INVISIBLE = str.maketrans("", "", "\ufeff\u200b\u200e\u200f\u202a\u202b\u202c")
_LONGEST_RUN = 64
# No combining mark is a letter or a digit, but two half-width kana signs become marks.
_RUN_OF_MARKS = re.compile(rf"([\W\uff9e\uff9f]{{{_LONGEST_RUN}}})")


def normalise(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Returns the text in a Unicode normal form, in time proportional to its length.

    Sorting a run of combining marks is quadratic, so an unnaturally long run is taken in parts.
    """
    if len(text) < _LONGEST_RUN:
        return unicodedata.normalize(form, text)
    parts = _RUN_OF_MARKS.split(text)
    return "".join([unicodedata.normalize(form, part) for part in parts])


def tidy(text: str) -> str:
    """Returns the text without stray spaces or invisible marks, and with its accents composed."""
    if len(text) > LONGEST_NAME:
        return text
    if not text.isascii():
        text = normalise("NFC", text.translate(_DELETE_INVISIBLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """Returns the tidied text without differences of case or character width."""
    if len(text) > LONGEST_NAME:
        return text
    return normalise("NFKC", tidy(text)).casefold()
