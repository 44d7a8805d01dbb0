"""Draws the report's and the study's plots as inline SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from whytree.model.columns import Floats

# The picture's size, and the edges of the plotting area inside it, in pixels.
WIDTH = 380
HEIGHT = 280
LEFT = 62
RIGHT = 350
TOP = 30
BOTTOM = 236

Y_TITLE_Y = 14
TICK_LABEL_Y = BOTTOM + 18
X_TITLE_Y = HEIGHT - 6

COLOURS = ("#1d4ed8", "#c2570c", "#0f8b8d", "#c2417a")
DASHES = ("none", "6 3", "2 3", "9 3 2 3")  # tell the lines apart without colour
TEXT_COLOUR = "#596475"
GRID_COLOUR = "#e6eaf0"
DIAGONAL_COLOUR = "#8f9aab"

TICK_INTERVALS = 5  # at most, before the ends are rounded outward
LONGEST_TICK = 7  # characters that fit between two ticks
_PREFIXES = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"))


class Axis(NamedTuple):
    """A linear scale from its first tick to its last."""

    title: str
    ticks: Floats
    labels: Sequence[str]

    def place(self, values: Floats, start: float, end: float) -> Floats:
        """Returns the values' pixels, where the axis runs from the pixel `start` to `end`."""
        span = (self.ticks[-1] - self.ticks[0]) or 1
        return np.asarray(start + (end - start) * (values - self.ticks[0]) / span)


@dataclass(frozen=True)
class Series:
    """Points to plot. One whose y is NaN is skipped."""

    name: str
    xs: Floats
    ys: Floats
    has_line: bool = True
    has_dots: bool = True
    spreads: Floats | None = None  # a bar reaches this far above and below each point


@dataclass(frozen=True)
class Plot:
    """Up to four series on two axes."""

    x: Axis
    y: Axis
    series: Sequence[Series]
    has_diagonal: bool = False

    def svg(self) -> Markup:
        """Returns the picture."""
        elements = self._frame()
        for position, series in enumerate(self.series):
            elements += self._marks(series, position)
        label = escape(f"Plot of {self.y.title} against {self.x.title}")
        attributes = f'class="plot" role="img" aria-label="{label}" viewBox="0 0 {WIDTH} {HEIGHT}"'
        return Markup(f"<svg {attributes}>{''.join(elements)}</svg>")

    def legend(self) -> list[tuple[str, Markup]]:
        """Returns each named series' name, and a small picture of its mark."""
        entries = []
        for position, series in enumerate(self.series):
            mark = _line([(0, 6), (26, 6)], position) if series.has_line else _dot(13, 6, position)
            if series.name:
                key = Markup(f'<svg width="26" height="12" aria-hidden="true">{mark}</svg>')
                entries.append((series.name, key))
        return entries

    def _frame(self) -> list[str]:
        """Returns the grid, the ticks' labels and the axes' titles."""
        elements = []
        for y, label in zip(self.y.place(self.y.ticks, BOTTOM, TOP), self.y.labels, strict=True):
            elements.append(f'<path d="M{LEFT} {y:.1f}H{RIGHT}" stroke="{GRID_COLOUR}"/>')
            elements.append(_text(LEFT - 6, y + 4, label, "end"))
        xs = self.x.place(self.x.ticks, LEFT, RIGHT)
        step = 2 if len(xs) > 3 and max(map(len, self.x.labels)) > LONGEST_TICK else 1
        for x, label in zip(xs[::step], self.x.labels[::step], strict=True):
            elements.append(_text(x, TICK_LABEL_Y, label))
        if self.has_diagonal:
            elements.append(
                f'<path d="M{LEFT} {BOTTOM}L{RIGHT} {TOP}" stroke="{DIAGONAL_COLOUR}"/>'
            )
        elements.append(_text(0, Y_TITLE_Y, self.y.title, "start"))
        elements.append(_text((LEFT + RIGHT) / 2, X_TITLE_Y, self.x.title))
        return elements

    def _marks(self, series: Series, position: int) -> list[str]:
        """Returns a series' line, bars and dots."""
        is_known = ~np.isnan(series.ys)
        xs = self.x.place(series.xs[is_known], LEFT, RIGHT)
        ys = self.y.place(series.ys[is_known], BOTTOM, TOP)
        points = list(zip(xs, ys, strict=True))
        marks = [_line(points, position)] if series.has_line else []
        if series.spreads is not None:
            tops = self.y.place((series.ys + series.spreads)[is_known], BOTTOM, TOP)
            for (x, y), top in zip(points, tops, strict=True):
                path = f"M{x:.1f} {top:.1f}V{2 * y - top:.1f}"
                marks.append(f'<path d="{path}" stroke="{COLOURS[position]}" opacity=".5"/>')
        if series.has_dots:
            marks += [_dot(x, y, position) for x, y in points]
        return marks


def number_axis(title: str, values: Floats) -> Axis:
    """Returns an axis of round numbers that spans the values."""
    ticks = round_ticks(values[~np.isnan(values)])
    largest = np.abs(ticks).max()
    size, prefix = next((unit for unit in _PREFIXES if largest >= 10 * unit[0]), (1, ""))
    labels = [f"{tick / size:.6g}{prefix}" if tick else "0" for tick in ticks]
    return Axis(title, ticks, labels)


def share_axis(title: str, most: float = 1, least: float = 0) -> Axis:
    """Returns an axis of percentages."""
    ticks = round_ticks(np.array([least, most]).clip(0, 1))
    return Axis(title, ticks, [f"{100 * tick:.4g}%" for tick in ticks])


def labelled_axis(title: str, labels: Sequence[object]) -> Axis:
    """Returns an axis with evenly spaced labels, at 0, 1, 2 and so on."""
    return Axis(title, np.arange(len(labels), dtype=float), [str(label) for label in labels])


def round_ticks(values: Floats) -> Floats:
    """Returns evenly spaced round numbers that span the values."""
    span = float(np.ptp(values)) or abs(float(values[0])) or 1
    rough_step = span / TICK_INTERVALS
    round_steps = 10 ** np.floor(np.log10(rough_step)) * np.array([1, 2, 5, 10])
    step = round_steps[round_steps >= rough_step * 0.999].min()  # allows for rounding error
    first = np.floor(values.min() / step)
    last = np.ceil(values.max() / step)
    intervals = max(last - first, 1)
    return np.asarray(step * (first + np.arange(intervals + 1)))


def _line(points: Sequence[tuple[float, float]], position: int) -> str:
    """Returns a line through the points, in the style of the series at this position."""
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    style = f'stroke="{COLOURS[position]}" stroke-dasharray="{DASHES[position]}"'
    return f'<polyline points="{path}" fill="none" stroke-width="2" {style}/>'


def _dot(x: float, y: float, position: int) -> str:
    """Returns a dot in the colour of the series at this position."""
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="{COLOURS[position]}"/>'


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    """Returns a text element, with its content escaped."""
    attributes = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{TEXT_COLOUR}"'
    return f"<text {attributes}>{escape(text)}</text>"
