"""Writes a stream of frames as one file, which appears whole or not at all."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from whytree.errors import WhytreeError
from whytree.model.values import read_any_number
from whytree.store.writing import through_link, whole_file, write_standard_output, writing

_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]\s*\S|\t|\r(?:[^\n]|$))"
_SIGNED_NUMBER = r"^[+-][0-9]+[.,]?[0-9]*$"


def write_frames(frames: Iterable[pl.DataFrame], output: Path | None) -> int:
    """Writes the frames to the file, or as CSV to standard output, and counts their rows."""
    if output is None:
        return _write_text(frames, write_standard_output, ",")
    suffix = output.suffix.lower()
    is_folder_or_device = output.exists() and not output.is_file()
    if suffix not in (".csv", ".tsv", ".parquet") or is_folder_or_device:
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
    """Writes a header and then each frame as CSV or TSV, and returns the number of rows."""
    rows = 0
    for position, frame in enumerate(frames):
        if position == 0:
            header = pl.DataFrame([frame.columns], orient="row")
            write(_as_lines(header, separator))
        write(_as_lines(frame, separator))
        rows += frame.height
    return rows


def _as_lines(frame: pl.DataFrame, separator: str) -> bytes:
    """Returns the frame's rows as CSV or TSV, with no header."""
    frame = _escape_formulas(pl.DataFrame([_as_writable(series) for series in frame]))
    lines = io.BytesIO()
    frame.write_csv(lines, include_header=False, separator=separator)
    return lines.getvalue()


def _write_parquet(frames: Iterable[pl.DataFrame], draft: Path, output: Path) -> int:
    """Writes each frame beside the draft, joins them into it, and returns the number of rows."""
    rows = 0
    parts = []
    for position, frame in enumerate(frames):
        part = draft.with_name(f"{position}.parquet")
        with _polars_writing(output):
            frame.write_parquet(part, compression="lz4")
        parts.append(part)
        rows += frame.height
    with _polars_writing(output):
        pl.scan_parquet(parts, glob=False).sink_parquet(draft)
    return rows


@contextmanager
def _polars_writing(output: Path) -> Iterator[None]:
    """Reports a failed write as `writing` does, taking the error number from Polars' message."""
    with writing(output):
        try:
            yield
        except (OSError, pl.exceptions.PolarsError) as error:
            found = re.search(r"os error (\d+)", str(error))
            if not found:
                raise OSError(str(error)) from error
            number = int(found[1])
            raise OSError(number, os.strerror(number)) from error


def _as_writable(series: pl.Series) -> pl.Series:
    """Returns a column as plain text if it holds categories, or a type that CSV has no form for."""
    if series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Duration):
        texts = [None if cell is None else str(cell) for cell in series.to_list()]
        return pl.Series(series.name, texts, pl.String)
    return series.cast(pl.String) if series.dtype in (pl.Categorical, pl.Enum) else series


def _escape_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    """Puts an apostrophe before text that a spreadsheet would run as a formula, but no number."""
    texts = [series for series in frame if series.dtype == pl.String]
    if not texts:
        return frame
    cell = pl.first()
    # Polars rules the plain numbers out first, since there may be millions.
    is_suspect = cell.str.contains(_FORMULA) & ~cell.str.contains(_SIGNED_NUMBER)
    suspects = pl.concat(texts).to_frame().filter(is_suspect).to_series().unique()
    formulas = [text for text in suspects if read_any_number(text) is None]
    if not formulas:
        return frame
    escaped = ["'" + text for text in formulas]
    return frame.with_columns(pl.col(pl.String).replace(formulas, escaped))
