"""`whytree train`: trains a version, and says what it is and what to do next."""

from pathlib import Path

from whytree_training.commands.console import notify
from whytree_training.commands.next_command import next_command
from whytree_training.commands.output import print_lines
from whytree_training.commands.steps import showing_steps
from whytree_training.new_version import train_new_version
from whytree_training.options import Options


@showing_steps()
def run(table: Path, options: Options, name: str, models: Path, promote: bool) -> None:
    """Trains on the file, and prints a summary of the new version."""
    version = train_new_version(
        table, options, name=name, models=models, promote=promote, notify=notify
    )
    print_lines(*version.summary(), next_command(name, models, version.saved))
