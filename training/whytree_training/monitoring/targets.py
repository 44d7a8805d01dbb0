"""Reads a new table's target as a model's classes or numbers."""

import numpy as np

from whytree.errors import quoted
from whytree.model.columns import UNSEEN, CategoryColumn, Floats
from whytree.model.description import Target
from whytree.model.ensemble import AnyDescription, EnsembleDescription
from whytree_training.dataset.cells import factorize
from whytree_training.dataset.dataset import MOST_CLASSES_LISTED, listed
from whytree_training.dataset.target import LARGEST_TARGET
from whytree_training.files.table import Table
from whytree_training.monitoring.numbers import NumberReader
from whytree_training.options import Reading


class TargetReader:
    """Reads the target in the parts of one file."""

    def __init__(self, target: Target, reading: Reading) -> None:
        self._target = target
        self._numbers = NumberReader(reading)

    def read(self, part: Table) -> Floats:
        """Returns each row's number or position in the classes; NaN for a row without one."""
        header = part.match(self._target.name)
        if header is None:
            return np.full(part.frame.height, np.nan)

        if self._target.classes:
            y = self._read_classes(part, header)
            is_wrong = y == UNSEEN
            known = listed(self._target.keys, MOST_CLASSES_LISTED)
            expected = f"one of the model's classes, which are {known}"
        else:
            y = self._numbers.read(part, header)
            is_wrong = np.abs(y) > LARGEST_TARGET
            expected = "a number below 1e150"
        if is_wrong.any():
            row = int(is_wrong.argmax())
            problem = f"{quoted(part.frame[header][row])} is not {expected}."
            raise part.error(row, header, f"{problem} Correct or empty the cell.")
        return y

    def _read_classes(self, part: Table, header: str) -> Floats:
        """Returns each row's position in the classes, or UNSEEN."""
        classes = self._target.classes
        if isinstance(classes[0], str | bool):
            return factorize(part.frame[header]).read(class_column(self._target))
        values = self._numbers.read(part, header)
        y = np.where(np.isnan(values), np.nan, UNSEEN)
        for position, label in enumerate(classes):
            y[values == label] = position
        return y


def class_column(target: Target) -> CategoryColumn:
    """Returns a column that reads a class's name, allowing for spacing and case."""
    return CategoryColumn(name=target.name, categories=tuple(target.keys))


def positive_class(description: AnyDescription) -> int | None:
    """Returns the positive class of two. Where the file names none, it is the rarer in training."""
    target = description.target
    if target.positive is not None or len(target.classes) != 2:
        return target.positive
    if isinstance(description, EnsembleDescription):
        return 1  # the class that its raw output speaks of
    root = description.tree.nodes[0]
    first, second = root.counts or root.value
    return 0 if first < second else 1
