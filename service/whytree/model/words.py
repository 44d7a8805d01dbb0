"""The one tokenizer. onnxruntime's own is wrong outside ASCII, so the graph takes word counts from here."""

import re
import unicodedata
from functools import cache

_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z][a-z0-9]*)*")
_HAN = re.compile("([\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af]+)")


def words(text: str) -> list[str]:
    """Case-folded runs of letters, digits and combining marks. Chinese is cut into words by jieba."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).replace("’", "'")
    found: list[str] = []
    for position, part in enumerate(_HAN.split(text)):
        found += _segment(part) if position % 2 else _unicode_word().findall(part)
    return found


@cache
def _unicode_word() -> re.Pattern[str]:
    # \w leaves out combining marks, which would cut Hindi and vowelled Arabic words apart.
    characters = map(chr, range(0x300, 0x1F000))
    marks = "".join(c for c in characters if unicodedata.category(c)[0] == "M")
    return re.compile(rf"[^\W_](?:[^\W_]|[{marks}]|'(?=[a-z]))*")


def _segment(text: str) -> list[str]:
    import rjieba  # its dictionary takes about 50 MB, so only Chinese text pays for it

    return list(rjieba.cut(text))
