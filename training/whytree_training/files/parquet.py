"""Reads Parquet files."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from whytree_training.files.header import name_columns
from whytree_training.files.table import Table
from whytree_training.files.unpacking import Content, check_cell_count

CELLS_AT_ONCE = 4_000_000


def read_parquet(content: Content) -> Iterator[Table]:
    """Yields the file in runs of rows. A file with no rows gives one empty run."""
    path = content.path
    scan = pl.scan_parquet(content.read() if content.is_packed else path, glob=False)
    header = name_columns(path, scan.collect_schema().names())
    total_rows = max(scan.select(pl.len()).collect().item(), 1)
    check_cell_count(path, total_rows * len(header.names))
    rows_at_once = CELLS_AT_ONCE // max(len(header.names), 1)
    for start in range(0, total_rows, rows_at_once):
        frame = scan.slice(start, rows_at_once).collect()
        frame.columns = header.names
        stop = start + frame.height
        rows = np.arange(start, stop) + 1
        yield Table(path, frame, rows, notices=header.notices, progress=stop / total_rows)
