"""Draws the tree as SVG. It grows sideways, so a large one is long instead of impossibly wide."""

from collections.abc import Collection, Iterator
from html import escape

from whytree.explain.language import Language, english
from whytree.model.description import TreeDescription
from whytree.model.tree import ROOT, Tree
from whytree.render.rules.captions import Captions, SingleTreeCaptions
from whytree.render.rules.layout import GAP, LINE_HEIGHT, PADDING, Box, lay_out
from whytree.render.rules.notation import printable

# The classes' colours, in their order.
PALETTE = ["#d9730d", "#0f8b8d", "#6b5bd2", "#c2417a", "#5a8f29", "#2f6fdb", "#946b2d", "#607080"]

# In pixels.
_BOX_WIDTH = 176
_EDGE_LENGTH = 28  # from a box to the boxes of its children
_BASELINE = 11  # below the top of a line of text
_STRIPE_WIDTH = 4  # of the coloured stripe that marks a leaf
_STRIPE_SIDE_MARGIN = 3
_STRIPE_END_MARGIN = 4

_STYLE = (
    ".whytree{font:12px system-ui,sans-serif;fill:#1c2430}"
    ".whytree .box{fill:#fff;stroke:#c9d0da}"
    ".whytree path{fill:none;stroke:#b4bdca}"
    ".whytree .test{font-weight:600}"
    ".whytree .note{fill:#596475;font-size:11px}"
    ".whytree .folded .box{stroke-dasharray:4 3;fill:#f6f7f9}"
    ".whytree .lit path{stroke:#1d4ed8;stroke-width:3}"
    ".whytree .lit .box{stroke:#1d4ed8;stroke-width:2;fill:#eaf1ff}"
)


def as_svg(
    description: TreeDescription,
    language: Language | None = None,
    leaf: int | None = None,
    most_leaves: int | None = None,
) -> str:
    """Returns all the pieces of `stream_svg` as one text."""
    return "".join(stream_svg(description, language, leaf, most_leaves))


def stream_svg(
    description: TreeDescription,
    language: Language | None = None,
    leaf: int | None = None,
    most_leaves: int | None = None,
) -> Iterator[str]:
    """Returns an SVG picture of the tree, in pieces.

    With `leaf`, the path to it is lit. Past `most_leaves`, smaller subtrees are folded into boxes
    that say so.
    """
    language = language or english()
    tree = description.tree
    lit = set()
    if leaf is not None:
        lit = {ROOT} | {branch.child for _, branch in tree.path(leaf)}

    captions = SingleTreeCaptions(description, language, with_impurity=leaf is None)
    return svg_pieces(captions, description.name, lit, most_leaves)


def svg_pieces(
    captions: Captions, title: str, lit: Collection[int] = (), most_leaves: int | None = None
) -> Iterator[str]:
    """Yields an SVG picture of the captions' tree, one node at a time."""
    boxes = lay_out(captions.tree, captions, lit, most_leaves)
    canvas = _Canvas(captions.tree, boxes, captions.direction)

    yield canvas.header(title)
    # The lit path is drawn last, so that it lies on top.
    for number in sorted(boxes, key=lambda number: number in lit):
        yield canvas.node(number, is_lit=number in lit)
    yield "</svg>\n"


class _Canvas:
    """Draws laid-out boxes as SVG elements, mirrored for a right-to-left language."""

    def __init__(self, tree: Tree, boxes: dict[int, Box], direction: str) -> None:
        self._tree = tree
        self._boxes = boxes
        self._direction = direction
        self._width = max(map(self._start_of, boxes)) + _BOX_WIDTH + GAP
        self._height = boxes[ROOT].subtree_height + GAP

    def header(self, title: str) -> str:
        """Returns the opening tag, the title and the style sheet."""
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" class="whytree" '
            f'direction="{self._direction}" width="{self._width}" height="{self._height}" '
            f'viewBox="0 0 {self._width} {self._height}">'
            f"<title>{escape(printable(title))}</title>"
            f"<style>{_STYLE}</style>\n"
        )

    def node(self, number: int, is_lit: bool) -> str:
        """Draws a node: the edge from its parent, its box and its text."""
        box = self._boxes[number]
        node = self._tree.nodes[number]
        start = self._start_of(number)

        css_classes = "node"
        if is_lit:
            css_classes += " lit"
        if node.branches and not box.children:
            css_classes += " folded"

        parts = [f'<g class="{css_classes}" data-node="{number}">']
        if number != ROOT:
            parent, _ = self._tree.arrivals[number]
            parts.append(self._edge(self._boxes[parent], box, start))
        parts.append(self._outline(box, start))
        if not node.branches:
            parts.append(self._stripe(box, start, PALETTE[node.outcome % len(PALETTE)]))
        parts += self._text_lines(box, start)
        parts.append("</g>\n")
        return "".join(parts)

    def _edge(self, parent: Box, box: Box, start: int) -> str:
        """Draws the line from a parent to a box, with two right-angled bends half way."""
        from_x = self._x(start - _EDGE_LENGTH)
        bend_x = self._x(start - _EDGE_LENGTH / 2)
        return f'<path d="M{from_x} {parent.middle}H{bend_x}V{box.middle}H{self._x(start)}"/>'

    def _outline(self, box: Box, start: int) -> str:
        """Draws a box's rounded rectangle."""
        left = self._left_side(start, _BOX_WIDTH)
        return (
            f'<rect class="box" x="{left}" y="{box.top}" '
            f'width="{_BOX_WIDTH}" height="{box.height}" rx="6"/>'
        )

    def _stripe(self, box: Box, start: int, colour: str) -> str:
        """Draws the coloured stripe at the far end of a leaf's box."""
        stripe_start = start + _BOX_WIDTH - _STRIPE_SIDE_MARGIN - _STRIPE_WIDTH
        left = self._left_side(stripe_start, _STRIPE_WIDTH)
        top = box.top + _STRIPE_END_MARGIN
        height = box.height - 2 * _STRIPE_END_MARGIN
        return (
            f'<rect x="{left}" y="{top}" width="{_STRIPE_WIDTH}" height="{height}" '
            f'rx="2" fill="{colour}"/>'
        )

    def _text_lines(self, box: Box, start: int) -> Iterator[str]:
        """Draws the lines of a box's text."""
        x = self._x(start + PADDING)
        y = box.top + PADDING + _BASELINE
        for line in box.lines:
            text = escape(line.text, quote=False)
            yield f'<text class="{line.css_class}" x="{x}" y="{y}">{text}</text>'
            y += LINE_HEIGHT

    def _start_of(self, number: int) -> int:
        """Returns how far from the root's side of the picture a node's box starts."""
        return GAP + self._tree.depths[number] * (_BOX_WIDTH + _EDGE_LENGTH)

    def _x(self, distance: float) -> float:
        """Returns the x coordinate at this distance from the root's side of the picture."""
        return self._width - distance if self._direction == "rtl" else distance

    def _left_side(self, start: int, width: int) -> float:
        """Returns the x coordinate of a rectangle's left side, which mirroring makes its end."""
        return min(self._x(start), self._x(start + width))
