"""Saves a checked model and its report as the model's next version."""

from pathlib import Path
from typing import NamedTuple

from whytree.store import repository

REPORT_FILE = "report.html"


class SavedVersion(NamedTuple):
    """A version that has just been saved."""

    model_file: Path
    number: int
    live_number: int | None  # the version that now answers requests

    @property
    def is_live(self) -> bool:
        """Whether this version now answers requests."""
        return self.number == self.live_number

    def lines(self) -> list[str]:
        """Returns lines that say where it is, and which version is live."""
        status = "is live" if self.is_live else "is still live"
        return [
            f"Wrote {self.model_file} and {REPORT_FILE}",
            f"Version {self.live_number} {status}.",
        ]


def save_version(folder: Path, file: bytes, report: bytes, promote: bool) -> SavedVersion:
    """Adds a version to a model's folder, and with `promote` makes it live."""
    number = repository.publish(folder, {repository.MODEL_FILE: file, REPORT_FILE: report})
    if promote:
        repository.promote(folder, number)
    model_file = repository.version_file(folder, number)
    return SavedVersion(model_file, number, repository.live_version(folder))
