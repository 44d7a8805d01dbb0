"""Renders report.html: one self-contained page about one model."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from whytree.inference.model import Model
from whytree.model.description import TreeDescription
from whytree.model.ensemble import AnyDescription
from whytree.render.viewer import tree_viewer
from whytree.templates import render
from whytree_training.dataset.dataset import Dataset
from whytree_training.evaluation.baselines import (
    CONSTANT,
    Baselines,
    constant_answers,
    trained_baselines,
)
from whytree_training.evaluation.effects import effect_curves, words_that_matter
from whytree_training.evaluation.headline import Headline, headline, score_table
from whytree_training.evaluation.importance import importance_table
from whytree_training.evaluation.panels import Panel
from whytree_training.evaluation.permutation import Permutation, permutation_importance
from whytree_training.evaluation.protected import protected_panels
from whytree_training.evaluation.results import results
from whytree_training.evaluation.rule_table import rule_table
from whytree_training.evaluation.summary import (
    SAMPLE_WARNING,
    latest_note,
    latest_title,
    positive_notes,
    scoring_notes,
)
from whytree_training.learners.objective import Objective
from whytree_training.publish.facts import SAMPLE_PART, SampleFacts
from whytree_training.publish.trained import Trained

NOTHING_HELD_OUT = "No rows were held out, so these scores flatter every model."
NO_SCORES = (
    "There are no scores on new rows. whytree evaluate scores it on a table with the target."
)
_DRAWN_RULE = re.compile(r' id="rule-(\d+)"')


def training_report(trained: Trained, notices: list[str]) -> bytes:
    """Returns the full report, scored on the held-out rows or else on the training rows."""
    model = trained.model
    description = model.description
    scored = trained.held_out or trained.training
    part, kind = ("held_out", "held-out") if trained.held_out else ("training", "training")
    baselines = trained_baselines(trained)
    scores = headline(description, part, len(scored.data.y), baselines, trained.options.metric)
    notes = scoring_notes(trained)
    if description.target.classes:
        notes.append("The baselines have the same costs, and choose a cut-off if training did.")
    return _render(
        description,
        notices if trained.held_out else [NOTHING_HELD_OUT, *notices],
        permutation_importance(model, description, scored.data, kind),
        is_trained=True,
        headline=scores,
        score_tables=[_with_notes(scores, description, notes), *_latest_scores(trained)],
        results=results(description, scored.answers, are_held_out=bool(trained.held_out)),
        groups=protected_panels(scored.data, scored.answers, kind),
        **_effects(model, description, trained.training.data, "training"),
    )


def imported_report(facts: SampleFacts, notices: list[str]) -> bytes:
    """Returns an imported model's report, with its scores if the sample had the target."""
    description = facts.description
    if facts.sample is None:
        return _render(description, [NO_SCORES, *notices])
    model, data = facts.sample
    effects = _effects(model, description, data, SAMPLE_PART)
    if facts.answers is None:
        return _render(description, [NO_SCORES, *notices], **effects)

    answers = facts.answers
    scored = data.take(np.flatnonzero(~np.isnan(data.y)))
    # Only a constant is compared: no other model could be held to the same terms.
    rule = replace(Objective.of(scored, None), threshold=description.target.threshold)
    constant = constant_answers(scored, rule, scored)
    baselines = Baselines(answers, {CONSTANT: constant}, [])
    scores = headline(description, SAMPLE_PART, len(answers.y), baselines)
    return _render(
        description,
        [SAMPLE_WARNING, *notices],
        permutation_importance(model, description, scored, SAMPLE_PART),
        headline=scores,
        score_tables=[_with_notes(scores, description, positive_notes(description.target))],
        results=results(description, answers, are_held_out=False),
        groups=protected_panels(scored, answers, SAMPLE_PART),
        **effects,
    )


def _render(
    description: AnyDescription,
    notices: list[str],
    permutation: Permutation | None = None,
    **sections: Any,
) -> bytes:
    """Returns the page. `sections` are those that need rows."""
    if isinstance(description, TreeDescription):
        viewer = tree_viewer(description)
        sections["viewer"] = viewer
        sections["rules"] = rule_table(description, list(map(int, _DRAWN_RULE.findall(viewer))))
    page = render(
        "report.html",
        package="whytree_training",
        description=description,
        notices=notices,
        importance=importance_table(description, permutation),
        **sections,
    )
    return page.encode()


def _effects(model: Model, description: AnyDescription, data: Dataset, kind: str) -> dict[str, Any]:
    """Returns the sections on what moves the answers. A tree's rules show its columns' effects."""
    curves = None if description.has_rules else effect_curves(model, description, data, kind)
    return {"effects": curves, "words": words_that_matter(model, data, kind)}


def _with_notes(scores: Headline, description: AnyDescription, notes: list[str]) -> Panel:
    """Returns the table of all the scores, with notes on how to read it."""
    target = description.target
    if target.classes:
        whose = "means over the classes" if target.positive is None else "the positive class's"
        notes = [*notes, f"F1, precision, recall, AUC and average precision are {whose}."]
    return replace(scores.table, note=" ".join(notes))


def _latest_scores(trained: Trained) -> list[Panel]:
    """Returns the table of scores on the latest rows, if there are any."""
    if not trained.latest:
        return []
    description = trained.model.description
    others = {"On held-out rows": description.scores["held_out"]} if trained.held_out else {}
    note = latest_note(trained.latest, trained)
    table = score_table(description, "latest", latest_title(trained.latest), others, note)
    return [replace(table, headings=["Score", "On the latest rows", *table.headings[2:]])]
