"""Restates a learner's tree of features and codes in the user's own columns and categories."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from msgspec.structs import replace

from whytree.errors import WhytreeError
from whytree.model.calendar import PART_VALUES, CalendarPart
from whytree.model.columns import CategoryColumn, Column, DateColumn, Indexes, TextColumn
from whytree.model.conditions import (
    Calendar,
    Condition,
    In,
    Missing,
    NotIn,
    Range,
    Subject,
    Term,
    subject,
)
from whytree.model.description import features
from whytree.model.tree import MAX_DEPTH, Branch, Node, Tree
from whytree_training.learners.node import Cut, Groups, TrainingNode, group
from whytree_training.learners.objective import Objective

# By feature, the category codes that can reach a node. All of an unlisted feature's can.
ReachableCodes = dict[int, Indexes]


def as_tree(root: TrainingNode, columns: Sequence[Column], objective: Objective) -> Tree:
    """Returns the `Tree` for a learner's tree.

    It also reorders the branches under `root`, so that the two trees number their nodes alike.
    """
    conditions = _branch_conditions(root, columns)
    training_nodes = root.nodes()
    numbers = {node: number for number, node in enumerate(training_nodes)}
    values = np.array([node.value for node in training_nodes])
    if objective.classes:
        outcomes = objective.decide(values).astype(int).tolist()
    else:
        outcomes = [0] * len(training_nodes)

    nodes = []
    for node, value, outcome in zip(training_nodes, values.tolist(), outcomes, strict=True):
        branches = [Branch(conditions[child], numbers[child]) for child in node.children]
        nodes.append(
            Node(
                samples=node.samples,
                impurity=node.impurity,
                value=tuple(value),
                outcome=outcome,
                counts=node.counts,
                spread=node.spread,
                branches=tuple(branches),
            )
        )
    return Tree(tuple(nodes))


def without_untested_words(columns: Sequence[Column], tree: Tree) -> tuple[Column, ...]:
    """Returns the columns with only the words, and the parts of dates, that the tree tests."""
    return with_only_tested(columns, set(map(subject, tree.conditions())))


def with_only_tested(columns: Sequence[Column], tested: set[Subject]) -> tuple[Column, ...]:
    """Returns the columns with only the words, and the parts of dates, that are among these."""

    def trim(column: Column) -> Column:
        if isinstance(column, DateColumn):
            parts = tuple(part for part in column.parts if (column.name, part) in tested)
            return replace(column, parts=parts)
        if not isinstance(column, TextColumn):
            return column
        kept = [index for index, term in enumerate(column.terms) if (column.name, term) in tested]
        terms = tuple(column.terms[index] for index in kept)
        idf = tuple(column.idf[index] for index in kept) if column.idf else ()
        return replace(column, terms=terms, idf=idf)

    return tuple(map(trim, columns))


def _branch_conditions(
    root: TrainingNode, columns: Sequence[Column]
) -> dict[TrainingNode, Condition]:
    """Returns, for each node but the root, the condition that leads to it from its parent."""
    subjects = list(features(columns))
    by_name = {column.name: column for column in columns}
    conditions: dict[TrainingNode, Condition] = {}
    pending: list[tuple[TrainingNode, ReachableCodes, int]] = [(root, {}, 0)]
    while pending:
        node, reachable, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise WhytreeError(
                f"The tree is more than {MAX_DEPTH:,} levels deep, which is the limit."
            )
        if node.split is None:
            continue
        feature = node.split.feature
        name, term = subjects[feature]
        column = by_name[name]
        if isinstance(column, CategoryColumn):
            split = _move_unseen_branch_last(node, column)
            codes = reachable.get(feature, np.arange(len(column.categories)))
            codes_by_branch = group(codes, split.branches[codes], len(node.children))
            tests = _category_conditions(column, codes_by_branch, split.missing)
            reachable_below = [reachable | {feature: taken} for taken in codes_by_branch]
        elif isinstance(column, DateColumn) and term:
            part = cast(CalendarPart, term)
            codes = reachable.get(feature, np.array(PART_VALUES[part]))
            codes_by_branch = group(
                codes, node.split.route(codes.astype(float)), len(node.children)
            )
            tests = [
                Calendar(name, part, tuple(taken.tolist()), branch == node.split.missing)
                for branch, taken in enumerate(codes_by_branch)
            ]
            reachable_below = [reachable | {feature: taken} for taken in codes_by_branch]
        else:
            assert isinstance(node.split, Cut)
            tests = _threshold_conditions(name, term, node.split)
            reachable_below = [reachable] * len(node.children)
        for child, test, child_reachable in zip(node.children, tests, reachable_below, strict=True):
            conditions[child] = test
            pending.append((child, child_reachable, depth + 1))
    return conditions


def _move_unseen_branch_last(node: TrainingNode, column: CategoryColumn) -> Groups:
    """Reorders a node's branches so that unseen values take the last, and returns its new split.

    The last branch is the one written as `not in`, which is true of any unseen value.
    """
    split = node.split
    assert split
    if isinstance(split, Cut):
        split = _cut_as_groups(split, node.children, column)
    order = [branch for branch in range(len(node.children)) if branch != split.unseen]
    order.append(split.unseen)
    new_positions = np.argsort(order)
    node.children = [node.children[branch] for branch in order]
    node.split = Groups(
        feature=split.feature,
        branches=new_positions[split.branches],
        missing=int(new_positions[split.missing]),
        unseen=len(order) - 1,
    )
    return node.split


def _cut_as_groups(cut: Cut, children: list[TrainingNode], column: CategoryColumn) -> Groups:
    """Returns a cut on ordered categories as two groups. Unseen values take the larger one."""
    branches = (np.arange(len(column.categories)) > cut.threshold).astype(np.int8)
    right_is_larger = branches.any() and children[1].samples > children[0].samples
    return Groups(cut.feature, branches, cut.missing, unseen=int(right_is_larger))


def _category_conditions(
    column: CategoryColumn, codes_by_branch: list[np.ndarray], missing_branch: int
) -> list[Condition]:
    """Returns each branch's condition: `in` its categories, and for the last `not in` the rest."""

    def category_names(codes: np.ndarray) -> tuple[str, ...]:
        return tuple(column.categories[code] for code in np.sort(codes).tolist())

    listed_codes = codes_by_branch[:-1]
    conditions: list[Condition] = []
    for branch, codes in enumerate(listed_codes):
        takes_missing = branch == missing_branch
        if takes_missing and not len(codes):
            conditions.append(Missing(column.name))
        else:
            conditions.append(In(column.name, category_names(codes), takes_missing))

    all_listed = category_names(np.concatenate(listed_codes))
    last_takes_missing = missing_branch == len(listed_codes)
    conditions.append(NotIn(column.name, all_listed, last_takes_missing))
    return conditions


def _threshold_conditions(name: str, term: str | None, cut: Cut) -> list[Condition]:
    """Returns the two conditions of a cut on a number, a date or a word's weight."""
    if term:
        return [Term(name, term, None, cut.threshold), Term(name, term, cut.threshold, None)]
    if cut.threshold == np.inf:  # any value on one side, and missing ones on the other
        return [Range(name, None, None, False), Missing(name)]
    return [
        Range(name, None, cut.threshold, cut.missing == 0),
        Range(name, cut.threshold, None, cut.missing == 1),
    ]
