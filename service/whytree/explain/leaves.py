"""Explains a single tree's rows in one language, by filling in their leaves' outlines."""

from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from msgspec.json import encode
from msgspec.structs import replace

from whytree.explain.cache import SizedCache
from whytree.explain.language import Language
from whytree.explain.outlines import EXACT_PLACEHOLDER, SHOWN_PLACEHOLDER, UnusualRow, make_outline
from whytree.explain.values import SpeltValue, spell
from whytree.explain.wording import Wording
from whytree.results.answers import LeafAnswers
from whytree.results.explanations import reason_codes
from whytree.results.predictions import Predictions
from whytree.results.types import Explanation, Reason, Step

_Part = TypeVar("_Part", Step, Reason)


class LeafExplainer:
    """Fills a leaf's outline with a row's own values."""

    def __init__(self, answers: LeafAnswers, language: Language) -> None:
        description = answers.description
        self.description = description
        self.wording = Wording(description, language)
        self.make_outline = partial(make_outline, answers, self.wording)
        self.feature_columns = [description.by_name[name] for name, _ in description.features]
        self._outlines = SizedCache(self.make_outline, lambda outline: 4 * len(encode(outline)))
        self._codes = SizedCache(self._find_codes, len)  # a large tree's outlines do not all fit

    def explain_all(self, predictions: Predictions) -> list[Explanation]:
        """Returns each row's explanation."""
        outside = predictions.outside
        unseen = predictions.rows.unseen
        rows = zip(predictions.rows.matrix.tolist(), predictions.leaves.tolist(), strict=True)
        return [
            self._explain(row, leaf, outside.get(number, ()), unseen.get(number, {}))
            for number, (row, leaf) in enumerate(rows)
        ]

    def codes(self, leaf: int) -> str:
        """Returns a leaf's reason codes, which are the same for all its rows."""
        return self._codes[leaf] if self.description.has_reason_codes else ""

    def spell(self, feature: int, value: float, unseen: dict[str, str]) -> SpeltValue:
        """Returns one feature's value as it is written in a reason."""
        return spell(self.wording, self.feature_columns[feature], value, unseen)

    def _find_codes(self, leaf: int) -> str:
        return reason_codes(self._outlines[leaf].explanation.reasons)

    def _explain(
        self, row: Sequence[float], leaf: int, outside: tuple[str, ...], unseen: dict[str, str]
    ) -> Explanation:
        """Returns the explanation of an encoded row, which landed in `leaf`."""
        outline, features = self._outlines[leaf]
        values = {feature: self.spell(feature, row[feature], unseen) for feature in features}
        states = tuple(values[feature].state for feature in features)
        if outside or any(states):
            outline, _ = self._outlines[UnusualRow(leaf, states, outside)]

        fill = partial(SHOWN_PLACEHOLDER.sub, lambda found: values[int(found[1])].shown)
        reasons = [
            replace(reason, value=values[feature].exact, text=fill(reason.text))
            for reason, feature in zip(outline.reasons, features, strict=True)
        ]
        return replace(
            outline,
            probabilities=outline.probabilities and outline.probabilities.copy(),
            path=_with_own_categories(outline.path or (), values),
            reasons=_with_own_categories(reasons, values),
            summary=fill(outline.summary),
            outside=list(outside),
            unseen=list(unseen),
        )


def _with_own_categories(parts: Sequence[_Part], values: dict[int, SpeltValue]) -> list[_Part]:
    """Returns steps or reasons with the row's own category in each narrowed condition."""
    filled = list(parts)
    for position, part in enumerate(parts):
        condition = part.condition
        if condition and condition.narrowed and condition.values:
            feature = int(EXACT_PLACEHOLDER.sub(r"\1", str(condition.values[0])))
            own = replace(condition, values=[values[feature].exact])
            filled[position] = replace(part, condition=own)
    return filled
