"""Reads a new table's target as a model's classes or numbers."""

import numpy as np
from msgspec.structs import replace

from whytree.model.columns import CategoryColumn, Floats
from whytree.model.description import Target
from whytree.model.ensemble import AnyDescription, EnsembleDescription
from whytree_training.dataset.cells import missing_words
from whytree_training.dataset.target import read_known_target
from whytree_training.files.table import Table
from whytree_training.monitoring.numbers import NumberReader
from whytree_training.options import Reading


class TargetReader:
    """Reads the target in the parts of one file."""

    def __init__(self, target: Target, reading: Reading) -> None:
        self._target = replace(target, missing=target.missing + missing_words(reading))
        self._numbers = NumberReader(reading)

    def read(self, part: Table) -> Floats:
        """Returns each row's number or position in the classes; NaN for a row without one."""
        header = part.match(self._target.name)
        if header is None:
            return np.full(part.frame.height, np.nan)
        classes = self._target.classes
        are_words = bool(classes) and isinstance(classes[0], str | bool)
        mark = "." if are_words else self._numbers.mark(part, header)
        return read_known_target(part, header, mark, self._target)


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
