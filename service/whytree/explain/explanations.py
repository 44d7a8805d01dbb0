"""Explains rows in one language, as typed results."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, overload

from msgspec.json import encode
from msgspec.structs import replace

from whytree.explain.cache import SizedCache
from whytree.explain.changes import ChangeFinder
from whytree.explain.language import Language
from whytree.explain.outlines import SHOWN_PLACEHOLDER, UnusualRow, make_outline
from whytree.explain.reasons import ValueState
from whytree.explain.wording import Wording, is_grouped, show_number
from whytree.model.columns import CategoryColumn, DateColumn
from whytree.model.values import Cell
from whytree.results.predictions import LeafAnswers, Predictions, show_results
from whytree.results.types import Explanation

GROUPED_FROM = 1000  # smaller numbers are shown as JSON writes them
_EXPONENT_FROM = 1e16  # JSON writes smaller whole numbers in full


class SpeltValue(NamedTuple):
    """A row's value for one feature."""

    state: ValueState
    exact: Cell  # as a request would give it
    shown: str  # as a person reads it


class Explainer:
    """Fills a leaf's outline with a row's own values."""

    def __init__(self, answers: LeafAnswers, language: Language) -> None:
        description = answers.description
        self.description = description
        self.wording = Wording(description, language)
        self.make_outline = partial(make_outline, answers, self.wording)
        self.feature_columns = [description.by_name[name] for name, _ in description.features]
        self._outlines = SizedCache(self.make_outline, lambda outline: 4 * len(encode(outline)))

    def explain(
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
            path=outline.path.copy(),
            reasons=reasons,
            summary=fill(outline.summary),
            outside=list(outside),
            unseen=list(unseen),
        )

    def spell(self, feature: int, value: float, unseen: dict[str, str]) -> SpeltValue:
        """Returns an encoded value as it is written in a reason. The sentence adds any unit."""
        column = self.feature_columns[feature]
        if value != value:
            return SpeltValue(ValueState.BLANK, None, "")
        if column.name in unseen:
            text = unseen[column.name]
            return SpeltValue(ValueState.UNSEEN, text, self.wording.isolate(text))
        if isinstance(column, CategoryColumn | DateColumn):
            return SpeltValue(
                ValueState.KNOWN, column.write(value), self.wording.value(column, value)
            )
        number = int(value) if value.is_integer() and abs(value) < _EXPONENT_FROM else value
        if abs(value) >= GROUPED_FROM and is_grouped(column):
            return SpeltValue(ValueState.KNOWN, number, show_number(value))
        return SpeltValue(ValueState.KNOWN, number, encode(number).decode())


class Explanations(Sequence[Explanation]):
    """The explanations of some predictions. A row's is built when it is asked for."""

    def __init__(
        self, predictions: Predictions, explainer: Explainer, changes: ChangeFinder | None
    ) -> None:
        self.predictions = predictions
        self._explainer = explainer
        self._changes = changes

    def __len__(self) -> int:
        return len(self.predictions)

    @overload
    def __getitem__(self, index: int) -> Explanation: ...

    @overload
    def __getitem__(self, index: slice) -> "Explanations": ...

    def __getitem__(self, index: int | slice) -> "Explanation | Explanations":
        if isinstance(index, slice):
            return Explanations(self.predictions[index], self._explainer, self._changes)
        number = range(len(self))[index]
        row = self.predictions.rows.matrix[number].tolist()
        unseen = self.predictions.rows.unseen.get(number, {})
        leaf = int(self.predictions.leaves[number])
        outside = self.predictions.outside.get(number, ())
        explanation = self._explainer.explain(row, leaf, outside, unseen)
        if self._changes is None:
            return explanation
        changes = self._changes.find(row, leaf, unseen, self._explainer.wording)
        return replace(explanation, changes=changes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)  # so that results cross processes without their model

    def __repr__(self) -> str:
        return show_results(self)
