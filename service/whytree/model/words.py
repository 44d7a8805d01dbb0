"""The one tokenizer. onnxruntime's own is wrong outside ASCII, so the graph takes word counts from here."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from whytree.model.values import normalise

_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z][a-z0-9]*)*")
_HAN = re.compile("([\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af]+)")
_PIECE_LENGTH = 5_000
_BREAK = r"(?:[\s,.;，。、；！？]|\Z)"
_PIECE = re.compile(rf"(?s).{{1,{_PIECE_LENGTH - 1}}}{_BREAK}|.{{1,{_PIECE_LENGTH}}}")


def words(text: str) -> list[str]:
    """Case-folded runs of letters, digits and combining marks. Chinese is cut into words by jieba."""
    return [word for piece in pieces(text) for word in words_of_piece(piece)]


def pieces(text: str) -> Iterable[str]:
    """The text in short parts that end between words, unless it has no space or stop for that long.

    The normaliser, a regular expression and jieba each hold up all other threads while they run.
    """
    if len(text) <= _PIECE_LENGTH or text.isascii():
        return (text,)
    return (match[0] for match in _PIECE.finditer(text))


def words_of_piece(text: str) -> list[str]:
    """The words of one of a text's `pieces`."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    text = normalise("NFKC", normalise("NFKC", text).casefold()).replace("’", "'")
    found: list[str] = []
    for position, part in enumerate(_HAN.split(text)):
        found += _segment(part) if position % 2 else _unicode_word().findall(part)
    return found


@cache
def _unicode_word() -> re.Pattern[str]:
    # \w leaves out combining marks, which would cut Hindi and vowelled Arabic words apart.
    basic, astral = _marks(0x300, 0x10000), _marks(0x10000, 0x1F000)
    # `re` tries a class's astral characters one by one, so their range is tested first.
    mark = rf"[{basic}]|(?=[{astral[0]}-{astral[-1]}])[{astral}]"
    return re.compile(rf"[^\W_](?:[^\W_]|{mark}|'(?=[a-z]))*")


def _marks(start: int, stop: int) -> str:
    return "".join(c for c in map(chr, range(start, stop)) if unicodedata.category(c)[0] == "M")


def _segment(text: str) -> list[str]:
    import rjieba  # its dictionary takes about 50 MB, so only Chinese text pays for it

    return list(rjieba.cut(text))
