"""A table's cells under its header, before anything is known about their types."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from whytree.errors import WhytreeError, quoted
from whytree.model.columns import Indexes
from whytree.model.values import DecimalMark, as_text, fold, tidy
from whytree_training.files.shapes import ROWS_COMPARED, looks_like_data
from whytree_training.wording import listed

MOST_COLUMNS_LISTED = 40
MOST_FOOTER_ROWS = 20
THE_FRAME = "The frame"  # how a message names a table that has no file
NO_HEADER_REMEDY = (
    "If the file has no header, add --no-header, which names the columns column_1, column_2, ..."
)
_PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?$"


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
    declared: bool = False
    """Whether the file declares each column's type."""
    notices: tuple[str, ...] = ()
    """What was decided in reading the file."""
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
        remedy = f" {NO_HEADER_REMEDY}" if self._may_lack_header(name) else ""
        raise WhytreeError(
            f"{self.source} has no column {quoted(name)} {purpose}. "
            f"{hint}Its columns are: {listed(headers, MOST_COLUMNS_LISTED)}.{remedy}"
        )

    def _may_lack_header(self, wanted: str) -> bool:
        """Returns whether the columns' names, or the one that is wanted, suggest no header."""
        if self.path is None or self.records or "column_1" in self.frame:
            return False
        if re.fullmatch(r"column_\d+", wanted):
            return True
        body = [list(map(as_text, row)) for row in self.frame.head(ROWS_COMPARED).iter_rows()]
        return looks_like_data(self.frame.columns, body)

    def keep(self, rows: Indexes) -> "Table":
        """Returns the table with only the rows at these positions."""
        real_numbers = self.real_numbers[rows] if self.real_numbers.width else self.real_numbers
        return replace(
            self, frame=self.frame[rows], rows=self.rows[rows], real_numbers=real_numbers
        )

    def decorated_rows(self, header: str) -> Indexes:
        """Returns the positions of a text column's cells that are not simply like -12.5.

        Only these can have a sign, a unit or a leading zero, so they are searched for once.
        """
        if header not in self._decorated_rows:
            is_plain = self.frame[header].str.contains(_PLAIN_NUMBER)
            self._decorated_rows[header] = (~is_plain).arg_true().to_numpy().astype(np.intp)
        return self._decorated_rows[header]

    @cached_property
    def _decorated_rows(self) -> dict[str, Indexes]:
        return {}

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
