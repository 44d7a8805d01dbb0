"""Writes the few sentences that the person affected by a decision reads."""

import math
from collections.abc import Sequence

from whytree.explain.percentages import percentage, percentages
from whytree.explain.wording import Wording
from whytree.model.description import Target
from whytree.model.tree import ROOT, Node, Tree

MAIN_REASONS = 3  # how many the summary names
CLOSE_MARGIN = 0.2  # 60 against 40 is the narrowest lead that is not called close
CLOSE_ODDS_RATIO = 60 / 40  # the same, between a probability and a cut-off
FEW_CASES = 20  # the summary warns of a leaf with fewer training rows

_SAME_PERCENT = 0.005  # a count this near to a probability is the same figure
_ROUNDING_DECIMALS = 12  # unrounded, 0.6 - 0.4 would fall just short of 0.2


def leaf_summary(
    wording: Wording, tree: Tree, leaf: Node, briefs: Sequence[str], outside: Sequence[str]
) -> str:
    """Writes a tree's summary: the outcome, its main reasons, its evidence and any caveats.

    `briefs` are the reasons that point toward the outcome, strongest first. `outside` names the
    columns in which the row is unlike every training row.
    """
    sentences = _opening(wording, leaf.value, leaf.outcome, briefs)
    if wording.description.target.classes:
        sentences += _class_evidence(wording, leaf, averages=tree.nodes[ROOT].value)
    else:
        sentences += _estimate_evidence(wording, leaf)
    has_few_cases = leaf.samples < FEW_CASES
    return " ".join(sentences + _caveats(wording, leaf.value, leaf.outcome, has_few_cases, outside))


def ensemble_summary(
    wording: Wording,
    values: Sequence[float],
    outcome: int,
    averages: Sequence[float],
    briefs: Sequence[str],
    outside: Sequence[str],
) -> str:
    """Writes an ensemble's summary, which has no similar past cases to count."""
    sentences = _opening(wording, values, outcome, briefs)
    if wording.description.target.classes:
        weighed = _weighed_evidence(wording, values, outcome, averages) if averages else []
        sentences += weighed or [_chance_sentence(wording, values[outcome])]
    return " ".join(sentences + _caveats(wording, values, outcome, False, outside))


def _opening(
    wording: Wording, values: Sequence[float], outcome: int, briefs: Sequence[str]
) -> list[str]:
    """Writes the outcome and its main reasons."""
    target = wording.description.target
    phrase = "outcome" if target.classes else "estimate"
    title = wording.isolate(target.title)
    sentences = [wording.say(phrase, target=title, outcome=wording.answer(values, outcome))]
    if briefs:
        main_reasons = list(dict.fromkeys(briefs))[:MAIN_REASONS]
        reasons = wording.say("semicolon").join(main_reasons)
        sentences.append(wording.say("main_reasons", reasons=reasons))
    return sentences


def _caveats(
    wording: Wording,
    values: Sequence[float],
    outcome: int,
    has_few_cases: bool,
    outside: Sequence[str],
) -> list[str]:
    """Writes whatever makes a decision less sure than it looks."""
    description = wording.description
    sentences = []
    if _is_close_call(description.target, values, outcome):
        sentences.append(wording.say("close"))
    if has_few_cases:
        sentences.append(wording.say("few"))
    if outside:
        titles = [wording.title(description.by_name[name]) for name in outside]
        sentences.append(wording.say("outside", columns=wording.say("comma").join(titles)))
    return sentences


def _class_evidence(wording: Wording, leaf: Node, averages: Sequence[float]) -> list[str]:
    """Writes one figure for how likely the outcome is, and how many cases it rests on."""
    cases = _cases_sentence(wording, leaf)
    weighed = _weighed_evidence(wording, leaf.value, leaf.outcome, averages)
    if weighed or not leaf.counts or leaf.samples == 1:
        return [*weighed, cases]
    probability = leaf.value[leaf.outcome]
    count = leaf.counts[leaf.outcome]
    if abs(count / leaf.samples - probability) < _SAME_PERCENT:
        return [wording.say("cases", samples=f"{leaf.samples:,}", count=f"{count:,}")]
    return [_chance_sentence(wording, probability), cases]


def _weighed_evidence(
    wording: Wording, probabilities: Sequence[float], outcome: int, averages: Sequence[float]
) -> list[str]:
    """Writes how a cut-off or costs led to the outcome. Nothing, if it is simply the likeliest."""
    target = wording.description.target
    if target.cut_off is not None and target.positive is not None:
        positive = target.positive
        risk, limit, average = percentages(
            probabilities[positive], target.cut_off, averages[positive]
        )
        name = wording.isolate(target.display(positive))
        return [wording.say("risk", outcome=name, risk=risk, limit=limit, average=average)]
    if _lead(probabilities, outcome) < 0:  # costs chose it, and there is no single limit
        chance, average = percentages(probabilities[outcome], averages[outcome])
        compared = wording.say("chance_against", chance=chance, average=average)
        return [compared, wording.say("costly")]
    return []


def _chance_sentence(wording: Wording, probability: float) -> str:
    return wording.say("chance", chance=percentage(probability))


def _estimate_evidence(wording: Wording, leaf: Node) -> list[str]:
    """Writes an estimate's range, if it has one that fits it, and how many cases it rests on."""
    cases = _cases_sentence(wording, leaf)
    if not leaf.spread or not leaf.spread[0] <= leaf.value[0] <= leaf.spread[1]:
        return [cases]
    low, high = map(wording.estimate, leaf.spread)
    coverage = wording.description.target.coverage
    if coverage is not None:
        return [wording.say("expected", share=percentage(coverage), low=low, high=high), cases]
    if leaf.samples == 1:
        return [cases]
    return [wording.say("spread", samples=f"{leaf.samples:,}", low=low, high=high)]


def _cases_sentence(wording: Wording, leaf: Node) -> str:
    """Writes how many training rows reached a leaf."""
    if leaf.samples == 1:
        return wording.say("one_case")
    return wording.say("similar", samples=f"{leaf.samples:,}")


def _is_close_call(target: Target, probabilities: Sequence[float], outcome: int) -> bool:
    """Returns whether a decision is near the cut-off, or else near its rival class."""
    if len(target.classes) < 2:
        return False
    if target.cut_off is None or target.positive is None:
        return abs(_lead(probabilities, outcome)) < CLOSE_MARGIN
    risk = probabilities[target.positive]
    if not 0 < risk < 1 or not 0 < target.cut_off < 1:
        return False
    odds_ratio = (risk / (1 - risk)) / (target.cut_off / (1 - target.cut_off))
    return abs(math.log(odds_ratio)) < math.log(CLOSE_ODDS_RATIO)


def _lead(probabilities: Sequence[float], outcome: int) -> float:
    """Returns how far a class is ahead of its strongest rival."""
    rivals = [*probabilities[:outcome], *probabilities[outcome + 1 :]]
    return round(probabilities[outcome] - max(rivals, default=0.0), _ROUNDING_DECIMALS)
