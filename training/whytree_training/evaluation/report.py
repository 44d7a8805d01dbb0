"""Renders report.html: one self-contained page about one model."""

from typing import Any

import numpy as np

from whytree.model.columns import Indexes
from whytree.model.description import TreeDescription
from whytree.model.ensemble import SCALES, AnyDescription
from whytree.model.tree import WITHHELD
from whytree.render.rules.picture import as_svg
from whytree.render.rules.text import as_text
from whytree.templates import render
from whytree_training.evaluation.baselines import constant_answers, linear_answers
from whytree_training.evaluation.permutation import permutation_importance, permutation_metric
from whytree_training.evaluation.plots import predicted_against_actual
from whytree_training.evaluation.protected import format_result, protected_results
from whytree_training.evaluation.summary import (
    SAMPLE_WARNING,
    latest_note,
    latest_title,
    positive_notes,
    result_names,
    scoring_notes,
)
from whytree_training.publish.ensemble_facts import SampleFacts
from whytree_training.publish.trained import Trained
from whytree_training.scores import METRIC_TITLES, RESULT_TITLES, Answers, scores

MOST_DRAWN_LEAVES = 600
MOST_LISTED_RULES = 5_000
MOST_CLASSES_IN_CONFUSION_MATRIX = 60


def training_report(trained: Trained, notices: list[str]) -> bytes:
    """Returns the full report, scored on the held-out rows or else on the training rows."""
    description = trained.model.description
    class_count = len(description.target.classes)
    scored = trained.held_out or trained.training
    evaluation: dict[str, Any] = {
        "scored_rows": len(scored.data.y),
        "scoring_notes": scoring_notes(trained),
        "baselines": {
            "Linear model": scores(linear_answers(trained, scored)),
            "Constant": scores(constant_answers(trained, scored)),
        },
        "groups": protected_results(scored),
        "permutation": permutation_importance(trained, scored),
        "permutation_metric": permutation_metric(description.target),
    }
    if trained.latest:
        evaluation["latest_title"] = latest_title(trained.latest)
        evaluation["latest_note"] = latest_note(trained.latest, trained.options)
    if not class_count:
        rows = _rows_to_plot(trained)
        if len(rows):
            actual = scored.data.y[rows]
            evaluation["scatter"] = predicted_against_actual(actual, scored.predicted[rows])
    elif class_count <= MOST_CLASSES_IN_CONFUSION_MATRIX:
        evaluation["confusion"] = _confusion(scored.answers)
    return model_report(description, notices, **evaluation)


def imported_report(facts: SampleFacts, notices: list[str]) -> bytes:
    """Returns an imported model's report, with its scores if the sample had the target."""
    answers = facts.answers
    if answers is None:
        return model_report(facts.description, notices)
    evaluation: dict[str, Any] = {
        "scored_rows": len(answers.y),
        "scoring_notes": positive_notes(facts.description.target),
        "sample_warning": SAMPLE_WARNING,
    }
    if 0 < answers.class_count <= MOST_CLASSES_IN_CONFUSION_MATRIX:
        evaluation["confusion"] = _confusion(answers)
    return model_report(facts.description, notices, **evaluation)


def model_report(description: AnyDescription, notices: list[str], **evaluation: Any) -> bytes:
    """Returns the report of a model alone. `evaluation` adds the sections that need rows."""
    if isinstance(description, TreeDescription):
        rules_fit_on_page = len(description.tree.leaves) <= MOST_LISTED_RULES
        evaluation["rules"] = as_text(description) if rules_fit_on_page else None
        evaluation["picture"] = as_svg(description, most_leaves=MOST_DRAWN_LEAVES)
    else:
        evaluation["scale"] = SCALES[description.ensemble.link]
    page = render(
        "report.html",
        package="whytree_training",
        description=description,
        notices=notices,
        metric_titles=METRIC_TITLES,
        result_titles=RESULT_TITLES,
        result_names=result_names,
        format_result=format_result,
        **evaluation,
    )
    return page.encode()


def _confusion(answers: Answers) -> list[list[int]]:
    """Returns the counts of rows by true class, then by predicted class."""
    counts = np.zeros((answers.class_count, answers.class_count), int)
    np.add.at(counts, (answers.true_classes, answers.predicted_classes), 1)
    return [row.tolist() for row in counts]


def _rows_to_plot(trained: Trained) -> Indexes:
    """Returns the scored rows, less the training rows of leaves whose statistics are withheld."""
    if trained.held_out:
        return np.arange(len(trained.held_out.predicted))
    description = trained.model.description
    if not isinstance(description, TreeDescription):  # the plot would show training rows' targets
        return np.arange(0)
    tree = description.tree
    leaves = [tree.nodes[number] for number in tree.leaves]
    withheld_estimates = [leaf.value[0] for leaf in leaves if leaf.impurity == WITHHELD]
    return np.flatnonzero(~np.isin(trained.training.predicted, withheld_estimates))
