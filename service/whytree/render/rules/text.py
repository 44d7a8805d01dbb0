"""Writes rules as lines of text, as an indented tree, and as JSON."""

from collections.abc import Iterator
from functools import cache

from msgspec import Raw, to_builtins
from msgspec.json import encode

from whytree.explain.language import english
from whytree.model import values
from whytree.model.conditions import Condition, as_json
from whytree.model.description import ModelDescription
from whytree.model.tree import ROOT
from whytree.render.rules.notation import Notation, printable
from whytree.results.answers import LeafAnswers


def as_text(description: ModelDescription) -> str:
    """Returns all the lines of `stream_text` as one text."""
    return "".join(stream_text(description))


def stream_text(description: ModelDescription) -> Iterator[str]:
    """Yields an IF/THEN line for each rule."""
    notation = Notation(description)

    @cache
    def clause(condition: Condition) -> str:
        """Writes a condition, in parentheses if it has an "or" of its own."""
        text = notation.write(condition)
        return f"({text})" if text.endswith((" or missing", " or unseen")) else text

    for leaf, conditions in description.tree.rules():
        premise = " AND ".join(map(clause, conditions)) or "TRUE"
        yield f"Rule {leaf}: IF {premise} THEN {_conclusion(description, leaf)}\n"


def stream_indented_tree(description: ModelDescription) -> Iterator[str]:
    """Yields a line for each node, indented under its parent."""
    notation = Notation(description)
    stack = [(ROOT, "all rows", "")]  # a node, its line, and the indent of its children
    while stack:
        number, line, indent = stack.pop()
        branches = description.tree.nodes[number].branches
        if branches:
            yield f"{line}\n"
        else:
            yield f"{line}: {_conclusion(description, number)} [rule {number}]\n"

        for branch in reversed(branches):
            is_last = branch is branches[-1]
            connector = "└─ " if is_last else "├─ "
            continuation = "   " if is_last else "│  "
            child_line = indent + connector + notation.write(branch.condition)
            stack.append((branch.child, child_line, indent + continuation))


def stream_json(description: ModelDescription) -> Iterator[str]:
    """Yields the JSON object {"rules": [...]}, one rule at a time."""

    @cache
    def encoded(condition: Condition) -> Raw:
        """Encodes a condition once, however many rules share it."""
        column = description.by_name[condition.column]
        return Raw(encode(as_json(condition, column)))

    answers = LeafAnswers(description)
    yield '{"rules":['
    separator = ""
    for leaf, conditions in description.tree.rules():
        rule = {
            "rule": leaf,
            "conditions": list(map(encoded, conditions)),
            **to_builtins(answers.prediction(leaf)),
            "samples": description.tree.nodes[leaf].samples,
        }
        yield separator + encode(rule).decode()
        separator = ","
    yield "]}\n"


def _conclusion(description: ModelDescription, leaf: int) -> str:
    """Writes a leaf's prediction and its evidence, such as "play = yes (3 of 4 rows)"."""
    node = description.tree.nodes[leaf]
    target = description.target
    isolate = english().isolate
    name = isolate(printable(target.name))
    value = isolate(printable(values.as_text(target.prediction(node))))

    rows = "1 row" if node.samples == 1 else f"{node.samples} rows"
    if node.counts:
        rows = f"{node.counts[node.outcome]} of {rows}"
    return f"{name} = {value} ({rows})"
