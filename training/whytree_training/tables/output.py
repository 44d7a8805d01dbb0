"""Writes a stream of frames as one file, which appears whole or not at all."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import polars as pl

from whytree.errors import WhytreeError
from whytree.model.values import read_number

_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]\s*\S|[\t\r])"


def write_frames(frames: Iterable[pl.DataFrame], output: Path | None) -> int:
    """Returns the number of rows written."""
    if output is None:
        return _write_text(frames, sys.stdout.buffer, ",")
    suffix = output.suffix.lower()
    if suffix not in (".csv", ".tsv", ".parquet") or (output.exists() and not output.is_file()):
        raise WhytreeError(f"--output must name a .csv, .tsv or .parquet file, got {output}.")
    if not output.parent.is_dir():
        raise WhytreeError(f"--output is in {output.parent}, which is not a folder.")
    output = output.resolve()
    with tempfile.TemporaryDirectory(prefix=".whytree-", dir=output.parent) as folder:
        draft = Path(folder, "draft")
        if suffix == ".parquet":
            rows = _write_parquet(frames, draft)
        else:
            with draft.open("wb") as file:
                rows = _write_text(frames, file, "\t" if suffix == ".tsv" else ",")
        if output.exists():
            draft.chmod(output.stat().st_mode)
        draft.replace(output)
    return rows


def _write_text(frames: Iterable[pl.DataFrame], file: BinaryIO, separator: str) -> int:
    rows = 0
    for position, frame in enumerate(frames):
        if not position:
            header = pl.DataFrame([_inert(pl.Series(frame.columns))]).transpose()
            file.write(header.write_csv(include_header=False, separator=separator).encode())
            file.flush()
        pl.DataFrame(list(map(_inert, frame))).write_csv(file, include_header=False, separator=separator)
        rows += frame.height
    return rows


def _write_parquet(frames: Iterable[pl.DataFrame], draft: Path) -> int:
    rows, parts = 0, []
    for position, frame in enumerate(frames):
        parts.append(draft.with_name(f"{position}.parquet"))
        frame.write_parquet(parts[-1], compression="lz4")
        rows += frame.height
    pl.scan_parquet(parts, glob=False).sink_parquet(draft)
    return rows


def _inert(series: pl.Series) -> pl.Series:
    """Puts an apostrophe before text that a spreadsheet would run as a formula. Numbers stay as they are."""
    if series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Duration):
        series = pl.Series(series.name, [None if cell is None else str(cell) for cell in series.to_list()], pl.String)
    if series.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return series
    series = series.cast(pl.String)
    suspects = series.filter(series.str.contains(_FORMULA))
    suspects = suspects.filter(~suspects.str.contains(r"^[+-][0-9]+[.,]?[0-9]*$")).unique()
    formulas = [cell for cell in suspects if read_number(cell, ".") is None and read_number(cell, ",") is None]
    return series.replace(formulas, ["'" + cell for cell in formulas]) if formulas else series
