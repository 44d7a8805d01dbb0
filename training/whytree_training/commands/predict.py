"""whytree predict: scores a file of any length, a run of rows at a time."""

import signal
import sys
from collections.abc import Iterator
from pathlib import Path

import narwhals as nw
import polars as pl
from rich.progress import Progress

import whytree
from whytree.inference.model import Model
from whytree.render.table import ResultColumns
from whytree_training.commands.console import console, notify
from whytree_training.commands.output import refuse_to_overwrite
from whytree_training.dataset.scoring import ModelReader, parts_to_score
from whytree_training.files.output import write_frames
from whytree_training.files.table import Table
from whytree_training.monitoring.unusual import UnusualRows, rows_in_words
from whytree_training.options import Reading


def run(
    model_path: Path, table: Path, reading: Reading, explain: bool, output: Path | None
) -> None:
    """Writes the table with its results to `output`, or to standard output."""
    model = whytree.load(model_path)
    if output:
        refuse_to_overwrite(output, [table, model_path])
    if output is None and hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly under `| head`

    scorer = _Scorer(model, reading, explain)
    parts = parts_to_score(table, model.description, reading)
    prints_rows = output is None and sys.stdout.isatty()
    is_hidden = prints_rows or not console.is_terminal
    with Progress(console=console, transient=True, redirect_stdout=False, disable=is_hidden) as bar:
        row_count = write_frames(scorer.score(parts, bar), output)

    notify(*scorer.notices())
    scored = f"Scored {rows_in_words(row_count)}"
    notify(f"{scored} into {output}." if output else f"{scored}.")


class _Scorer:
    """Adds results to a file's rows, and counts the values that training never saw."""

    def __init__(self, model: Model, reading: Reading, explain: bool) -> None:
        self._model = model
        self._reader = ModelReader(model.description.columns, reading)
        explainer = model.explainer() if explain else None
        self._results = ResultColumns(model.description, model.id, explainer)
        self._unusual = UnusualRows()
        self._table_notices: tuple[str, ...] = ()

    def score(self, parts: Iterator[Table], progress: Progress) -> Iterator[pl.DataFrame]:
        """Yields the rows with their results."""
        task = progress.add_task("Scoring", total=1)
        for part in parts:
            for frame, cells in self._reader.runs(part, self._results.rows_at_once):
                predictions = self._model.predict(cells)
                self._unusual.add(predictions)
                yield self._results.add_to(nw.from_native(frame), predictions).to_native()
            progress.update(task, completed=part.progress)
            self._table_notices = part.notices

    def notices(self) -> list[str]:
        """Returns what was decided in reading the rows so far, and what was unusual in them."""
        return [*self._table_notices, *self._reader.notices(), *self._unusual.notices()]
