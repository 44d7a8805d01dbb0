"""The sentences for one leaf. The row's own value is passed in as text, so one set can serve many rows."""

from collections import defaultdict
from enum import IntEnum
from typing import NamedTuple

from whytree.explain.wording import Wording
from whytree.model.columns import NumberColumn, TextColumn
from whytree.model.conditions import Condition, In, NotIn, Range, Subject, Term, subject
from whytree.model.description import ModelDescription
from whytree.model.tree import Node

MAIN_REASONS = 3
CLOSE_MARGIN = 0.2  # 60 against 40 is the narrowest lead that is not called close
FEW_CASES = 20


class State(IntEnum):
    KNOWN = 0
    BLANK = 1
    UNSEEN = 2


class Reason(NamedTuple):
    condition: Condition
    effect: float  # how far its tests moved the answer: positive is toward the prediction


def ranked_reasons(description: ModelDescription, leaf: int) -> list[Reason]:
    nodes = description.tree.nodes
    outcome = nodes[leaf].outcome
    sign = 1 if description.target.classes or nodes[leaf].value[0] >= nodes[0].value[0] else -1
    effects: dict[Subject, float] = defaultdict(float)
    for number, branch in description.tree.path(leaf):
        effects[subject(branch.condition)] += sign * (
            nodes[branch.child].value[outcome] - nodes[number].value[outcome]
        )
    reasons = [
        Reason(condition, effects[subject(condition)]) for condition in description.tree.rule(leaf)
    ]
    return sorted(reasons, key=lambda reason: -abs(reason.effect))


def clauses(wording: Wording, condition: Condition, state: int, value: str) -> tuple[str, str]:
    """A reason in full, and in brief for the summary."""
    column = wording.description.by_name[condition.column]
    slots = {"column": wording.title(column), "value": value}
    if isinstance(column, NumberColumn):
        slots["value"] = wording.amount(value, column.unit)
    full = brief = "is"
    if state != State.KNOWN:
        full = brief = "blank" if state == State.BLANK else "unseen"
    elif isinstance(condition, Term) and isinstance(column, TextColumn):
        slots["term"] = wording.isolate(condition.term)
        if (condition.above, condition.at_most) in ((0, None), (None, 0)):
            full = brief = "lacks" if condition.above is None else "contains"
        else:
            measure = wording.say("weight_of" if column.weights == "tfidf" else "count_of", **slots)
            full, brief, slots["column"], slots["limit"] = (
                "is_within",
                "meets",
                measure,
                wording.bounds(condition),
            )
    elif isinstance(condition, Range):
        if condition.above is None and condition.at_most is None:
            full = brief = "given"
        else:
            full, brief, slots["limit"] = "is_within", "meets", wording.bounds(condition)
    elif isinstance(condition, In | NotIn):
        if not condition.values:
            full = brief = "given"
        elif limit := wording.choices(condition):
            full, slots["limit"] = "is_within", limit
    return wording.say(full, **slots), wording.say(brief, **slots)


def summary(wording: Wording, leaf: Node, briefs: list[str]) -> str:
    """`briefs` are the reasons that point toward the outcome, strongest first."""
    say, target = wording.say, wording.description.target
    title, samples = wording.isolate(target.title), f"{leaf.samples:,}"
    sentences = [
        say(
            "outcome" if target.classes else "estimate", target=title, outcome=wording.outcome(leaf)
        )
    ]
    if briefs:
        sentences.append(say("main_reasons", reasons=say("semicolon").join(briefs[:MAIN_REASONS])))
    if leaf.samples == 1:
        sentences.append(say("one_case"))
    elif leaf.counts:
        sentences.append(say("cases", samples=samples, count=f"{leaf.counts[leaf.outcome]:,}"))
    elif leaf.spread:
        low, high = (wording.amount(wording.estimate(bound), target.unit) for bound in leaf.spread)
        sentences.append(say("spread", samples=samples, low=low, high=high))
    else:
        sentences.append(say("similar", samples=samples))
    if len(target.classes) > 1:
        lead = _lead(leaf.value, leaf.outcome)
        if lead < 0:
            sentences.append(say("costly"))
        if abs(lead) < CLOSE_MARGIN or (
            lead >= 0 and leaf.counts and _lead(leaf.counts, leaf.outcome) < CLOSE_MARGIN
        ):
            sentences.append(say("close"))
    if leaf.samples < FEW_CASES:
        sentences.append(say("few"))
    return " ".join(sentences)


def _lead(amounts: tuple[float, ...], outcome: int) -> float:
    rival = max(amounts[:outcome] + amounts[outcome + 1 :])
    return round((amounts[outcome] - rival) / sum(amounts), 12)
