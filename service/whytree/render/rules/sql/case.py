"""The tree as nested CASE expressions, in which each split is written once."""

from collections.abc import Iterator

from whytree.model.description import ModelDescription
from whytree.model.tree import Tree
from whytree.render.rules.sql.conditions import ConditionWriter
from whytree.render.rules.sql.dialects import STANDARD, Dialect
from whytree.render.rules.sql.literals import literal


def as_sql(description: ModelDescription, dialect: Dialect = STANDARD) -> str:
    """One expression that gives the model's prediction for a row."""
    nodes = description.tree.nodes
    nesting = _nesting(description.tree)
    conditions = ConditionWriter(description, dialect)

    def outcome(leaf: int) -> str:
        return literal(description.target.prediction(nodes[leaf]))

    def case_lines(number: int, indent: str) -> Iterator[str]:
        yield f"{indent}CASE"
        while nodes[number].branches:
            # Parsers allow little nesting, so the branch that needs most carries on in this CASE.
            *tested, remaining = sorted(nodes[number].branches, key=lambda b: nesting[b.child])
            for branch in tested:
                when = f"{indent}  WHEN {conditions.test(branch.condition)} THEN"
                if nodes[branch.child].branches:
                    yield when
                    yield from case_lines(branch.child, indent + "    ")
                else:
                    yield f"{when} {outcome(branch.child)}"
            number = remaining.child
        yield f"{indent}  ELSE {outcome(number)}"
        yield f"{indent}END"

    if not nodes[0].branches:
        return f"CASE\n  WHEN 1 = 1 THEN {outcome(0)}\nEND\n"
    return "\n".join(case_lines(0, "")) + "\n"


def _nesting(tree: Tree) -> list[int]:
    """How many levels of CASE each node's subtree needs: at most log2 of its leaves."""
    levels = [0] * len(tree.nodes)
    for number in reversed(range(len(tree.nodes))):
        below = sorted(levels[branch.child] for branch in tree.nodes[number].branches)
        if below:
            levels[number] = max(below[-1], below[-2] + 1)
    return levels
