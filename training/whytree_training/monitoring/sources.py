"""Where the rows to evaluate come from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from whytree.model.columns import NumberColumn
from whytree.model.description import ModelDescription
from whytree_training.dataset.footer import without_footer
from whytree_training.files.reading import read_parts
from whytree_training.files.table import Table
from whytree_training.options import Reading


class RowSource(Protocol):
    """Rows that can be read once, a part at a time."""

    path: Path
    reading: Reading
    notices: list[str]
    """What was left out. It is complete once the parts have been read."""

    def parts(self, description: ModelDescription) -> Iterator[Table]:
        """Yields the rows for a model. Every part has the same columns."""


@dataclass
class TableSource:
    """The rows of a table's file."""

    path: Path
    reading: Reading
    notices: list[str] = field(default_factory=list)

    def parts(self, description: ModelDescription) -> Iterator[Table]:
        """Yields the rows, without the notes and totals that training leaves out too."""
        marks = {
            column.name: column.mark
            for column in description.columns
            if isinstance(column, NumberColumn)
        }
        parts = read_parts(self.path, list(description.by_name), self.reading)
        latest = next(parts)
        for following in parts:
            yield latest
            latest = following
        latest, self.notices = without_footer(latest, marks)
        yield latest
