"""What the page shows for one filled-in form. It asks the same core as the JSON routes."""

from typing import Any

import msgspec

from whytree.errors import InputError
from whytree.explain.language import Language
from whytree.explain.wording import Wording
from whytree.http.instances import read_row
from whytree.http.served import Question, Served
from whytree.model.columns import CategoryColumn, Column, NumberColumn, TextColumn
from whytree.model.values import Cell, as_text, read_number
from whytree.rules.picture import PALETTE, as_svg

DRAWN_LEAVES = 10  # about a screen: the rest is folded, so that the lit path stays in view
OTHER_OUTCOMES = 3
VARY, TOWARDS = "whytree:vary", "whytree:towards"  # the form's other fields are named as the columns are


def decision_view(served: Served, code: str, form: dict[str, list[str]] | None) -> dict[str, Any]:
    card, language = served.card, served.language(code)
    if form is None:
        values = {name: as_text(cell) for name, cell in card.example().items()}
        vary, towards = [column.name for column in card.columns if column.change], ""
    else:
        values = {name: form.get(name, [""])[0] for name in card.by_name}
        vary, towards = form.get(VARY, []), form.get(TOWARDS, [""])[0].strip()
    view = {"card": card, "values": values, "vary": vary, "towards": towards}
    try:
        return view | _decide(served, Question(True, language=code, vary=tuple(vary)), language, values, towards)
    except InputError as error:
        return view | {"error": error}


def _cell(column: Column, text: str) -> Cell:
    """A browser sends a number with a decimal point, whatever the training table had."""
    number = read_number(text) if isinstance(column, NumberColumn) else None
    return text if number is None else number


def _decide(
    served: Served, question: Question, language: Language, values: dict[str, str], towards: str
) -> dict[str, Any]:
    card, wording = served.card, Wording(served.card, language)
    batch = served.model.encoder.encode_rows(
        read_row(card.columns, {c.name: _cell(c, values[c.name]) for c in card.columns})
    )
    (leaf,) = leaves = served.model.leaves(batch.matrix).tolist()
    node, target = card.tree.nodes[leaf], card.target

    def ask(towards: str | None) -> Any:
        return msgspec.json.decode(served.renderer(question._replace(towards=towards))(batch, leaves)[0])

    likeliest = sorted(range(len(target.classes)), key=lambda outcome: -node.value[outcome])
    others = [target.keys[outcome] for outcome in likeliest if outcome != node.outcome][:OTHER_OUTCOMES]
    goals = ([towards] if towards else others) if question.vary else []
    shown = []
    for column, number in zip(card.columns, batch.matrix[0].tolist(), strict=False):
        as_typed = (
            isinstance(column, TextColumn) or number != number or (isinstance(column, CategoryColumn) and number < 0)
        )
        shown.append((column.title, values[column.name] if as_typed else wording.value(column, number)))
    return {
        "answer": ask(None),
        "outcome": wording.outcome(node),
        "chances": [(target.display(o), node.value[o], PALETTE[o % len(PALETTE)]) for o in likeliest[:5]],
        "changes": [change for goal in goals for change in ask(goal)["changes"]] if goals else None,
        "shown": shown,
        "picture": as_svg(card, language, leaf, DRAWN_LEAVES),
    }
