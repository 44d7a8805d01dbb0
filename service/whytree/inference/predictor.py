"""All that differs between a tree and an ensemble. No door asks which it has."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from whytree.encoding.encoder import EncodedRows
from whytree.explain.language import Language
from whytree.results.explanations import Explainer
from whytree.results.predictions import Predictions


class ExplainOptions(NamedTuple):
    """What an explanation should have beside its reasons."""

    towards: str | None = None
    vary: tuple[str, ...] = ()
    paths: bool = False  # of each tree
    contributions: bool = False  # an ensemble's always has them


class Predictor(Protocol):
    """A kind of model, ready to answer."""

    row_seconds: float  # about how long a row takes to predict

    def predict(self, rows: EncodedRows) -> Predictions:
        """Returns the answers for encoded rows."""

    def json(self, predictions: Predictions) -> list[bytes]:
        """Returns each row's `Prediction`, encoded."""

    def explainer(self, language: Language, options: ExplainOptions) -> Explainer:
        """Returns what explains predictions in this way. Raises InputError for a wrong option."""

    def rules(self, format: str, dialect: str | None, tree: int | None) -> Iterator[str]:
        """Returns the text of the rules, of every tree or of one, in pieces."""

    def shape(self) -> dict[str, object]:
        """Returns the model's kind and size, for `GET /models/{name}`."""

    def picture(self) -> str:
        """Returns an SVG picture of the model that is small enough for a notebook."""

    def warm_up(self) -> None:
        """Does any slow preparation now, so that no request waits for it."""
