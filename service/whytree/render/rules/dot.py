"""Writes the tree in Graphviz's DOT language."""

import textwrap
from collections.abc import Iterator

from whytree.explain.language import english
from whytree.model.description import TreeDescription
from whytree.render.rules.captions import Captions, SingleTreeCaptions

_LINE_LENGTH = 60
_MOST_LINES_IN_ONE_STRING = 20  # Graphviz refuses a very long string


def stream_dot(description: TreeDescription) -> Iterator[str]:
    """Returns the lines of a model's DOT graph."""
    return dot_lines(SingleTreeCaptions(description, english()))


def dot_lines(captions: Captions) -> Iterator[str]:
    """Yields the lines of a DOT graph with a labelled box for each node."""
    yield "digraph tree {\n"
    yield '  rankdir=LR; node [shape=box, style=rounded, fontname="sans-serif"];\n'
    for number, node in enumerate(captions.tree.nodes):
        lines = textwrap.wrap(captions.condition(number), _LINE_LENGTH)
        outcome = captions.outcome(number)
        if outcome:
            lines.append(outcome)
        lines += captions.notes(number)
        yield f"  {number} [label={_label(lines)}];\n"
        for branch in node.branches:
            yield f"  {number} -> {branch.child};\n"
    yield "}\n"


def _label(lines: list[str]) -> str:
    """Returns lines as a quoted DOT string, or as a sum of strings if there are many."""
    line_break = r"\n"
    if len(lines) > _MOST_LINES_IN_ONE_STRING:
        line_break += '" + "'
    return '"' + line_break.join(map(_escape, lines)) + '"'


def _escape(text: str) -> str:
    """Escapes the characters that have a meaning inside a DOT string."""
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
