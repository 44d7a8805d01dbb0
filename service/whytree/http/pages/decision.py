"""What the page shows for one filled-in form. It asks the same core as the JSON routes."""

from typing import Any

import msgspec

from whytree.errors import InputError
from whytree.explain.language import Language
from whytree.explain.wording import Wording
from whytree.http.json_api.instances import read_row
from whytree.model.columns import CategoryColumn, Column, NumberColumn, TextColumn
from whytree.model.values import Cell, as_text, read_number
from whytree.render.rules.picture import PALETTE, as_svg
from whytree.serving.served_model import Question, ServedModel

DRAWN_LEAVES = 10  # about a screen: the rest is folded, so that the lit path stays in view
OTHER_OUTCOMES = 3
VARY, TOWARDS = (
    "whytree:vary",
    "whytree:towards",
)  # the form's other fields are named as the columns are


def decision_view(
    served: ServedModel, code: str, form: dict[str, list[str]] | None
) -> dict[str, Any]:
    description, language = served.description, served.language(code)
    if form is None:
        values = {name: as_text(cell) for name, cell in description.example().items()}
        vary, towards = [column.name for column in description.columns if column.change], ""
    else:
        values = {name: form.get(name, [""])[0] for name in description.by_name}
        vary, towards = form.get(VARY, []), form.get(TOWARDS, [""])[0].strip()
    view = {"description": description, "values": values, "vary": vary, "towards": towards}
    try:
        return view | _decide(
            served, Question(True, language=code, vary=tuple(vary)), language, values, towards
        )
    except InputError as error:
        return view | {"error": error}


def _cell(column: Column, text: str) -> Cell:
    """A browser sends a number with a decimal point, whatever the training table had."""
    number = read_number(text) if isinstance(column, NumberColumn) else None
    return text if number is None else number


def _decide(
    served: ServedModel,
    question: Question,
    language: Language,
    values: dict[str, str],
    towards: str,
) -> dict[str, Any]:
    description, wording = served.description, Wording(served.description, language)
    batch = served.model.encoder.encode_rows(
        read_row(
            description.columns, {c.name: _cell(c, values[c.name]) for c in description.columns}
        )
    )
    (leaf,) = leaves = served.model.leaves(batch.matrix).tolist()
    node, target = description.tree.nodes[leaf], description.target

    def ask(towards: str | None) -> Any:
        return msgspec.json.decode(
            served.renderer(question._replace(towards=towards))(batch, leaves)[0]
        )

    likeliest = sorted(range(len(target.classes)), key=lambda outcome: -node.value[outcome])
    others = [target.keys[outcome] for outcome in likeliest if outcome != node.outcome][
        :OTHER_OUTCOMES
    ]
    goals = ([towards] if towards else others) if question.vary else []
    shown = []
    for column, number in zip(description.columns, batch.matrix[0].tolist(), strict=False):
        as_typed = (
            isinstance(column, TextColumn)
            or number != number
            or (isinstance(column, CategoryColumn) and number < 0)
        )
        shown.append(
            (column.title, values[column.name] if as_typed else wording.value(column, number))
        )
    return {
        "answer": ask(None),
        "outcome": wording.outcome(node),
        "chances": [
            (target.display(o), node.value[o], PALETTE[o % len(PALETTE)]) for o in likeliest[:5]
        ],
        "changes": [change for objective in goals for change in ask(objective)["changes"]]
        if goals
        else None,
        "shown": shown,
        "picture": as_svg(description, language, leaf, DRAWN_LEAVES),
    }
