"""Splits text into words, for training and serving alike.

onnxruntime's own tokenizer is wrong outside ASCII, so the graph takes word counts from here.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from whytree.model.values.text import normalise

_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z][a-z0-9]*)*")
_CHINESE_RUN = re.compile("([\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af]+)")

_PIECE_LENGTH = 5_000
_WORD_BREAK = r"(?:[\s,.;，。、；！？]|\Z)"
_PIECE_UP_TO_A_BREAK = rf".{{1,{_PIECE_LENGTH - 1}}}{_WORD_BREAK}"
_PIECE_WITHOUT_A_BREAK = rf".{{1,{_PIECE_LENGTH}}}"
_PIECE = re.compile(f"{_PIECE_UP_TO_A_BREAK}|{_PIECE_WITHOUT_A_BREAK}", re.DOTALL)

# The code points among which combining marks are looked for.
_BASIC_PLANE = range(0x300, 0x10000)
_SUPPLEMENTARY_PLANE = range(0x10000, 0x1F000)


def words(text: str) -> list[str]:
    """Returns a text's words: case-folded runs of letters, digits and combining marks.

    Chinese, which has no spaces, is cut into words by jieba.
    """
    return [word for piece in pieces(text) for word in words_of_piece(piece)]


def pieces(text: str) -> Iterable[str]:
    """Splits a long text into short pieces, between words where it has a space or a stop.

    The normaliser, a regular expression and jieba each hold up all other threads while they run.
    """
    if len(text) <= _PIECE_LENGTH or text.isascii():
        return (text,)
    return (match[0] for match in _PIECE.finditer(text))


def words_of_piece(text: str) -> list[str]:
    """Returns the words of one of a text's `pieces`."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())

    text = normalise("NFKC", text).casefold()
    text = normalise("NFKC", text)  # case folding can take a letter apart again
    text = text.replace("’", "'")

    found: list[str] = []
    for position, part in enumerate(_CHINESE_RUN.split(text)):
        if position % 2:  # `split` puts the matched runs at the odd positions
            found += _chinese_words(part)
        else:
            found += _unicode_word_pattern().findall(part)
    return found


@cache
def _unicode_word_pattern() -> re.Pattern[str]:
    """Returns the pattern of a word in any script that separates its words."""
    # \w leaves out combining marks, which would cut Hindi and vowelled Arabic words apart.
    basic = _combining_marks(_BASIC_PLANE)
    supplementary = _combining_marks(_SUPPLEMENTARY_PLANE)
    # `re` tries a class's supplementary characters one by one, so their range is tested first.
    mark = rf"[{basic}]|(?=[{supplementary[0]}-{supplementary[-1]}])[{supplementary}]"
    letter_or_digit = r"[^\W_]"
    inner_apostrophe = "'(?=[a-z])"
    return re.compile(f"{letter_or_digit}(?:{letter_or_digit}|{mark}|{inner_apostrophe})*")


def _combining_marks(code_points: range) -> str:
    """Returns the combining marks among these code points, in order."""
    characters = map(chr, code_points)
    return "".join(each for each in characters if unicodedata.category(each).startswith("M"))


def _chinese_words(text: str) -> list[str]:
    """Cuts a run of Chinese characters into words."""
    import rjieba  # its dictionary takes about 50 MB, so only Chinese text pays for it

    return list(rjieba.cut(text))
