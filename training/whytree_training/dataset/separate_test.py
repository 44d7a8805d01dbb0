"""Reads the --test table, as the model that is trained on a dataset will read it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from whytree.errors import WhytreeError
from whytree.model.columns import Floats
from whytree.model.description import Target
from whytree.model.values import DecimalMark
from whytree_training.dataset.cells import is_empty
from whytree_training.dataset.conventions import decimal_marks
from whytree_training.dataset.dataset import Dataset
from whytree_training.dataset.footer import without_footer
from whytree_training.dataset.rows import counted_rows
from whytree_training.dataset.scoring import ModelReader
from whytree_training.dataset.side_columns import read_protected
from whytree_training.dataset.target import empty_target_error, read_known_target
from whytree_training.files.reading import read_table
from whytree_training.files.table import Table
from whytree_training.options import Options


def read_test(source: Path | Table, training: Dataset, options: Options) -> Dataset:
    """Returns the rows of a file or a table, in the training dataset's columns and classes."""
    if options.holdout:
        raise WhytreeError(
            "--test and --holdout both say which rows to score. Leave out one of them."
        )
    table = read_table(source, [options.target], options) if isinstance(source, Path) else source
    target_header = table.find(options.target, "for --target")
    weight_header = options.weight and table.find(options.weight, "for --weight")
    protected = {name: table.find(name, "for --protected") for name in training.protected}
    categorical = {table.match(name) for name in training.kept}
    headers = [target_header, weight_header, *protected.values()]
    may_be_numbers = [header for header in headers if header and header not in categorical]
    marks = decimal_marks(table, may_be_numbers, options)

    table = without_footer(table, marks)
    target_mark = marks.get(target_header, ".")
    read_target = partial(
        _read_target, header=target_header, mark=target_mark, known=training.target
    )
    rows = counted_rows(table, read_target, weight_header, marks)

    # The columns are known before the tree is, so a wrong table fails before the slow part.
    reader = ModelReader(training.columns, options)
    cells = list(reader.read(rows.table).columns)
    notices = [*table.notices, *rows.notices, *reader.notices()]
    return replace(
        training,
        cells=cells,
        y=rows.y,
        weights=rows.weights,
        groups=None,
        times=None,
        protected={
            name: read_protected(
                rows.table,
                header,
                marks.get(header, "."),
                options,
                header in categorical,
            )
            for name, header in protected.items()
        },
        notices=[f"In the test table: {notice}" for notice in notices],
        path=table.path,
    )


def _read_target(
    table: Table, header: str, mark: DecimalMark, known: Target
) -> tuple[Target, Floats]:
    """Returns the training table's target and each row's value of it. Some row must have one."""
    y = read_known_target(table, header, mark, known)
    if is_empty(y):
        raise empty_target_error(table, known.name)
    return known, y
