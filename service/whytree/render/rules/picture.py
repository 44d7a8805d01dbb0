"""The tree as a picture. It grows sideways, so that a large one is long instead of impossibly wide."""

import heapq
import textwrap
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from html import escape

from whytree.explain.language import Language, english
from whytree.explain.wording import Wording
from whytree.model.description import ModelDescription
from whytree.model.tree import WITHHELD
from whytree.render.rules.notation import Notation, printable

PALETTE = ["#d9730d", "#0f8b8d", "#6b5bd2", "#c2417a", "#5a8f29", "#2f6fdb", "#946b2d", "#607080"]
WIDTH, LINE, PAD, GAP, STEP, LETTERS = 176, 15, 8, 8, 204, 24
STYLE = (
    ".whytree{font:12px system-ui,sans-serif;fill:#1c2430}.whytree .box{fill:#fff;stroke:#c9d0da}"
    ".whytree path{fill:none;stroke:#b4bdca}.whytree .test{font-weight:600}.whytree .note{fill:#596475;font-size:11px}"
    ".whytree .folded .box{stroke-dasharray:4 3;fill:#f6f7f9}.whytree .lit path{stroke:#1d4ed8;stroke-width:3}"
    ".whytree .lit .box{stroke:#1d4ed8;stroke-width:2;fill:#eaf1ff}"
)


@dataclass
class _Box:
    lines: list[tuple[str, str]]  # style and text
    children: list[int]
    span: float = 0  # the height of its whole subtree
    top: float = 0  # of that subtree
    middle: float = 0

    @property
    def height(self) -> int:
        return len(self.lines) * LINE + 2 * PAD


class _Captions:
    def __init__(self, description: ModelDescription, language: Language) -> None:
        self._description, self._say = description, language.say
        self._notation, self._wording = (
            Notation(description, True, language),
            Wording(description, language),
        )

    def test(self, number: int) -> str:
        return (
            self._notation.write(self._description.tree.arrivals[number][1].condition)
            if number
            else self._say("all_rows")
        )

    def outcome(self, number: int, exact: bool) -> str:
        node = self._description.tree.nodes[number]
        if self._description.target.classes:
            return f"{printable(self._wording.outcome(node))} · {node.value[node.outcome]:.0%}"
        return (
            repr(node.value[0])
            if exact and not node.branches
            else "≈ " + printable(self._wording.outcome(node))
        )

    def notes(self, number: int, impurity: bool) -> list[str]:
        node = self._description.tree.nodes[number]
        rule = "" if node.branches else " · " + self._say("rule", rule=number)
        rows = self._say("rows", count=f"{node.samples:,}") + rule
        if not impurity or node.impurity == WITHHELD:
            return [rows]
        return [rows, self._say("impurity", value=f"{node.impurity:.3g}")]


def as_dot(description: ModelDescription) -> str:
    def label(*lines: str) -> str:
        escaped = (
            line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines
        )
        return (
            '"' + '\\n" + "'.join(escaped) + '"'
            if len(lines) > 20
            else '"' + "\\n".join(escaped) + '"'
        )

    captions = _Captions(description, english())
    lines = [
        "digraph tree {",
        '  rankdir=LR; node [shape=box, style=rounded, fontname="sans-serif"];',
    ]
    for number, node in enumerate(description.tree.nodes):
        test = textwrap.wrap(
            captions.test(number), 60
        )  # Graphviz refuses a very long string, hence the + above
        lines.append(
            f"  {number} [label={label(*test, captions.outcome(number, True), *captions.notes(number, True))}];"
        )
        lines += [f"  {number} -> {branch.child};" for branch in node.branches]
    return "\n".join([*lines, "}\n"])


