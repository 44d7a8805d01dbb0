"""Trains a tree and saves it as a model's next version, for both the command and the function."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from whytree.explain.language import Languages
from whytree.store import repository
from whytree_training.dataset.dataset import build_dataset, load
from whytree_training.evaluation.findings import warnings_about
from whytree_training.evaluation.report import training_report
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
        description = self.trained.model.description
        size = f"{len(description.tree.leaves):,} leaves, depth {max(description.tree.depths)}"
        if self.live_number == self.number:
            status = f"Version {self.number} is live."
        else:
            status = f"Version {self.live_number} is still live."
        return [
            _score_line(self.trained),
            f"Tree: {size} ({description.algorithm})",
            f"Wrote {self.model_file} and {REPORT_FILE}",
            status,
        ]


def train_new_version(
    table: Path | Table,
    options: Options,
    *,
    name: str,
    models: Path,
    promote: bool,
    progress: Progress,
) -> NewVersion:
    """Trains on a file or a table, and saves the model and its report under `models`."""
    folder = repository.model_folder(models, name)
    with progress.step("Reading the table"):
        data = load(table, options) if isinstance(table, Path) else build_dataset(table, options)
    Languages(models).choose(data.language)  # an unknown language fails before the slow part
    progress.notify(*data.overview(), *data.notices)

    progress.notify(f"Training with --algorithm {options.algorithm}...")
    with progress.step("Growing, pruning and checking the tree"):
        trained = train_model(data, options, name)

    with progress.step("Writing the report"):
        warnings = warnings_about(trained)
        if options.holdout and not trained.held_out:
            warnings.append(
                "The table is too small to hold that share of its rows out, "
                "so it was trained whole."
            )
        report = training_report(trained, data.notices + warnings)
    progress.notify(*warnings)

    number = repository.publish(folder, {repository.MODEL_FILE: trained.file, REPORT_FILE: report})
    if promote:
        repository.promote(folder, number)
    return NewVersion(trained, folder, number, repository.live_version(folder))


def _score_line(trained: Trained) -> str:
    """Returns the scores on the held-out rows, or on the training rows if none were held out."""
    all_scores = trained.model.description.scores
    if trained.held_out:
        heading = f"Held-out score on {len(trained.held_out.data.y):,} rows"
        scores = all_scores["held_out"]
    else:
        heading = f"Training score on {len(trained.training.data.y):,} rows"
        scores = all_scores["training"]
    listed = ", ".join(f"{metric} {score:.4g}" for metric, score in scores.items())
    return f"{heading}: {listed}"
