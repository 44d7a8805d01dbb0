"""The nearest changes to a row that lead an ensemble to another outcome."""

from collections.abc import Callable, Sequence

from whytree.explain.wording import Wording
from whytree.model.columns import Floats
from whytree.model.ensemble import EnsembleDescription
from whytree.results.types import Change


class EnsembleChangeFinder:
    """`values` gives encoded rows' probabilities or numbers, as the model does."""

    most_predictions = 0  # rows that one search may ask the model about

    def __init__(
        self,
        description: EnsembleDescription,
        values: Callable[[Floats], Floats],
        towards: str,
        vary: Sequence[str],
    ) -> None:
        raise NotImplementedError

    def find(self, row: Floats, unseen: dict[str, str], wording: Wording) -> list[Change]:
        """Returns the nearest changes for an encoded row."""
        raise NotImplementedError
