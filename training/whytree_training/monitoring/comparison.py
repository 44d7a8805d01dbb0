"""Compares two versions' decisions on the same rows."""

import numpy as np
from msgspec import Struct, field

from whytree.errors import WhytreeError
from whytree.model.columns import Floats, Indexes
from whytree.model.description import Target
from whytree_training.monitoring.targets import class_column


class ClassChange(Struct, frozen=True):
    """How many rows went from the other version's class to this version's."""

    before: str = field(name="from")
    after: str = field(name="to")
    rows: int


class Comparison(Struct, kw_only=True, omit_defaults=True):
    """The other version's scores, and how this version's decisions differ from its."""

    model: str
    changed: int
    changes: list[ClassChange] | None = None  # classification
    up: int | None = None  # regression: rows whose estimate is now higher
    down: int | None = None
    mean_change: float | None = None
    scores: dict[str, float] = {}
    intervals: dict[str, tuple[float, float]] = {}


def joint_classes(target: Target, other: Target) -> tuple[list[str], Indexes]:
    """Returns the classes of both versions, this one's first, and where the other's are in them."""
    if target.task != other.task:
        raise WhytreeError(
            f"The model is for {target.task}, but the one of --against is for {other.task}. "
            "Name another version of the same model."
        )
    column = class_column(target)
    classes = list(target.keys)
    positions: list[int] = []
    for key in other.keys:
        code = column.read(key)
        if code >= 0 and code not in positions:
            positions.append(int(code))
        else:
            positions.append(len(classes))
            classes.append(key)
    if positions and min(positions) >= len(target.keys):
        raise WhytreeError(
            "The model and the one of --against have no class in common. "
            "Name another version of the same model."
        )
    return classes, np.array(positions, np.intp)


def compare_classes(model: str, before: Indexes, after: Indexes, classes: list[str]) -> Comparison:
    """Returns how many rows moved between each pair of classes, with the commonest move first."""
    is_changed = before != after
    moves, counts = np.unique((before * len(classes) + after)[is_changed], return_counts=True)
    changes = []
    for move, count in zip(moves.tolist(), counts.tolist(), strict=True):
        old_class, new_class = divmod(move, len(classes))
        changes.append(ClassChange(classes[old_class], classes[new_class], count))
    changes.sort(key=lambda change: -change.rows)
    return Comparison(model=model, changed=int(is_changed.sum()), changes=changes)


def compare_estimates(model: str, before: Floats, after: Floats) -> Comparison:
    """Returns how many estimates rose and fell, and the mean change over all the rows."""
    up = int(np.count_nonzero(after > before))
    down = int(np.count_nonzero(after < before))
    mean_change = float(np.mean(after - before))
    return Comparison(model=model, changed=up + down, up=up, down=down, mean_change=mean_change)
