"""Renders a batch's explanations as bytes, from a cached template for each leaf."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from msgspec.json import encode

from whytree.explain.cache import SizedCache
from whytree.explain.leaves import LeafExplainer
from whytree.explain.outlines import EXACT_PLACEHOLDER, SHOWN_PLACEHOLDER, OutlineKey, UnusualRow
from whytree.render.spelling import BatchSpeller, Escape
from whytree.results.predictions import Predictions
from whytree.results.types import Explanation

# An exact value brings its own quotes, if it needs any.
_PLACEHOLDER = re.compile(f'"{EXACT_PLACEHOLDER.pattern}"|{SHOWN_PLACEHOLDER.pattern}'.encode())


class _Template(NamedTuple):
    """An outline as a format string."""

    text: bytes
    pick: Callable[[Sequence[bytes]], tuple[bytes, ...]]  # the row's cells that fill it
    reason_places: list[int]  # the speller's place for each reason's value


class TemplateRenderer:
    """Gives `layout(explanation)` for each row, without building the row's explanation.

    `escape` writes a piece of text as `layout` would.
    """

    def __init__(
        self, explainer: LeafExplainer, layout: Callable[[Explanation], bytes], escape: Escape
    ) -> None:
        self._explainer = explainer
        self._layout = layout
        self._speller = BatchSpeller(explainer, escape)
        templates = SizedCache(self._make_template, lambda template: len(template.text))
        self._template = templates.__getitem__

    def render(self, predictions: Predictions) -> list[bytes]:
        """Returns each row's text."""
        leaves = predictions.leaves.tolist()
        templates = list(map(self._template, leaves))
        values = self._speller.tested_values(predictions.rows)
        outside = predictions.outside
        unusual = {row: UnusualRow(leaves[row], (), names) for row, names in outside.items()}
        for row, states in self._speller.unusual_rows(values, predictions.rows):
            reason_states = tuple(map(states.__getitem__, templates[row].reason_places))
            if any(reason_states):
                unusual[row] = UnusualRow(leaves[row], reason_states, outside.get(row, ()))
        for row, key in unusual.items():
            templates[row] = self._template(key)
        rows = self._speller.spell(values, predictions.rows)
        return [text % pick(cells) for (text, pick, _), cells in zip(templates, rows, strict=True)]

    def _make_template(self, key: OutlineKey) -> _Template:
        outline = self._explainer.make_outline(key)
        text = self._layout(outline.explanation).replace(b"%", b"%%")
        places = self._speller.places
        cells = [
            2 * places[int(exact)] if exact else 2 * places[int(shown)] + 1
            for exact, shown in _PLACEHOLDER.findall(text)
        ]
        pick = itemgetter(*cells) if cells else lambda _: ()
        reason_places = [places[feature] for feature in outline.features]
        return _Template(_PLACEHOLDER.sub(b"%b", text), pick, reason_places)


class LeafTemplates:
    """A tree's renderers in one language, each made when it is first used."""

    def __init__(self, explainer: LeafExplainer) -> None:
        self.explainer = explainer

    @cached_property
    def json(self) -> TemplateRenderer:
        """Renders the whole explanation as JSON."""
        return TemplateRenderer(self.explainer, encode, lambda text: encode(text)[1:-1])

    @cached_property
    def reasons(self) -> TemplateRenderer:
        """Renders the reasons' sentences as one text."""
        return TemplateRenderer(self.explainer, _reasons, str.encode)

    @cached_property
    def summary(self) -> TemplateRenderer:
        """Renders the summary."""
        return TemplateRenderer(self.explainer, lambda row: row.summary.encode(), str.encode)


def _reasons(explanation: Explanation) -> bytes:
    return " ".join(reason.text for reason in explanation.reasons).encode()
