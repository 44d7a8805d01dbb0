"""A decision, in the words and pictures of the page."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from whytree.encoding.cells import RowCells
from whytree.encoding.records import read_record
from whytree.explain.change_options import named_class, named_range, varied_columns
from whytree.explain.percentages import percentage, percentages
from whytree.explain.wording import Wording
from whytree.http.pages.form import Form, field_texts
from whytree.inference.predictor import ExplainOptions
from whytree.model.columns import NumberColumn
from whytree.model.description import Target
from whytree.render.colours import class_colour
from whytree.results.predictions import Predictions
from whytree.results.types import Change, Explanation
from whytree.serving.call import Call, FewRows, RequestOptions
from whytree.serving.served_model import ServedModel

SHOWN_CLASSES = 5
OTHER_OUTCOMES = 3  # that changes are looked for
_REST_COLOUR = "#b4bdca"


class Chance(NamedTuple):
    """A class's slice of the probability bar."""

    label: str
    probability: float
    percentage: str
    colour: str


class Proposal(NamedTuple):
    """A change that one click applies."""

    text: str
    new_texts: str  # JSON, by column
    to_type: dict[str, str]  # by title, where the sentence's number would be misread if typed


@dataclass(frozen=True)
class Decision:
    """All that the page says of one form."""

    explanation: Explanation
    outcome: str
    likely_range: str
    chances: list[Chance]
    cut_off: str
    proposals: list[Proposal]
    no_proposal: str  # what to say where some were looked for, and none found
    picture: str


def decide(served: ServedModel, form: Form, language_code: str, call: Call | None) -> Decision:
    """Returns the decision for a form. Without a call it is neither counted nor logged."""
    description = served.description
    target = description.target
    wording = Wording(description, served.model.languages.choose(language_code))
    explainer = served.model.explainer(language_code)
    # A wrong option is refused before anything is logged.
    varied_columns(description, form.vary)
    if form.towards and target.classes:
        named_class(target, form.towards)

    cells = read_record(description.columns, form.values)
    if call:
        call.options = RequestOptions(explain=True, language=language_code)
        predictions = served.predict([FewRows(cells, call)])
    else:
        predictions = served.model.predict(RowCells(cells))
    (explanation,) = explainer.explain(predictions)

    values = predictions.values[0].tolist()
    outcome = int(predictions.outcomes[0])
    goals = _goals(target, values, outcome, form.towards) if form.vary else []
    changes = _changes(served, predictions, language_code, goals, form.vary)
    return Decision(
        explanation=explanation,
        outcome=wording.answer(values, outcome),
        likely_range=_likely_range(wording, explanation, values[0]),
        chances=_chances(wording, values, outcome),
        cut_off=_cut_off(wording, values),
        proposals=[_proposal(wording, change) for change in changes],
        no_proposal=_no_proposal(wording, goals) if goals and not changes else "",
        picture=explainer.picture(explanation),
    )


def _likely_range(wording: Wording, explanation: Explanation, estimate: float) -> str:
    """Writes an estimate's range, if it has one that fits it."""
    if not explanation.range or not explanation.range[0] <= estimate <= explanation.range[1]:
        return ""
    low, high = map(wording.estimate, explanation.range)
    is_forecast = wording.description.target.coverage is not None
    return wording.say("likely_range" if is_forecast else "past_range", low=low, high=high)


def _ranked(target: Target, values: list[float], first: int) -> list[int]:
    """Returns the classes' positions: one first, and then the likeliest."""
    return sorted(range(len(target.classes)), key=lambda each: (each != first, -values[each]))


def _chances(wording: Wording, values: list[float], outcome: int) -> list[Chance]:
    """Returns the bar's slices. A cut-off's class is first, so that the mark measures it."""
    target = wording.description.target
    limits = [] if target.cut_off is None else [target.cut_off]
    ranked = _ranked(target, values, target.class_explained(outcome) if limits else outcome)
    chances: list[Chance] = []
    for each in ranked[:SHOWN_CLASSES]:
        # The decimals that tell one class from the cut-off must be kept for the other too.
        rivals = [limit if each == target.positive else 1 - limit for limit in limits]
        written = percentages(values[each], *rivals)[0]
        if values[each] or not chances:
            chances.append(Chance(target.display(each), values[each], written, class_colour(each)))
    rest = sum(values[each] for each in ranked[SHOWN_CLASSES:])
    if rest:
        chances.append(Chance(wording.say("the_rest"), rest, percentage(rest), _REST_COLOUR))
    return chances


def _cut_off(wording: Wording, values: list[float]) -> str:
    """Writes the probability from which the positive class is predicted, if there is one."""
    target = wording.description.target
    if target.cut_off is None or target.positive is None:
        return ""
    _, limit = percentages(values[target.positive], target.cut_off)
    outcome = wording.isolate(target.display(target.positive))
    return wording.say("cut_off", outcome=outcome, limit=wording.isolate(limit))


def _goals(target: Target, values: list[float], outcome: int, towards: str) -> list[str]:
    """Returns the outcomes to find changes for: the wanted one, or else the next likeliest."""
    if not towards:
        others = _ranked(target, values, outcome)[1:]
        return [target.keys[other] for other in others[:OTHER_OUTCOMES]]
    if target.classes:
        wanted = named_class(target, towards)
        return [] if wanted == outcome else [target.keys[wanted]]
    low, high = named_range(towards)
    return [] if low <= values[0] <= high else [towards]


def _changes(
    served: ServedModel,
    predictions: Predictions,
    language_code: str,
    goals: list[str],
    vary: list[str],
) -> list[Change]:
    """Returns the changes that lead to each of the goals."""
    changes = []
    for goal in goals:
        explainer = served.model.explainer(language_code, ExplainOptions(goal, tuple(vary)))
        (explanation,) = explainer.explain(predictions)
        changes += explanation.changes or []
    return changes


def _proposal(wording: Wording, change: Change) -> Proposal:
    texts = field_texts(wording.description, change.set)
    columns = [wording.description.by_name[name] for name in texts]
    to_type = {
        column.title: texts[column.name]
        for column in columns
        if isinstance(column, NumberColumn) and column.mark == ","
    }
    return Proposal(change.text, json.dumps(texts), to_type)


def _no_proposal(wording: Wording, goals: list[str]) -> str:
    """Writes that no change was found. Only a tree's search of every class shows that none is."""
    target = wording.description.target
    if wording.description.has_rules and len(goals) == len(target.classes) - 1:
        return wording.say("no_changes")
    outcomes = [wording.isolate(target.names.get(goal, goal)) for goal in goals]
    return wording.say("none_found", outcomes=wording.say("comma").join(outcomes))
