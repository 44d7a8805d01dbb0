"""Writes rules as lines of text, as an indented tree, and as JSON."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cache

from msgspec import Raw, to_builtins
from msgspec.json import encode

from whytree.explain.language import english
from whytree.model.conditions import Condition, as_json
from whytree.model.description import Label, ModelDescription, TreeDescription
from whytree.model.tree import ROOT, Tree
from whytree.model.values import as_text
from whytree.render.printable import printable
from whytree.render.rules.notation import Notation
from whytree.results.answers import LeafAnswers


def stream_text(description: TreeDescription) -> Iterator[str]:
    """Returns an IF/THEN line for each of a model's rules."""
    return _SingleTreeWriter(description).lines()


def stream_indented_tree(description: TreeDescription) -> Iterator[str]:
    """Returns a line for each of a model's nodes, indented under its parent."""
    return _SingleTreeWriter(description).indented_lines()


def stream_json(description: TreeDescription) -> Iterator[str]:
    """Yields the JSON object {"rules": [...]}, one rule at a time."""
    yield '{"rules":['
    yield from _SingleTreeWriter(description).json_items()
    yield "]}\n"


def shown(label: Label) -> str:
    """Writes a user's name or class so that it cannot disturb the line around it."""
    return english().isolate(printable(as_text(label)))


class RuleWriter(ABC):
    """Writes the rules of one tree. A subclass says what its leaves conclude."""

    def __init__(self, description: ModelDescription, tree: Tree) -> None:
        self._columns = description.by_name
        self._tree = tree
        self._notation = Notation(description)

    def lines(self) -> Iterator[str]:
        """Yields an IF/THEN line for each rule."""

        @cache
        def clause(condition: Condition) -> str:
            """Writes a condition, in parentheses if it has an "or" of its own."""
            text = self._notation.write(condition)
            return f"({text})" if text.endswith((" or missing", " or unseen")) else text

        for leaf, conditions in self._tree.rules():
            premise = " AND ".join(map(clause, conditions)) or "TRUE"
            yield f"Rule {self._rule_number(leaf)}: IF {premise} THEN {self._conclusion(leaf)}\n"

    def indented_lines(self) -> Iterator[str]:
        """Yields a line for each node, indented under its parent."""
        stack = [(ROOT, "all rows", "")]  # a node, its line, and the indent of its children
        while stack:
            number, line, indent = stack.pop()
            branches = self._tree.nodes[number].branches
            if branches:
                yield f"{line}\n"
            else:
                yield f"{line}: {self._conclusion(number)} [rule {self._rule_number(number)}]\n"

            for branch in reversed(branches):
                is_last = branch is branches[-1]
                connector = "└─ " if is_last else "├─ "
                continuation = "   " if is_last else "│  "
                child_line = indent + connector + self._notation.write(branch.condition)
                stack.append((branch.child, child_line, indent + continuation))

    def json_items(self) -> Iterator[str]:
        """Yields each rule as a JSON object, with commas between them."""

        @cache
        def encoded(condition: Condition) -> Raw:
            """Encodes a condition once, however many rules share it."""
            return Raw(encode(as_json(condition, self._columns[condition.column])))

        separator = ""
        for leaf, conditions in self._tree.rules():
            rule = {
                "rule": self._rule_number(leaf),
                "conditions": list(map(encoded, conditions)),
                **self._fields(leaf),
            }
            yield separator + encode(rule).decode()
            separator = ","

    @abstractmethod
    def _rule_number(self, leaf: int) -> int:
        """Returns the number that answers give a leaf's rule."""

    @abstractmethod
    def _conclusion(self, leaf: int) -> str:
        """Writes what follows a rule's THEN."""

    @abstractmethod
    def _fields(self, leaf: int) -> dict[str, object]:
        """Returns a rule's conclusion as JSON fields."""


class _SingleTreeWriter(RuleWriter):
    """Writes the rules of a model that is one tree, whose leaves are predictions."""

    def __init__(self, description: TreeDescription) -> None:
        super().__init__(description, description.tree)
        self._target = description.target
        self._answers = LeafAnswers(description)

    def _rule_number(self, leaf: int) -> int:
        return leaf

    def _conclusion(self, leaf: int) -> str:
        """Writes a leaf's prediction and its evidence, such as "play = yes (3 of 4 rows)"."""
        node = self._tree.nodes[leaf]
        rows = "1 row" if node.samples == 1 else f"{node.samples} rows"
        if node.counts:
            rows = f"{node.counts[node.outcome]} of {rows}"
        return f"{shown(self._target.name)} = {shown(self._target.prediction(node))} ({rows})"

    def _fields(self, leaf: int) -> dict[str, object]:
        prediction = to_builtins(self._answers.prediction(leaf))
        return {**prediction, "samples": self._tree.nodes[leaf].samples}
