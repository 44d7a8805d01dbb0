"""Trains a model and saves it as a model's next version, for both the command and the function."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from whytree.explain.language import Languages
from whytree.store import repository
from whytree_training.dataset.dataset import build_dataset, load
from whytree_training.dataset.separate_test import read_test
from whytree_training.evaluation.findings import warnings_about
from whytree_training.evaluation.report import training_report
from whytree_training.evaluation.summary import score_lines, size_line
from whytree_training.files.table import Table
from whytree_training.options import Options
from whytree_training.publish.trained import Trained, train_model

REPORT_FILE = "report.html"


class Progress(Protocol):
    """Where training says what it is doing and what it decided."""

    def step(self, description: str) -> AbstractContextManager[object]:
        """Returns a context that lasts as long as one step of the work."""

    def notify(self, *lines: str) -> None:
        """Passes notices on to the user."""


@dataclass(frozen=True)
class NewVersion:
    """A version that has just been trained and saved."""

    trained: Trained
    folder: Path
    """The model's folder, which holds all its versions."""
    number: int
    live_number: int | None
    """The version that now answers requests."""

    @property
    def model_file(self) -> Path:
        """The path of its model.onnx."""
        return self.folder / str(self.number) / repository.MODEL_FILE

    def summary(self) -> list[str]:
        """Returns lines that give its scores, its size, where it is and whether it is live."""
        return [
            *score_lines(self.trained),
            size_line(self.trained.model.description),
            *saved_lines(self.model_file, self.number, self.live_number),
        ]


def saved_lines(model_file: Path, number: int, live_number: int | None) -> list[str]:
    """Returns lines that say where a new version is, and whether it is live."""
    status = "is live" if live_number == number else "is still live"
    return [f"Wrote {model_file} and {REPORT_FILE}", f"Version {live_number} {status}."]


def train_new_version(
    table: Path | Table,
    options: Options,
    *,
    name: str,
    models: Path,
    promote: bool,
    progress: Progress,
    test_table: Table | None = None,
) -> NewVersion:
    """Trains on a file or a table, and saves the model and its report under `models`.

    `test_table` stands in for `options.test`, where that is not a file.
    """
    folder = repository.model_folder(models, name)
    with progress.step("Reading the table"):
        data = load(table, options) if isinstance(table, Path) else build_dataset(table, options)
        test_source = test_table or options.test
        test = read_test(test_source, data, options) if test_source else None
    notices = data.notices + (test.notices if test else [])
    Languages(models).choose(data.language)  # an unknown language fails before the slow part
    progress.notify(*data.overview(), *notices)

    progress.notify(f"Training with --algorithm {options.algorithm}...")
    with progress.step("Growing and checking the model"):
        trained = train_model(data, options, name, test, score_latest=True)

    with progress.step("Writing the report"):
        warnings = warnings_about(trained)
        if options.held_out_share and not trained.held_out:
            warnings.append(
                "The table is too small to hold that share of its rows out, "
                "so it was trained whole."
            )
        report = training_report(trained, notices + warnings)
    progress.notify(*warnings)

    number = repository.publish(folder, {repository.MODEL_FILE: trained.file, REPORT_FILE: report})
    if promote:
        repository.promote(folder, number)
    return NewVersion(trained, folder, number, repository.live_version(folder))
