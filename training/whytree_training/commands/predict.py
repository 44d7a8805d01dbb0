"""whytree predict."""

import signal
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
from rich.progress import Progress

from whytree.encoding.encoder import EncodedRows
from whytree.errors import WhytreeError
from whytree.explain.language import Languages
from whytree.inference.model import Model
from whytree.render.answers import Explanations, longest_explanation
from whytree.store import repository
from whytree_training.commands.console import console, notify
from whytree_training.dataset.scoring import ModelReader
from whytree_training.files.output import write_frames
from whytree_training.files.reading import read_parts
from whytree_training.options import Reading

CELLS_AT_ONCE = 4_000_000
EXPLAINED_BYTES_AT_ONCE = 2**25


class _Reason(msgspec.Struct, gc=False):
    text: str


class _Explanation(msgspec.Struct, gc=False):
    reasons: list[_Reason]
    summary: str


def run(
    model_path: Path, table: Path, reading: Reading, explain: bool, output: Path | None
) -> None:
    file = repository.locate(model_path)
    model = Model.open(file)
    description, target = model.description, model.description.target
    if output and output.exists() and table.exists() and output.samefile(table):
        raise WhytreeError(f"--output would overwrite {table}. Name another file.")
    explanations = None
    if explain:
        explanations = Explanations(
            description,
            Languages(file.absolute().parent.parent.parent).choose(description.language),
        )
    by_leaf = pl.DataFrame(
        {"prediction": [target.prediction(node) for node in description.tree.nodes]}
        | {
            f"probability_{key}": model.values[:, outcome]
            for outcome, key in enumerate(target.keys)
        }
        | {"rule": np.arange(len(description.tree.nodes))}
    )
    reader, unseen = ModelReader(description, reading), Counter[str]()
    step = 1 + CELLS_AT_ONCE // (model.encoder.width + len(target.keys))
    if explain:
        step = min(step, 1 + EXPLAINED_BYTES_AT_ONCE // longest_explanation(description))

    def scored(progress: Progress) -> Iterator[pl.DataFrame]:
        task = progress.add_task("Scoring", total=1)
        for part in read_parts(table, list(description.by_name), reading):
            for frame, batch in reader.batches(part, model.encoder, step):
                leaves = model.leaves(batch.matrix)
                unseen.update(name for cells in batch.unseen.values() for name in cells)
                added = by_leaf[leaves]
                yield _beside(
                    frame,
                    added.hstack(_reasons(explanations, batch, leaves.tolist()))
                    if explanations
                    else added,
                )
            progress.update(task, completed=part.progress)

    if output is None and hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly under `| head`
    hidden = not console.is_terminal or (output is None and sys.stdout.isatty())
    with Progress(
        console=console, transient=True, redirect_stdout=False, disable=hidden
    ) as progress:
        rows = write_frames(scored(progress), output)
    notify(
        *(
            f"{name}: {count:,} rows have a category never seen in training."
            for name, count in unseen.items()
        )
    )
    notify(f"Scored {rows:,} rows" + (f" into {output}." if output else "."))


def _reasons(explanations: Explanations, batch: EncodedRows, leaves: list[int]) -> pl.DataFrame:
    found = msgspec.json.decode(
        b"[%b]" % b",".join(explanations(batch, leaves)), type=list[_Explanation]
    )
    reasons = [" ".join([reason.text for reason in row.reasons]) for row in found]
    return pl.DataFrame(
        [reasons, [row.summary for row in found]],
        dict.fromkeys(["reasons", "summary"], pl.String),
        orient="col",
    )


def _beside(frame: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    while not set(frame.columns).isdisjoint(added.columns):
        added.columns = [f"whytree_{name}" for name in added.columns]
    return frame.hstack(added)
