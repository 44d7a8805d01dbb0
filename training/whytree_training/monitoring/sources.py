"""Where the rows to evaluate come from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from whytree.model.description import ModelDescription
from whytree_training.dataset.scoring import parts_to_score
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
        for part in parts_to_score(self.path, description, self.reading):
            self.notices = list(part.notices)
            yield part
