"""Writes a tree as HTML that folds without a script. viewer.js adds zooming and searching."""

from collections.abc import Iterator
from html import escape

from whytree.explain.language import Language, english
from whytree.model.description import TreeDescription
from whytree.model.tree import ROOT
from whytree.render.colours import class_colour
from whytree.render.rules.captions import SingleTreeCaptions
from whytree.render.rules.folding import choose_unfolded, leaf_counts

OPEN_LEAVES = 10  # about a screen; the rest starts folded
MOST_LEAVES = 2_000  # smaller branches beyond these are only counted
DEEPEST_SIDEWAYS = 5  # a longer chain would leave the screen all but empty
MOST_DEPTH = 200  # browsers flatten elements that nest much more deeply

_TOOLS = {
    "previous": ("previous_match", "↑"),
    "next": ("next_match", "↓"),
    "zoom-out": ("zoom_out", "−"),
    "zoom-in": ("zoom_in", "+"),
    "unfold": ("unfold_all", None),
    "fold": ("fold_all", None),
}


def tree_viewer(
    description: TreeDescription, language: Language | None = None, lit_rule: int | None = None
) -> str:
    """Returns the viewer, with the path to `lit_rule` lit. A link to #rule-N leads to that leaf."""
    language = language or english()
    nodes = _Nodes(description, language, lit_rule)
    shown = sum(not description.tree.nodes[number].branches for number in nodes.included)
    total = len(description.tree.leaves)
    notice = ""
    if shown < total:
        text = language.say("some_rules", shown=f"{shown:,}", count=f"{total:,}")
        notice = f'<p class="soft">{escape(text)}</p>'
    label = escape(language.say("the_tree"))
    is_sideways = lit_rule is None and nodes.open_depth <= DEEPEST_SIDEWAYS
    classes = "viewer sideways" if is_sideways else "viewer"
    return (
        f'<div class="{classes}" dir="{language.direction}">{_toolbar(language)}{notice}'
        f'<div class="canvas" tabindex="0" role="group" aria-label="{label}">'
        f"<ul>{''.join(nodes.pieces())}</ul></div></div>"
    )


def _toolbar(language: Language) -> str:
    """Returns the tools, which stay hidden where there is no script to work them."""
    search = escape(language.say("search_tree"))
    parts = [
        '<div class="tools">',
        f'<input type="search" aria-label="{search}" placeholder="{search}" dir="auto">',
        '<output aria-live="polite" dir="ltr"></output>',
    ]
    for tool, (phrase, sign) in _TOOLS.items():
        name = escape(language.say(phrase))
        named = f' aria-label="{name}" title="{name}"' if sign else ""
        parts.append(f'<button type="button" data-tool="{tool}"{named}>{sign or name}</button>')
    return "".join([*parts, "</div>"])


class _Nodes:
    """Writes the nodes as nested lists."""

    def __init__(
        self, description: TreeDescription, language: Language, lit_rule: int | None
    ) -> None:
        tree = description.tree
        self._tree = tree
        self._captions = SingleTreeCaptions(description, language, with_impurity=False)
        self._leaf_counts = leaf_counts(tree)
        self._lit = set()
        if lit_rule is not None:
            self._lit = {ROOT} | {branch.child for _, branch in tree.path(lit_rule)}
        self._open = choose_unfolded(tree, OPEN_LEAVES, self._lit)
        self.open_depth = max((tree.depths[number] for number in self._open), default=0)
        self._with_children = {
            number
            for number in choose_unfolded(tree, MOST_LEAVES, self._lit)
            if tree.depths[number] < MOST_DEPTH
        }
        self.included = [ROOT] + [
            branch.child for number in self._with_children for branch in tree.nodes[number].branches
        ]

    def pieces(self, number: int = ROOT) -> Iterator[str]:
        """Yields the list item of a node's subtree."""
        yield '<li class="lit">' if number in self._lit else "<li>"
        node = self._tree.nodes[number]
        attributes = self._attributes(number)
        if number in self._with_children:
            # The children come after the <details>, not in it, so that they can sit beside it.
            yield "<details open>" if number in self._open else "<details>"
            yield f"<summary {attributes}>{self._caption(number)}</summary></details><ul>"
            for branch in node.branches:
                yield from self.pieces(branch.child)
            yield "</ul>"
        else:
            yield f'<div {attributes} tabindex="-1">{self._caption(number)}</div>'
        yield "</li>"

    def _attributes(self, number: int) -> str:
        """Writes a box's class, the column that it tests, and a leaf's id and colour."""
        node = self._tree.nodes[number]
        column = ""
        if number != ROOT:
            _, branch = self._tree.arrivals[number]
            column = branch.condition.column
        common = f'data-node="{number}" data-column="{escape(column)}"'
        if node.branches:
            return f'class="node" {common}'
        colour = class_colour(node.outcome)
        return f'class="node leaf" {common} id="rule-{number}" style="--colour:{colour}"'

    def _caption(self, number: int) -> str:
        captions = self._captions
        lines = [
            f"<b>{escape(captions.condition(number))}</b>",
            f"<span>{escape(captions.outcome(number))}</span>",
            *(f"<small>{escape(note)}</small>" for note in captions.notes(number)),
        ]
        if self._tree.nodes[number].branches:
            folded = captions.folded(self._leaf_counts[number])
            lines.append(f'<small class="folded">{escape(folded)}</small>')
        return " ".join(lines)
