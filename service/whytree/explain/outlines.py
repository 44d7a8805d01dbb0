"""A leaf's explanation, with placeholders where a row's own values go.

Every row in a leaf has the same path and the same sentences, so they are worked out once.
"""

import re
import uuid
from typing import NamedTuple

import msgspec

from whytree.explain.reasons import ValueState, clauses, ranked_reasons
from whytree.explain.summary import leaf_summary
from whytree.explain.wording import Wording
from whytree.model.conditions import Condition, as_json, quoted_subject
from whytree.model.description import ModelDescription
from whytree.results.answers import LeafAnswers
from whytree.results.types import Explanation, Reason, StatedCondition, Step

_MARK = uuid.uuid4().hex  # random, so that no label or category can pass for a placeholder
SHOWN_PLACEHOLDER = re.compile(rf"{_MARK}~(\d+);")  # for a value as a person reads it
EXACT_PLACEHOLDER = re.compile(rf"{_MARK}=(\d+);")  # for a reason's `value`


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
    for position, (condition, effect) in enumerate(ranked_reasons(description, leaf)):
        feature = description.features[quoted_subject(condition)]
        state = states[position] if states else ValueState.KNOWN
        full, brief = clauses(wording, condition, state, f"{_MARK}~{feature};")
        reason = Reason(
            condition=state_condition(description, condition),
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
        Step(number, state_condition(description, branch.condition))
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
