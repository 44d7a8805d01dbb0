"""Trains a model on a dataset: encodes it, fits it, scores it and makes the checked file."""

from dataclasses import dataclass
from typing import NamedTuple

import msgspec.structs
import numpy as np

from whytree.errors import quoted
from whytree.inference.model import Model
from whytree.model.columns import DateColumn, Floats
from whytree.model.description import Target, TreeDescription
from whytree.model.ensemble import AnyDescription
from whytree.model.values import as_text
from whytree_training.dataset.dataset import MIN_ROWS_TO_HOLD_OUT, Dataset
from whytree_training.dataset.features import Features
from whytree_training.dataset.splitting import held_out_share
from whytree_training.learners.cutoff import LIKELIER_CLASS
from whytree_training.learners.ensembles.fitting import TooFewRowsError
from whytree_training.learners.fit import chooses_cutoff, fit
from whytree_training.learners.objective import Objective
from whytree_training.options import DEFAULT_HOLDOUT, Options
from whytree_training.progress import step
from whytree_training.publish.check import (
    CHECKING_STEP,
    ExpectedLeaves,
    check_reading,
    checked_file,
)
from whytree_training.publish.facts import with_row_facts
from whytree_training.publish.importance import impurity_importance
from whytree_training.publish.learned import Learned
from whytree_training.publish.provenance import given_options, provenance
from whytree_training.publish.scoring import model_answers, with_description, with_scores
from whytree_training.publish.trained_ensemble import learn_ensemble
from whytree_training.publish.tree import as_tree, without_untested_words
from whytree_training.scores import Answers


@dataclass(frozen=True)
class ScoredRows:
    """The training rows or the held-out rows, with their features and the model's answers."""

    data: Dataset
    x: Features
    answers: Answers

    @property
    def predicted(self) -> Floats:
        """Each row's class, as a position, or its estimate."""
        return self.answers.predicted


class LatestRows(NamedTuple):
    """The latest rows by a date, as answered by a model that was trained on the earlier ones."""

    column: str
    start: str  # the first of their dates
    answers: Answers


@dataclass(frozen=True)
class Trained:
    """A checked model file, with the rows that it was trained and scored on."""

    file: bytes
    model: Model
    options: Options
    objective: Objective  # as the user asked for it
    decision_rule: Objective  # as training settled it
    notices: list[str]  # the learner's
    training: ScoredRows
    held_out: ScoredRows | None
    is_tested_apart: bool  # the held-out rows are another table's
    latest: LatestRows | None

    @property
    def reweighted(self) -> bool:
        """Whether rare classes are favoured, for the sake of the metric."""
        return self.decision_rule.costs is not self.objective.costs


def train_model(
    data: Dataset,
    options: Options,
    name: str,
    test: Dataset | None = None,
    score_latest: bool = False,
) -> Trained:
    """Fits a tree or an ensemble, and returns it as a checked model. Nothing is written to disk.

    It is scored on `test`, or else on held-out rows. With `score_latest`, a model that tests a
    date is also scored on the latest rows, unless they are the held-out ones already.
    """
    origin = provenance(data.path, len(data.y), given_options(options))
    objective = Objective.of(data, options.metric)
    training, held_out = data.hold_out(0 if test else options.held_out_share, options.seed)
    learned = _learn(training, objective, options, name, held_out)
    check_reading(learned.model, data.originals)
    description = with_row_facts(learned.model, training.cells, training.weights)

    parts = {"training": ScoredRows(training, learned.x, model_answers(learned.model, training))}
    scored = test or held_out
    if scored:
        x = learned.encoder.transform(scored.cells)
        parts["held_out"] = ScoredRows(scored, x, model_answers(learned.model, scored))
    answers = {part: rows.answers for part, rows in parts.items()}
    latest = None
    if score_latest and data.times is None:
        latest = _score_latest(data, description, objective, options)
    if latest:
        answers["latest"] = latest.answers

    description = msgspec.structs.replace(
        with_scores(description, answers), protected=tuple(data.protected), provenance=origin
    )
    file = with_description(learned.file, description)
    return Trained(
        file=file,
        model=Model(file),
        options=options,
        objective=objective,
        decision_rule=learned.decision_rule,
        notices=learned.notices,
        training=parts["training"],
        held_out=parts.get("held_out"),
        is_tested_apart=test is not None,
        latest=latest,
    )


