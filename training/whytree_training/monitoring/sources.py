"""Where the rows to evaluate come from."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

from whytree.errors import WhytreeError, quoted
from whytree.model.columns import Column
from whytree.model.description import ModelDescription
from whytree.serving.decision_log.reading import LogReader
from whytree_training.dataset.scoring import parts_to_score
from whytree_training.files.frames import table_from_frame
from whytree_training.files.table import Table
from whytree_training.monitoring.unusual import rows_in_words
from whytree_training.options import Reading

CELLS_AT_ONCE = 500_000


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


@dataclass
class LogSource:
    """The rows that a decision log has for one model, from any of its versions."""

    path: Path
    reading: Reading
    model: str
    """The name that it was served under."""
    columns: list[Column]
    """Those that the versions being evaluated take."""
    notices: list[str] = field(default_factory=list)

    def parts(self, description: ModelDescription) -> Iterator[Table]:
        """Yields the logged rows that have every column which is needed."""
        reader = LogReader(self.path)
        needed = {column.name for column in self.columns if not column.optional}
        names = list(dict.fromkeys(column.name for column in self.columns))
        lacking: Counter[str] = Counter()

        def whole_rows() -> Iterator[dict[str, Any]]:
            for entry in reader.entries(self.model):
                for row in entry.instances if entry.model == self.model else ():
                    if needed <= row.keys():
                        yield {name: row.get(name) for name in names}
                    else:
                        lacking[min(needed - row.keys())] += 1

        rows = whole_rows()
        count = 0
        while run := list(islice(rows, 1 + CELLS_AT_ONCE // len(names))):
            table = table_from_frame(run)
            yield replace(table, path=self.path, rows=table.rows + count + 1)
            count += len(run)
        self.notices = reader.notices() + [
            f"Left out {rows_in_words(rows)} without {name}, which the version that answered "
            "did not take."
            for name, rows in lacking.items()
        ]
        if not count:
            problem = f"{self.path} has no rows for a model named {quoted(self.model)}."
            raise WhytreeError(" ".join([problem, *self.notices]))
