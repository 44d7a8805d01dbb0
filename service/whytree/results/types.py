"""One row's results. Encoded as JSON, they are the HTTP answers."""

from typing import Literal

from msgspec import Struct

from whytree.model.calendar import CalendarPart
from whytree.model.description import Label
from whytree.model.values import Cell


class _Result(Struct, frozen=True, omit_defaults=True):
    pass


class StatedCondition(_Result, frozen=True):
    """A test on one column as users see it, with dates in ISO form."""

    kind: Literal["range", "in", "not_in", "missing", "term", "calendar"]
    column: str
    term: str | None = None
    part: CalendarPart | None = None
    above: int | float | str | None = None
    at_most: int | float | str | None = None
    values: list[str | int] | None = None
    or_missing: bool | None = None


class Step(_Result, frozen=True):
    """A node on a row's path, and the condition of the branch that the row took there."""

    node: int
    condition: StatedCondition


class Reason(_Result, frozen=True):
    """All that the path asked of one column. A positive effect points toward the outcome."""

    condition: StatedCondition
    value: Cell
    text: str
    effect: float
    code: str | None = None  # the owner's, for the column


class Change(_Result, frozen=True):
    """New values for some columns, and the prediction that the row would then get."""

    set: dict[str, Cell]
    prediction: Label
    rule: int
    text: str


class Prediction(_Result, frozen=True, kw_only=True):
    """A row's outcome, and the number of the rule that gave it."""

    prediction: Label
    probabilities: dict[str, float] | None = None
    rule: int
    outside: list[str] = []
    unseen: list[str] = []


class Explanation(_Result, frozen=True, kw_only=True):
    """A row's prediction, with its path, its reasons, and a summary for the person affected."""

    prediction: Label
    probabilities: dict[str, float] | None = None
    rule: int
    samples: int
    range: list[float] | None = None
    path: list[Step]
    reasons: list[Reason]
    summary: str
    outside: list[str] = []
    unseen: list[str] = []
    changes: list[Change] | None = None
