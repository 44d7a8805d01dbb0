"""One row's results. Encoded as JSON, they are the HTTP answers."""

from typing import Literal

from msgspec import Struct

from whytree.model.calendar import CalendarPart
from whytree.model.description import Label
from whytree.model.ensemble import Scale
from whytree.model.values import Cell


class _Result(Struct, frozen=True, omit_defaults=True):
    pass


class StatedCondition(_Result, frozen=True):
    """A test on one column as users see it, with dates in ISO form.

    A `narrowed` one stands for a very long list of categories, and admits only the row's own.
    """

    kind: Literal["range", "in", "not_in", "missing", "term", "calendar"]
    column: str
    term: str | None = None
    part: CalendarPart | None = None
    above: int | float | str | None = None
    at_most: int | float | str | None = None
    values: list[str | int] | None = None
    or_missing: bool | None = None
    narrowed: bool = False


class Step(_Result, frozen=True):
    """A node on a row's path, and the condition of the branch that the row took there."""

    node: int
    condition: StatedCondition


class Reason(_Result, frozen=True, kw_only=True):
    """What one column did to the answer. A positive effect points toward the outcome.

    A tree's reason has all that the path asked of the column. An ensemble's has only its name.
    """

    condition: StatedCondition | None = None
    column: str | None = None
    value: Cell
    text: str
    effect: float
    code: str | None = None  # the owner's, for the column


class Change(_Result, frozen=True, kw_only=True):
    """New values for some columns, and the prediction that the row would then get."""

    set: dict[str, Cell]
    prediction: Label
    rule: int | None = None
    text: str


class Contributions(_Result, frozen=True, kw_only=True):
    """Exact TreeSHAP values by column. With `base` they add up to the raw output for `of`."""

    of: Label | None = None
    scale: Scale
    base: float
    values: dict[str, float]


class TreePath(_Result, frozen=True):
    """A row's way through one tree, and what its leaf there adds to the raw output."""

    tree: int
    rule: int
    value: float
    path: list[Step]
    of: Label | None = None  # where each class has trees of its own


class Prediction(_Result, frozen=True, kw_only=True):
    """A row's outcome and, from a single tree, the number of the rule that gave it."""

    prediction: Label
    probabilities: dict[str, float] | None = None
    rule: int | None = None
    outside: list[str] = []
    unseen: list[str] = []


class Explanation(_Result, frozen=True, kw_only=True):
    """A row's prediction, with its reasons and a summary for the person affected.

    A single tree gives a rule, its samples and a path. An ensemble gives contributions.
    """

    prediction: Label
    probabilities: dict[str, float] | None = None
    rule: int | None = None
    samples: int | None = None
    range: list[float] | None = None
    path: list[Step] | None = None
    reasons: list[Reason]
    summary: str
    outside: list[str] = []
    unseen: list[str] = []
    contributions: Contributions | None = None
    trees: list[TreePath] | None = None
    changes: list[Change] | None = None
