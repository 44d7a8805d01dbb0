"""A program that reads a workbook's sheets, within a cap on its own memory.

The library lays a sheet out as a full grid, so one stray cell in a far corner can ask for hundreds
of gigabytes, and a failed allocation ends the process. So it runs apart, and imports little.

Arguments: the cap in bytes, and optionally one sheet's name. The workbook comes on standard input.
Standard output gets pickles: the sheets' names, then each one's rows, or else an error's text.
"""

import io
import pickle
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

import python_calamine as calamine

Corner = tuple[int, int]  # a row and a column, counted from 0
Merge = tuple[Corner, Corner]
Rows = dict[int, list[Any]]  # those that are not empty, by position

_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def main() -> None:
    """Writes the names of the sheets, and the rows of each that was asked for."""
    cap, *only = sys.argv[1:]
    _cap_memory(int(cap))
    content = sys.stdin.buffer.read()
    try:
        book = calamine.load_workbook(io.BytesIO(content))
        _send(book.sheet_names)
        for name in book.sheet_names:
            if name in (only or book.sheet_names):
                _send(_read_sheet(book, name, content))
    except (calamine.CalamineError, ElementTree.ParseError) as error:
        _send(str(error))


def _cap_memory(cap: int) -> None:
    """Limits this process's memory, where the system allows that and its own limit is higher."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))


def _send(message: object) -> None:
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _read_sheet(
    book: calamine.CalamineWorkbook, name: str, content: bytes
) -> tuple[Rows, list[Merge]]:
    """Returns a sheet's rows and merged ranges, with columns counted from the first in use."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merges = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        merges = list(_ods_merges(content, name))
    top, left = sheet.start or (0, 0)
    rows = {}
    for position, row in enumerate(sheet.to_python(preserve_errors=True, empty_as_none=True), top):
        if row.count(None) < len(row):
            rows[position] = [_plain(cell) for cell in row]
    shifted_merges = [
        ((first_row, first_column - left), (last_row, last_column - left))
        for (first_row, first_column), (last_row, last_column) in merges
    ]
    return rows, shifted_merges


def _plain(cell: Any) -> Any:
    """Returns an error as the text that a spreadsheet shows, and saves in a CSV file."""
    return cell.value if type(cell) is calamine.CellError else cell


def _ods_merges(content: bytes, sheet: str) -> Iterator[Merge]:
    """Yields the merged ranges of an OpenDocument sheet, which the library does not read."""
    xml = zipfile.ZipFile(io.BytesIO(content)).read("content.xml")
    if b"-spanned=" not in xml:
        return
    row = 0
    is_wanted = False
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        if event == "start" and element.tag == f"{_ODS_TABLE}table":
            is_wanted = element.get(f"{_ODS_TABLE}name") == sheet
        elif event == "end" and element.tag == f"{_ODS_TABLE}table-row":
            if is_wanted:
                yield from _merges_in_ods_row(element, row)
                row += _ods_count(element, "rows-repeated")
            element.clear()


def _merges_in_ods_row(element: ElementTree.Element, row: int) -> Iterator[Merge]:
    column = 0
    for cell in element:
        height = _ods_count(cell, "rows-spanned")
        width = _ods_count(cell, "columns-spanned")
        if height * width > 1:
            yield (row, column), (row + height - 1, column + width - 1)
        column += _ods_count(cell, "columns-repeated")


def _ods_count(element: ElementTree.Element, name: str) -> int:
    return int(element.get(f"{_ODS_TABLE}number-{name}", 1))


if __name__ == "__main__":
    main()
