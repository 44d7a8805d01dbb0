"""The signatures and help of `train`, `import`, `study`, `predict` and `evaluate`.

Each imports its work only when it runs, so that --help is quick and needs no extra.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from whytree.signals import unwinding_on_signals
from whytree_training.extra import require_train_extra
from whytree_training.options import OUTPUT, Options, Reading, default_name


def train(
    table: Path,
    /,
    *,
    options: Annotated[Options, Parameter(name="*")],
    name: Annotated[str | None, OUTPUT] = None,
    models: Annotated[Path, OUTPUT] = Path("models"),
    promote: Annotated[bool, OUTPUT] = False,
) -> None:
    """Train a tree on a table, and add it to the model folder as a new version.

    Parameters
    ----------
    table
        A CSV, TSV, Excel, Parquet, JSON or ARFF file, zipped or not.
    name
        The model's name; the table's unless given.
    models
        The model folder.
    promote
        Make this version live.
    """
    require_train_extra("train")
    with _importing():
        from whytree_training.commands.train import run

    with unwinding_on_signals():
        run(table, options, default_name(table) if name is None else name, models, promote)


def import_model(
    file: Path,
    /,
    *,
    sample: Path,
    target: str | None = None,
    positive: str | None = None,
    threshold: float | None = None,
    config: Path | None = None,
    trust_pickle: bool = False,
    name: Annotated[str | None, OUTPUT] = None,
    models: Annotated[Path, OUTPUT] = Path("models"),
    promote: Annotated[bool, OUTPUT] = False,
    reading: Annotated[Reading, Parameter(name="*")] = Reading(),
) -> None:
    """Add a LightGBM, XGBoost, CatBoost or scikit-learn model to the model folder.

    Parameters
    ----------
    file
        LightGBM's text file, XGBoost's JSON or UBJ, CatBoost's JSON, or a joblib or pickle file.
    sample
        A table of rows like those that the model was fitted on.
    target
        The sample's column that the model predicts. It names the classes, and gives scores.
    positive
        Of two classes, the one that the cut-off and the contributions speak of.
    threshold
        Predict the positive class when its probability is at least this.
    config
        A TOML file of labels, units, reason codes and limits.
    trust_pickle
        Load a joblib or pickle file, which runs any code that is in it.
    name
        The model's name; the file's unless given.
    models
        The model folder.
    promote
        Make this version live.
    """
    require_train_extra("import")
    with _importing():
        from whytree_training.commands.import_model import run

    with unwinding_on_signals():
        run(
            file,
            sample,
            reading,
            target=target,
            positive=positive,
            threshold=threshold,
            config=config,
            trust_pickle=trust_pickle,
            name=file.stem if name is None else name,
            models=models,
            promote=promote,
        )


def study(
    table: Path,
    /,
    *,
    options: Annotated[Options, Parameter(name="*")],
    name: Annotated[str | None, OUTPUT] = None,
    models: Annotated[Path, OUTPUT] = Path(),
    output: Annotated[Path | None, OUTPUT] = None,
) -> None:
    """Compare questions, sizes and learners on a table, in the terminal and as an HTML page.

    Parameters
    ----------
    table
        A CSV, TSV, Excel, Parquet, JSON or ARFF file, zipped or not.
    name
        The study's name; the table's unless given.
    models
        The folder for NAME-study.html.
    output
        The page's path, in place of that.
    """
    require_train_extra("study")
    with _importing():
        from whytree_training.commands.study import run

    name = name or default_name(table)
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
        A CSV, TSV, Excel, Parquet, JSON or ARFF file, zipped or not.
    explain
        Add each row's reasons and summary.
    output
        A .csv, .tsv or .parquet file; CSV on standard output unless given.
    """
    require_train_extra("predict")
    with _importing():
        from whytree_training.commands.predict import run

    with unwinding_on_signals():
        run(model, table, reading, explain, output)


def evaluate(
    model: Path,
    table: Path,
    /,
    *,
    against: Path | None = None,
    by: list[str] | None = None,
    json: bool = False,
    output: Path | None = None,
    require: list[str] | None = None,
    fail_if_worse: bool = False,
    metric: str | None = None,
    reading: Annotated[Reading, Parameter(name="*")] = Reading(),
) -> None:
    """Judge a version on a new table: scores, drift, results by group and changed decisions.

    Parameters
    ----------
    model
        A model.onnx, a version's folder, or a model's folder.
    table
        A table, or the folder of a decision log. Scores need the target column.
    against
        Another version to compare with.
    by
        A column to give results by; the model's protected columns unless given. Repeatable.
    json
        Print JSON in place of the summary.
    output
        Also write an HTML page to this file.
    require
        Exit with status 3 if a score is worse than this, such as auc=0.8. Repeatable.
    fail_if_worse
        Exit with status 3 if the model scores worse than the one of --against.
    metric
        The score for --fail-if-worse; auc for two classes, accuracy for more, r2 for numbers.
    """
    require_train_extra("evaluate")
    with _importing():
        from whytree_training.commands.evaluate import run

    with unwinding_on_signals():
        run(
            model,
            table,
            reading,
            against=against,
            by=by or [],
            as_json=json,
            output=output,
            required=require or [],
            fail_if_worse=fail_if_worse,
            metric=metric,
        )


@contextmanager
def _importing() -> Iterator[None]:
    """Keeps the garbage collector off what is imported, now and at exit. It would free nothing."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
