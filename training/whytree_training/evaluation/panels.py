"""The parts that the report is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from whytree.explain.language import english
from whytree.render.printable import printable
from whytree_training.evaluation.plots import Plot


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


def named(name: str) -> str:
    """Writes a user's name so that it cannot disturb the sentence around it."""
    return english().isolate(printable(name))
