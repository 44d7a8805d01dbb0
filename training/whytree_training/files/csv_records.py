"""Python's CSV reader, set up the same way wherever a table is read record by record."""

import csv
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

LONGEST_CELL = 2**23  # characters

_limit_lock = threading.RLock()


def csv_reader(lines: Iterable[str], separator: str) -> "csv.Reader":  # type: ignore[name-defined]
    """Returns a reader of the lines' records. Use it within `allowing_long_cells`."""
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


@contextmanager
def allowing_long_cells() -> Iterator[None]:
    """Sets the `csv` module's limit on a cell, which the whole process shares, and restores it."""
    with _limit_lock:
        previous = csv.field_size_limit(LONGEST_CELL)
        try:
            yield
        finally:
            csv.field_size_limit(previous)
