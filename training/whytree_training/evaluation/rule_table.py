"""Lists a tree's rules for the report, with each figure named and rounded."""

from collections.abc import Collection
from typing import NamedTuple

from whytree.explain.language import english
from whytree.explain.wording import Wording
from whytree.model.description import TreeDescription
from whytree.model.tree import WITHHELD, Node
from whytree.render.printable import printable
from whytree.render.rules.notation import PictureNotation
from whytree_training.wording import UNDEFINED, percent

NOT_SHOWN = "withheld"


class Rule(NamedTuple):
    """One line of the table."""

    number: int
    conditions: list[str]
    cells: list[str]


class RuleTable(NamedTuple):
    """The rules, and the headings of their cells."""

    note: str
    headings: list[str]
    rules: list[Rule]


def rule_table(description: TreeDescription, leaves: Collection[int]) -> RuleTable:
    """Returns the rules of these leaves."""
    tree = description.tree
    target = description.target
    notation = PictureNotation(description, english())
    wording = Wording(description, english())
    rules = []
    for leaf in sorted(leaves):
        node = tree.nodes[leaf]
        evidence = _class_cells(node) if target.classes else [_range(node, wording)]
        cells = [printable(wording.outcome(node)), *evidence, f"{node.samples:,}"]
        rules.append(Rule(leaf, list(map(notation.write, tree.rule(leaf))), cells))

    if target.classes:
        headings = ["Prediction", "Model's probability", "Share of training rows", "Training rows"]
        note = (
            "The model's probability is what it answers for the predicted class. The share is how "
            "many of the rule's training rows had that class. They differ where the learner "
            "smooths or weighs its rows."
        )
    else:
        headings = ["Estimate", "Range", "Training rows"]
        held = f"{target.coverage:.0%} of new rows" if target.coverage else "80% of training rows"
        note = f"Estimates are rounded. The ranges are made to hold {held}."
    if any(NOT_SHOWN in rule.cells for rule in rules):
        note += " A figure that could tell the targets of a few rows is withheld."
    return RuleTable(note, headings, rules)


def _class_cells(node: Node) -> list[str]:
    """Writes a leaf's two confidences."""
    probability = percent(node.value[node.outcome])
    if not node.counts:
        return [probability, NOT_SHOWN if node.impurity == WITHHELD else UNDEFINED]
    return [probability, percent(node.counts[node.outcome], node.samples)]


def _range(node: Node, wording: Wording) -> str:
    """Writes a leaf's range of targets."""
    if not node.spread:
        return NOT_SHOWN if node.impurity == WITHHELD else UNDEFINED
    return " to ".join(map(wording.estimate, node.spread))
