"""Chooses the words of a text column that a tree may test."""

from collections import Counter

import numpy as np
from msgspec.structs import replace

from whytree.encoding.cells import FactorizedCells
from whytree.model.columns import TextColumn
from whytree.model.words import words
from whytree_training.dataset.identifiers import (
    FEWEST_ROWS_EACH,
    FEWEST_ROWS_TO_JUDGE,
    FEWEST_ROWS_TO_SHOW,
    MANY_VALUES,
)

MAX_TERMS = 5_000


def describe_text(column: TextColumn, cells: FactorizedCells) -> TextColumn:
    """Returns the column with its commonest words, and their IDF if its weights need it."""
    rows_with: Counter[str] = Counter()
    texts_with: Counter[str] = Counter()
    positions, row_counts = np.unique(cells.positions, return_counts=True)
    for position, rows in zip(positions.tolist(), row_counts.tolist(), strict=True):
        found = set(words(str(cells.distinct[position])))
        texts_with.update(found)
        rows_with.update(dict.fromkeys(found, rows))

    total_rows = len(cells.positions)
    candidates = [
        word
        for word, rows in rows_with.items()
        if rows >= _fewest_rows(texts_with[word], len(positions), total_rows)
    ]
    candidates.sort(key=lambda word: (-rows_with[word], word))
    terms = tuple(candidates[:MAX_TERMS])
    if column.weights != "tfidf":
        return replace(column, terms=terms, idf=())
    idf = tuple(float(np.log((1 + total_rows) / (1 + rows_with[term])) + 1) for term in terms)
    return replace(column, terms=terms, idf=idf)


def _fewest_rows(texts_with_word: int, distinct_texts: int, total_rows: int) -> int:
    """Returns how many rows a word needs. Among many texts, a rarer one could be a name."""
    if distinct_texts >= MANY_VALUES:
        return FEWEST_ROWS_TO_SHOW if texts_with_word > 1 else FEWEST_ROWS_EACH
    return 2 if total_rows >= FEWEST_ROWS_TO_JUDGE else 1
