"""Rules as lines of text, as an indented tree, and as JSON."""

from functools import cache

from msgspec import Raw
from msgspec.json import encode

from whytree.explain.language import english
from whytree.model.conditions import as_json
from whytree.model.description import ModelDescription
from whytree.model.values import as_text as spell
from whytree.render.answers import prediction
from whytree.render.rules.notation import Notation, printable


def as_text(description: ModelDescription) -> str:
    write = Notation(description).write
    clause = cache(
        lambda c: (
            f"({text})" if (text := write(c)).endswith((" or missing", " or unseen")) else text
        )
    )
    return "".join(
        f"Rule {leaf}: IF {' AND '.join(map(clause, conditions)) or 'TRUE'} THEN {_outcome(description, leaf)}\n"
        for leaf, conditions in description.tree.rules()
    )


def as_indented_tree(description: ModelDescription) -> str:
    write, nodes = Notation(description).write, description.tree.nodes
    lines = []
    pending = [(0, "all rows", "")]
    while pending:
        number, line, indent = pending.pop()
        branches = nodes[number].branches
        lines.append(
            line if branches else f"{line}: {_outcome(description, number)} [rule {number}]"
        )
        for branch in reversed(branches):
            corner, rail = ("└─ ", "   ") if branch is branches[-1] else ("├─ ", "│  ")
            pending.append((branch.child, indent + corner + write(branch.condition), indent + rail))
    return "\n".join(lines) + "\n"


def as_json_rules(description: ModelDescription) -> str:
    written = cache(
        lambda condition: Raw(encode(as_json(condition, description.by_name[condition.column])))
    )
    rules = [
        {"rule": leaf, "conditions": list(map(written, conditions))}
        | prediction(description, leaf)
        | {"samples": description.tree.nodes[leaf].samples}
        for leaf, conditions in description.tree.rules()
    ]
    return encode({"rules": rules}).decode() + "\n"


def _outcome(description: ModelDescription, leaf: int) -> str:
    node = description.tree.nodes[leaf]
    name, value = (
        english().isolate(printable(t))
        for t in (description.target.name, spell(description.target.prediction(node)))
    )
    rows = f"{node.samples} row{'s' * (node.samples != 1)}"
    return f"{name} = {value} ({f'{node.counts[node.outcome]} of ' if node.counts else ''}{rows})"
