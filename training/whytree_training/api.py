"""`train`, the Python twin of the command."""

import os
from pathlib import Path
from typing import Any

from whytree.errors import WhytreeError, quoted
from whytree_training.files.frames import table_from_frame
from whytree_training.files.table import Table
from whytree_training.keywords import (
    checked_path,
    errors_with_keywords,
    log_notices,
    options_from_keywords,
)
from whytree_training.new_version import train_new_version
from whytree_training.options import default_name


@errors_with_keywords()
def train(
    table: Any,
    target: str | int | None = None,
    *,
    name: str | None = None,
    models: str | os.PathLike[str] = "models",
    promote: bool = False,
    test: Any = None,
    **options: Any,
) -> Path:
    """Trains a model, saves it as its next version, and returns the path of its model.onnx.

    Nothing is printed. Notices go to the `whytree` logger at INFO level, and into the
    report.html beside the model.

    Args:
        table: A pandas or Polars frame, a list of dicts, or a file's path.
        target: The column to predict. Required.
        name: The model's name. Unless given, the file's name, or for a frame the target's.
        models: The model folder.
        promote: Whether to make this version live. A model's first version always is.
        test: Another table to score on, in any form that `table` may have.
        options: Those of `whytree train`, such as `max_leaves=32` or `ignore=["id", "name"]`.

    Raises:
        WhytreeError: If the table or an option is wrong. The message names the remedy.
    """
    test_table = None
    if isinstance(test, str | os.PathLike):
        options["test"] = test
    elif test is not None:
        test_table = table_from_frame(test)
    checked = options_from_keywords({"target": target, **options}, ["name", "models", "promote"])
    if not isinstance(name, str | None):
        raise WhytreeError(f"name must be a string, got {quoted(name)}.")
    if promote not in (True, False):
        raise WhytreeError(f"promote must be True or False, got {quoted(promote)}.")

    source: Path | Table
    if isinstance(table, str | os.PathLike):
        source = Path(table)
        usual_name = default_name(source)
    else:
        source = table_from_frame(table)
        usual_name = checked.target

    version = train_new_version(
        source,
        checked,
        name=usual_name if name is None else name,
        models=checked_path("models", models),
        promote=promote,
        notify=log_notices,
        test_table=test_table,
    )
    log_notices(*version.summary())
    return version.saved.model_file
