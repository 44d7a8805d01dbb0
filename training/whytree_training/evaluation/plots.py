"""Draws the report's and the study's plots as inline SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
from markupsafe import Markup

from whytree.model.columns import Floats
from whytree.render.rules.picture import PALETTE

# The picture's size, and the edges of the plotting area inside it, in pixels.
WIDTH = 480
HEIGHT = 280
LEFT = 64
RIGHT = 456
TOP = 28
BOTTOM = 236

LEGEND_Y = 14
LEGEND_SPACING = 130
TICK_LABEL_Y = BOTTOM + 18
AXIS_TITLE_Y = HEIGHT - 6
LINE_MARGIN = 15  # between a line's ends and the sides of the plotting area

TEXT_COLOUR = "#596475"
GRID_COLOUR = "#e6eaf0"
DIAGONAL_COLOUR = "#8f9aab"

TICK_INTERVALS = 5  # roughly
MOST_SCATTER_POINTS = 1_500


@dataclass(frozen=True)
class _Axis:
    """A linear scale that puts its first tick at the pixel `start` and its last at `end`."""

    ticks: Floats
    start: float
    end: float

    def pixel(self, value: float) -> float:
        """Returns a value's position along the axis."""
        span = (self.ticks[-1] - self.ticks[0]) or 1
        return float(self.start + (self.end - self.start) * (value - self.ticks[0]) / span)


def line_plot(labels: Sequence[object], series: dict[str, list[float]], x_title: str) -> Markup:
    """Returns a plot with a line for each series, over evenly spaced labels. NaN is skipped."""
    xs = np.linspace(LEFT + LINE_MARGIN, RIGHT - LINE_MARGIN, len(labels))
    all_values = np.concatenate(list(series.values()))
    known = all_values[~np.isnan(all_values)]
    if not len(known):
        return Markup()
    y_axis = _Axis(_round_ticks(known), BOTTOM, TOP)
    elements = _grid(y_axis)
    elements += [_text(x, TICK_LABEL_Y, label) for x, label in zip(xs, labels, strict=True)]
    for index, (name, values) in enumerate(series.items()):
        colour = PALETTE[index]
        pairs = zip(xs, values, strict=True)
        points = [(x, y_axis.pixel(value)) for x, value in pairs if not np.isnan(value)]
        elements += _line_with_dots(points, colour)
        legend_x = LEFT + LEGEND_SPACING * index
        elements.append(_text(legend_x, LEGEND_Y, f"● {name}", "start", colour))
    return _svg(elements, x_title)


def predicted_against_actual(actual: Floats, predicted: Floats) -> Markup:
    """Returns a scatter plot of predictions against targets, with the diagonal of no error."""
    ticks = _round_ticks(np.concatenate([actual, predicted]))
    x_axis = _Axis(ticks, LEFT, RIGHT)
    y_axis = _Axis(ticks, BOTTOM, TOP)
    elements = _grid(y_axis)
    elements += [_text(x_axis.pixel(tick), TICK_LABEL_Y, f"{tick:.6g}") for tick in ticks]
    elements.append(f'<path d="M{LEFT} {BOTTOM}L{RIGHT} {TOP}" stroke="{DIAGONAL_COLOUR}"/>')
    elements.append(_text(LEFT, LEGEND_Y, "predicted", "end"))
    for row in range(min(len(actual), MOST_SCATTER_POINTS)):
        x = x_axis.pixel(actual[row])
        y = y_axis.pixel(predicted[row])
        elements.append(
            f'<circle cx="{x:.0f}" cy="{y:.0f}" r="2.5" fill="{PALETTE[1]}" opacity=".4"/>'
        )
    return _svg(elements, "actual")


def _round_ticks(values: Floats) -> Floats:
    """Returns evenly spaced round numbers that span the values."""
    span = float(np.ptp(values)) or abs(float(values[0])) or 1
    rough_step = span / TICK_INTERVALS
    round_steps = 10 ** np.floor(np.log10(rough_step)) * np.array([1, 2, 5, 10])
    step = round_steps[round_steps >= rough_step * 0.999].min()  # allows for rounding error
    first = np.floor(values.min() / step)
    last = np.ceil(values.max() / step)
    intervals = max(last - first, 1)
    return np.asarray(step * (first + np.arange(intervals + 1)))


def _grid(y_axis: _Axis) -> list[str]:
    """Returns a horizontal line and a label for each tick."""
    lines = []
    labels = []
    for tick in y_axis.ticks:
        y = y_axis.pixel(tick)
        lines.append(f'<path d="M{LEFT} {y:.1f}H{RIGHT}" stroke="{GRID_COLOUR}"/>')
        labels.append(_text(LEFT - 6, y + 4, f"{tick:.6g}", "end"))
    return lines + labels


def _line_with_dots(points: Sequence[tuple[float, float]], colour: str) -> list[str]:
    """Returns a line through the points, and a dot on each."""
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    line = f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>'
    dots = [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>' for x, y in points]
    return [line, *dots]


def _text(
    x: float, y: float, text: object, anchor: str = "middle", colour: str = TEXT_COLOUR
) -> str:
    """Returns a text element, with its content escaped."""
    attributes = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}"'
    return f"<text {attributes}>{escape(str(text))}</text>"


def _svg(elements: list[str], x_title: str) -> Markup:
    """Returns the whole picture: the elements, and a title under the x axis."""
    title = _text((LEFT + RIGHT) / 2, AXIS_TITLE_Y, x_title)
    body = "".join([*elements, title])
    return Markup(
        f'<svg class="plot" role="img" width="{WIDTH}" viewBox="0 0 {WIDTH} {HEIGHT}">{body}</svg>'
    )
