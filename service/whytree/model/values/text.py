"""Cleans text, so that spellings which look alike compare as equal."""

import re
import unicodedata
from typing import Literal

# What stands for a missing number or date, in lower case.
BLANK_WORDS = {
    *("", "?", "??", "???", ".", "..", "...", "…", "-", "--", "---", "–", "—"),
    *("na", "n/a", "n.a.", "n.a", "<na>", "nan", "nat", "null", "(null)", "none", "\\n"),
    *("missing", "unknown", "unk", "undefined", "(blank)", "n/d", "n.d.", "n/k", "tba", "tbd"),
    *("no data", "no answer", "not applicable", "not available", "not known", "not provided"),
    *("not recorded", "not reported", "not specified", "not stated", "unavailable", "don't know"),
}
# Such as #DIV/0! and #N/A, their translations, and a column that was too narrow when it was saved.
_SPREADSHEET_ERROR = re.compile(r"#(?:[^\s#a-z]{3,16}[!?]|N/?[ABDV]|Н/Д|#{3,})|(?i:Err):5\d\d")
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


def is_blank_word(text: str) -> bool:
    """Returns whether a cell stands for a missing number or date, as NA and #DIV/0! do."""
    text = tidy(text)
    return text.casefold() in BLANK_WORDS or is_spreadsheet_error(text.upper())


def is_spreadsheet_error(text: str) -> bool:
    """Returns whether tidied text is what a spreadsheet shows where a formula failed."""
    return _SPREADSHEET_ERROR.fullmatch(text) is not None
