"""Reads Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from whytree_training.files.table import Table, name_columns

CELLS_AT_ONCE = 4_000_000


def read_parquet(path: Path) -> Iterator[Table]:
    """Yields the file in runs of rows. A file with no rows gives one empty run."""
    scan = pl.scan_parquet(path, glob=False)
    names = name_columns(path, scan.collect_schema().names())
    total_rows = max(scan.select(pl.len()).collect().item(), 1)
    rows_at_once = CELLS_AT_ONCE // max(len(names), 1)
    for start in range(0, total_rows, rows_at_once):
        frame = scan.slice(start, rows_at_once).collect()
        frame.columns = names
        stop = start + frame.height
        yield Table(path, frame, np.arange(start, stop) + 1, progress=stop / total_rows)
