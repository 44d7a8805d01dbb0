"""Everything that a model file says about itself. The file stores these structs as JSON."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar

from msgspec import Struct

from whytree.model.columns import UNSEEN, CategoryColumn, Column, DateColumn, TextColumn
from whytree.model.conditions import In, NotIn, Subject
from whytree.model.tree import Node, Tree
from whytree.model.values import Cell, as_text

Label = str | int | float | bool

_WORDS_IN_EXAMPLE = 3


class Target(Struct, frozen=True, kw_only=True, omit_defaults=True, dict=True):
    """The column that a model predicts."""

    name: str
    classes: tuple[Label, ...] = ()  # none for regression
    label: str = ""  # the owner's words for it
    unit: str = ""
    names: dict[str, str] = {}  # the owner's words for classes
    decimals: int = 0
    # How the table wrote it, for reading the target of another table.
    symbol: str = ""
    duration: bool = False
    missing: tuple[str, ...] = ()
    # With two classes: the position of the one that a cut-off, precision and recall speak of.
    positive: int | None = None
    threshold: float | None = None  # that class is predicted when it is at least this likely
    # The share of new rows that a leaf's `spread` is made to hold. Without it, the spread is the
    # 10th to the 90th percentile of the leaf's training rows.
    coverage: float | None = None

    @property
    def title(self) -> str:
        """The name that people see: the owner's label if there is one."""
        return self.label or self.name

    @property
    def task(self) -> str:
        """Either "classification" or "regression"."""
        return "classification" if self.classes else "regression"

    @property
    def cut_off(self) -> float | None:
        """The threshold, unless it only means that the likelier class is predicted."""
        return None if self.threshold == 0.5 else self.threshold

    @cached_property
    def keys(self) -> list[str]:
        """The classes as text, as they appear in the keys of a JSON object."""
        return [as_text(label) for label in self.classes]

    def display(self, outcome: int) -> str:
        """Returns the class at this position as people see it: in the owner's words, if any."""
        key = self.keys[outcome]
        return self.names.get(key, key)

    def by_class(self, probabilities: Sequence[float]) -> dict[str, float] | None:
        """Returns probabilities by their classes' keys, or None for regression."""
        return dict(zip(self.keys, probabilities, strict=True)) if self.classes else None

    def class_explained(self, outcome: int) -> int:
        """Returns the class that contributions speak of: the positive one, or else the outcome."""
        return outcome if self.positive is None else self.positive

    def prediction(self, node: Node) -> Label:
        """Returns the class or the number that a node predicts."""
        return self.classes[node.outcome] if self.classes else node.value[0]


class Provenance(Struct, frozen=True, kw_only=True):
    """Where a model came from."""

    created: str  # an ISO time in UTC
    table: str | None  # the file's name, or None for a frame
    sha256: str | None  # of the table file's bytes
    rows: int
    options: dict[str, Any]  # those that differ from the defaults
    whytree: str  # the version


class Distribution(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How a column's training values fell into bins, for measuring drift."""

    edges: tuple[float, ...] = ()  # between the bins of numbers, dates or texts' lengths
    categories: tuple[str, ...] = ()  # those with a bin of their own; the rest share the next
    shares: tuple[float, ...]  # of the rows in each bin, with the blanks last


class ModelDescription(Struct, frozen=True, kw_only=True, dict=True):
    """What every kind of model has: a target, columns, and how well it scored."""

    has_rules: ClassVar[bool] = False  # whether a row's answer comes from one numbered rule

    name: str
    target: Target
    columns: tuple[Column, ...]
    algorithm: str
    language: str = "en"
    scores: dict[str, dict[str, float]] = {}  # "training" and "held_out", each by metric
    importance: dict[str, float] = {}  # by column
    intervals: dict[str, dict[str, tuple[float, float]]] = {}  # 95%, laid out as `scores` are
    distributions: dict[str, Distribution] = {}  # of the training rows, by column
    protected: tuple[str, ...] = ()  # columns that were not learned from, to compare results by
    provenance: Provenance | None = None

    @cached_property
    def by_name(self) -> dict[str, Column]:
        """The columns by their names."""
        return {column.name: column for column in self.columns}

    @cached_property
    def has_reason_codes(self) -> bool:
        """Whether the owner gave any column a reason code."""
        return any(column.code for column in self.columns)

    @cached_property
    def features(self) -> dict[Subject, int]:
        """Each subject's position in an encoded row."""
        return features(self.columns)

    @cached_property
    def public_categories(self) -> dict[str, list[str]]:
        """Each category column's values, without the rare ones that no rule names."""
        columns = [column for column in self.columns if isinstance(column, CategoryColumn)]
        hidden = {column.name: set(column.rare) for column in columns}
        if any(hidden.values()):
            for name, category in self.named_categories():
                hidden[name].discard(category)
        return {
            column.name: [name for name in column.categories if name not in hidden[column.name]]
            for column in columns
        }

    def named_categories(self) -> Iterator[tuple[str, str]]:
        """Yields each category that a rule names, after its column's name."""
        raise NotImplementedError

    def example(self) -> dict[str, Cell]:
        """Returns a request row of medians and commonest values, with a blank for a rare one."""
        row: dict[str, Cell] = {}
        for column in self.columns:
            if isinstance(column, TextColumn):
                row[column.name] = " ".join(column.terms[:_WORDS_IN_EXAMPLE])
            elif isinstance(column, CategoryColumn):
                row[column.name] = None if column.typical in column.rare else column.typical
            else:
                row[column.name] = column.write(column.typical)
        return row

    def value(self, row: Sequence[float], subject: Subject) -> float | str | None:
        """Returns a subject's value in an encoded row, in the form that conditions test.

        A missing value is None. No category is spelt "", so that stands for an unseen one.
        """
        number = row[self.features[subject]]
        if math.isnan(number):
            return None
        column_name, _ = subject
        column = self.by_name[column_name]
        if isinstance(column, CategoryColumn):
            return "" if number == UNSEEN else column.categories[int(number)]
        return number


class TreeDescription(ModelDescription, frozen=True, kw_only=True, dict=True):
    """A model of one tree."""

    has_rules: ClassVar[bool] = True

    tree: Tree

    def named_categories(self) -> Iterator[tuple[str, str]]:
        for condition in self.tree.conditions():
            if isinstance(condition, In | NotIn):
                yield from ((condition.column, category) for category in condition.values)


def features(columns: Sequence[Column]) -> dict[Subject, int]:
    """Returns each subject's position in an encoded row: columns, parts of dates, then terms."""
    subjects: list[Subject] = [(column.name, None) for column in columns]
    for column in columns:
        if isinstance(column, DateColumn):
            subjects += [(column.name, part) for part in column.parts]
    for column in columns:
        if isinstance(column, TextColumn):
            subjects += [(column.name, term) for term in column.terms]
    return {subject: position for position, subject in enumerate(subjects)}
