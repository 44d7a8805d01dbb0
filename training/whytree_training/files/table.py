"""A table's cells under its header, before anything is known about their types."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import polars as pl

from whytree.errors import WhytreeError, quoted
from whytree.model.columns import Indexes
from whytree.model.values import DecimalMark, fold, tidy

MAX_COLUMNS = 20_000
MOST_COLUMNS_LISTED = 40
THE_FRAME = "The frame"  # how a message names a table that has no file


@dataclass(frozen=True)
class Table:
    """A whole table, or a run of its rows."""

    path: Path | None
    """The file that it came from; None for a frame."""
    frame: pl.DataFrame
    rows: Indexes
    """Each row's number in the file as a spreadsheet shows it, or its position in the frame."""
    separator: str = ""
    """What parts the cells, if the file is CSV or TSV."""
    optional: frozenset[str] = frozenset()
    """The keys that some records leave out."""
    records: bool = False
    """Whether the rows came as records, each with its own keys."""
    progress: float = 1.0
    """The share of the file read so far."""
    real_numbers: pl.DataFrame = field(default_factory=pl.DataFrame)
    """For each column of text that had numbers among its cells, which cells those were."""

    @property
    def source(self) -> str:
        """The table's name at the start of a message."""
        return THE_FRAME if self.path is None else str(self.path)

    def match(self, name: str) -> str | None:
        """Returns the header that a name means, allowing for spacing and case, or None."""
        for normalise in (str, tidy, fold):
            wanted = normalise(name)
            matches = [header for header in self.frame.columns if normalise(header) == wanted]
            if len(matches) == 1:
                return matches[0]
        return None

    def find(self, name: str, purpose: str) -> str:
        """Returns the header that a name means, or raises an error that suggests the nearest."""
        header = self.match(name)
        if header is not None:
            return header
        headers = self.frame.columns
        nearest = get_close_matches(name, headers, n=1)
        hint = f"Did you mean {quoted(nearest[0])}? " if nearest else ""
        listed = ", ".join(headers[:MOST_COLUMNS_LISTED])
        if len(headers) > MOST_COLUMNS_LISTED:
            listed += ", ..."
        raise WhytreeError(
            f"{self.source} has no column {quoted(name)} {purpose}. "
            f"{hint}Its columns are: {listed}."
        )

    def keep(self, rows: Indexes) -> "Table":
        """Returns the table with only the rows at these positions."""
        real_numbers = self.real_numbers[rows] if self.real_numbers.width else self.real_numbers
        return replace(
            self, frame=self.frame[rows], rows=self.rows[rows], real_numbers=real_numbers
        )

    def text_cells(self, header: str) -> pl.Series:
        """Returns a column's cells without those that were real numbers."""
        series = self.frame[header]
        if header not in self.real_numbers:
            return series
        return series.filter(~self.real_numbers[header])

    def with_decimal_mark(self, header: str, mark: DecimalMark) -> pl.Series:
        """Returns a column with its real numbers written with the same decimal mark as its text.

        Real numbers among text are held with a point. Read with a comma, 1.234 would be 1234.
        """
        series = self.frame[header]
        if mark == "." or header not in self.real_numbers:
            return series
        with_commas = series.str.replace(".", ",", literal=True)
        return with_commas.zip_with(self.real_numbers[header], series)

    def error(self, row: int, column: str, problem: str) -> WhytreeError:
        """Returns an error about one cell, which says where the user will find it."""
        if self.path is None:
            unit = "row at position"
        elif self.records:
            unit = "record"
        else:
            unit = "row"
        place = f"{self.source}, {unit} {self.rows[row]}, column {quoted(column)}"
        return WhytreeError(f"{place}: {problem}")


def concatenate(parts: Sequence[Table]) -> Table:
    """Returns the table that these runs of rows make up."""
    return replace(
        parts[-1],
        frame=pl.concat([part.frame for part in parts]),
        rows=np.concatenate([part.rows for part in parts]),
        real_numbers=pl.concat([part.real_numbers for part in parts]),
    )


def name_columns(path: Path | None, header: Sequence[str], row: int = 1) -> list[str]:
    """Returns a name for each header cell, making one up for a blank. Duplicates are an error."""
    source = THE_FRAME if path is None else path
    if len(header) > MAX_COLUMNS:
        raise WhytreeError(f"{source} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}.")
    names = [cell if tidy(cell) else f"column_{number}" for number, cell in enumerate(header, 1)]
    first_numbers: dict[str, int] = {}
    for number, name in enumerate(map(tidy, names), 1):
        first = first_numbers.setdefault(name, number)
        if first != number:
            place = source if path is None else f"{path}, row {row}"
            raise WhytreeError(
                f"{place}: columns {first} and {number} are both named {quoted(name)}. "
                "Rename or remove one of the duplicates."
            )
    return names
