"""`whytree import`: publishes another library's model, and says what it is and what to do next."""

from pathlib import Path

from whytree.render.printable import printable
from whytree.store import repository
from whytree_training.commands.console import console, notify
from whytree_training.commands.train import next_step
from whytree_training.evaluation.summary import imported_score_lines, size_line
from whytree_training.files.reading import read_table
from whytree_training.importers.export import Converted, convert, save
from whytree_training.importers.from_file import importable_kind, read_model
from whytree_training.importers.sample_file import columns_of, sample_for
from whytree_training.new_version import saved_lines
from whytree_training.options import Reading
from whytree_training.wording import MOST_CLASSES_LISTED, listed


def run(
    file: Path,
    sample: Path,
    reading: Reading,
    *,
    target: str | None,
    positive: str | None,
    threshold: float | None,
    config: Path | None,
    trust_pickle: bool,
    name: str,
    models: Path,
    promote: bool,
) -> None:
    """Imports the file, and prints a summary of the new version."""
    folder = repository.model_folder(models, name)
    kind = importable_kind(file, trust_pickle=trust_pickle)
    with console.status("Reading the model and the sample"):
        table = read_table(sample, [target] if target else [], reading)
        target = table.find(target, "for --target") if target else None
        fitted = read_model(file, kind, columns_of(table))
        rows, notices = sample_for(fitted, table, target, reading)
    with console.status("Converting and checking the model"):
        settings = {"positive": positive, "threshold": threshold, "config": config}
        converted = convert(fitted, rows, name, target, settings, sample)
    notify(*notices, *converted.notices, *_target_notices(converted, target))

    path = save(converted, models, promote)
    number = int(path.parent.name)
    live_number = repository.live_version(folder)
    lines = [
        *imported_score_lines(converted.facts),
        size_line(converted.facts.description),
        *saved_lines(path, number, live_number),
        next_step(name, models, number, live_number),
    ]
    for line in lines:
        print(printable(line))


def _target_notices(converted: Converted, target: str | None) -> list[str]:
    """Returns the classes in the model's order, for the user to check, and what --target adds."""
    classes = converted.facts.description.target.keys
    notices = []
    if classes:
        notices.append(f"Classes, in the model's order: {listed(classes, MOST_CLASSES_LISTED)}.")
    if target is None:
        notices.append("Add --target COLUMN to name what the model predicts, and to score it.")
    return notices