def _learn(
    data: Dataset, objective: Objective, options: Options, name: str, also_checked: Dataset | None
) -> Learned:
    """Returns a checked model of the kind that the options name."""
    learn = learn_ensemble if options.is_ensemble else _learn_tree
    return learn(data, objective, options, name, also_checked)


def _learn_tree(
    data: Dataset, objective: Objective, options: Options, name: str, also_checked: Dataset | None
) -> Learned:
    """Fits a tree to all these rows, and checks that its file answers as it does."""
    encoder, x = data.encode(options)
    fitted = fit(x, data.y, objective, options, encoder.decimals)
    tree = as_tree(fitted.root, encoder.described_columns, fitted.objective)
    target = msgspec.structs.replace(
        data.target, threshold=fitted.threshold, coverage=fitted.coverage
    )
    description = TreeDescription(
        name=name,
        target=target,
        columns=without_untested_words(encoder.described_columns, tree),
        tree=tree,
        algorithm=fitted.algorithm,
        language=data.language,
        importance=impurity_importance(data.columns, tree),
    )
    checks = [ExpectedLeaves(data.cells, fitted.root.apply(x))]
    if also_checked:
        leaves = fitted.root.apply(encoder.transform(also_checked.cells))
        checks.append(ExpectedLeaves(also_checked.cells, leaves))
    with step(CHECKING_STEP):
        file, model = checked_file(description, checks)
    notices = []
    if chooses_cutoff(options, objective) and target.threshold != LIKELIER_CLASS:
        notices.append(_cutoff_notice(target))
    return Learned(file, model, fitted.objective, notices, encoder, x)


def _cutoff_notice(target: Target) -> str:
    """Returns why `auto` does not simply predict the likelier class."""
    assert target.positive is not None
    positive = quoted(target.keys[target.positive])
    return (
        f"Predicting the likelier class would find under a quarter of the rows whose {target.name} "
        f"is {positive}. So {positive} is predicted from a probability of {target.threshold:g}, "
        "the cut-off with the best cross-validated F1. --threshold sets another."
    )


def _score_latest(
    data: Dataset, description: AnyDescription, objective: Objective, options: Options
) -> LatestRows | None:
    """Trains again without the latest rows by the model's main date, and answers for those."""
    column = _main_date(description)
    if column is None:
        return None
    dates = data.cells[description.columns.index(column)]
    assert isinstance(dates, np.ndarray)
    dated_rows = np.flatnonzero(~np.isnan(dates))
    dates = dates[dated_rows]
    if len(dates) < MIN_ROWS_TO_HOLD_OUT or dates.min() == dates.max():
        return None
    is_latest = held_out_share(data.y[dated_rows], False, DEFAULT_HOLDOUT, 0, times=dates)
    earlier_rows = data.take(dated_rows[~is_latest])
    try:
        with step("Training again without the latest rows, to score on those"):
            earlier = _learn(earlier_rows, objective, options, description.name, None)
    except TooFewRowsError:
        return None
    answers = model_answers(earlier.model, data.take(dated_rows[is_latest]))
    start = as_text(column.write(float(dates[is_latest].min())))
    return LatestRows(column.name, f"{start} UTC" if column.zoned else start, answers)


def _main_date(description: AnyDescription) -> DateColumn | None:
    """Returns the most important of the date columns that the model tests, if it tests any."""
    if isinstance(description, TreeDescription):
        tested = {condition.column for condition in description.tree.conditions()}
    else:
        tested = set(description.tested_columns)
    dates = [
        column
        for column in description.columns
        if isinstance(column, DateColumn) and column.name in tested
    ]
    return max(dates, key=lambda column: description.importance[column.name], default=None)
