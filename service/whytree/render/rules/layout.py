"""Fills a box for each node that a picture shows, and stacks the boxes vertically."""

import textwrap
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from whytree.explain.language import ISOLATE_END, ISOLATE_START
from whytree.model.tree import ROOT
from whytree.render.rules.captions import Captions
from whytree.render.rules.folding import choose_unfolded, leaf_counts

# In pixels.
LINE_HEIGHT = 15
PADDING = 8  # inside a box
GAP = 8  # between boxes, and around the picture
_FARTHEST_BELOW_TOP = 300  # from the top of a subtree to the middle of its root's box

# In letters.
_LINE_LENGTH = 23
_SHORTEST_LINE_LENGTH = 8


class Line(NamedTuple):
    """A line of text in a box."""

    css_class: str
    text: str


@dataclass
class Box:
    """A node's box: its text, and its vertical place in the picture."""

    lines: list[Line]
    children: list[int]  # those that are drawn
    subtree_height: float = 0
    subtree_top: float = 0
    middle: float = 0

    @property
    def height(self) -> int:
        return len(self.lines) * LINE_HEIGHT + 2 * PADDING

    @property
    def top(self) -> float:
        return self.middle - self.height / 2


def lay_out(captions: Captions, most_leaves: int | None) -> dict[int, Box]:
    """Returns the placed box of each node that is drawn, in the order of the nodes' numbers.

    Past `most_leaves`, the smaller subtrees are folded.
    """
    tree = captions.tree
    if most_leaves is None:
        unfolded = set(range(len(tree.nodes)))
    else:
        unfolded = choose_unfolded(tree, most_leaves)
    boxes = _fill_boxes(captions, unfolded)
    _place_boxes(boxes)
    return boxes


def _fill_boxes(captions: Captions, unfolded: set[int]) -> dict[int, Box]:
    """Returns a box with its text for the root, and for each child of an unfolded node."""
    tree = captions.tree
    drawn = [ROOT]
    for number in unfolded:
        drawn += [branch.child for branch in tree.nodes[number].branches]

    leaves_below = leaf_counts(tree)
    boxes = {}
    for number in sorted(drawn):
        lines = [Line("test", text) for text in _wrap(captions.condition(number))]
        lines += [Line("outcome", text) for text in _wrap(captions.outcome(number)) if text]
        lines += [Line("note", text) for text in captions.notes(number)]
        children = [branch.child for branch in tree.nodes[number].branches]
        if children and number not in unfolded:
            lines.append(Line("note", captions.folded(leaves_below[number])))
            children = []
        boxes[number] = Box(lines, children)
    return boxes


def _place_boxes(boxes: dict[int, Box]) -> None:
    """Sets each box's vertical place. Parents must come before their children in `boxes`."""
    for box in reversed(boxes.values()):
        children_height = sum(boxes[child].subtree_height for child in box.children)
        box.subtree_height = max(box.height + GAP, children_height)

    for box in boxes.values():
        next_top = box.subtree_top
        for child in box.children:
            boxes[child].subtree_top = next_top
            next_top += boxes[child].subtree_height

    for box in reversed(boxes.values()):
        box.middle = _middle_of(box, [boxes[child].middle for child in box.children])


def _middle_of(box: Box, child_middles: list[float]) -> float:
    """Returns where a box's middle goes: between its children, and within its subtree's band."""
    highest = box.subtree_top + GAP + box.height / 2
    lowest = box.subtree_top + box.subtree_height - box.height / 2
    if not child_middles:
        return highest
    centred = (child_middles[0] + child_middles[-1]) / 2
    # In a tall subtree a parent stays near its first branch, or the root would be screens away.
    wanted = min(centred, box.subtree_top + _FARTHEST_BELOW_TOP)
    return min(max(wanted, highest), lowest)


def _wrap(text: str) -> list[str]:
    """Breaks a text into lines that fit a box."""
    if text.isascii():
        if len(text) <= _LINE_LENGTH:
            return [text]
        return textwrap.wrap(text, _LINE_LENGTH)

    line_length = _LINE_LENGTH * len(text) // max(_display_width(text), 1)
    lines = textwrap.wrap(text, max(line_length, _SHORTEST_LINE_LENGTH))
    return [_reopen_isolates(line) for line in lines]


def _display_width(text: str) -> int:
    """Returns a text's width in Latin letters: East Asian ones count double, isolates nothing."""
    wide = sum(unicodedata.east_asian_width(letter) in ("W", "F") for letter in text)
    invisible = 2 * text.count(ISOLATE_START)
    return len(text) + wide - invisible


def _reopen_isolates(line: str) -> str:
    """Starts a line with the isolates that a line break cut in two."""
    unopened = line.count(ISOLATE_END) - line.count(ISOLATE_START)
    return ISOLATE_START * max(unopened, 0) + line
