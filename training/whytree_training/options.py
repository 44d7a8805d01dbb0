"""What the user asked for. The command line reads its flags from these, so they import nothing heavy."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from whytree.errors import WhytreeError

Algorithm = Literal["auto", "cart", "c45", "id3"]
Pruning = Literal["cost-complexity", "reduced-error", "pessimistic", "none"]
Metric = Literal["accuracy", "f1", "balanced-accuracy", "cost", "r2", "mae", "rmse"]


@dataclass(frozen=True, kw_only=True)
class Reading:
    encoding: str = "utf-8"
    """The file's text encoding, such as cp1252, gbk or utf-16."""
    sheet: str | None = None
    """The workbook sheet to read."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where numbers such as 1.234 leave it open."""
    date_order: Literal["dmy", "mdy"] | None = None
    """Day or month first, where dates such as 01/02/2024 leave it open."""


@dataclass(frozen=True, kw_only=True)
class Options(Reading):
    target: str
    """The column to predict."""
    task: Literal["classification", "regression"] | None = None
    """Inferred from the target unless given."""
    algorithm: Algorithm = "auto"
    """auto cross-validates a few learners and sizes."""
    criterion: Literal["gini", "entropy"] | None = None
    """CART's impurity for classification; gini unless given."""
    max_depth: int | None = None
    """The most questions on a path."""
    max_leaves: int | None = None
    """The most rules."""
    min_samples_leaf: int | None = None
    """The fewest rows in a leaf."""
    min_samples_split: int | None = None
    """The fewest rows in a node that is split."""
    min_impurity: float | None = None
    """Nodes this pure, or purer, are not split."""
    ccp_alpha: float | None = None
    """The strength of cost-complexity pruning; cross-validated unless given."""
    prune: Pruning | None = None
    """How to cut the grown tree back."""
    holdout: float = 0.2
    """The share of rows that is scored and never trained on."""
    metric: Metric | None = None
    """The score to choose the tree by."""
    seed: int = 0
    """The same table and seed give the same tree."""
    config: Path | None = None
    """A TOML file of labels, units, costs and what may change."""
    ignore: list[str] = field(default_factory=list)
    """A column to leave out. Repeatable."""
    keep: list[str] = field(default_factory=list)
    """A column to learn from even though it looks like an identifier. Repeatable."""
    categorical: list[str] = field(default_factory=list)
    """A column to read as categories. Repeatable."""
    text: list[str] = field(default_factory=list)
    """A column to read as words. Repeatable."""
    text_weights: Literal["presence", "count", "tfidf"] | None = None
    """What a word's weight is; presence unless given."""

    def __post_init__(self) -> None:
        floors = {"max_depth": 0, "max_leaves": 1, "min_samples_leaf": 1, "min_samples_split": 2}
        for name, floor in (floors | {"min_impurity": 0, "ccp_alpha": 0, "seed": 0}).items():
            if (value := getattr(self, name)) is not None and not floor <= value < float("inf"):
                raise WhytreeError(
                    f"--{name.replace('_', '-')} must be at least {floor}, got {value}."
                )
        if self.seed >= 2**32:
            raise WhytreeError(f"--seed must be below {2**32}.")
        if not 0 <= self.holdout < 1:
            raise WhytreeError(
                f"--holdout is a share from 0 to below 1, such as 0.2; got {self.holdout:g}."
            )
