"""`whytree train`: trains a version, and says what it is and what to do next."""

import shlex
from contextlib import AbstractContextManager
from pathlib import Path

from whytree.render.printable import printable
from whytree_training.commands.console import console, notify
from whytree_training.new_version import train_new_version
from whytree_training.options import Options

DEFAULT_MODELS = Path("models")


def run(table: Path, options: Options, name: str, models: Path, promote: bool) -> None:
    """Trains on the file, and prints a summary of the new version."""
    version = train_new_version(
        table, options, name=name, models=models, promote=promote, progress=_TerminalProgress()
    )
    for line in version.summary():
        print(printable(line))
    print(printable(next_step(name, models, version.number, version.live_number)))


class _TerminalProgress:
    """Shows notices on standard error, and a spinner while a step runs."""

    def step(self, description: str) -> AbstractContextManager[object]:
        return console.status(description)

    def notify(self, *lines: str) -> None:
        notify(*lines)


def next_step(name: str, models: Path, number: int, live_number: int | None) -> str:
    """Returns a line with the command that serves a version if it is live, or else promotes it."""
    if live_number == number:
        command = ["whytree", "serve"]
        folder_arguments = [str(models)]
    else:
        command = ["whytree", "promote", name, str(number)]
        folder_arguments = ["--models", str(models)]
    if models != DEFAULT_MODELS:
        command += folder_arguments
    return f"Next: {shlex.join(command)}"
