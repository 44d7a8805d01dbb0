"""Bar pictures of an ensemble: one row's contributions, and the columns' importance."""

from html import escape
from typing import NamedTuple

from whytree.explain.language import Language
from whytree.explain.wording import Wording
from whytree.model.description import ModelDescription
from whytree.model.ensemble import Scale
from whytree.render.printable import printable
from whytree.results.types import Contributions

MOST_COLUMNS = 12  # that get a bar of their own
_LONGEST_LABEL = 32  # characters
_DECIMALS = 3
_MOST_DECIMALS = 9  # beyond these, a sum has only rounding errors

# In pixels.
_LABELS_WIDTH = 230
_BARS_WIDTH = 410
_FIGURES_WIDTH = 90
_ROW_HEIGHT = 26
_BAR_HEIGHT = 16
_THINNEST_BAR = 2
_BASELINE = 12  # below the top of a bar
_GAP = 10

_STYLE = (
    ".bars{font:13px system-ui,sans-serif;fill:#1c2430}"
    ".bars text{unicode-bidi:plaintext;text-anchor:end}"
    ".bars .heading{text-anchor:start;fill:#596475}"
    ".bars .up rect{fill:#c2417a}"
    ".bars .down rect{fill:#6b7686}"
    ".bars .share rect{fill:#2f6fdb}"
    ".bars .level{font-weight:600}"
    ".bars path{stroke:#b4bdca}"
)


class _Bar(NamedTuple):
    label: str
    start: float
    end: float
    figure: str
    css_class: str


def waterfall_svg(wording: Wording, contributions: Contributions) -> str:
    """Draws the way from the base to a row's raw output, largest contribution first."""
    level = contributions.base
    bars = [_level_bar(wording.say("base"), level, contributions.scale)]
    for label, value in _largest_contributions(wording, contributions):
        direction = "up" if value > 0 else "down"
        bars.append(_Bar(label, level, level + value, f"{value:+,.{_DECIMALS}f}", direction))
        level += value
    bars.append(_level_bar(wording.say("total"), level, contributions.scale))
    return _draw(_scale_name(wording, contributions), bars, joined=True)


def importance_svg(description: ModelDescription, language: Language) -> str:
    """Draws the most important columns."""
    ranked = sorted(description.importance.items(), key=lambda entry: -entry[1])
    bars = [
        _Bar(description.by_name[name].title, 0, importance, f"{importance:.{_DECIMALS}f}", "share")
        for name, importance in ranked[:MOST_COLUMNS]
    ]
    return _draw(language.say("importance"), bars, joined=False)


def _largest_contributions(
    wording: Wording, contributions: Contributions
) -> list[tuple[str, float]]:
    """Returns the largest contributions by title, and the rest as one, so that all add up."""
    columns = wording.description.by_name
    ranked = sorted(contributions.values.items(), key=lambda entry: -abs(entry[1]))
    titled = [(columns[name].title, value) for name, value in ranked]
    rest = [value for _, value in titled[MOST_COLUMNS:]]
    if len(rest) <= 1:
        return titled
    return [*titled[:MOST_COLUMNS], (wording.say("other_columns", count=len(rest)), sum(rest))]


def _level_bar(label: str, level: float, scale: Scale) -> _Bar:
    """Returns a base or a total. A probability gets the decimals that tell it from 0 and 1."""
    decimals = _DECIMALS
    if scale == "probability" and 0 < round(level, _MOST_DECIMALS) < 1:
        while round(level, decimals) in (0, 1):
            decimals += 1
    return _Bar(label, level, level, f"{level:,.{decimals}f}", "level")


def _scale_name(wording: Wording, contributions: Contributions) -> str:
    """Writes what the contributions add up to, such as "Log-odds of bad"."""
    target = wording.description.target
    subject = target.title
    if contributions.of is not None:
        subject = target.display(target.classes.index(contributions.of))
    phrase = "scale_" + contributions.scale.replace("-", "_")
    return wording.say(phrase, subject=wording.isolate(subject))


def _draw(heading: str, bars: list[_Bar], joined: bool) -> str:
    """Returns the picture. Numbers grow to the right in every language."""
    levels = [level for bar in bars for level in (bar.start, bar.end)]
    lowest = min(levels, default=0)
    span = max(levels, default=0) - lowest or 1
    # The figures come before the bars, so that a narrow screen shows them without scrolling.
    bars_start = _LABELS_WIDTH + _FIGURES_WIDTH
    width = bars_start + _BARS_WIDTH + _GAP
    height = _ROW_HEIGHT * (len(bars) + 1) + _GAP

    def place(level: float) -> float:
        return round(bars_start + _BARS_WIDTH * (level - lowest) / span, 1)

    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" class="bars" direction="ltr" '
        f'width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
        f"<title>{_text(heading)}</title><style>{_STYLE}</style>",
        f'<text class="heading" x="{_LABELS_WIDTH}" y="{_GAP + _BASELINE}">{_text(heading)}</text>',
    ]
    for number, bar in enumerate(bars, start=1):
        top = _GAP + _ROW_HEIGHT * number
        left, right = sorted([place(bar.start), place(bar.end)])
        length = max(round(right - left, 1), _THINNEST_BAR)
        is_long = len(bar.label) > _LONGEST_LABEL
        label = bar.label[: _LONGEST_LABEL - 1] + "…" if is_long else bar.label
        parts += [
            f'<g class="{bar.css_class}"><title>{_text(bar.label)}</title>',
            f'<text x="{_LABELS_WIDTH - _GAP}" y="{top + _BASELINE}">{_text(label)}</text>',
            f'<rect x="{left}" y="{top}" width="{length}" height="{_BAR_HEIGHT}"/>',
            f'<text x="{bars_start - _GAP}" y="{top + _BASELINE}">{bar.figure}</text></g>',
        ]
        if joined and number > 1:
            parts.append(f'<path d="M{place(bar.start)} {top}v{_BAR_HEIGHT - _ROW_HEIGHT}"/>')
    return "".join(parts) + "</svg>\n"


def _text(text: str) -> str:
    return escape(printable(text))
