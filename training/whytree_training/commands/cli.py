"""The commands' signatures. Their work is imported late, so that --help is quick and needs no extra."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from whytree.errors import WhytreeError
from whytree.signals import unwinding_on_signals
from whytree_training.options import Options, Reading

_EXTRA = ("polars", "fastexcel", "sklearn", "skl2onnx", "numba")


def train(
    table: Path,
    /,
    *,
    options: Annotated[Options, Parameter(name="*")],
    name: str | None = None,
    models: Path = Path("models"),
    promote: bool = False,
) -> None:
    """Train a tree on a table, and add it to the model folder as a new version.

    Parameters
    ----------
    table
        A CSV, TSV, Excel, Parquet, JSON or JSON Lines file.
    name
        The model's name; the table's unless given.
    models
        The model folder.
    promote
        Make this version live.
    """
    _require_extra("train")
    from whytree_training.commands.train import run

    with unwinding_on_signals():
        run(table, options, table.stem if name is None else name, models, promote)


def study(
    table: Path,
    /,
    *,
    options: Annotated[Options, Parameter(name="*")],
    name: str | None = None,
    models: Path = Path(),
    output: Path | None = None,
) -> None:
    """Compare questions, sizes and learners on a table, in the terminal and as an HTML page.

    Parameters
    ----------
    table
        A CSV, TSV, Excel, Parquet, JSON or JSON Lines file.
    name
        The study's name; the table's unless given.
    models
        The folder for NAME-study.html.
    output
        The page's path, in place of that.
    """
    _require_extra("study")
    from whytree_training.commands.study import run

    name = name or table.stem
    with unwinding_on_signals():
        run(table, options, name, output or models / f"{name}-study.html")


def predict(
    model: Path,
    table: Path,
    /,
    *,
    explain: bool = False,
    output: Path | None = None,
    reading: Annotated[Reading, Parameter(name="*")] = Reading(),
) -> None:
    """Score a table of any length.

    Parameters
    ----------
    model
        A model.onnx, a version's folder, or a model's folder.
    table
        A CSV, TSV, Excel, Parquet, JSON or JSON Lines file.
    explain
        Add each row's reasons and summary.
    output
        A .csv, .tsv or .parquet file; CSV on standard output unless given.
    """
    _require_extra("predict")
    from whytree_training.commands.predict import run

    with unwinding_on_signals():
        run(model, table, reading, explain, output)


def _require_extra(command: str) -> None:
    if not all(map(find_spec, _EXTRA)):
        raise WhytreeError(
            f"{command} needs the train extra. Install whytree[train] from where you got whytree: "
            'in a clone, pip install ".[train]".'
        )
