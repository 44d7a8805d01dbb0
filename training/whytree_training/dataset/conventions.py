"""Works out a table's decimal marks. If the signs disagree, the user is asked."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from whytree.errors import WhytreeError, quoted
from whytree.model.values import DecimalMark, as_text, read_number, split_unit
from whytree_training.dataset.cells import ROWS_SAMPLED, SAMPLE_SIZE, sample_texts
from whytree_training.files.table import Table
from whytree_training.options import Reading

# A digit and a mark, with no letters but those of a currency before them or a unit after them.
_MAY_HAVE_MARK = (
    r"^(?:\s*[A-Za-z$]{2,3}\.? ?)?[^\p{L}]*(?:\d[.,]|[.,]\d)[^\p{L}]*(?:\p{L}.{0,30})?$"
)
_FOUR_UNGROUPED_DIGITS = r"^\s*-?\d{4}"
_THREE_DIGITS_ALONE = r"^\s*-?\d{3}\s*(\p{L}.*)?$"
_PLAINLY_WITH_POINT = re.compile(r"-?[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})")  # 1.234 reads both ways
_SHORT_FRACTION_AFTER_COMMA = r",\d\d?\s*$"


class _Evidence(NamedTuple):
    """What a column's own cells say about its decimal mark."""

    marks: set[DecimalMark]
    ambiguous_cell: str | None  # one that reads both ways, such as 1.234


def decimal_marks(
    table: Table,
    names: Iterable[str],
    reading: Reading,
    trained: dict[str, DecimalMark] | None = None,
) -> dict[str, DecimalMark]:
    """Returns the decimal mark of each named column that shows one.

    When scoring, `trained` has the marks of the table that the model learnt from.
    """
    headers = [name for name in names if table.frame[name].dtype == pl.String]
    if reading.decimal:
        return dict.fromkeys(headers, "," if reading.decimal == "comma" else ".")

    evidence = {header: _mark_evidence(table.text_cells(header)) for header in headers}
    table_marks = {mark for found in evidence.values() for mark in found.marks}
    marks: dict[str, DecimalMark] = {}
    for header, found in evidence.items():
        candidates = _candidate_marks(table, header, found, table_marks, trained)
        if len(candidates) == 1:
            marks[header] = next(iter(candidates))
        elif found.ambiguous_cell is not None:
            raise _ambiguous_number_error(table, header, found.ambiguous_cell)
    return marks


def _candidate_marks(
    table: Table,
    header: str,
    evidence: _Evidence,
    table_marks: set[DecimalMark],
    trained: dict[str, DecimalMark] | None,
) -> set[DecimalMark]:
    """Returns the marks that a column could have, from its cells, its neighbours and its file."""
    cell = evidence.ambiguous_cell and split_unit(evidence.ambiguous_cell).number
    if cell is None:
        # Whole numbers in a file of semicolons take their neighbours' mark, for later requests.
        follows_neighbours = not evidence.marks and table.separator == ";" and trained is None
        return table_marks if follows_neighbours else evidence.marks
    if not evidence.marks:
        trained_mark = trained.get(header) if trained else None
        return table_marks | _usual_marks(table, cell, trained_mark)
    if "." in cell and table.separator == "," and "." in table_marks:
        return evidence.marks | {"."}
    return evidence.marks


def _usual_marks(table: Table, cell: str, trained: DecimalMark | None) -> set[DecimalMark]:
    """Returns the marks that an ambiguous cell usually has in this kind of file."""
    if table.records and trained:
        return {trained}  # records mean what requests do: the same as the training table
    marks: set[DecimalMark] = set()
    if trained == ",":
        marks.add(",")
    if table.separator == "," or ("." in cell and table.separator != ";"):
        marks.add(".")
    return marks


def _mark_evidence(series: pl.Series) -> _Evidence:
    """Returns what a sample of the column's cells says about its decimal mark."""
    written = _cells_with_marks(series.gather_every(1 + len(series) // ROWS_SAMPLED))
    if len(written) < SAMPLE_SIZE / 2 and len(series) > ROWS_SAMPLED:  # the rest may have a few
        written = _cells_with_marks(series)
    plain = [cell for cell in written if _PLAINLY_WITH_POINT.fullmatch(cell)]
    if len(plain) > len(written) / 2 and not any("," in cell for cell in written):
        return _Evidence({"."}, None)  # the usual case, which a wide table has hundreds of

    cells = {split_unit(cell).number: cell for cell in written}
    point_only = []
    comma_only = []
    ambiguous = []
    for cell in cells:
        reads_with_point = read_number(cell, ".") is not None
        reads_with_comma = read_number(cell, ",") is not None
        if reads_with_point and reads_with_comma:
            ambiguous.append(cell)
        elif reads_with_point:
            point_only.append(cell)
        elif reads_with_comma:
            comma_only.append(cell)

    readable = len(point_only) + len(comma_only) + len(ambiguous)
    if readable < len(cells) / 2:  # not numbers, but dates or versions, say
        return _Evidence(set(), None)
    marks: set[DecimalMark] = set()
    if point_only or comma_only:
        marks.add("." if len(point_only) >= len(comma_only) else ",")
    marks |= _marks_shown_by_grouping(series, ambiguous, comma_only, has_clear_cells=bool(marks))
    return _Evidence(marks, cells[ambiguous[0]] if ambiguous else None)


def _cells_with_marks(series: pl.Series) -> list[str]:
    return sample_texts(series.filter(series.str.contains(_MAY_HAVE_MARK)))


def _marks_shown_by_grouping(
    series: pl.Series, ambiguous: list[str], comma_only: list[str], has_clear_cells: bool
) -> set[DecimalMark]:
    """Returns the other mark, if a trailing zero shows that a cell's own only groups digits.

    Decimals are written either all to one length or without trailing zeros. So beside 950 or
    12,5 the cell 4,500 is in thousands.
    """
    ending_in_zero = [cell for cell in ambiguous if cell.strip().endswith("0")]
    if not ending_in_zero or series.str.contains(_FOUR_UNGROUPED_DIGITS).any():
        return set()
    beside_hundreds = not has_clear_cells and series.str.contains(_THREE_DIGITS_ALONE).any()
    if "." in ending_in_zero[0]:
        return {","} if beside_hundreds else set()
    beside_shorter = any(re.search(_SHORT_FRACTION_AFTER_COMMA, cell) for cell in comma_only)
    return {"."} if beside_hundreds or beside_shorter else set()


def _ambiguous_number_error(table: Table, header: str, cell: str) -> WhytreeError:
    number = split_unit(cell).number
    with_point = as_text(read_number(number, "."))
    with_comma = as_text(read_number(number, ","))
    problem = (
        f"{quoted(cell)} could be {with_point} or {with_comma}. "
        "Add --decimal point or --decimal comma."
    )
    return table.error(table.frame[header].index_of(cell) or 0, header, problem)
