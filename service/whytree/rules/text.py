"""Rules as lines of text, as an indented tree, and as JSON."""

from functools import cache

from msgspec import Raw
from msgspec.json import encode

from whytree.explain.answers import prediction
from whytree.explain.language import english
from whytree.model.card import Card
from whytree.model.conditions import as_json
from whytree.model.values import as_text as spell
from whytree.rules.notation import Notation, printable


def as_text(card: Card) -> str:
    write = Notation(card).write
    clause = cache(lambda c: f"({text})" if (text := write(c)).endswith((" or missing", " or unseen")) else text)
    return "".join(
        f"Rule {leaf}: IF {' AND '.join(map(clause, conditions)) or 'TRUE'} THEN {_outcome(card, leaf)}\n"
        for leaf, conditions in card.tree.rules()
    )


def as_indented_tree(card: Card) -> str:
    write, nodes = Notation(card).write, card.tree.nodes
    lines = []
    pending = [(0, "all rows", "")]
    while pending:
        number, line, indent = pending.pop()
        branches = nodes[number].branches
        lines.append(line if branches else f"{line}: {_outcome(card, number)} [rule {number}]")
        for branch in reversed(branches):
            corner, rail = ("└─ ", "   ") if branch is branches[-1] else ("├─ ", "│  ")
            pending.append((branch.child, indent + corner + write(branch.condition), indent + rail))
    return "\n".join(lines) + "\n"


def as_json_rules(card: Card) -> str:
    written = cache(lambda condition: Raw(encode(as_json(condition, card.by_name[condition.column]))))
    rules = [
        {"rule": leaf, "conditions": list(map(written, conditions))}
        | prediction(card, leaf)
        | {"samples": card.tree.nodes[leaf].samples}
        for leaf, conditions in card.tree.rules()
    ]
    return encode({"rules": rules}).decode() + "\n"


def _outcome(card: Card, leaf: int) -> str:
    node = card.tree.nodes[leaf]
    name, value = (english().isolate(printable(t)) for t in (card.target.name, spell(card.target.prediction(node))))
    rows = f"{node.samples} row{'s' * (node.samples != 1)}"
    return f"{name} = {value} ({f'{node.counts[node.outcome]} of ' if node.counts else ''}{rows})"
