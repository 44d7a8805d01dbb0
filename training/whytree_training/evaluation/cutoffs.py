"""Shows what each cut-off between two classes would flag and catch, as curves and as a table."""

from decimal import ROUND_FLOOR, Context, Decimal
from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.identifiers import FEWEST_ROWS_TO_SHOW
from whytree_training.evaluation.bands import Ranked
from whytree_training.evaluation.panels import Panel
from whytree_training.evaluation.plots import Plot, Series, share_axis
from whytree_training.wording import percent

CURVE_STEPS = 200
FLAGGED_SHARES = np.array([0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9])
SLACK = 0.1  # a rounder cut-off may flag this much more than was aimed at
IN_USE = "in use"


class Flagged(NamedTuple):
    """What a cut-off flags: its rows, and the weight of the positive and the other ones."""

    rows: int
    caught: float
    false_alarms: float


class Cutoffs:
    """The cut-offs on some rows, which have both classes."""

    def __init__(self, ranked: Ranked, positive: str, in_use: Flagged) -> None:
        """`in_use` is what the model flags as it is."""
        self._ranked = ranked
        self._positive = positive
        self._in_use = in_use
        # By the number of rows flagged, from none.
        self._caught = np.append(0, np.cumsum(ranked.truths * ranked.weights))
        self._false_alarms = np.append(0, np.cumsum((1 - ranked.truths) * ranked.weights))
        self._positives = float(self._caught[-1])
        self._negatives = float(self._false_alarms[-1])
        self._steps = ranked.band_ends(CURVE_STEPS, FEWEST_ROWS_TO_SHOW)

    def roc(self) -> Panel:
        """Plots the share of positive rows caught against the share of the others flagged."""
        steps = np.append(0, self._steps)
        xs = self._false_alarms[steps] / self._negatives
        ys = self._caught[steps] / self._positives
        in_use = self._in_use
        point = _point(in_use.false_alarms / self._negatives, in_use.caught / self._positives)
        plot = Plot(
            share_axis("false positive rate"),
            share_axis("recall"),
            [Series("", xs, ys, has_dots=False), point],
            has_diagonal=True,
        )
        note = (
            f"The share of {self._positive} rows that each cut-off catches, against the share of "
            "the others that it flags. The diagonal is guessing."
        )
        return Panel("ROC curve", note, plot=plot)

    def precision_recall(self) -> Panel:
        """Plots the share of the flagged rows that are positive against the share caught."""
        caught = self._caught[self._steps]
        precisions = caught / (caught + self._false_alarms[self._steps])
        # Drawn as steps, since precision does not move in a straight line between cut-offs.
        recalls = np.append(0, caught / self._positives).repeat(2)[1:-1]
        series = [Series("", recalls, precisions.repeat(2), has_dots=False)]
        in_use = self._in_use
        if in_use.rows:
            precision = in_use.caught / (in_use.caught + in_use.false_alarms)
            series.append(_point(in_use.caught / self._positives, precision))
        rate = percent(self._positives, self._positives + self._negatives)
        note = (
            f"The share of flagged rows that are {self._positive}, against the share of such rows "
            f"that are caught. Guessing has a precision of {rate}."
        )
        plot = Plot(share_axis("recall"), share_axis("precision"), series)
        return Panel("Precision and recall", note, plot=plot)

    def table(self, cutoff_in_use: str) -> Panel:
        """Lists some cut-offs, from the strictest, with the model's own among them."""
        listed = {self._in_use.rows: (f"{cutoff_in_use} ({IN_USE})", self._in_use)}
        for cutoff in self._round_cutoffs():
            rows = int(np.count_nonzero(self._ranked.answers >= cutoff))
            # Two lines that differ by a few rows would tell those rows' classes.
            others = [0, len(self._ranked.answers), *listed]
            if min(abs(rows - other) for other in others) >= FEWEST_ROWS_TO_SHOW:
                flagged = Flagged(rows, self._caught[rows], self._false_alarms[rows])
                listed[rows] = (np.format_float_positional(cutoff, trim="-"), flagged)
        order = sorted(listed)
        note = (
            f"A row is flagged if its probability of {self._positive} is at least the cut-off. "
            "--threshold sets it."
        )
        headings = [
            "Cut-off",
            "Rows flagged",
            "Share flagged",
            "Caught (recall)",
            "Right when flagged (precision)",
            "False positive rate",
        ]
        lines = [self._line(*listed[rows]) for rows in order]
        return Panel("Cut-offs", note, headings, lines, order.index(self._in_use.rows))

    def _line(self, cutoff: str, flagged: Flagged) -> list[str]:
        """Returns one line of the table."""
        weight = flagged.caught + flagged.false_alarms
        return [
            cutoff,
            f"{flagged.rows:,}",
            percent(weight, self._positives + self._negatives),
            percent(flagged.caught, self._positives),
            percent(flagged.caught, weight),
            percent(flagged.false_alarms, self._negatives),
        ]

    def _round_cutoffs(self) -> list[float]:
        """Returns short decimals: one for each of a few probabilities, or else a spread of them."""
        probabilities = np.append(self._ranked.answers, 0)
        row_count = len(self._ranked.answers)
        fewest: Indexes = self._ranked.level_ends()
        most = fewest
        if len(fewest) > len(FLAGGED_SHARES):
            fewest = fewest[np.searchsorted(fewest, FLAGGED_SHARES * row_count)]
            most = np.minimum((fewest * (1 + SLACK)).astype(np.intp), row_count)
        spans = zip(probabilities[most].tolist(), probabilities[fewest - 1].tolist(), strict=True)
        return [_shortest_decimal(above, at_most) for above, at_most in spans]


def flagged_rows(is_flagged: np.ndarray, is_positive: np.ndarray, weights: Floats) -> Flagged:
    """Returns what some decisions flag."""
    caught = float(weights[is_flagged & is_positive].sum())
    false_alarms = float(weights[is_flagged & ~is_positive].sum())
    return Flagged(int(is_flagged.sum()), caught, false_alarms)


def _point(x: float, y: float) -> Series:
    """Returns the dot of the cut-off in use."""
    return Series(f"the cut-off {IN_USE}", np.array([x]), np.array([y]), has_line=False)


def _shortest_decimal(above: float, at_most: float) -> float:
    """Returns the number with the fewest digits that is above one number and at most another."""
    for digits in range(1, 17):
        rounded = float(Context(digits, ROUND_FLOOR).create_decimal(Decimal(repr(at_most))))
        if rounded > above:
            return rounded
    return at_most
