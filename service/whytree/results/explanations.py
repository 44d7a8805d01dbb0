"""A batch's explanations, and what any kind of model must offer to make them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from whytree.results.predictions import Predictions
from whytree.results.sequence import LazyResults
from whytree.results.types import Explanation, Reason


class Sentences(NamedTuple):
    """For each row, its reasons as one text, its summary, and its reason codes as one text."""

    reasons: list[str]
    summaries: list[str]
    codes: list[str]


def reason_codes(reasons: Sequence[Reason]) -> str:
    """Returns the codes of the reasons that point toward the outcome, in order and once each."""
    codes = [reason.code for reason in reasons if reason.code and reason.effect > 0]
    return "; ".join(dict.fromkeys(codes))


class Explainer(Protocol):
    """Explains one model's predictions, in one language and with one set of options."""

    row_bytes: int  # about how long a row's JSON can be
    row_seconds: float  # about how long it takes
    may_block: bool  # its first answer may take seconds

    def explain(self, predictions: Predictions) -> list[Explanation]:
        """Returns each row's explanation."""

    def json(self, predictions: Predictions) -> list[bytes]:
        """Returns each row's explanation, encoded."""

    def sentences(self, predictions: Predictions) -> Sentences:
        """Returns the words of each row's explanation."""

    def picture(self, explanation: Explanation) -> str:
        """Returns HTML that pictures how one row got its answer."""


class Explanations(LazyResults[Explanation]):
    """The explanations of some predictions."""

    def __init__(self, predictions: Predictions, explainer: Explainer) -> None:
        self.predictions = predictions
        self._explainer = explainer

    def take(self, rows: slice) -> "Explanations":
        return Explanations(self.predictions.take(rows), self._explainer)

    def build(self) -> list[Explanation]:
        return self._explainer.explain(self.predictions)

    def __len__(self) -> int:
        return len(self.predictions)
