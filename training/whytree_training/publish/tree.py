"""A draft in the user's own columns and categories."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from whytree.errors import WhytreeError
from whytree.model.columns import CategoryColumn, Column, TextColumn
from whytree.model.conditions import Condition, In, Missing, NotIn, Range, Term
from whytree.model.description import features
from whytree.model.tree import MAX_DEPTH, WITHHELD, Branch, Node, Tree
from whytree_training.learners.node import Cut, Groups, TrainingNode, group
from whytree_training.learners.objective import Objective


def as_tree(root: TrainingNode, columns: Sequence[Column], objective: Objective) -> Tree:
    """Reorders the draft's branches as the tree has them, so that the two number their nodes alike."""
    subjects = list(features(columns))
    conditions: dict[TrainingNode, Condition] = {}
    pending: list[tuple[TrainingNode, dict[int, np.ndarray], int]] = [(root, {}, 0)]
    while pending:
        node, possible, depth = pending.pop()  # the categories that can get this far, by feature
        if depth > MAX_DEPTH:
            raise WhytreeError(
                f"The tree is more than {MAX_DEPTH:,} levels deep, which is the limit."
            )
        if not (split := node.split):
            continue
        name, term = subjects[split.feature]
        column = None if term else columns[split.feature]
        narrowed = [possible] * len(node.children)
        if isinstance(column, CategoryColumn):
            groups = _unseen_last(node, column)
            codes = possible.get(split.feature, np.arange(len(column.categories)))
            members = group(codes, groups.branches[codes], len(node.children))
            narrowed = [possible | {split.feature: own} for own in members]
            tests = _category_tests(column, members, groups.missing)
        else:
            assert isinstance(split, Cut)
            tests = _number_tests(name, term, split)
        conditions.update(zip(node.children, tests, strict=True))
        pending += [
            (child, own, depth + 1) for child, own in zip(node.children, narrowed, strict=True)
        ]

    drafts = root.nodes()
    numbers = {draft: number for number, draft in enumerate(drafts)}
    values = np.array([draft.value for draft in drafts])
    outcomes = (
        objective.decide(values).astype(int).tolist() if objective.classes else [0] * len(drafts)
    )
    nodes = []
    for draft, value, outcome in zip(drafts, values.tolist(), outcomes, strict=True):
        branches = tuple(Branch(conditions[child], numbers[child]) for child in draft.children)
        nodes.append(
            Node(
                draft.samples,
                draft.impurity,
                tuple(value),
                outcome,
                draft.counts,
                draft.spread,
                branches,
            )
        )
    return Tree(tuple(nodes))


def with_tested_words(columns: Sequence[Column], tree: Tree) -> tuple[Column, ...]:
    """The file keeps only the words that the tree asks about."""
    tested = {
        (b.condition.column, b.condition.term)
        for n in tree.nodes
        for b in n.branches
        if isinstance(b.condition, Term)
    }

    def trim(column: TextColumn) -> TextColumn:
        kept = [place for place, term in enumerate(column.terms) if (column.name, term) in tested]
        idf = tuple(column.idf[place] for place in kept if column.idf)
        return replace(column, terms=tuple(column.terms[place] for place in kept), idf=idf)

    return tuple(trim(column) if isinstance(column, TextColumn) else column for column in columns)


def importance(columns: Sequence[Column], tree: Tree) -> dict[str, float]:
    """Each column's share of the impurity that the splits removed, largest first."""
    gains = dict.fromkeys((column.name for column in columns), 0.0)
    gain = _gain_from_values if tree.nodes[0].impurity == WITHHELD else _gain_from_impurities
    for node in tree.nodes:
        if node.branches:
            children = [tree.nodes[branch.child] for branch in node.branches]
            gains[node.branches[0].condition.column] += gain(node, children)
    total = sum(gains.values()) or 1
    return {name: gains[name] / total for name in sorted(gains, key=lambda name: -gains[name])}


def _gain_from_impurities(node: Node, children: list[Node]) -> float:
    after = sum(child.samples * child.impurity for child in children)
    return max(0.0, node.samples * node.impurity - after)


def _gain_from_values(node: Node, children: list[Node]) -> float:
    """The fall in variance or Gini impurity, which is the spread between the children's values."""
    sizes = np.array([child.samples for child in children])
    values = np.array([child.value for child in children])
    centre = sizes @ values / node.samples
    return float(sizes @ ((values - centre) ** 2).sum(axis=1))


def _unseen_last(node: TrainingNode, column: CategoryColumn) -> Groups:
    split = node.split
    assert split
    if isinstance(split, Cut):  # on ordered categories
        branches = (np.arange(len(column.categories)) > split.threshold).astype(np.int8)
        larger = int(branches.any() and node.children[1].samples > node.children[0].samples)
        split = Groups(split.feature, branches, split.missing, larger)
    order = [
        *(branch for branch in range(len(node.children)) if branch != split.unseen),
        split.unseen,
    ]
    places = np.argsort(order)
    node.children = [node.children[branch] for branch in order]
    node.split = Groups(
        split.feature, places[split.branches], int(places[split.missing]), len(order) - 1
    )
    return node.split


def _category_tests(
    column: CategoryColumn, members: list[np.ndarray], missing: int
) -> list[Condition]:
    def names(codes: np.ndarray) -> tuple[str, ...]:
        return tuple(column.categories[code] for code in np.sort(codes).tolist())

    listed: list[Condition] = [
        In(column.name, names(codes), branch == missing)
        if len(codes) or branch != missing
        else Missing(column.name)
        for branch, codes in enumerate(members[:-1])
    ]
    return [
        *listed,
        NotIn(column.name, names(np.concatenate(members[:-1])), missing == len(listed)),
    ]


def _number_tests(name: str, term: str | None, cut: Cut) -> list[Condition]:
    if term:
        return [Term(name, term, None, cut.threshold), Term(name, term, cut.threshold, None)]
    if cut.threshold == np.inf:
        return [Range(name, None, None, False), Missing(name)]
    return [
        Range(name, None, cut.threshold, cut.missing == 0),
        Range(name, cut.threshold, None, cut.missing == 1),
    ]
