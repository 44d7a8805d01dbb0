"""A table made ready to learn from: typed columns, a target, and what was decided along the way."""

from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from whytree.errors import WhytreeError, quoted
from whytree.model.columns import CategoryColumn, Column, Floats, Indexes, NumberColumn, TextColumn
from whytree.model.description import Target
from whytree.model.values import as_text, tidy
from whytree_training.dataset.cells import factorize
from whytree_training.dataset.config import (
    ColumnConfig,
    dress_column,
    dress_target,
    error_costs,
    read_config,
)
from whytree_training.dataset.conventions import decimal_marks
from whytree_training.dataset.footer import without_footer
from whytree_training.dataset.identifiers import why_identifier, why_uninformative
from whytree_training.dataset.kinds import Cells, infer, is_empty, take
from whytree_training.dataset.originals import Original, originals
from whytree_training.dataset.target import read_target
from whytree_training.files.reading import read_table
from whytree_training.files.table import Table
from whytree_training.options import Options

MIN_ROWS_TO_HOLD_OUT = 30


@dataclass(frozen=True)
class Dataset:
    columns: list[Column]
    cells: list[Cells]
    target: Target
    y: Floats  # numbers, or positions in `target.classes`
    costs: Floats | None
    language: str
    notices: list[str]
    kept: frozenset[
        str
    ]  # columns that the user vouched for, so that rules may name their rare values
    originals: list[Original]  # some of each column's cells as the file has them, from any rows

    def take(self, rows: Indexes) -> "Dataset":
        return replace(self, cells=[take(cells, rows) for cells in self.cells], y=self.y[rows])

    def overview(self) -> list[str]:
        """What the table was taken to be."""
        target = self.target
        classes = (
            f" of {len(target.keys)} class{'es' * (len(target.keys) > 1)} ({listed(target.keys, 10)})"
            if target.classes
            else ""
        )
        lines = [f"{len(self.y):,} rows. Target {target.name}: {target.task}{classes}."]
        for kind in dict.fromkeys(column.kind for column in self.columns):
            lines.append(
                f"{kind.capitalize()} columns: {listed([c.name for c in self.columns if c.kind == kind], 40)}"
            )
        if commas := [
            c.name for c in self.columns if isinstance(c, NumberColumn) and c.mark == ","
        ]:
            lines.append(f"Read with a decimal comma: {listed(commas, 40)}")
        return lines

    def hold_out(self, share: float, seed: int) -> tuple["Dataset", "Dataset | None"]:
        """The rows to train on and the rows to score. Every class keeps at least one training row."""
        held = stratified_share(self.y, bool(self.target.classes), share, seed)
        if len(self.y) < MIN_ROWS_TO_HOLD_OUT or not held.any():
            return self, None
        return self.take(np.flatnonzero(~held)), self.take(np.flatnonzero(held))


def stratified_share(y: Floats, by_class: bool, share: float, seed: int) -> np.ndarray:
    """Marks a random share of the rows, the same share of each class."""
    chosen = np.zeros(len(y), bool)
    order = np.random.default_rng(seed).permutation(len(y))
    for rows in [order[y[order] == label] for label in np.unique(y)] if by_class else [order]:
        chosen[rows[: min(round(share * len(rows)), len(rows) - 1)]] = True
    return chosen


def load(path: Path, options: Options) -> Dataset:
    config = read_config(options.config)
    table = read_table(path, [options.target], options)
    header = table.find(options.target, "for --target")
    ignored = {table.find(name, "for --ignore") for name in options.ignore}
    texts = {table.find(name, "for --text") for name in options.text}
    categorical = {table.find(name, "for --categorical") for name in options.categorical}
    kept = {table.find(name, "for --keep") for name in options.keep}
    clashes = ((ignored | texts | kept) & {header}) | (texts & categorical) | (kept & ignored)
    if clashes:
        raise WhytreeError(f"Column {quoted(min(clashes))} is given two roles. Choose one.")
    dressed = {
        table.find(name, "for the config"): column for name, column in config.columns.items()
    }
    categorical |= {name for name, column in dressed.items() if column.order or column.names}
    kept |= categorical
    marks = decimal_marks(
        table, [h for h in table.frame.columns if h not in ignored | texts | categorical], options
    )

    table, notices = without_footer(table, marks)
    whole = table
    target, y = read_target(
        table, header, marks.get(header, "."), options.task, header in categorical
    )
    if np.isnan(y).any():
        if lost := sum(
            any(tidy(as_text(c)) for c in row)
            for row in table.frame.filter(np.isnan(y)).iter_rows()
        ):
            notices.append(
                f"Left out {lost:,} row{'s' * (lost > 1)} with no {target.name} (the target)."
            )
        table, y = table.keep(np.flatnonzero(~np.isnan(y))), y[~np.isnan(y)]

    typed: dict[str, tuple[Column, Cells]] = {}
    for name in (h for h in table.frame.columns if h != header and h not in ignored):
        if name in texts or name in categorical:
            kind = TextColumn if name in texts else CategoryColumn
            typed[name] = kind(name=tidy(name)), factorize(table.frame[name])
        else:
            typed[name] = infer(table, name, marks.get(name, "."), options.date_order)
    for name, reason in _left_out(whole, typed, kept).items():
        notices.append(f"Left out {tidy(name)}: {reason}.")
        del typed[name]

    columns = []
    for name, (column, _) in typed.items():
        if isinstance(column, TextColumn):
            column = msgspec.structs.replace(column, weights=options.text_weights or "presence")
        column = msgspec.structs.replace(column, optional=name in table.optional)
        columns.append(dress_column(column, dressed.get(name, ColumnConfig())))
    if not columns:
        raise WhytreeError(
            " ".join([f"{path} has no column to learn {target.name} from.", *notices])
        )
    if options.text_weights and not any(isinstance(column, TextColumn) for column in columns):
        raise WhytreeError(
            "--text-weights does not apply: no column is text. Name one with --text."
        )
    target = dress_target(target, config.target)
    cells = {name: values for name, (_, values) in typed.items()}
    return Dataset(
        columns=columns,
        cells=list(cells.values()),
        target=target,
        y=y,
        costs=error_costs(target, config),
        language=config.language,
        notices=notices,
        kept=frozenset(map(tidy, kept)),
        originals=originals(table, cells),
    )


def _left_out(
    table: Table, typed: dict[str, tuple[Column, Cells]], kept: set[str]
) -> dict[str, str]:
    """The columns not to learn from, in the table's order, each with the reason."""
    reasons: dict[str, str] = {}
    last_resorts: dict[str, str] = {}
    for name, (column, cells) in typed.items():
        if is_empty(cells):
            reasons[name] = "it is empty"
        elif name in kept:
            continue
        elif reason := why_identifier(column, cells):
            reasons[name] = f"{reason}. --keep or --text keeps it"
        elif reason := why_uninformative(column, cells, table.frame[name]):
            last_resorts[name] = f"{reason}. --keep keeps it"
    if len(reasons) + len(last_resorts) < len(typed):
        reasons |= last_resorts
    return {name: reasons[name] for name in typed if name in reasons}


def listed(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
