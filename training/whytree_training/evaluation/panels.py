"""The parts that the report is made of, and the way that they write numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from whytree.explain.language import english
from whytree.render.printable import printable
from whytree_training.evaluation.plots import Plot

UNDEFINED = "-"


class Bar(NamedTuple):
    """A table's cell that has a bar beside its text."""

    text: str
    length: float  # from 0 to 1


@dataclass(frozen=True)
class Panel:
    """A titled table or plot, with a note on how to read it."""

    title: str
    note: str = ""
    headings: Sequence[str] = ()
    lines: Sequence[Sequence[str | Bar]] = ()  # each starts with its own heading
    marked_line: int | None = None
    plot: Plot | None = None


def figure(number: float | None) -> str:
    """Writes a number to three digits, or whole if it is large."""
    if number is None:
        return UNDEFINED
    if 999.5 <= abs(number) < 1e15:
        return f"{number:,.0f}"
    return f"{number:#.3g}".rstrip(".")


def percent(part: float, whole: float = 1) -> str:
    """Writes a share. Only none is 0%, and only all is 100%."""
    if not whole:
        return UNDEFINED
    share = part / whole
    text = f"{share:.1%}"
    if text == "0.0%" and share > 0:
        return "<0.1%"
    if text == "100.0%" and share < 1:
        return ">99.9%"
    return text


def named(name: str) -> str:
    """Writes a user's name so that it cannot disturb the sentence around it."""
    return english().isolate(printable(name))
