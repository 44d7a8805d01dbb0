"""The nearest changes to a row that lead to another outcome, found exactly from the tree."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence

from whytree.explain.change_options import named_class, named_range, varied_columns
from whytree.explain.moves import Move, MoveFinder
from whytree.explain.wording import Wording
from whytree.model.columns import TextColumn
from whytree.model.conditions import Condition, Subject, holds, intersection, subject
from whytree.model.description import Target, TreeDescription
from whytree.model.tree import Node, Tree
from whytree.model.values import Cell
from whytree.results.types import Change

MOST_CHANGES = 3

Moves = dict[str, Move]  # by column
Limits = dict[Subject, Condition]  # what a path asks of the columns that may change
# A way down to a node, which sorts nearest first: how many columns move, their total distance,
# the node, its limits, and the moves.
_Route = tuple[int, float, int, Limits, Moves]


class ChangeFinder:
    """Searches a tree best first. Going deeper only narrows, so leaves turn up nearest first."""

    def __init__(self, description: TreeDescription, towards: str, vary: Sequence[str]) -> None:
        self._description = description
        self._varied = varied_columns(description, vary)
        is_wanted = _wanted_leaves(description.target, towards)
        self._leads_to_goal = _nodes_above(description.tree, is_wanted)
        self._moves = MoveFinder(description)

    def find(
        self, row: Sequence[float], leaf: int, unseen: dict[str, str], wording: Wording
    ) -> list[Change]:
        """Returns the nearest changes for an encoded row, which landed in `leaf`."""
        if self._leads_to_goal[leaf]:
            return []
        return [
            self._describe(row, unseen, new_leaf, moves, wording)
            for new_leaf, moves in self._search(row)
        ]

    def _search(self, row: Sequence[float]) -> list[tuple[int, Moves]]:
        """Returns the nearest leaf for each set of columns that includes no earlier set."""
        found: list[tuple[int, Moves]] = []
        waiting: list[_Route] = [(0, 0.0, 0, {}, {})]
        while waiting and len(found) < MOST_CHANGES:
            route = heapq.heappop(waiting)
            _, _, number, _, moves = route
            if any(earlier.keys() <= moves.keys() for _, earlier in found):
                continue
            if not self._description.tree.nodes[number].branches:
                found.append((number, moves))
                continue
            for longer in self._extend(route, row):
                heapq.heappush(waiting, longer)
        return found

    def _extend(self, route: _Route, row: Sequence[float]) -> Iterator[_Route]:
        """Yields the route continued down each branch that the row takes, or can be made to."""
        move_count, distance, number, limits, moves = route
        description = self._description
        branches = description.tree.nodes[number].branches
        tested = subject(branches[0].condition)
        name, _ = tested
        value = description.value(row, tested)
        for branch in branches:
            if not self._leads_to_goal[branch.child]:
                continue
            if name not in self._varied:
                if holds(branch.condition, value):
                    yield move_count, distance, branch.child, limits, moves
                continue
            limit = branch.condition
            if tested in limits:
                limit = intersection(limits[tested], limit)
            narrowed = limits | {tested: limit}
            if name not in moves and holds(limit, value):
                yield move_count, distance, branch.child, narrowed, moves
                continue
            # A date may have a limit for each of its parts, which the move must meet together.
            conditions = tuple(each for each in narrowed.values() if each.column == name)
            move = self._moves.nearest(conditions, row[description.features[name, None]])
            if move:
                moved = moves | {name: move}
                total = sum(each.distance for each in moved.values())
                yield len(moved), total, branch.child, narrowed, moved

    def _describe(
        self,
        row: Sequence[float],
        unseen: dict[str, str],
        leaf: int,
        moves: Moves,
        wording: Wording,
    ) -> Change:
        """Returns some moves as a result, with its sentence."""
        node = self._description.tree.nodes[leaf]
        new_values, text = word_moves(moves, row, unseen, wording.outcome(node), wording)
        prediction = self._description.target.prediction(node)
        return Change(set=new_values, prediction=prediction, rule=leaf, text=text)


def word_moves(
    moves: Moves, row: Sequence[float], unseen: dict[str, str], outcome: str, wording: Wording
) -> tuple[dict[str, Cell], str]:
    """Returns the cells that some moves set, and the sentence that they lead to an outcome."""
    description = wording.description
    new_values = {}
    clauses = []
    for name in sorted(moves, key=lambda name: description.features[name, None]):
        column = description.by_name[name]
        assert not isinstance(column, TextColumn)
        old = row[description.features[name, None]]
        new = moves[name].value
        new_values[name] = column.write(new)
        slots = {"column": wording.title(column), "new": wording.value(column, new)}
        if math.isnan(old):
            clauses.append(wording.say("fill", **slots))
        elif name in unseen:
            clauses.append(wording.say("move", old=wording.isolate(unseen[name]), **slots))
        else:
            clauses.append(wording.say("move", old=wording.value(column, old), **slots))
    listed = wording.say("semicolon").join(clauses)
    return new_values, wording.say("change", outcome=outcome, moves=listed)


def _nodes_above(tree: Tree, is_wanted: Callable[[Node], bool]) -> list[bool]:
    """Returns whether each node is a wanted leaf, or has one below it."""
    above = [False] * len(tree.nodes)
    for number in reversed(range(len(tree.nodes))):
        node = tree.nodes[number]
        if node.branches:
            above[number] = any(above[branch.child] for branch in node.branches)
        else:
            above[number] = is_wanted(node)
    return above


def _wanted_leaves(target: Target, towards: str) -> Callable[[Node], bool]:
    """Returns the test of whether a leaf gives the outcome that `towards` names."""
    if target.classes:
        outcome = named_class(target, towards)
        return lambda node: node.outcome == outcome
    low, high = named_range(towards)
    return lambda node: low <= node.value[0] <= high
