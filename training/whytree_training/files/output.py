"""Writes a stream of frames as one file, which appears whole or not at all."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from whytree.errors import WhytreeError
from whytree.model.values import read_number
from whytree.store.writing import through_link, whole_file, write_standard_output, writing

_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]\s*\S|[\t\r])"


def write_frames(frames: Iterable[pl.DataFrame], output: Path | None) -> int:
    """Returns the number of rows written."""
    if output is None:
        return _write_text(frames, write_standard_output, ",")
    suffix = output.suffix.lower()
    if suffix not in (".csv", ".tsv", ".parquet") or (output.exists() and not output.is_file()):
        raise WhytreeError(f"--output must name a .csv, .tsv or .parquet file, got {output}.")
    if not output.parent.is_dir():
        raise WhytreeError(f"--output is in {output.parent}, which is not a folder.")

    # Taking a frame reads the input, so only the writes themselves are reported as `writing`.
    with whole_file(through_link(output)) as draft:
        if suffix == ".parquet":
            return _write_parquet(frames, draft, output)

        def append(content: bytes) -> None:
            with writing(output), draft.open("ab") as file:
                file.write(content)

        return _write_text(frames, append, "\t" if suffix == ".tsv" else ",")


def _write_text(
    frames: Iterable[pl.DataFrame],
    write: Callable[[bytes], None],
    separator: str,
) -> int:
    rows = 0
    for position, frame in enumerate(frames):
        if not position:
            header = pl.DataFrame([_inert(pl.Series(frame.columns))]).transpose()
            write(_as_lines(header, separator))
        write(_as_lines(pl.DataFrame(list(map(_inert, frame))), separator))
        rows += frame.height
    return rows


def _as_lines(frame: pl.DataFrame, separator: str) -> bytes:
    lines = io.BytesIO()
    frame.write_csv(lines, include_header=False, separator=separator)
    return lines.getvalue()


def _write_parquet(frames: Iterable[pl.DataFrame], draft: Path, output: Path) -> int:
    rows = 0
    parts = []
    for position, frame in enumerate(frames):
        parts.append(draft.with_name(f"{position}.parquet"))
        with _polars_writing(output):
            frame.write_parquet(parts[-1], compression="lz4")
        rows += frame.height
    with _polars_writing(output):
        pl.scan_parquet(parts, glob=False).sink_parquet(draft)
    return rows


@contextmanager
def _polars_writing(output: Path) -> Iterator[None]:
    """As `writing`, for Polars, which gives the system's error number only within its message."""
    with writing(output):
        try:
            yield
        except (OSError, pl.exceptions.PolarsError) as error:
            found = re.search(r"os error (\d+)", str(error))
            if not found:
                raise OSError(str(error)) from error
            number = int(found[1])
            raise OSError(number, os.strerror(number)) from error


def _inert(series: pl.Series) -> pl.Series:
    """Puts an apostrophe before text that a spreadsheet would run as a formula. Numbers stay as they are."""
    if series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Duration):
        series = pl.Series(
            series.name,
            [None if cell is None else str(cell) for cell in series.to_list()],
            pl.String,
        )
    if series.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return series
    series = series.cast(pl.String)
    suspects = series.filter(series.str.contains(_FORMULA))
    suspects = suspects.filter(~suspects.str.contains(r"^[+-][0-9]+[.,]?[0-9]*$")).unique()
    formulas = [
        cell
        for cell in suspects
        if read_number(cell, ".") is None and read_number(cell, ",") is None
    ]
    return series.replace(formulas, ["'" + cell for cell in formulas]) if formulas else series
