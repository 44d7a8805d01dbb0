"""`whytree evaluate`: judges a version on a table, and prints or saves what it finds."""

import sys
from pathlib import Path

import msgspec

from whytree.errors import WhytreeError
from whytree.inference.model import Model
from whytree.store import repository
from whytree.store.writing import write_standard_output
from whytree.templates import render
from whytree_training.commands.console import notify
from whytree_training.commands.output import print_table, refuse_to_overwrite, write_page
from whytree_training.commands.steps import showing_steps
from whytree_training.monitoring.evaluation import Evaluation, Evaluator, Version
from whytree_training.monitoring.gate import Gate
from whytree_training.monitoring.sources import LogSource, RowSource, TableSource
from whytree_training.monitoring.summary import sections
from whytree_training.monitoring.unusual import rows_in_words
from whytree_training.options import Reading
from whytree_training.progress import step

FAILED_CHECK_STATUS = 3  # apart from an error's, so that a pipeline can tell them apart


@showing_steps()
def run(
    model: Path,
    table: Path,
    reading: Reading,
    *,
    against: Path | None,
    by: list[str],
    as_json: bool,
    output: Path | None,
    required: list[str],
    fail_if_worse: bool,
    metric: str | None,
) -> None:
    """Evaluates the model. If a check fails, it exits once everything has been written."""
    if fail_if_worse and against is None:
        raise WhytreeError("--fail-if-worse needs --against, the version to compare with.")
    if output:
        models = [repository.locate(path) for path in (model, against) if path]
        refuse_to_overwrite(output, [table, *models])
    version = _open_version(model)
    other = _open_version(against) if against else None
    gate = Gate(version.model.description.target, required, fail_if_worse, metric)

    source = _source(table, reading, version, other)
    with step("Evaluating"):
        evaluation = Evaluator(version, source, other, by).evaluate()
    evaluation.failures = gate.failures(evaluation)

    notify(f"Evaluated {version.name} on {rows_in_words(evaluation.rows)}.", *evaluation.notices)
    if output:
        write_page(output, _page(evaluation, table))
        notify(f"Wrote {output}")
    try:
        _print(evaluation, as_json)
    except BrokenPipeError:  # a reader that left early must not turn a failure into a pass
        if not evaluation.failures:
            raise
    if evaluation.failures:
        notify(*(f"Failed: {failure}" for failure in evaluation.failures))
        sys.exit(FAILED_CHECK_STATUS)


def _open_version(path: Path) -> Version:
    """Opens a model, and names it by its version's folder, which shows which one is live."""
    file = repository.locate(path)
    is_in_own_folder = file.name == repository.MODEL_FILE and file.parent.name
    return Version(str(file.parent if is_in_own_folder else file), Model.open(file))


def _source(table: Path, reading: Reading, version: Version, other: Version | None) -> RowSource:
    """Returns the rows of a table's file, or of a decision log's folder."""
    if not table.is_dir():
        return TableSource(table, reading)
    models = [each.model for each in (version, other) if each]
    columns = [column for model in models for column in model.description.columns]
    name, _, _ = version.model.id.partition("/")
    return LogSource(table, reading, name, columns)


def _print(evaluation: Evaluation, as_json: bool) -> None:
    """Prints the evaluation on standard output."""
    if as_json:
        write_standard_output(msgspec.json.format(msgspec.json.encode(evaluation)) + b"\n")
        return
    for section in sections(evaluation):
        print_table(*section)


def _page(evaluation: Evaluation, table: Path) -> bytes:
    """Returns the evaluation as one self-contained page."""
    page = render(
        "evaluation.html",
        "whytree_training",
        evaluation=evaluation,
        sections=sections(evaluation),
        rows=rows_in_words(evaluation.rows),
        source=table.name,
    )
    return page.encode()
