"""Chooses which branches of a large tree are shown, and counts the rules in the others."""

import heapq
from collections.abc import Collection

from whytree.model.tree import ROOT, Tree


def choose_unfolded(tree: Tree, most_leaves: int, lit: Collection[int] = ()) -> set[int]:
    """Returns the nodes whose branches are drawn: the lit ones, then those with the most rows."""

    def queue_entry(number: int) -> tuple[bool, int, int]:
        return number not in lit, -tree.nodes[number].samples, number

    unfolded = set()
    drawn_leaves = 1
    queue = [queue_entry(ROOT)]
    while queue:
        _, _, number = heapq.heappop(queue)
        branches = tree.nodes[number].branches
        leaves_if_unfolded = drawn_leaves + len(branches) - 1
        if branches and (number in lit or leaves_if_unfolded <= most_leaves):
            unfolded.add(number)
            drawn_leaves = leaves_if_unfolded
            for branch in branches:
                heapq.heappush(queue, queue_entry(branch.child))
    return unfolded


def leaf_counts(tree: Tree) -> list[int]:
    """Returns how many leaves each node's subtree has."""
    counts = [1] * len(tree.nodes)
    for number in reversed(range(len(tree.nodes))):
        branches = tree.nodes[number].branches
        if branches:
            counts[number] = sum(counts[branch.child] for branch in branches)
    return counts
