"""What the options and the config say about each of a table's columns."""

from collections.abc import Iterable
from dataclasses import dataclass

from whytree.errors import WhytreeError, quoted
from whytree_training.dataset.config import ColumnConfig, Config
from whytree_training.files.table import Table
from whytree_training.options import Options


@dataclass(frozen=True)
class ColumnRoles:
    """The table's headers, by the role that the user gave them."""

    features: list[str]
    """Every column but the target and the ignored ones, in the table's order."""
    text: set[str]
    categorical: set[str]
    kept: set[str]
    """Columns to learn from even if they look like identifiers."""
    inferred: list[str]
    """Columns whose kind is left to their cells. The target may be one."""
    configs: dict[str, ColumnConfig]


def assign_roles(
    table: Table, options: Options, config: Config, target_header: str | None
) -> ColumnRoles:
    """Finds each column that the user named, and refuses one that has two roles."""

    def headers(names: Iterable[str], option: str) -> set[str]:
        return {table.find(name, f"for {option}") for name in names}

    ignored = headers(options.ignore, "--ignore")
    text = headers(options.text, "--text")
    categorical = headers(options.categorical, "--categorical")
    kept = headers(options.keep, "--keep")

    clashes = (text & categorical) | (kept & ignored)
    if target_header is not None and target_header in ignored | text | kept:
        clashes.add(target_header)
    if clashes:
        raise WhytreeError(f"Column {quoted(min(clashes))} is given two roles. Choose one.")

    configs = {table.find(name, "for the config"): entry for name, entry in config.columns.items()}
    categorical |= {header for header, entry in configs.items() if entry.order or entry.names}
    used = [header for header in table.frame.columns if header not in ignored]
    return ColumnRoles(
        features=[header for header in used if header != target_header],
        text=text,
        categorical=categorical,
        kept=kept | categorical,
        inferred=[header for header in used if header not in text and header not in categorical],
        configs=configs,
    )
