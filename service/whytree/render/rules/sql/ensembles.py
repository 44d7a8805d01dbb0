"""Writes an ensemble as one SQL expression: a subquery that adds up a CASE for each tree."""

from collections.abc import Iterator

import numpy as np

from whytree.model.description import Label
from whytree.model.ensemble import EnsembleDescription
from whytree.model.member_tree import MemberTree
from whytree.model.tree import Node
from whytree.render.rules.sql.case import CaseWriter, refuse_words
from whytree.render.rules.sql.conditions import ConditionWriter, ReadOnceConditionWriter
from whytree.render.rules.sql.dialects import Dialect
from whytree.render.rules.sql.links import answer_steps, numbered
from whytree.render.rules.sql.literals import chained


def stream_ensemble_sql(description: EnsembleDescription, dialect: Dialect) -> Iterator[str]:
    """Returns the lines of an expression for the prediction, whose last line can pick another.

    A model that tests words is refused here, before any line is written.
    """
    _, first_splits = np.unique(description.ensemble.trees.features, return_index=True)
    refuse_words(description.condition(split, left=True) for split in first_splits.tolist())
    return _QueryWriter(description, dialect.for_many_trees()).lines()


def stream_member_sql(member: MemberTree, dialect: Dialect) -> Iterator[str]:
    """Returns the lines of a CASE for what a tree adds, or its vote if it adds to every class."""

    def result(leaf: Node) -> Label:
        if len(leaf.value) > 1:
            return member.description.target.prediction(leaf)
        return member.added(leaf)[0]

    refuse_words(member.tree.conditions())
    return CaseWriter(member.tree, ConditionWriter(member.description, dialect), result).lines()


class _QueryWriter:
    """Writes the sums of the trees, and then a step for each stage from there to the answer."""

    def __init__(self, description: EnsembleDescription, dialect: Dialect) -> None:
        self._description = description
        self._trees = description.ensemble.trees
        self._dialect = dialect
        self._conditions = ReadOnceConditionWriter(description, dialect)

    def lines(self) -> Iterator[str]:
        """Yields the whole expression."""
        description = self._description
        sums = numbered("total", len(description.ensemble.base))
        # Without each step's limit, PostgreSQL would copy its work to every place that uses it.
        yield f"(WITH {self._cells()},\n"
        yield "sums AS (SELECT\n"
        for output, name in enumerate(sums):
            yield from self._sum(output)
            yield f"  AS {name}\n" if name == sums[-1] else f"  AS {name},\n"
        yield "FROM cells LIMIT 1)"

        source = "sums"
        for step in answer_steps(description, sums):
            columns = ",\n  ".join(step.columns)
            yield f",\n{step.name} AS (SELECT\n  {columns}\nFROM {source} LIMIT 1)"
            source = step.name

        yield "\n"
        class_count = len(description.target.classes)
        if class_count:
            choices = f"probability_1 to probability_{class_count}"
            yield f"/* Select one of {choices} instead for a class, counted in their order. */\n"
        yield f"SELECT prediction FROM {source})\n"

    def _cells(self) -> str:
        """Returns the step that reads the row's cells, and gives them on under their own names."""
        tested = self._description.tested_columns
        if not tested:
            return "cells AS (SELECT 1 AS unused)"
        names = ", ".join(map(self._dialect.identifier, tested))
        cells = ",\n  ".join(map(self._conditions.read, tested))
        return f"cells ({names}) AS (SELECT\n  {cells}\nLIMIT 1)"

    def _sum(self, output: int) -> Iterator[str]:
        """Yields the sum of the trees that add to one raw output."""
        places = output - self._trees.outputs  # among each tree's values
        numbers = np.flatnonzero((places >= 0) & (places < self._trees.values.shape[1])).tolist()
        terms = [self._term(number, int(places[number])) for number in numbers]
        if terms:
            yield from chained(terms, "  +")
        else:
            yield "  CAST(0 AS DOUBLE PRECISION)\n"

    def _term(self, number: int, place: int) -> Iterator[str]:
        """Yields one tree's value. The cast keeps PostgreSQL from adding up decimals."""
        tree = MemberTree(self._description, number).tree
        yield f"  /* tree {number} */ CAST(\n"
        case = CaseWriter(tree, self._conditions, lambda leaf: leaf.value[place])
        yield from case.lines(indent="    ")
        yield "  AS DOUBLE PRECISION)\n"
