"""Writes the tree as nested CASE expressions, in which each split appears once."""

from collections.abc import Callable, Iterable, Iterator

from whytree.errors import InputError
from whytree.model.conditions import Condition, Term
from whytree.model.description import Label, TreeDescription
from whytree.model.tree import ROOT, Node, Tree
from whytree.render.rules.sql.conditions import ConditionWriter
from whytree.render.rules.sql.dialects import STANDARD, Dialect
from whytree.render.rules.sql.literals import literal


def stream_sql(description: TreeDescription, dialect: Dialect = STANDARD) -> Iterator[str]:
    """Returns the lines of one SQL expression that gives the model's prediction for a row.

    A model that tests words is refused here, before any line is written.
    """
    refuse_words(description.tree.conditions())
    conditions = ConditionWriter(description, dialect)
    return CaseWriter(description.tree, conditions, description.target.prediction).lines()


def refuse_words(conditions: Iterable[Condition]) -> None:
    """Raises InputError if any of the conditions tests a word."""
    for condition in conditions:
        if isinstance(condition, Term):
            problem = f"This model tests the words of {condition.column}, which SQL cannot."
            raise InputError(f"{problem} Use another format.")


class CaseWriter:
    """Writes a tree's subtrees as CASE expressions, which give the `result` of a row's leaf."""

    def __init__(
        self, tree: Tree, conditions: ConditionWriter, result: Callable[[Node], Label]
    ) -> None:
        self._nodes = tree.nodes
        self._result = result
        self._levels = _nesting_levels(tree)
        self._conditions = conditions

    def lines(self, number: int = ROOT, indent: str = "") -> Iterator[str]:
        """Yields the lines of the CASE expression for a node's subtree."""
        yield f"{indent}CASE\n"
        if not self._nodes[number].branches:  # a tree of one leaf; a CASE must have a WHEN
            yield f"{indent}  WHEN 1 = 1 THEN {self._prediction(number)}\n"
            yield f"{indent}END\n"
            return

        while self._nodes[number].branches:
            # Parsers allow little nesting, so the branch that needs most carries on in this CASE.
            branches = self._nodes[number].branches
            *tested, deepest = sorted(branches, key=lambda branch: self._levels[branch.child])
            for branch in tested:
                when = f"{indent}  WHEN {self._conditions.test(branch.condition)} THEN"
                if self._nodes[branch.child].branches:
                    yield f"{when}\n"
                    yield from self.lines(branch.child, indent + "    ")
                else:
                    yield f"{when} {self._prediction(branch.child)}\n"
            number = deepest.child
        yield f"{indent}  ELSE {self._prediction(number)}\n"
        yield f"{indent}END\n"

    def _prediction(self, leaf: int) -> str:
        """Returns a leaf's prediction as an SQL literal."""
        return literal(self._result(self._nodes[leaf]))


def _nesting_levels(tree: Tree) -> list[int]:
    """Returns how many levels of CASE each node's subtree needs: at most log2 of its leaves."""
    levels = [0] * len(tree.nodes)
    for number in reversed(range(len(tree.nodes))):
        child_levels = sorted(levels[branch.child] for branch in tree.nodes[number].branches)
        if child_levels:
            # The deepest child shares this node's CASE, and the others nest inside it.
            *_, second_deepest, deepest = child_levels
            levels[number] = max(deepest, second_deepest + 1)
    return levels
