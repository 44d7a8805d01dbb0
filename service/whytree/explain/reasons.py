"""Ranks the reasons for a leaf's prediction, and writes them and their summary as sentences.

The row's own value is passed in as text, so that one set of sentences can serve many rows.
"""

from collections import defaultdict
from enum import IntEnum
from typing import NamedTuple

from whytree.explain.wording import Wording
from whytree.model.columns import NumberColumn, TextColumn
from whytree.model.conditions import Condition, In, NotIn, Range, Subject, Term, subject
from whytree.model.description import ModelDescription
from whytree.model.tree import ROOT, Node

MAIN_REASONS = 3  # how many the summary names
CLOSE_MARGIN = 0.2  # 60 against 40 is the narrowest lead that is not called close
FEW_CASES = 20  # the summary warns of a leaf with fewer training rows

_LEAD_DECIMALS = 12  # unrounded, 0.6 - 0.4 would fall just short of 0.2


class ValueState(IntEnum):
    """Whether a row's value is an ordinary one, a blank, or a category new to the model."""

    KNOWN = 0
    BLANK = 1
    UNSEEN = 2


class Reason(NamedTuple):
    """One condition of a leaf's rule, and how much it mattered."""

    condition: Condition
    effect: float  # how far its tests moved the answer: positive is toward the prediction


def ranked_reasons(description: ModelDescription, leaf: int) -> list[Reason]:
    """Returns a reason for each condition of a leaf's rule, the largest effect first."""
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

    reasons = [Reason(condition, effects[subject(condition)]) for condition in tree.rule(leaf)]
    return sorted(reasons, key=lambda reason: abs(reason.effect), reverse=True)


def clauses(wording: Wording, condition: Condition, state: int, value: str) -> tuple[str, str]:
    """Writes a reason twice: in full, and in brief for the summary.

    `value` is the row's value as text, and `state` is its State.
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
        return _bounded_clauses(wording, condition, title, value)

    brief = wording.say("is", column=title, value=value)
    choices = wording.choices(condition) if isinstance(condition, In | NotIn) else None
    if choices:
        return wording.say("is_within", column=title, value=value, limit=choices), brief
    return brief, brief


def summary(wording: Wording, leaf: Node, briefs: list[str]) -> str:
    """Writes a decision's summary: the outcome, its main reasons, its evidence and any caveats.

    `briefs` are the reasons that point toward the outcome, strongest first.
    """
    sentences = [_outcome_sentence(wording, leaf)]
    if briefs:
        reasons = wording.say("semicolon").join(briefs[:MAIN_REASONS])
        sentences.append(wording.say("main_reasons", reasons=reasons))
    sentences.append(_evidence_sentence(wording, leaf))
    sentences += [wording.say(phrase) for phrase in _caveats(leaf)]
    return " ".join(sentences)


def _admits_any_value(condition: Condition) -> bool:
    """Returns whether a condition asks only that the value is not missing."""
    if isinstance(condition, Range):
        return condition.above is None and condition.at_most is None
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
    return _bounded_clauses(wording, condition, measure, value)


def _bounded_clauses(
    wording: Wording, condition: Range | Term, title: str, value: str
) -> tuple[str, str]:
    """Writes the full and the brief reason about a value that lies within bounds."""
    limit = wording.bounds(condition)
    full = wording.say("is_within", column=title, value=value, limit=limit)
    brief = wording.say("meets", column=title, limit=limit)
    return full, brief


def _outcome_sentence(wording: Wording, leaf: Node) -> str:
    """Writes what a leaf predicts."""
    target = wording.description.target
    phrase = "outcome" if target.classes else "estimate"
    return wording.say(phrase, target=wording.isolate(target.title), outcome=wording.outcome(leaf))


def _evidence_sentence(wording: Wording, leaf: Node) -> str:
    """Writes how many training rows reached a leaf and, unless withheld, how they ended."""
    if leaf.samples == 1:
        return wording.say("one_case")
    samples = f"{leaf.samples:,}"
    if leaf.counts:
        return wording.say("cases", samples=samples, count=f"{leaf.counts[leaf.outcome]:,}")
    if leaf.spread:
        low, high = map(wording.estimate, leaf.spread)
        return wording.say("spread", samples=samples, low=low, high=high)
    return wording.say("similar", samples=samples)


def _caveats(leaf: Node) -> list[str]:
    """Returns the names of the phrases that qualify a leaf's prediction."""
    phrases = []
    has_rival_classes = len(leaf.value) > 1
    if has_rival_classes:
        if _lead(leaf.value, leaf.outcome) < 0:
            phrases.append("costly")
        if _is_close_call(leaf):
            phrases.append("close")
    if leaf.samples < FEW_CASES:
        phrases.append("few")
    return phrases


def _is_close_call(leaf: Node) -> bool:
    """Returns whether the predicted class is near its rival, in probability or in real rows."""
    lead = _lead(leaf.value, leaf.outcome)
    if abs(lead) < CLOSE_MARGIN:
        return True
    if lead < 0 or not leaf.counts:
        return False
    return _lead(leaf.counts, leaf.outcome) < CLOSE_MARGIN


def _lead(amounts: tuple[float, ...], outcome: int) -> float:
    """Returns how far a class is ahead of its strongest rival, as a share of the total."""
    rivals = amounts[:outcome] + amounts[outcome + 1 :]
    lead = (amounts[outcome] - max(rivals)) / sum(amounts)
    return round(lead, _LEAD_DECIMALS)
