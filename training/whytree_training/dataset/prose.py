"""Tells a column of sentences from one of categories, ids, names or addresses."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from whytree.encoding.cells import FactorizedCells
from whytree.model.words import words

FEWEST_TEXTS = 8
VARIED_SHARE = 0.2  # of the rows: with fewer distinct texts, they are categories
VARIED_COUNT = 200  # this many distinct texts are varied in a table of any length
TEXTS_SAMPLED = 500

# Average lengths, in words.
LONG_TEXT = 12
SHORTEST_PROSE = 3.5
SHORTEST_PROSE_IN_CAPITALS = 5

# Shares of the words that are not capitalised as a name is.
UNCAPITALISED_IN_PROSE = 0.4
UNCAPITALISED_IN_NUMBERED_PROSE = 0.7

NUMBERED_SHARE = 0.9  # of the texts: nearly every address has a house number


def is_prose(cells: FactorizedCells) -> bool:
    """Returns whether the cells are sentences. Names and addresses have several words too."""
    if not _is_varied(cells):
        return False
    sampled = [str(cell) for cell in cells.distinct[:TEXTS_SAMPLED]]
    texts = [_without_links(text) for text in sampled if text.strip()]
    if _share(map(_may_have_several_words, texts)) <= 0.5:
        return False

    length = float(np.mean([len(words(text)) for text in texts]))
    tokens = [token for text in texts for token in text.split()]
    uncapitalised = _share(token[0].isalpha() and not token.istitle() for token in tokens)
    numbered = _share(bool(re.search(r"\d", text)) for text in texts) >= NUMBERED_SHARE

    if length >= LONG_TEXT:
        return uncapitalised > UNCAPITALISED_IN_PROSE or not numbered
    if _share(token.isupper() for token in tokens) > 0.5:  # capitals hide which words are names
        return length >= SHORTEST_PROSE_IN_CAPITALS and not numbered
    needed = UNCAPITALISED_IN_NUMBERED_PROSE if numbered else UNCAPITALISED_IN_PROSE
    return length >= SHORTEST_PROSE and uncapitalised > needed


def _is_varied(cells: FactorizedCells) -> bool:
    """Returns whether the column has more distinct texts than a set of categories would."""
    rows = np.bincount(cells.positions, minlength=len(cells.distinct))
    is_filled = np.array([bool(str(cell).strip()) for cell in cells.distinct])
    rows = rows[is_filled & (rows > 0)]
    needed = max(FEWEST_TEXTS, min(VARIED_SHARE * rows.sum(), VARIED_COUNT))
    return bool(len(rows) >= needed)


def _without_links(text: str) -> str:
    """Returns the text without its email and web addresses."""
    return " ".join(token for token in text.split() if "@" not in token and "://" not in token)


def _may_have_several_words(text: str) -> bool:
    """Returns whether the text has a space, or letters of a script such as Chinese."""
    return " " in text or any(unicodedata.category(character) == "Lo" for character in text)


def _share(flags: Iterable[bool]) -> float:
    """Returns the share of the flags that are true."""
    return float(np.mean(list(flags)))
