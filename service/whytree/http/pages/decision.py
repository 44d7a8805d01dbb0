"""What the page shows for one filled-in form."""

from dataclasses import dataclass
from typing import NamedTuple

from whytree.encoding.cells import RowCells
from whytree.encoding.records import read_record
from whytree.explain.reasons import ValueState
from whytree.explain.values import spell
from whytree.explain.wording import Wording
from whytree.inference.predictor import ExplainOptions
from whytree.model.columns import Column, NumberColumn, TextColumn
from whytree.model.description import ModelDescription
from whytree.model.values import Cell, as_text, read_number
from whytree.render.rules.picture import PALETTE
from whytree.results.predictions import Predictions
from whytree.results.types import Change, Explanation
from whytree.serving.call import Call, FewRows, RequestOptions
from whytree.serving.served_model import ServedModel

SHOWN_CLASSES = 5
OTHER_OUTCOMES = 3  # that changes are looked for
# The form's other fields are named as the columns are.
VARY_FIELD = "whytree:vary"
TOWARDS_FIELD = "whytree:towards"


@dataclass(frozen=True)
class Form:
    """The form's fields, as typed."""

    values: dict[str, str]
    vary: list[str]
    towards: str = ""
    is_example: bool = False

    @classmethod
    def example(cls, description: ModelDescription) -> "Form":
        """Returns the form that a visitor first sees."""
        values = {name: as_text(cell) for name, cell in description.example().items()}
        vary = [column.name for column in description.columns if column.change]
        return cls(values, vary, is_example=True)

    @classmethod
    def posted(cls, description: ModelDescription, fields: dict[str, list[str]]) -> "Form":
        """Returns the form that a browser sent."""
        values = {name: fields.get(name, [""])[0] for name in description.by_name}
        towards = fields.get(TOWARDS_FIELD, [""])[0].strip()
        return cls(values, fields.get(VARY_FIELD, []), towards)


class Chance(NamedTuple):
    """A class's slice of the probability bar."""

    label: str
    probability: float
    colour: str


@dataclass(frozen=True)
class Decision:
    """A decision, in the words and pictures of the page."""

    explanation: Explanation
    outcome: str
    chances: list[Chance]
    changes: list[Change] | None  # None where none were looked for
    details: list[tuple[str, str]]  # each column's title and value, for printing
    picture: str


def decide(served: ServedModel, form: Form, language_code: str, call: Call) -> Decision:
    """Returns the decision for a form. Raises InputError for a field that cannot be read."""
    description = served.description
    explainer = served.model.explainer(language_code)
    wording = Wording(description, served.model.languages.choose(language_code))
    record = {
        column.name: _cell(column, form.values[column.name]) for column in description.columns
    }
    cells = read_record(description.columns, record)
    if form.is_example:  # it is nobody's decision, so it is not observed
        predictions = served.model.predict(RowCells(cells))
    else:
        call.options = RequestOptions(explain=True, language=language_code)
        predictions = served.predict([FewRows(cells, call)])
    (explanation,) = explainer.explain(predictions)

    target = description.target
    values = predictions.values[0].tolist()
    outcome = int(predictions.outcomes[0])
    likeliest_first = sorted(range(len(target.classes)), key=lambda other: -values[other])
    chances = [
        Chance(target.display(other), values[other], PALETTE[other % len(PALETTE)])
        for other in likeliest_first[:SHOWN_CLASSES]
    ]
    others = [target.keys[other] for other in likeliest_first if other != outcome]
    goals = [form.towards] if form.towards else others[:OTHER_OUTCOMES]
    return Decision(
        explanation=explanation,
        outcome=wording.answer(values, outcome),
        chances=chances,
        changes=_changes(served, predictions, language_code, goals, form.vary),
        details=_details(predictions, wording, form),
        picture=explainer.picture(explanation),
    )


def _cell(column: Column, text: str) -> Cell:
    """Returns a field's value. A browser sends a decimal point, whatever the table had."""
    number = read_number(text) if isinstance(column, NumberColumn) else None
    return text if number is None else number


def _changes(
    served: ServedModel,
    predictions: Predictions,
    language_code: str,
    goals: list[str],
    vary: list[str],
) -> list[Change] | None:
    """Returns the changes that lead to each of the goals."""
    if not goals or not vary:
        return None
    changes = []
    for goal in goals:
        explainer = served.model.explainer(language_code, ExplainOptions(goal, tuple(vary)))
        (explanation,) = explainer.explain(predictions)
        changes += explanation.changes or []
    return changes


def _details(predictions: Predictions, wording: Wording, form: Form) -> list[tuple[str, str]]:
    """Returns each column's title, with its value as the model read it or else as it was typed."""
    row = predictions.rows.matrix[0].tolist()
    unseen = predictions.rows.unseen.get(0, {})
    details = []
    for feature, column in enumerate(wording.description.columns):
        is_known = spell(wording, column, row[feature], unseen).state == ValueState.KNOWN
        if is_known and not isinstance(column, TextColumn):
            details.append((column.title, wording.value(column, row[feature])))
        else:
            details.append((column.title, form.values[column.name]))
    return details
