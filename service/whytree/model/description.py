"""Everything that a model file says about itself."""

from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from whytree.model.columns import UNSEEN, CategoryColumn, Column, TextColumn
from whytree.model.conditions import In, NotIn, Subject
from whytree.model.tree import Node, Tree
from whytree.model.values import Cell, as_text

Label = str | int | float | bool


class Target(Struct, frozen=True, kw_only=True, omit_defaults=True, dict=True):
    name: str
    classes: tuple[Label, ...] = ()  # none for regression
    label: str = ""
    unit: str = ""
    names: dict[str, str] = {}
    decimals: int = 0

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def task(self) -> str:
        return "classification" if self.classes else "regression"

    @cached_property
    def keys(self) -> list[str]:
        """The classes as text."""
        return [as_text(label) for label in self.classes]

    def display(self, outcome: int) -> str:
        return self.names.get(self.keys[outcome], self.keys[outcome])

    def prediction(self, node: Node) -> Label:
        return self.classes[node.outcome] if self.classes else node.value[0]


class ModelDescription(Struct, frozen=True, kw_only=True, dict=True):
    name: str
    target: Target
    columns: tuple[Column, ...]
    tree: Tree
    algorithm: str
    language: str = "en"
    scores: dict[str, dict[str, float]] = {}  # "training" and "held_out", each by metric
    importance: dict[str, float] = {}

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def features(self) -> dict[Subject, int]:
        return features(self.columns)

    @cached_property
    def public_categories(self) -> dict[str, list[str]]:
        """Each category column's values, without the rare ones that no rule names."""
        hidden = {c.name: set(c.rare) for c in self.columns if isinstance(c, CategoryColumn)}
        for node in self.tree.nodes if any(hidden.values()) else ():
            for branch in node.branches:
                if isinstance(branch.condition, In | NotIn):
                    hidden[branch.condition.column].difference_update(branch.condition.values)
        return {
            column.name: [name for name in column.categories if name not in hidden[column.name]]
            for column in self.columns
            if isinstance(column, CategoryColumn)
        }

    def example(self) -> dict[str, Cell]:
        """A request row of medians and commonest values, with a blank in place of a rare one."""
        row: dict[str, Cell] = {}
        for column in self.columns:
            if isinstance(column, TextColumn):
                row[column.name] = " ".join(column.terms[:3])
            elif isinstance(column, CategoryColumn):
                row[column.name] = None if column.typical in column.rare else column.typical
            else:
                row[column.name] = column.write(column.typical)
        return row

    def value(self, row: Sequence[float], subject: Subject) -> float | str | None:
        """What conditions see in an encoded row. No category is spelt "", so that stands for an unseen one."""
        number, column = row[self.features[subject]], self.by_name[subject[0]]
        if number != number:
            return None
        if isinstance(column, CategoryColumn):
            return "" if number == UNSEEN else column.categories[int(number)]
        return number


def features(columns: Sequence[Column]) -> dict[Subject, int]:
    """Each subject's place in an encoded row: the columns in order, then the words of the text columns."""
    subjects: list[Subject] = [(column.name, None) for column in columns]
    subjects += [(c.name, term) for c in columns if isinstance(c, TextColumn) for term in c.terms]
    return {subject: place for place, subject in enumerate(subjects)}
