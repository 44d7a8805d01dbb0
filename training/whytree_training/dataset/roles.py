"""What the options and the config say about each of a table's columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from whytree.errors import WhytreeError, quoted
from whytree_training.dataset.config import ColumnConfig, Config
from whytree_training.files.table import Table
from whytree_training.options import Options

# The options that may name the same column. Any other two clash.
_COMPATIBLE = [
    {"--target", "--categorical"},
    {"--ignore", "--text"},
    {"--ignore", "--categorical"},
    {"--keep", "--text"},
    {"--keep", "--categorical"},
    {"--time", "--keep"},
    {"--date", "--time", "--ignore"},
    {"--date", "--keep"},
    {"--date", "--group", "--protected"},
    {"--weight", "--ignore"},
    {"--group", "--protected", "--ignore", "--categorical"},
]


@dataclass(frozen=True)
class ColumnRoles:
    """The table's headers, by the role that the user gave them."""

    features: list[str]
    """The columns to learn from, in the table's order."""
    text: set[str]
    categorical: set[str]
    kept: set[str]
    """Columns to learn from even if they look like identifiers."""
    inferred: list[str]
    """Columns whose kind is left to their cells. The target may be one."""
    configs: dict[str, ColumnConfig]
    time: str | None
    group: str | None
    weight: str | None
    protected: list[str]


def assign_roles(
    table: Table, options: Options, config: Config, target_header: str | None
) -> ColumnRoles:
    """Finds each column that the user named, and refuses one that has two roles."""

    def headers(names: Iterable[str | None], option: str) -> set[str]:
        return {table.find(name, f"for {option}") for name in names if name is not None}

    configs = {table.find(name, "for the config"): entry for name, entry in config.columns.items()}
    protected = headers(options.protected, "--protected")
    protected |= {header for header, entry in configs.items() if entry.protected}
    named = {
        "--target": set() if target_header is None else {target_header},
        "--ignore": headers(options.ignore, "--ignore"),
        "--text": headers(options.text, "--text"),
        "--categorical": headers(options.categorical, "--categorical"),
        "--date": headers(options.date, "--date"),
        "--keep": headers(options.keep, "--keep"),
        "--time": headers([options.time], "--time"),
        "--group": headers([options.group], "--group"),
        "--weight": headers([options.weight], "--weight"),
        "--protected": protected,
    }
    _refuse_clashes(named)

    categorical = named["--categorical"]
    categorical |= {header for header, entry in configs.items() if entry.order or entry.names}
    needs_values = named["--time"] | named["--weight"] | protected
    unread = (named["--ignore"] | named["--group"]) - needs_values
    not_inferred = unread | named["--text"] | categorical
    not_learned = named["--target"] | named["--ignore"] | named["--group"] | named["--weight"]
    not_learned |= protected
    in_order = table.frame.columns
    return ColumnRoles(
        features=[header for header in in_order if header not in not_learned],
        text=named["--text"],
        categorical=categorical,
        kept=named["--keep"] | categorical,
        inferred=[header for header in in_order if header not in not_inferred],
        configs=configs,
        time=min(named["--time"], default=None),
        group=min(named["--group"], default=None),
        weight=min(named["--weight"], default=None),
        protected=[header for header in in_order if header in protected],
    )


def _refuse_clashes(named: dict[str, set[str]]) -> None:
    """Raises if two options that do not go together name the same column."""
    for first, second in combinations(named, 2):
        shared = named[first] & named[second]
        if shared and not any({first, second} <= options for options in _COMPATIBLE):
            raise WhytreeError(
                f"Column {quoted(min(shared))} is given two roles, {first} and {second}. "
                "Choose one."
            )
