"""Trains a model and saves it as a model's next version, for both the command and the function."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from whytree.explain.language import Languages
from whytree.store import repository
from whytree_training.dataset.dataset import build_dataset, load
from whytree_training.dataset.separate_test import read_test
from whytree_training.evaluation.findings import warnings_about
from whytree_training.evaluation.report import training_report
from whytree_training.evaluation.summary import score_lines, size_line
from whytree_training.files.table import Table
from whytree_training.options import Options
from whytree_training.progress import step
from whytree_training.publish.saving import SavedVersion, save_version
from whytree_training.publish.trained import Trained, train_model


@dataclass(frozen=True)
class NewVersion:
    """A version that has just been trained and saved."""

    trained: Trained
    saved: SavedVersion

    def summary(self) -> list[str]:
        """Returns lines that give its scores, its size, where it is and whether it is live."""
        return [
            *score_lines(self.trained),
            size_line(self.trained.model.description),
            *self.saved.lines(),
        ]


def train_new_version(
    table: Path | Table,
    options: Options,
    *,
    name: str,
    models: Path,
    promote: bool,
    notify: Callable[..., None],
    test_table: Table | None = None,
) -> NewVersion:
    """Trains on a file or a table, and saves the model and its report under `models`.

    `notify` takes lines on what was decided. `test_table` stands in for `options.test`, where
    that is not a file.
    """
    folder = repository.model_folder(models, name)
    with step("Reading the table"):
        data = load(table, options) if isinstance(table, Path) else build_dataset(table, options)
        test_source = test_table or options.test
        test = read_test(test_source, data, options) if test_source else None
    notices = data.notices + (test.notices if test else [])
    Languages(models).choose(data.language)  # an unknown language fails before the slow part
    notify(*data.overview(), *notices)

    notify(f"Training with --algorithm {options.algorithm}...")
    with step("Training the model"):
        trained = train_model(data, options, name, test, score_latest=True)

    with step("Writing the report"):
        warnings = warnings_about(trained)
        if options.held_out_share and not trained.held_out:
            warnings.append(
                "The table is too small to hold that share of its rows out, "
                "so it was trained whole."
            )
        report = training_report(trained, notices + warnings)
    notify(*warnings)

    return NewVersion(trained, save_version(folder, trained.file, report, promote))
