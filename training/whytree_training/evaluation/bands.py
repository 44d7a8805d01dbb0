"""Sorts scored rows into bands by the model's answer, so that no plot shows a single row."""

from typing import NamedTuple

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.identifiers import FEWEST_ROWS_TO_SHOW
from whytree_training.evaluation.panels import Panel
from whytree_training.evaluation.plots import Plot, Series, number_axis, share_axis

FEWEST_ROWS_IN_MEAN = 2 * FEWEST_ROWS_TO_SHOW
CALIBRATION_BANDS = 10
ESTIMATE_BANDS = 20


class Ranked(NamedTuple):
    """Rows in order of the model's probability or estimate, from the highest."""

    answers: Floats
    truths: Floats  # the target, or 1 for the positive class and 0 for the other
    weights: Floats

    @classmethod
    def of(cls, answers: Floats, truths: Floats, weights: Floats | None) -> "Ranked":
        """Returns the rows in order."""
        order = np.argsort(-answers)
        ordered_weights = np.ones(len(order)) if weights is None else weights[order]
        return cls(answers[order], truths[order], ordered_weights)

    def level_ends(self) -> Indexes:
        """Returns how many rows have each distinct answer or a higher one."""
        return np.append(np.flatnonzero(np.diff(self.answers)) + 1, len(self.answers))

    def band_ends(self, most_bands: int, fewest_rows: int) -> Indexes:
        """Returns where each band ends. Rows with the same answer are in the same band."""
        row_count = len(self.answers)
        band_rows = max(fewest_rows, row_count // most_bands)
        level_ends = self.level_ends()
        ends = [0]
        while ends[-1] + band_rows <= row_count:
            ends.append(int(level_ends[np.searchsorted(level_ends, ends[-1] + band_rows)]))
        if row_count - ends[-1] >= fewest_rows:
            ends.append(row_count)
        ends[-1] = row_count  # the last few rows join the band before them
        return np.array(ends[1:], np.intp)


class BandMeans(NamedTuple):
    """Each band's mean answer, and the mean and the standard deviation of its truths."""

    answers: Floats
    truths: Floats
    deviations: Floats


def band_means(ranked: Ranked, most_bands: int) -> BandMeans:
    """Returns the weighted means of each band."""
    ends = ranked.band_ends(most_bands, FEWEST_ROWS_IN_MEAN)
    sizes = np.diff(ends, prepend=0)
    starts = ends - sizes

    def means(values: Floats) -> Floats:
        sums = np.add.reduceat(values * ranked.weights, starts)
        return np.asarray(sums / np.add.reduceat(ranked.weights, starts))

    truths = means(ranked.truths)
    squares = (ranked.truths - truths.repeat(sizes)) ** 2
    return BandMeans(means(ranked.answers), truths, np.sqrt(means(squares)))


def calibration(ranked: Ranked, positive: str) -> Panel:
    """Plots how often the positive class occurs against its probability."""
    bands = band_means(ranked, CALIBRATION_BANDS)
    most = max(bands.answers.max(), bands.truths.max())
    plot = Plot(
        share_axis("model's probability", most),
        share_axis("share that really are", most),
        [Series("", bands.answers, bands.truths)],
        has_diagonal=True,
    )
    note = (
        f"Each dot is a band of rows with a similar probability of {positive}. "
        "On the diagonal, the probabilities are true."
    )
    return Panel("Calibration", note, plot=plot)


def predicted_against_actual(ranked: Ranked) -> Panel:
    """Plots the targets against the estimates."""
    bands = band_means(ranked, ESTIMATE_BANDS)
    reach = [bands.answers, bands.truths - bands.deviations, bands.truths + bands.deviations]
    axis = number_axis("predicted", np.concatenate(reach))
    series = Series("", bands.answers, bands.truths, has_line=False, spreads=bands.deviations)
    note = (
        "Each dot is the mean of a band of rows with similar estimates, and its bar is one "
        "standard deviation each way. On the diagonal, the estimates are right on average."
    )
    plot = Plot(axis, axis._replace(title="actual"), [series], has_diagonal=True)
    return Panel("Predicted against actual", note, plot=plot)
