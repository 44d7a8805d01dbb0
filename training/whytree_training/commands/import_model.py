"""`whytree import`: publishes another library's model, and says what it is and what to do next."""

from pathlib import Path

from whytree.store import repository
from whytree_training.commands.console import notify
from whytree_training.commands.next_command import next_command
from whytree_training.commands.output import print_lines
from whytree_training.commands.steps import showing_steps
from whytree_training.evaluation.summary import imported_score_lines, size_line
from whytree_training.files.reading import read_table
from whytree_training.importers.export import Converted, convert, save
from whytree_training.importers.from_file import importable_kind, read_model
from whytree_training.importers.sample_file import columns_of, sample_for
from whytree_training.options import Reading
from whytree_training.progress import step
from whytree_training.wording import MOST_CLASSES_LISTED, listed


@showing_steps()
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
    repository.model_folder(models, name)  # raises for a bad name, before the slow work
    kind = importable_kind(file, trust_pickle=trust_pickle)
    with step("Reading the model and the sample"):
        table = read_table(sample, [target] if target else [], reading)
        target = table.find(target, "for --target") if target else None
        fitted = read_model(file, kind, columns_of(table))
        rows, notices = sample_for(fitted, table, target, reading)
    with step("Converting and checking the model"):
        settings = {"positive": positive, "threshold": threshold, "config": config}
        converted = convert(fitted, rows, name, target, settings, sample)
    notify(*notices, *converted.notices, *_target_notices(converted, target))

    saved = save(converted, models, promote)
    print_lines(
        *imported_score_lines(converted.facts),
        size_line(converted.facts.description),
        *saved.lines(),
        next_command(name, models, saved),
    )


def _target_notices(converted: Converted, target: str | None) -> list[str]:
    """Returns the classes in the model's order, for the user to check, and what --target adds."""
    classes = converted.facts.description.target.keys
    notices = []
    if classes:
        notices.append(f"Classes, in the model's order: {listed(classes, MOST_CLASSES_LISTED)}.")
    if target is None:
        notices.append("Add --target COLUMN to name what the model predicts, and to score it.")
    return notices
