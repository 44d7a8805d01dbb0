"""A file's cells under its header, before anything is known about their types."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from whytree.errors import WhytreeError, quoted
from whytree.model.columns import Indexes
from whytree.model.values import fold, tidy

HEADER_SEARCH = 200  # rows
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_COLUMNS = 20_000


@dataclass(frozen=True)
class Table:
    """A whole table, or a run of its rows."""

    path: Path
    frame: pl.DataFrame
    rows: Indexes  # each row's number in the file, as a spreadsheet shows it
    separator: str = ""
    optional: frozenset[str] = frozenset()  # keys that some records leave out
    records: bool = False
    progress: float = 1.0  # the share of the file read so far

    @property
    def is_workbook(self) -> bool:
        return self.path.suffix.lower() in WORKBOOKS

    def match(self, name: str) -> str | None:
        """The header that a name means: spelt the same, or else the only one that differs in case alone."""
        for key in (str, tidy, fold):
            if (
                len(found := [header for header in self.frame.columns if key(header) == key(name)])
                == 1
            ):
                return found[0]
        return None

    def find(self, name: str, purpose: str) -> str:
        if (header := self.match(name)) is not None:
            return header
        headers = self.frame.columns
        close = get_close_matches(name, headers, 1)
        hint = f"Did you mean {quoted(close[0])}? " if close else ""
        listed = ", ".join(headers[:40]) + (", ..." if len(headers) > 40 else "")
        raise WhytreeError(
            f"{self.path} has no column {quoted(name)} {purpose}. {hint}Its columns are: {listed}."
        )

    def keep(self, rows: Indexes) -> "Table":
        return replace(self, frame=self.frame[rows], rows=self.rows[rows])

    def error(self, row: int, column: str, problem: str) -> WhytreeError:
        unit = "record" if self.records else "row"
        return WhytreeError(
            f"{self.path}, {unit} {self.rows[row]}, column {quoted(column)}: {problem}"
        )


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> int:
    """The header's position among a file's first rows. Titles and notes above it fill fewer cells."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    widest, names = max(filled), set(map(fold, wanted))
    # A row with a wanted name is the header, unless it is a title or follows on from a row as full as itself.
    named = [position for position, row in enumerate(rows) if names.intersection(map(fold, row))]
    for position in named:
        starts = (
            position == 0 or not filled[position - 1] or max(filled[:position]) < filled[position]
        )
        if starts and filled[position] >= max(min(2, widest), widest / 2):
            return position
    return next((position for position, count in enumerate(filled) if count > widest / 2), 0)


def name_columns(path: Path, header: Sequence[str], row: int) -> list[str]:
    if len(header) > MAX_COLUMNS:
        raise WhytreeError(f"{path} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}.")
    names = [cell if tidy(cell) else f"column_{place}" for place, cell in enumerate(header, 1)]
    places: dict[str, int] = {}
    for place, name in enumerate(names, 1):
        if (first := places.setdefault(tidy(name), place)) != place:
            raise WhytreeError(
                f"{path}, row {row}: columns {first} and {place} are both named {quoted(tidy(name))}. "
                "Rename or remove one of the duplicates."
            )
    return names
