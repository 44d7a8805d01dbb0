"""A score together with what its 95% interval is made from.

A row's influence is how far the score moves, to first order, if the row is counted twice. The
squares of the influences add up to the score's variance (the infinitesimal jackknife). That takes
one pass and no random numbers, and serves weighted and grouped rows alike.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from whytree.model.columns import Floats, Indexes

Interval = tuple[float, float]

UPPER_QUANTILE = 0.975


@dataclass(frozen=True)
class Rate:
    """A score from 0 to `most`, such as accuracy."""

    value: float
    influences: Floats
    rows: float
    """How many rows it rests on. A perfect score has no variance, so this gives its interval."""
    hidden_variance: float = 0.0
    """What the influences miss, where the score is a mean and some of its parts are perfect."""
    most: float = 1.0

    def interval(self, groups: Indexes | None) -> Interval:
        """Returns Wilson's interval, for as many rows as would give this variance."""
        variance, quantile = _variance_and_quantile(self.influences / self.most, groups)
        variance += self.hidden_variance
        rate = self.value / self.most
        if math.isclose(rate, 1) or rate == 0:
            rows_per_group = 1 if groups is None else len(groups) / (groups.max() + 1)
            rows = max(self.rows / rows_per_group, 1)
        elif variance == 0:
            return self.value, self.value
        else:
            rows = rate * (1 - rate) / variance

        pull = quantile**2 / rows
        centre = (rate + pull / 2) / (1 + pull)
        reach = math.sqrt(pull * abs(rate * (1 - rate)) + pull**2 / 4) / (1 + pull)
        low = max(centre - reach, 0) * self.most
        high = min(centre + reach, 1) * self.most
        return float(min(low, self.value)), float(max(high, self.value))


@dataclass(frozen=True)
class Loss:
    """A score from 0 upward, such as the mean absolute error."""

    value: float
    influences: Floats

    def interval(self, groups: Indexes | None) -> Interval:
        """Returns an interval that is even on a log scale, since losses have a long upper tail."""
        if self.value == 0:
            return 0.0, 0.0
        variance, quantile = _variance_and_quantile(self.influences / self.value, groups)
        factor = math.exp(quantile * math.sqrt(variance))
        return self.value / factor, self.value * factor


@dataclass(frozen=True)
class Explained:
    """One less a loss, as R² is."""

    unexplained: Loss

    @property
    def value(self) -> float:
        """The score."""
        return 1 - self.unexplained.value

    def interval(self, groups: Indexes | None) -> Interval:
        """Returns the loss's interval, turned round."""
        low, high = self.unexplained.interval(groups)
        return 1 - high, 1 - low


Measure = Rate | Loss | Explained


def mean_loss(losses: Floats, shares: Floats) -> Loss:
    """Returns the weighted mean of the rows' losses."""
    mean = float(np.sum(shares * losses))
    return Loss(mean, shares * (losses - mean))


def _variance_and_quantile(influences: Floats, groups: Indexes | None) -> tuple[float, float]:
    """Returns a score's variance, and how many standard errors its interval reaches each way."""
    if groups is not None:
        influences = np.asarray(np.bincount(groups, influences), float)
    count = len(influences)
    squares = influences**2
    total = float(squares.sum())
    if total == 0:
        return 0.0, float(stdtrit(count - 1, UPPER_QUANTILE))

    # A variance that comes from a few rows is itself unsure, so Student's t gets fewer degrees of
    # freedom (Satterthwaite's rule).
    unevenness = float(np.sum((squares / total - 1 / count) ** 2))
    freedom = min(count - 1, 2 / unevenness) if unevenness else count - 1
    return total * count / (count - 1), float(stdtrit(freedom, UPPER_QUANTILE))
