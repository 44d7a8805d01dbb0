"""The options of training and of reading a table.

The command line makes its flags and help from these classes, so this imports nothing heavy.
"""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from whytree.errors import WhytreeError

Algorithm = Literal["auto", "cart", "c45", "id3", "forest", "boosted"]
Pruning = Literal["cost-complexity", "reduced-error", "pessimistic", "none"]
Metric = Literal[
    "accuracy", "f1", "balanced-accuracy", "auc", "log-loss", "cost", "r2", "mae", "rmse"
]

# The headings of --help, in order.
TARGET = Parameter(group=Group.create_ordered("What to predict"))
OUTPUT = Parameter(group=Group.create_ordered("Where to save it"))
COLUMNS = Parameter(group=Group.create_ordered("Columns"))
SIZE = Parameter(group=Group.create_ordered("Size of the tree"))
LEARNING = Parameter(group=Group.create_ordered("Learning"))
SCORING = Parameter(group=Group.create_ordered("Scoring"))
READING = Parameter(group=Group.create_ordered("Reading the table"))
ANY_WORD = Parameter(allow_leading_hyphen=True)

DEFAULT_HOLDOUT = 0.2
SEED_LIMIT = 2**32
_MINIMUMS = {
    "max_depth": 0,
    "max_leaves": 1,
    "min_samples_leaf": 1,
    "min_samples_split": 2,
    "min_impurity": 0,
    "ccp_alpha": 0,
    "seed": 0,
}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a table, where the table itself does not say."""

    encoding: Annotated[str, READING] = "utf-8"
    """The file's text encoding, such as cp1252 or gbk, if no byte-order mark tells it."""
    sheet: Annotated[str | None, READING] = None
    """The workbook sheet to read."""
    decimal: Annotated[Literal["point", "comma"] | None, READING] = None
    """The decimal mark, where numbers such as 1.234 leave it open."""
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, READING] = None
    """Day, month or year first, where dates such as 01/02/24 leave it open."""
    date: Annotated[list[str], READING] = field(default_factory=list)
    """A column of dates, even if written as numbers such as 20240131 or 45322. Repeatable."""
    missing: Annotated[list[str], READING, ANY_WORD] = field(default_factory=list)
    """A word or number that stands for a blank, such as refused or -999. Repeatable."""
    no_header: Annotated[bool, READING] = False
    """The first row is data. The columns are named column_1, column_2, ..."""


@dataclass(frozen=True, kw_only=True)
class Options(Reading):
    """What to learn from a table, and how."""

    target: Annotated[str, TARGET]
    """The column to predict."""
    task: Annotated[Literal["classification", "regression"] | None, TARGET] = None
    """Inferred from the target unless given."""
    positive: Annotated[str | None, TARGET] = None
    """Of two classes, the one that the cut-off, precision and recall speak of; else the rarer."""
    threshold: Annotated[float | None, TARGET] = None
    """Predict the positive class when its probability is at least this."""
    algorithm: Annotated[Algorithm, LEARNING] = "auto"
    """auto cross-validates a few learners and sizes of one tree. forest and boosted fit many."""
    criterion: Annotated[Literal["gini", "entropy"] | None, LEARNING] = None
    """CART's impurity for classification; gini unless given."""
    max_depth: Annotated[int | None, SIZE] = None
    """The most questions on a path."""
    max_leaves: Annotated[int | None, SIZE] = None
    """The most rules, in each tree of an ensemble."""
    min_samples_leaf: Annotated[int | None, SIZE] = None
    """The fewest rows in a leaf."""
    min_samples_split: Annotated[int | None, SIZE] = None
    """The fewest rows in a node that is split."""
    min_impurity: Annotated[float | None, SIZE] = None
    """Nodes this pure, or purer, are not split."""
    ccp_alpha: Annotated[float | None, SIZE] = None
    """The strength of cost-complexity pruning; cross-validated unless given."""
    prune: Annotated[Pruning | None, SIZE] = None
    """How to cut the grown tree back."""
    holdout: Annotated[float | None, SCORING] = None
    """The share of rows that is scored and never trained on; 0.2 unless given."""
    test: Annotated[Path | None, SCORING] = None
    """Another table to score on, in place of held-out rows."""
    time: Annotated[str | None, SCORING] = None
    """A column of dates or numbers. The latest rows are held out."""
    group: Annotated[str | None, SCORING] = None
    """A column, such as a customer's id, whose equal rows stay on one side of every split."""
    weight: Annotated[str | None, LEARNING] = None
    """A column that says how much each row counts, in learning and in scores."""
    metric: Annotated[Metric | None, LEARNING] = None
    """The score to choose the tree by."""
    seed: Annotated[int, LEARNING] = 0
    """The same table and seed give the same tree."""
    config: Annotated[Path | None, COLUMNS] = None
    """A TOML file of labels, units, costs and what may change."""
    ignore: Annotated[list[str], COLUMNS] = field(default_factory=list)
    """A column to leave out. Repeatable."""
    protected: Annotated[list[str], COLUMNS] = field(default_factory=list)
    """A column not to learn from, but to compare results by. Repeatable."""
    keep: Annotated[list[str], COLUMNS] = field(default_factory=list)
    """A column to learn from even though it looks like an identifier. Repeatable."""
    categorical: Annotated[list[str], COLUMNS] = field(default_factory=list)
    """A column to read as categories. Repeatable."""
    text: Annotated[list[str], COLUMNS] = field(default_factory=list)
    """A column to read as words. Repeatable."""
    text_weights: Annotated[Literal["presence", "count", "tfidf"] | None, COLUMNS] = None
    """What a word's weight is; presence unless given."""

    @property
    def held_out_share(self) -> float:
        """The share of rows to hold out where there is no test table."""
        return DEFAULT_HOLDOUT if self.holdout is None else self.holdout

    @property
    def is_ensemble(self) -> bool:
        """Whether the algorithm fits many trees."""
        return self.algorithm in ("forest", "boosted")

    @property
    def is_textbook(self) -> bool:
        """Whether the algorithm is one that textbooks define."""
        return self.algorithm in ("cart", "c45", "id3")

    def __post_init__(self) -> None:
        """Refuses a number that is out of its option's range, and options that clash."""
        for name, minimum in _MINIMUMS.items():
            value = getattr(self, name)
            if value is not None and not minimum <= value < math.inf:
                raise WhytreeError(f"{flag_of(name)} must be at least {minimum}, got {value}.")
        if self.threshold is not None and not 0 < self.threshold < 1:
            raise WhytreeError(
                f"--threshold is a probability between 0 and 1, got {self.threshold:g}."
            )
        if self.seed >= SEED_LIMIT:
            raise WhytreeError(f"--seed must be below {SEED_LIMIT}.")
        if not 0 <= self.held_out_share < 1:
            raise WhytreeError(
                f"--holdout is a share from 0 to below 1, such as 0.2; got {self.holdout:g}."
            )
        if self.time is not None and self.group is not None:
            raise WhytreeError(
                "--time and --group cannot both hold, since a group may have early and late rows. "
                "Leave out one, or split the table yourself and pass a part as --test."
            )


def flag_of(option: str) -> str:
    """Returns an option's name on the command line: --max-leaves for `max_leaves`."""
    return "--" + option.replace("_", "-")


def default_name(table: Path) -> str:
    """Returns the name that a table gives its model: loans for loans.csv, and for loans.csv.gz."""
    is_packed = table.suffix.lower() in (".gz", ".bz2", ".xz", ".zip")
    return Path(table.stem).stem if is_packed else table.stem
