"""Writes the way from an ensemble's sums to its answer in SQL, in the model's own arithmetic."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from whytree.model.ensemble import EnsembleDescription, Link
from whytree.render.rules.sql.literals import if_else, joined, literal

_LARGEST_EXPONENT = 700  # PostgreSQL fails where EXP would overflow, or round to 0


class Step(NamedTuple):
    """A named query, whose columns are worked out from those of the step before it."""

    name: str
    columns: list[str]


def numbered(name: str, count: int) -> list[str]:
    """Returns the names name_1, name_2 and so on. A class's own name may not suit a column."""
    return [f"{name}_{number}" for number in range(1, count + 1)]


def answer_steps(description: EnsembleDescription, sums: Sequence[str]) -> Iterator[Step]:
    """Yields the steps to a last one that has `prediction`, and each class's probability."""
    ensemble = description.ensemble
    division = "" if ensemble.divisor == 1 else f" / {literal(ensemble.divisor)}"
    pairs = zip(sums, ensemble.base, strict=True)
    raw = [f"{total}{division} + {literal(base)}" for total, base in pairs]
    if ensemble.counts_votes_of_two:
        against = f"({literal(ensemble.divisor)} - {sums[0]}){division}"
        raw.insert(0, f"{against} - {literal(ensemble.base[0])}")
    scores = numbered("score", len(raw))
    yield Step("scores", _named(raw, scores))

    class_count = len(description.target.classes)
    if class_count:
        probabilities = numbered("probability", class_count)
        yield from _probability_steps(ensemble.link, scores, probabilities)
        yield from _decision_steps(description, probabilities)
    else:
        estimate = _exp(scores[0]) if ensemble.link == "log" else scores[0]
        yield Step("answer", [f"{estimate} AS prediction"])


def _probability_steps(link: Link, scores: list[str], names: list[str]) -> Iterator[Step]:
    """Yields the steps from the scores to the probabilities, which get the `names`."""
    shares = scores
    if link == "softmax":
        weights = numbered("weight", len(scores))
        yield Step("highest", [*scores, f"{_first_best(scores, '>=', scores)} AS top_score"])
        yield Step("weights", _named([_exp(f"{score} - top_score") for score in scores], weights))
        yield Step("totalled", [*weights, f"{joined(weights, ' + ')} AS all_weights"])
        shares = [f"{weight} / all_weights" for weight in weights]
    elif link == "logistic":
        is_extreme = f"{scores[0]} < -{_LARGEST_EXPONENT}"
        shares = [if_else(is_extreme, "0", f"1 / (1 + {_exp(f'-{scores[0]}')})")]
    if len(shares) < len(names):
        shares = [f"1 - {shares[0]}", shares[0]]
    yield Step("probabilities", _named(shares, names))


def _decision_steps(description: EnsembleDescription, probabilities: list[str]) -> Iterator[Step]:
    """Yields the steps from the probabilities to a class: by cut-off, costs or likelihood."""
    target = description.target
    labels = list(map(literal, target.classes))
    if target.threshold is not None and target.positive is not None:
        is_positive = f"{probabilities[target.positive]} >= {literal(target.threshold)}"
        label = if_else(is_positive, labels[target.positive], labels[1 - target.positive])
    elif description.costs:
        names = numbered("cost", len(labels))
        by_prediction = zip(*description.costs, strict=True)
        expected = [_weighted_sum(probabilities, costs) for costs in by_prediction]
        yield Step("costs", [*probabilities, *_named(expected, names)])
        label = _first_best(names, "<=", labels)
    else:
        label = _first_best(probabilities, ">=", labels)
    yield Step("answer", [*probabilities, f"{label} AS prediction"])


def _first_best(names: Sequence[str], sign: str, results: Sequence[str]) -> str:
    """Writes the result for the first of the greatest (>=) or of the least (<=) of some columns.

    The engines share no function for the greatest of several values.
    """
    lines = ["CASE"]
    for place, name in enumerate(names[:-1]):
        beats_the_rest = joined([f"{name} {sign} {later}" for later in names[place + 1 :]], " AND ")
        lines.append(f"  WHEN {beats_the_rest} THEN {results[place]}")
    lines += [f"  ELSE {results[-1]}", "END"]
    return "\n  ".join(lines) if len(names) > 1 else results[0]


def _weighted_sum(names: Sequence[str], weights: Sequence[float]) -> str:
    pairs = zip(names, weights, strict=True)
    return joined([f"{name} * {literal(weight)}" for name, weight in pairs], " + ")


def _exp(exponent: str) -> str:
    return if_else(f"{exponent} < -{_LARGEST_EXPONENT}", "0", f"EXP({exponent})")


def _named(expressions: Sequence[str], names: Sequence[str]) -> list[str]:
    return [f"{expression} AS {name}" for expression, name in zip(expressions, names, strict=True)]
