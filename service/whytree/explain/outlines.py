"""A leaf's explanation, with placeholders where a row's own values go.

Every row in a leaf has the same path and the same sentences, so they are worked out once.
"""

import re
import uuid
from typing import NamedTuple

import msgspec

from whytree.explain.reasons import ValueState, clauses, ranked_conditions
from whytree.explain.summary import leaf_summary
from whytree.explain.wording import Wording
from whytree.model.conditions import Condition, In, NotIn, as_json, quoted_subject
from whytree.model.description import ModelDescription
from whytree.results.answers import LeafAnswers
from whytree.results.types import Explanation, Reason, StatedCondition, Step

LONGEST_STATED_LIST = 200  # of categories; a longer one would be most of every row's answer

_MARK = uuid.uuid4().hex  # random, so that no label or category can pass for a placeholder
SHOWN_PLACEHOLDER = re.compile(rf"{_MARK}~(\d+);")  # for a value as a person reads it
EXACT_PLACEHOLDER = re.compile(rf"{_MARK}=(\d+);")  # for a value as a request gives it


class UnusualRow(NamedTuple):
    """What sets a row's sentences apart from those of the others in its leaf."""

    leaf: int
    states: tuple[int, ...]  # the ValueState behind each reason; none if all are KNOWN
    outside: tuple[str, ...]


OutlineKey = int | UnusualRow  # a leaf's number alone is for its ordinary rows


class Outline(NamedTuple):
    """An explanation whose placeholders hold the number of the feature that fills them."""

    explanation: Explanation
    features: list[int]  # behind each reason


def make_outline(answers: LeafAnswers, wording: Wording, key: OutlineKey) -> Outline:
    """Returns the outline for a leaf."""
    leaf, states, outside = key if isinstance(key, UnusualRow) else (key, (), ())
    description = answers.description
    node = description.tree.nodes[leaf]

    reasons = []
    features = []
    supporting_clauses = []
    blank_columns = set()
    for position, (condition, effect) in enumerate(ranked_conditions(description, leaf)):
        feature = description.features[quoted_subject(condition)]
        state = states[position] if states else ValueState.KNOWN
        if state == ValueState.BLANK:
            blank_columns.add(condition.column)
        full, brief = clauses(wording, condition, state, f"{_MARK}~{feature};")
        reason = Reason(
            condition=_row_condition(description, condition, blank_columns),
            value=f"{_MARK}={feature};",
            text=wording.say("sentence", text=full),
            effect=float(f"{effect:.4g}"),
            code=description.by_name[condition.column].code or None,
        )
        reasons.append(reason)
        features.append(feature)
        if reason.effect > 0:
            supporting_clauses.append(brief)

    prediction = answers.prediction(leaf)
    path = [
        Step(number, _row_condition(description, branch.condition, blank_columns))
        for number, branch in description.tree.path(leaf)
    ]
    explanation = Explanation(
        prediction=prediction.prediction,
        probabilities=prediction.probabilities,
        rule=leaf,
        samples=node.samples,
        range=list(node.spread) or None,
        path=path,
        reasons=reasons,
        summary=leaf_summary(wording, description.tree, node, supporting_clauses, outside),
        outside=list(outside),
    )
    return Outline(explanation, features)


def state_condition(description: ModelDescription, condition: Condition) -> StatedCondition:
    """Returns a condition as users see it."""
    fields = as_json(condition, description.by_name[condition.column])
    return msgspec.convert(fields, StatedCondition)


def _row_condition(
    description: ModelDescription, condition: Condition, blank_columns: set[str]
) -> StatedCondition:
    """Returns a condition for a row's answer. A very long list gives way to the row's own value."""
    if not isinstance(condition, In | NotIn) or len(condition.values) <= LONGEST_STATED_LIST:
        return state_condition(description, condition)
    column = condition.column
    if column in blank_columns:
        return StatedCondition("missing", column, narrowed=True)
    own_value = f"{_MARK}={description.features[quoted_subject(condition)]};"
    return StatedCondition("in", column, values=[own_value], or_missing=False, narrowed=True)
