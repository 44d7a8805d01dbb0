"""A table made ready to learn from: typed columns, a target, and notices of what was decided."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from whytree.encoding.cells import FactorizedCells
from whytree.errors import WhytreeError
from whytree.model.columns import Column, Floats, Indexes, NumberColumn, TextColumn
from whytree.model.description import Target
from whytree.model.values import DecimalMark, tidy
from whytree_training.dataset.cells import Cells, missing_words, take
from whytree_training.dataset.config import (
    Config,
    check_within_limits,
    configure_target,
    error_costs,
    read_config,
)
from whytree_training.dataset.conventions import decimal_marks
from whytree_training.dataset.feature_columns import TypedColumns, type_columns
from whytree_training.dataset.features import Features, TableEncoder
from whytree_training.dataset.footer import without_footer
from whytree_training.dataset.originals import Original, sample_originals
from whytree_training.dataset.reading_notices import target_notices
from whytree_training.dataset.repeats import groups_of_copies
from whytree_training.dataset.roles import ColumnRoles, assign_roles
from whytree_training.dataset.rows import CountedRows, counted_rows
from whytree_training.dataset.side_columns import read_groups, read_protected, read_times
from whytree_training.dataset.splitting import held_out_share
from whytree_training.dataset.target import read_target, with_positive
from whytree_training.files.reading import read_table
from whytree_training.files.table import MOST_COLUMNS_LISTED, Table
from whytree_training.options import Options
from whytree_training.wording import MOST_CLASSES_LISTED, counted, listed

MIN_ROWS_TO_HOLD_OUT = 30


@dataclass(frozen=True)
class Dataset:
    """The rows to learn from, as typed columns and a target."""

    columns: list[Column]
    cells: list[Cells]
    """Each column's cells."""
    target: Target
    y: Floats
    """Numbers, or positions in `target.classes`."""
    costs: Floats | None
    """The cost of each prediction (column) for each true class (row), if the config sets any."""
    language: str
    notices: list[str]
    """What was decided in reading the table, and what was left out."""
    kept: frozenset[str]
    """Columns that the user vouched for, so that rules may name their rare values."""
    originals: list[Original]
    """Some of each column's cells as the table has them, from any rows."""
    weights: Floats | None = None
    """How much each row counts, in proportion to the others."""
    groups: Indexes | None = None
    """Rows with the same number stay on one side of every split."""
    times: Floats | None = None
    """The scored side of every split is the later one."""
    protected: dict[str, FactorizedCells] = field(default_factory=dict)
    """For each protected column, the name of each row's group."""
    path: Path | None = None
    """The file that the rows came from."""

    def take(self, rows: Indexes) -> "Dataset":
        """Returns the dataset with only the rows at these positions."""
        return replace(
            self,
            cells=[take(cells, rows) for cells in self.cells],
            y=self.y[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            protected={
                name: FactorizedCells(cells.distinct, cells.positions[rows])
                for name, cells in self.protected.items()
            },
        )

    def encode(self, options: Options) -> tuple[TableEncoder, Features]:
        """Returns an encoder that is fitted to these rows, and their features."""
        encoder = TableEncoder(self.columns, self.kept, textbook=options.is_textbook)
        return encoder, self.annotate(encoder.fit_transform(self.cells))

    def annotate(self, x: Features) -> Features:
        """Returns these rows' features with their weights, groups and times."""
        weights = None if self.weights is None else self.weights / self.weights.mean()
        return replace(x, weights=weights, groups=self.groups, times=self.times)

    def check_limits(self) -> None:
        """Raises if any row, even one that is only scored, is outside a column's min and max."""
        for column, cells in zip(self.columns, self.cells, strict=True):
            if isinstance(column, NumberColumn) and isinstance(cells, np.ndarray):
                check_within_limits(column, cells)

    def overview(self) -> list[str]:
        """Returns lines that tell the user the target, and each column's kind."""
        rows = counted(len(self.y), "row")
        lines = [f"{rows}. Target {self.target.name}: {_task_summary(self.target)}."]
        for kind in dict.fromkeys(column.kind for column in self.columns):
            names = [column.name for column in self.columns if column.kind == kind]
            lines.append(f"{kind.capitalize()} columns: {listed(names, MOST_COLUMNS_LISTED)}")
        with_commas = [
            column.name
            for column in self.columns
            if isinstance(column, NumberColumn) and column.mark == ","
        ]
        if with_commas:
            lines.append(f"Read with a decimal comma: {listed(with_commas, MOST_COLUMNS_LISTED)}")
        if self.protected:
            protected = listed(list(self.protected), MOST_COLUMNS_LISTED)
            lines.append(f"Protected columns, not learned from: {protected}")
        return lines

    def hold_out(self, share: float, seed: int) -> tuple["Dataset", "Dataset | None"]:
        """Returns the rows to train on, and the rows to score if there are enough to spare."""
        by_class = bool(self.target.classes)
        held_out = held_out_share(self.y, by_class, share, seed, self.groups, self.times)
        if len(self.y) < MIN_ROWS_TO_HOLD_OUT or not held_out.any():
            return self, None
        return self.take(np.flatnonzero(~held_out)), self.take(np.flatnonzero(held_out))


def load(path: Path, options: Options) -> Dataset:
    """Reads a file, and returns its dataset."""
    return build_dataset(read_table(path, [options.target], options), options)


def build_dataset(table: Table, options: Options) -> Dataset:
    """Returns the dataset of a table that has the column `options.target`."""
    config = read_config(options.config)
    header = table.find(options.target, "for --target")
    roles = assign_roles(table, options, config, header)
    marks = decimal_marks(table, roles.inferred, options)

    all_rows = without_footer(table, marks)
    read = partial(
        read_target,
        header=header,
        mark=marks.get(header, "."),
        task=options.task,
        categorical=header in roles.categorical,
        missing=missing_words(options),
    )
    rows = counted_rows(all_rows, read, roles.weight, marks)

    typed = type_columns(rows.table, roles, marks, options, all_rows)
    about_target = target_notices(all_rows.frame[header], rows.target)
    typed = replace(
        typed, notices=[*all_rows.notices, *rows.notices, *about_target, *typed.notices]
    )
    data = _assemble(rows, typed, roles, config, options)
    data.check_limits()
    data = _with_side_columns(data, rows.table, roles, marks, options)
    return replace(data, notices=data.notices + _copies_notices(data, roles))


def build_dataset_for_target(table: Table, options: Options, target: Target, y: Floats) -> Dataset:
    """Returns the dataset of a table of features, for a target that is given apart from it.

    `y` has a number, or a position in `target.classes`, for every row. `options.target` is unused.
    """
    config = read_config(options.config)
    roles = assign_roles(table, options, config, target_header=None)
    marks = decimal_marks(table, roles.inferred, options)
    typed = type_columns(table, roles, marks, options, all_rows=table)
    data = _assemble(CountedRows(table, target, y, None, []), typed, roles, config, options)
    return _with_side_columns(data, table, roles, marks, options)


def _assemble(
    rows: CountedRows, typed: TypedColumns, roles: ColumnRoles, config: Config, options: Options
) -> Dataset:
    """Joins the typed columns and the target, once it is sure that there is something to learn."""
    table = rows.table
    target = rows.target
    columns = list(typed.columns.values())
    if not columns:
        problem = f"{table.source} has no column to learn {target.name} from."
        raise WhytreeError(" ".join([problem, *typed.notices]))
    if options.text_weights and not any(isinstance(column, TextColumn) for column in columns):
        raise WhytreeError(
            "--text-weights does not apply: no column is text. Name one with --text."
        )
    target = configure_target(target, config.target)
    return Dataset(
        columns=columns,
        cells=list(typed.cells.values()),
        target=with_positive(target, rows.y, options.positive, rows.weights),
        y=rows.y,
        costs=error_costs(target, config),
        language=config.language,
        notices=typed.notices,
        kept=frozenset(map(tidy, roles.kept)),
        originals=sample_originals(table, typed.cells),
        weights=rows.weights,
        path=table.path,
    )


def _with_side_columns(
    data: Dataset, table: Table, roles: ColumnRoles, marks: dict[str, DecimalMark], options: Options
) -> Dataset:
    """Returns the dataset with its protected columns, and with what its splits must respect."""
    protected = {
        tidy(header): read_protected(
            table, header, marks.get(header, "."), options, header in roles.categorical
        )
        for header in roles.protected
    }
    data = replace(data, protected=protected)
    if roles.time is not None:
        times = read_times(table, roles.time, marks.get(roles.time, "."), options)
        return replace(data, times=times)
    if roles.group is not None:
        return replace(data, groups=read_groups(table, roles.group))
    return replace(data, groups=groups_of_copies(data.columns, data.cells))


def _copies_notices(data: Dataset, roles: ColumnRoles) -> list[str]:
    """Returns the notice that rows are grouped although the user named no group, if they are."""
    if data.groups is None or roles.group is not None:
        return []
    count = len(data.groups) - len(np.unique(data.groups))
    subject = counted(count, "row repeats", "rows repeat")
    return [f"{subject} another's inputs. Equal rows stay on one side of every split."]


def _task_summary(target: Target) -> str:
    """Returns the task and its classes, such as "classification of 2 classes (bad, good)"."""
    if not target.classes:
        return target.task
    classes = counted(len(target.keys), "class", "classes")
    return f"{target.task} of {classes} ({listed(target.keys, MOST_CLASSES_LISTED)})"
