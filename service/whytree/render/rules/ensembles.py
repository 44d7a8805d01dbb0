"""Writes an ensemble's trees as rules. Only one tree is unpacked at a time."""

from collections.abc import Iterator
from itertools import chain

from whytree.errors import InputError
from whytree.model.ensemble import SCALES, EnsembleDescription, Link
from whytree.model.member_tree import MemberTree, scored_classes, starting_scores
from whytree.model.values import plain
from whytree.render.rules.dot import dot_lines
from whytree.render.rules.formats import choose_dialect
from whytree.render.rules.members import (
    MemberCaptions,
    MemberWriter,
    open_json_list,
    scores_json,
    scores_text,
)
from whytree.render.rules.picture import svg_pieces
from whytree.render.rules.sql.dialects import Dialect
from whytree.render.rules.sql.ensembles import stream_ensemble_sql, stream_member_sql
from whytree.render.rules.text import shown

_LINK_SENTENCES: dict[Link, str] = {
    "identity": "The prediction is the score.",
    "log": "The prediction is exp(score).",
    "logistic": "The probability is 1 / (1 + exp(-score)).",
    "softmax": "A class's probability is exp(its score), as a share of the sum for all classes.",
    "share": "A class's probability is its score.",
}


def stream_ensemble_rules(
    description: EnsembleDescription, format: str, dialect: str | None, tree: int | None
) -> Iterator[str]:
    """Returns every tree as text, json or sql, or one tree in any format.

    Any InputError is raised by this call and not by the iterator.
    """
    chosen = choose_dialect(format, dialect)
    count = len(description.ensemble.trees)
    if tree is not None:
        if not 0 <= tree < count:
            raise InputError(f"tree must be from 0 to {count - 1} for this model; got {tree}.")
        return _one_tree(MemberTree(description, tree), format, chosen)
    if format == "text":
        return _all_as_text(description)
    if format == "json":
        return _all_as_json(description)
    if format == "sql":
        return stream_ensemble_sql(description, chosen)
    raise InputError(
        f"The {format} format shows one tree, and this model has {count:,}. "
        f"Give tree a number from 0 to {count - 1}, or ask for text, json or sql."
    )


def _one_tree(member: MemberTree, format: str, dialect: Dialect) -> Iterator[str]:
    """Returns one tree in any format."""
    if format == "text":
        return MemberWriter(member).lines()
    if format == "tree":
        return MemberWriter(member).indented_lines()
    if format == "json":
        return chain(MemberWriter(member).json(), ["\n"])
    if format == "sql":
        return stream_member_sql(member, dialect)
    if format == "dot":
        return dot_lines(MemberCaptions(member))
    title = f"{member.description.name}, tree {member.number}"
    return svg_pieces(MemberCaptions(member), title)


def _all_as_text(description: EnsembleDescription) -> Iterator[str]:
    """Yields how the trees give an answer, and then each tree's rules under its number."""
    start = scores_text(starting_scores(description), scored_classes(description))
    yield f"To predict {shown(description.target.name)}, start with a score of {start}.\n"
    yield "In each tree one rule holds, and adds to the score.\n"
    yield f"{_LINK_SENTENCES[description.ensemble.link]}\n"
    if description.target.classes:
        yield f"{_decision_sentence(description)}\n"
    yield "Thresholds are written to their column's precision. JSON and SQL have every digit.\n"
    for number in range(len(description.ensemble.trees)):
        yield f"\nTree {number}\n"
        yield from MemberWriter(MemberTree(description, number)).lines()


def _decision_sentence(description: EnsembleDescription) -> str:
    """Writes how the probabilities give a class."""
    target = description.target
    if target.threshold is not None and target.positive is not None:
        positive = shown(target.classes[target.positive])
        other = shown(target.classes[1 - target.positive])
        return (
            f"The prediction is {positive} if its probability is at least {target.threshold}, "
            f"and otherwise {other}."
        )
    if description.costs:
        costs = [list(map(plain, map(float, row))) for row in description.costs]
        return (
            "The prediction is the class of least expected cost. "
            f"With a row for each true class, the costs are {costs}."
        )
    return "The prediction is the likeliest class."


def _all_as_json(description: EnsembleDescription) -> Iterator[str]:
    """Yields a JSON object of how the trees give an answer, and of each tree's rules."""
    ensemble = description.ensemble
    target = description.target
    classes = scored_classes(description)
    fields = {
        "link": ensemble.link,
        "scale": SCALES[ensemble.link],
        "of": classes[0] if len(classes) == 1 else None,
        "base": scores_json(starting_scores(description), classes),
        "classes": target.classes or None,
        "positive": None if target.positive is None else target.classes[target.positive],
        "threshold": target.threshold,
        "costs": description.costs or None,
    }
    given = {name: value for name, value in fields.items() if value is not None}
    yield open_json_list(given, "trees")
    for number in range(len(ensemble.trees)):
        if number:
            yield ","
        yield from MemberWriter(MemberTree(description, number)).json()
    yield "]}\n"
