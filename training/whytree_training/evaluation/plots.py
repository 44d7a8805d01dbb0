"""Small SVG plots."""

from collections.abc import Callable, Sequence
from html import escape

import numpy as np
from markupsafe import Markup

from whytree.model.columns import Floats
from whytree.render.rules.picture import PALETTE

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 480, 280, 64, 456, 28, 236


def lines(steps: Sequence[object], series: dict[str, list[float]], across: str) -> Markup:
    """A line for each series, over evenly spaced steps."""
    xs = np.linspace(LEFT + 15, RIGHT - 15, len(steps))
    up, marks = _axis(np.concatenate(list(series.values())), BOTTOM, TOP)
    parts = _grid(marks, up) + [
        _text(x, BOTTOM + 18, step) for x, step in zip(xs, steps, strict=True)
    ]
    for place, (name, values) in enumerate(series.items()):
        colour, points = (
            PALETTE[place],
            [(x, up(value)) for x, value in zip(xs, values, strict=True)],
        )
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>' for x, y in points]
        parts.append(_text(LEFT + 130 * place, 14, f"● {name}", "start", colour))
    return _svg(parts, across)


def predicted_against_actual(actual: Floats, predicted: Floats) -> Markup:
    both = np.concatenate([actual, predicted])
    (along, marks), (up, _) = _axis(both, LEFT, RIGHT), _axis(both, BOTTOM, TOP)
    parts = _grid(marks, up) + [_text(along(mark), BOTTOM + 18, f"{mark:.6g}") for mark in marks]
    parts += [
        f'<path d="M{LEFT} {BOTTOM}L{RIGHT} {TOP}" stroke="#8f9aab"/>',
        _text(LEFT, 14, "predicted", "end"),
    ]
    parts += [
        f'<circle cx="{along(a):.0f}" cy="{up(p):.0f}" r="2.5" fill="{PALETTE[1]}" opacity=".4"/>'
        for a, p in zip(actual[:1500], predicted, strict=False)
    ]
    return _svg(parts, "actual")


def _axis(values: Floats, start: float, end: float) -> tuple[Callable[[float], float], Floats]:
    """Where a value goes, and round values to mark."""
    rough = (float(np.ptp(values)) or abs(float(values[0])) or 1) / 5
    step = min(
        s for s in 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10]) if s >= rough * 0.999
    )
    first = np.floor(values.min() / step)
    marks = step * (first + np.arange(max(np.ceil(values.max() / step) - first, 1) + 1))
    return (
        lambda value: start + (end - start) * (value - marks[0]) / ((marks[-1] - marks[0]) or 1),
        marks,
    )


def _grid(marks: Floats, up: Callable[[float], float]) -> list[str]:
    rules = [f'<path d="M{LEFT} {up(mark):.1f}H{RIGHT}" stroke="#e6eaf0"/>' for mark in marks]
    return rules + [_text(LEFT - 6, up(mark) + 4, f"{mark:.6g}", "end") for mark in marks]


def _text(x: float, y: float, text: object, anchor: str = "middle", colour: str = "#596475") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{escape(str(text))}</text>'


def _svg(parts: list[str], across: str) -> Markup:
    body = "".join([*parts, _text((LEFT + RIGHT) / 2, HEIGHT - 6, across)])
    return Markup(
        f'<svg class="plot" role="img" width="{WIDTH}" viewBox="0 0 {WIDTH} {HEIGHT}">{body}</svg>'
    )
