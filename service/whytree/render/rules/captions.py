"""Writes the text inside a node's box, for the SVG picture, the Graphviz one and the viewer."""

from abc import ABC, abstractmethod

from whytree.explain.language import Language
from whytree.explain.percentages import percentage
from whytree.explain.wording import Wording
from whytree.model.description import ModelDescription, TreeDescription
from whytree.model.tree import ROOT, WITHHELD, Tree
from whytree.render.printable import printable
from whytree.render.rules.notation import PictureNotation


class Captions(ABC):
    """Writes the captions of one tree's nodes, each given by its number, in one language."""

    def __init__(self, description: ModelDescription, tree: Tree, language: Language) -> None:
        self.tree = tree
        self._say = language.say
        self._notation = PictureNotation(description, language)

    def condition(self, number: int) -> str:
        """Writes the condition that leads to a node."""
        if number == ROOT:
            return self._say("all_rows")
        _, branch = self.tree.arrivals[number]
        return self._notation.write(branch.condition)

    @abstractmethod
    def outcome(self, number: int) -> str:
        """Writes what a node answers."""

    @abstractmethod
    def notes(self, number: int) -> list[str]:
        """Writes a node's small print."""

    def folded(self, rule_count: int) -> str:
        """Writes the note that stands for a subtree which is not drawn."""
        return self._say("folded", count=f"{rule_count:,}")


class SingleTreeCaptions(Captions):
    """The captions of a model that is one tree."""

    def __init__(
        self,
        description: TreeDescription,
        language: Language,
        *,
        with_impurity: bool = True,
    ) -> None:
        super().__init__(description, description.tree, language)
        self._is_classifier = bool(description.target.classes)
        self._wording = Wording(description, language)
        self._with_impurity = with_impurity

    def outcome(self, number: int) -> str:
        """Writes a node's class and its probability, or its estimate."""
        node = self.tree.nodes[number]
        outcome = printable(self._wording.outcome(node))
        if self._is_classifier:
            return f"{outcome} · {percentage(node.value[node.outcome])}"
        return f"≈ {outcome}"

    def notes(self, number: int) -> list[str]:
        """Writes a node's small print: its rows, its rule if it is a leaf, and its impurity."""
        node = self.tree.nodes[number]
        rows = self._say("one_row" if node.samples == 1 else "rows", count=f"{node.samples:,}")
        if not node.branches:
            rows += " · " + self._say("rule", rule=number)
        notes = [rows]
        if self._with_impurity and node.impurity != WITHHELD:
            notes.append(self._say("impurity", value=f"{node.impurity:.3g}"))
        return notes
