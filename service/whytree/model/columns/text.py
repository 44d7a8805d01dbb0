"""A column of free text."""

from array import array
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from whytree.errors import LimitError
from whytree.model.columns.base import BaseColumn, Floats, Indexes
from whytree.model.values import Cell, as_text
from whytree.model.words import pieces, words_of_piece

TextWeights = Literal["presence", "count", "tfidf"]

LONGEST_TEXT = 1_000_000  # in characters


class TermMatrix(NamedTuple):
    """A sparse matrix of texts by terms, with an entry for each term that a text contains."""

    rows: Indexes  # each entry's text
    terms: Indexes  # each entry's term
    values: Floats  # each entry's count or weight
    lengths: Floats  # each text's length in words


class TextColumn(BaseColumn, frozen=True, kw_only=True, tag="text"):
    """A column of free text, read as its length in words and a weight for each of `terms`."""

    weights: TextWeights = "presence"
    terms: tuple[str, ...] = ()
    idf: tuple[float, ...] = ()  # each term's inverse document frequency, for "tfidf"

    @cached_property
    def _term_positions(self) -> dict[str, int]:
        return {term: position for position, term in enumerate(self.terms)}

    def count(self, texts: Sequence[Cell]) -> TermMatrix:
        """Counts how often each of the column's terms occurs in each text."""
        positions = self._term_positions
        width = len(self.terms) or 1
        occurrences = array("q")  # each is an index into the flattened matrix
        lengths = []
        for row, cell in enumerate(texts):
            text = as_text(cell)
            if len(text) > LONGEST_TEXT:
                raise self._too_long()
            row_start = row * width
            length = 0
            for piece in pieces(text):  # a long text's words would fill memory if all were kept
                found = words_of_piece(piece)
                length += len(found)
                known = [row_start + positions[word] for word in found if word in positions]
                occurrences.extend(known)
            lengths.append(length)

        entries, counts = np.unique(np.array(occurrences, np.intp), return_counts=True)
        rows, terms = np.divmod(entries, width)
        return TermMatrix(rows, terms, counts.astype(float), np.array(lengths, float))

    def weigh(self, texts: Sequence[Cell]) -> TermMatrix:
        """Returns the weight of each of the column's terms in each text."""
        counts = self.count(texts)
        weights = counts.values
        if self.weights == "presence":
            weights = np.ones_like(weights)
        elif self.weights == "tfidf":
            weights = weights * np.array(self.idf)[counts.terms] / counts.lengths[counts.rows]
        return TermMatrix(counts.rows, counts.terms, weights, counts.lengths)

    def _too_long(self) -> LimitError:
        return LimitError(
            f"A text in {self.name} has more than {LONGEST_TEXT:,} characters, which is the limit."
        )
