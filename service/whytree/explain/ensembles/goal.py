"""The outcome that `towards` names, as a test of an ensemble's values."""

import numpy as np
from numpy.typing import NDArray

from whytree.explain.change_options import named_class, named_range
from whytree.model.columns import Floats
from whytree.model.ensemble import EnsembleDescription


class Goal:
    """A class, or for regression a range. Each method takes rows' probabilities or numbers."""

    def __init__(self, description: EnsembleDescription, towards: str) -> None:
        self._description = description
        self._is_class = bool(description.target.classes)
        if self._is_class:
            self._outcome = named_class(description.target, towards)
        else:
            self._low, self._high = named_range(towards)

    def is_met(self, values: Floats) -> NDArray[np.bool_]:
        """Returns whether each row has the outcome."""
        if self._is_class:
            return np.asarray(self._description.decide(values) == self._outcome)
        return self.shortfall(values) <= 0

    def shortfall(self, values: Floats) -> Floats:
        """Returns a number for each row that is smaller the closer it comes to the outcome."""
        if self._is_class:
            return 1 - values[:, self._outcome]
        return np.maximum(self._low - values[:, 0], values[:, 0] - self._high)
