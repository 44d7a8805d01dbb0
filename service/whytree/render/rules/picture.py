"""Draws the tree as SVG. It grows sideways, so a large one is long instead of impossibly wide."""

from collections.abc import Iterator
from html import escape

from whytree.explain.language import english
from whytree.model.description import TreeDescription
from whytree.model.tree import ROOT, Tree
from whytree.render.colours import class_colour
from whytree.render.printable import printable
from whytree.render.rules.captions import Captions, SingleTreeCaptions
from whytree.render.rules.layout import GAP, LINE_HEIGHT, PADDING, Box, lay_out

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
)


def stream_svg(description: TreeDescription, most_leaves: int | None = None) -> Iterator[str]:
    """Returns an SVG picture of the tree, in pieces.

    Past `most_leaves`, smaller subtrees are folded into boxes that say so.
    """
    return svg_pieces(SingleTreeCaptions(description, english()), description.name, most_leaves)


def svg_pieces(captions: Captions, title: str, most_leaves: int | None = None) -> Iterator[str]:
    """Yields an SVG picture of the captions' tree, one node at a time."""
    boxes = lay_out(captions, most_leaves)
    canvas = _Canvas(captions.tree, boxes)
    yield canvas.header(title)
    yield from map(canvas.node, boxes)
    yield "</svg>\n"


class _Canvas:
    """Draws laid-out boxes as SVG elements."""

    def __init__(self, tree: Tree, boxes: dict[int, Box]) -> None:
        self._tree = tree
        self._boxes = boxes
        self._width = max(map(self._left_of, boxes)) + _BOX_WIDTH + GAP
        self._height = boxes[ROOT].subtree_height + GAP

    def header(self, title: str) -> str:
        """Returns the opening tag, the title and the style sheet."""
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" class="whytree" '
            f'direction="ltr" width="{self._width}" height="{self._height}" '
            f'viewBox="0 0 {self._width} {self._height}">'
            f"<title>{escape(printable(title))}</title>"
            f"<style>{_STYLE}</style>\n"
        )

    def node(self, number: int) -> str:
        """Draws a node: the edge from its parent, its box and its text."""
        box = self._boxes[number]
        node = self._tree.nodes[number]
        left = self._left_of(number)

        is_folded = node.branches and not box.children
        css_classes = "node folded" if is_folded else "node"

        parts = [f'<g class="{css_classes}" data-node="{number}">']
        if number != ROOT:
            parent, _ = self._tree.arrivals[number]
            parts.append(self._edge(self._boxes[parent], box, left))
        parts.append(self._outline(box, left))
        if not node.branches:
            parts.append(self._stripe(box, left, class_colour(node.outcome)))
        parts += self._text_lines(box, left)
        parts.append("</g>\n")
        return "".join(parts)

    def _edge(self, parent: Box, box: Box, left: int) -> str:
        """Draws the line from a parent to a box, with two right-angled bends half way."""
        from_x = left - _EDGE_LENGTH
        bend_x = left - _EDGE_LENGTH / 2
        return f'<path d="M{from_x} {parent.middle}H{bend_x}V{box.middle}H{left}"/>'

    def _outline(self, box: Box, left: int) -> str:
        """Draws a box's rounded rectangle."""
        return (
            f'<rect class="box" x="{left}" y="{box.top}" '
            f'width="{_BOX_WIDTH}" height="{box.height}" rx="6"/>'
        )

    def _stripe(self, box: Box, left: int, colour: str) -> str:
        """Draws the coloured stripe at the right end of a leaf's box."""
        x = left + _BOX_WIDTH - _STRIPE_SIDE_MARGIN - _STRIPE_WIDTH
        top = box.top + _STRIPE_END_MARGIN
        height = box.height - 2 * _STRIPE_END_MARGIN
        return (
            f'<rect x="{x}" y="{top}" width="{_STRIPE_WIDTH}" height="{height}" '
            f'rx="2" fill="{colour}"/>'
        )

    def _text_lines(self, box: Box, left: int) -> Iterator[str]:
        """Draws the lines of a box's text."""
        x = left + PADDING
        y = box.top + PADDING + _BASELINE
        for line in box.lines:
            text = escape(line.text, quote=False)
            yield f'<text class="{line.css_class}" x="{x}" y="{y}">{text}</text>'
            y += LINE_HEIGHT

    def _left_of(self, number: int) -> int:
        """Returns the x coordinate of the left side of a node's box."""
        return GAP + self._tree.depths[number] * (_BOX_WIDTH + _EDGE_LENGTH)