def as_svg(
    description: ModelDescription,
    language: Language | None = None,
    leaf: int | None = None,
    most_leaves: int | None = None,
) -> str:
    """With `leaf`, its path is lit. Past `most_leaves`, smaller subtrees are folded into boxes that say so."""
    language, tree = language or english(), description.tree
    lit = set() if leaf is None else {0, *(branch.child for _, branch in tree.path(leaf))}
    boxes = _boxes(
        description,
        language,
        _opened(description, lit, most_leaves),
        most_leaves is None,
        leaf is None,
    )
    _arrange(boxes)
    width, height = max(tree.depths[n] for n in boxes) * STEP + WIDTH + 2 * GAP, boxes[0].span + GAP
    mirrored = language.direction == "rtl"

    def across(x: float) -> float:
        return width - x if mirrored else x

    parts = []
    for number in sorted(boxes, key=lit.__contains__):  # the lit path is drawn last, on top
        box, node, x = boxes[number], tree.nodes[number], GAP + tree.depths[number] * STEP
        top, left = box.middle - box.height / 2, min(across(x), across(x + WIDTH))
        classes = (
            "node"
            + " lit" * (number in lit)
            + " folded" * (bool(node.branches) and not box.children)
        )
        parts.append(f'<g class="{classes}" data-node="{number}">')
        if number:
            start, bend = boxes[tree.arrivals[number][0]].middle, across(x - (STEP - WIDTH) / 2)
            parts.append(
                f'<path d="M{across(x - STEP + WIDTH)} {start}H{bend}V{box.middle}H{across(x)}"/>'
            )
        parts.append(
            f'<rect class="box" x="{left}" y="{top}" width="{WIDTH}" height="{box.height}" rx="6"/>'
        )
        if not node.branches:
            colour, edge = (
                PALETTE[node.outcome % len(PALETTE)],
                min(across(x + WIDTH - 7), across(x + WIDTH - 3)),
            )
            parts.append(
                f'<rect x="{edge}" y="{top + 4}" width="4" height="{box.height - 8}" rx="2" fill="{colour}"/>'
            )
        for row, (style, text) in enumerate(box.lines):
            y = top + PAD + 11 + row * LINE
            parts.append(
                f'<text class="{style}" x="{across(x + PAD)}" y="{y}">{escape(text, False)}</text>'
            )
        parts.append("</g>\n")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="whytree" direction="{language.direction}" width="{width}" '
        f'height="{height}" viewBox="0 0 {width} {height}"><title>{escape(printable(description.name))}</title>'
        f"<style>{STYLE}</style>\n{''.join(parts)}</svg>\n"
    )


def _opened(
    description: ModelDescription, lit: Collection[int], most_leaves: int | None
) -> list[int]:
    """The nodes whose branches are drawn: the lit ones, then those with the most rows."""
    nodes = description.tree.nodes
    if most_leaves is None:
        return list(range(len(nodes)))
    opened, leaves, waiting = [], 1, [(False, 0, 0)]
    while waiting:
        *_, number = heapq.heappop(waiting)
        branches = nodes[number].branches
        if branches and (number in lit or leaves + len(branches) - 1 <= most_leaves):
            opened.append(number)
            leaves += len(branches) - 1
            for branch in branches:
                heapq.heappush(
                    waiting, (branch.child not in lit, -nodes[branch.child].samples, branch.child)
                )
    return opened


def _boxes(
    description: ModelDescription,
    language: Language,
    opened: list[int],
    exact: bool,
    impurity: bool,
) -> dict[int, _Box]:
    nodes, captions = description.tree.nodes, _Captions(description, language)
    children = {number: [branch.child for branch in nodes[number].branches] for number in opened}
    below = [1] * len(nodes)
    for number in reversed(range(len(nodes))):
        if branches := nodes[number].branches:
            below[number] = sum(below[branch.child] for branch in branches)
    boxes = {}
    for number in sorted([0, *(child for group in children.values() for child in group)]):
        notes = captions.notes(number, impurity)
        if nodes[number].branches and number not in children:
            notes.append(language.say("folded", count=f"{below[number]:,}"))
        lines = [("test", line) for line in _wrap(captions.test(number))]
        lines += [("outcome", line) for line in _wrap(captions.outcome(number, exact))]
        boxes[number] = _Box(lines + [("note", note) for note in notes], children.get(number, []))
    return boxes


def _arrange(boxes: dict[int, _Box]) -> None:
    for box in reversed(boxes.values()):
        box.span = max(box.height + GAP, sum(boxes[child].span for child in box.children))
    for box in boxes.values():
        top = box.top
        for child in box.children:
            boxes[child].top, top = top, top + boxes[child].span
    for box in reversed(boxes.values()):
        ends = [boxes[child].middle for child in box.children] or [0]
        # In a tall subtree a parent stays near its first branch, or the root would be screens away from anything.
        middle = min((ends[0] + ends[-1]) / 2, box.top + 300)
        box.middle = min(
            max(middle, box.top + GAP + box.height / 2), box.top + box.span - box.height / 2
        )


def _wrap(text: str) -> list[str]:
    if text.isascii():
        return [text] if len(text) <= LETTERS - 1 else textwrap.wrap(text, LETTERS - 1)
    marks = text.count("\u2068") * 2
    cells = sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text) - marks
    lines = textwrap.wrap(text, max(8, (LETTERS - 1) * len(text) // max(cells, 1)))
    # An isolate that a line break cut in two is opened again on the next line.
    return ["\u2068" * max(0, line.count("\u2069") - line.count("\u2068")) + line for line in lines]
