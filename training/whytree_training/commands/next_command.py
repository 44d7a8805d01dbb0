"""Suggests what to run once a version is saved."""

import shlex
from pathlib import Path

from whytree_training.publish.saving import SavedVersion

DEFAULT_MODELS = Path("models")


def next_command(name: str, models: Path, saved: SavedVersion) -> str:
    """Returns a line with the command that serves a version if it is live, or else promotes it."""
    if saved.is_live:
        command = ["whytree", "serve"]
        folder_arguments = [str(models)]
    else:
        command = ["whytree", "promote", name, str(saved.number)]
        folder_arguments = ["--models", str(models)]
    if models != DEFAULT_MODELS:
        command += folder_arguments
    return f"Next: {shlex.join(command)}"
