"""Ranks the reasons for a leaf's prediction, and writes them as sentences.

The row's own value is passed in as text, so that one set of sentences can serve many rows.
"""

from collections import defaultdict
from enum import IntEnum
from typing import NamedTuple

from whytree.explain.calendar import calendar_limit
from whytree.explain.wording import Wording
from whytree.model.calendar import PART_VALUES
from whytree.model.columns import DateColumn, NumberColumn, TextColumn
from whytree.model.conditions import Calendar, Condition, In, NotIn, Range, Subject, Term, subject
from whytree.model.description import TreeDescription
from whytree.model.tree import ROOT


class ValueState(IntEnum):
    """Whether a row's value is an ordinary one, a blank, or a category new to the model."""

    KNOWN = 0
    BLANK = 1
    UNSEEN = 2


class RankedCondition(NamedTuple):
    """One condition of a leaf's rule, and how much it mattered."""

    condition: Condition
    effect: float  # how far its tests moved the answer: positive is toward the prediction


def ranked_conditions(description: TreeDescription, leaf: int) -> list[RankedCondition]:
    """Returns the conditions of a leaf's rule, the largest effect first."""
    tree = description.tree
    outcome = tree.nodes[leaf].outcome

    def value_at(number: int) -> float:
        """Returns a node's probability of the leaf's class, or its estimate."""
        return tree.nodes[number].value[outcome]

    # For an estimate below the mean, it is a fall that points toward the prediction.
    is_low_estimate = not description.target.classes and value_at(leaf) < value_at(ROOT)
    sign = -1 if is_low_estimate else 1

    effects: dict[Subject, float] = defaultdict(float)
    for parent, branch in tree.path(leaf):
        change = value_at(branch.child) - value_at(parent)
        effects[subject(branch.condition)] += sign * change

    conditions = [RankedCondition(each, effects[subject(each)]) for each in tree.rule(leaf)]
    return sorted(conditions, key=lambda each: abs(each.effect), reverse=True)


def clauses(wording: Wording, condition: Condition, state: int, value: str) -> tuple[str, str]:
    """Writes a reason twice: in full, and in brief for the summary.

    `value` is the row's value as text, and `state` is its ValueState.
    """
    column = wording.description.by_name[condition.column]
    title = wording.title(column)
    if isinstance(column, NumberColumn):
        value = wording.amount(value, column.unit)

    if state != ValueState.KNOWN:
        phrase = "blank" if state == ValueState.BLANK else "unseen"
        clause = wording.say(phrase, column=title, value=value)
        return clause, clause
    if isinstance(condition, Term) and isinstance(column, TextColumn):
        return _term_clauses(wording, condition, column, value)
    if _admits_any_value(condition):
        clause = wording.say("given", column=title, value=value)
        return clause, clause
    if isinstance(condition, Range):
        return _limit_clauses(wording, title, value, wording.bounds(condition))
    # With no values it admits only a blank, and no row is told of a limit.
    if isinstance(condition, Calendar) and isinstance(column, DateColumn) and condition.values:
        limit = calendar_limit(wording.language, condition, column)
        return _limit_clauses(wording, title, value, limit)

    brief = wording.say("is", column=title, value=value)
    choices = wording.choices(condition) if isinstance(condition, In | NotIn) else None
    if choices:
        return wording.say("is_within", column=title, value=value, limit=choices), brief
    return brief, brief


def _admits_any_value(condition: Condition) -> bool:
    """Returns whether a condition asks only that the value is not missing."""
    if isinstance(condition, Range):
        return condition.above is None and condition.at_most is None
    if isinstance(condition, Calendar):
        return len(condition.values) == len(PART_VALUES[condition.part])
    return isinstance(condition, In | NotIn) and not condition.values


def _term_clauses(
    wording: Wording, condition: Term, column: TextColumn, value: str
) -> tuple[str, str]:
    """Writes the full and the brief reason about a word in a text."""
    title = wording.title(column)
    term = wording.isolate(condition.term)
    if condition.tests_presence:
        phrase = "lacks" if condition.above is None else "contains"
        clause = wording.say(phrase, column=title, term=term)
        return clause, clause
    phrase = "weight_of" if column.weights == "tfidf" else "count_of"
    measure = wording.say(phrase, column=title, term=term)
    return _limit_clauses(wording, measure, value, wording.bounds(condition))


def _limit_clauses(wording: Wording, title: str, value: str, limit: str) -> tuple[str, str]:
    """Writes that a value meets a limit: in full with the value, and in brief without."""
    full = wording.say("is_within", column=title, value=value, limit=limit)
    brief = wording.say("meets", column=title, limit=limit)
    return full, brief
