"""Answers "can I ship this?": one score with its interval, beside the baselines' scores."""

import math
from typing import NamedTuple

import numpy as np

from whytree.model.description import ModelDescription
from whytree_training.evaluation.baselines import Baselines
from whytree_training.evaluation.panels import Panel
from whytree_training.evaluation.sampling import rows_used
from whytree_training.learners.cutoff import CLEAR_STANDARD_ERRORS
from whytree_training.scores import LOWER_IS_BETTER, METRIC_TITLES, Answers, scores
from whytree_training.scores.measure import Explained, Interval, Measure
from whytree_training.scores.metrics import METRICS
from whytree_training.wording import counted, figure

Scores = dict[str, float]

FEWEST_ROWS_FOR_VERDICT = 20  # or groups; with fewer, the standard error is itself a guess
ROUNDING_ERROR = 1e-12
R2_DECIMALS = 4


class Rival(NamedTuple):
    """A baseline's main score, and how the model stands to it."""

    name: str
    score: str
    verdict: str


class Headline(NamedTuple):
    """The model's main score, its rivals', and the table of all the scores."""

    title: str
    score: str
    interval: str
    rivals: list[Rival]
    notes: list[str]
    table: Panel


def headline(
    description: ModelDescription,
    part: str,
    row_count: int,
    baselines: Baselines,
    metric: str | None = None,
) -> Headline:
    """Returns the headline of a part's stored scores. `metric` is the user's, if they gave one."""
    kind = part.replace("_", "-")
    own = description.scores[part]
    intervals = description.intervals.get(part, {})
    metric = _main_metric(description, own, metric)
    others = {name: scores(answers) for name, answers in baselines.others.items()}
    columns = dict(others)
    notes = []

    if len(baselines.own.y) < row_count:
        on_sample = scores(baselines.own)
        columns = {"This model, on the baselines' sample": on_sample} | others
        used = rows_used(len(baselines.own.y), row_count, kind)
        notes.append(
            f"The baselines are scored on {used}, where this model has "
            f"{_score(metric, on_sample.get(metric))}."
        )
    if part == "held_out":
        columns["This model, on its training rows"] = description.scores["training"]

    rivals = []
    for rival, answers in baselines.others.items():
        # On its own training rows, a model that memorised would seem to be ahead.
        verdict = _verdict(metric, baselines.own, answers) if part == "held_out" else ""
        rivals.append(Rival(rival, _score(metric, others[rival].get(metric)), verdict))
    if any(rival.verdict == "level" for rival in rivals):
        notes.append("Level means that the difference, on the same rows, could be chance.")

    name = METRIC_TITLES[metric]
    rows = counted(row_count, f"{kind} row")
    direction = " (lower is better)" if metric in LOWER_IS_BETTER else ""
    return Headline(
        title=f"{name[0].upper()}{name[1:]} on {rows}{direction}",
        score=_score(metric, own.get(metric)),
        interval=_span(intervals[metric]) if metric in intervals else "",
        rivals=rivals,
        notes=notes + baselines.notes,
        table=score_table(description, part, f"Scores on {rows}", columns),
    )


def score_table(
    description: ModelDescription, part: str, title: str, others: dict[str, Scores], note: str = ""
) -> Panel:
    """Returns a part's scores with their intervals, and a column for each of the others."""
    intervals = description.intervals.get(part, {})
    lines = [
        [
            METRIC_TITLES[metric],
            _score(metric, score),
            _span(intervals.get(metric)),
            *(_score(metric, found.get(metric)) for found in others.values()),
        ]
        for metric, score in description.scores[part].items()
    ]
    return Panel(title, note, ["Score", "This model", "95% interval", *others], lines)


def _main_metric(description: ModelDescription, own: Scores, asked: str | None) -> str:
    """Returns the score to lead with. For two classes, accuracy would flatter a rare outcome."""
    if not description.target.classes:
        return asked or "r2"
    ranking = "auc" if len(description.target.classes) == 2 else None
    return next((name for name in (asked, "cost", ranking) if name and name in own), "accuracy")


def _verdict(metric: str, own: Answers, rival: Answers) -> str:
    """Words how the model stands to a rival, by the difference of their scores on the same rows."""
    measure = METRICS[metric]
    own_score = measure(own)
    rival_score = measure(rival)
    if own_score is None or rival_score is None:
        return ""
    differences = _influences(own_score) - _influences(rival_score)
    if own.groups is not None:
        differences = np.bincount(np.unique(own.groups, return_inverse=True)[1], differences)
    if len(differences) < FEWEST_ROWS_FOR_VERDICT:
        return ""
    lead = own_score.value - rival_score.value
    standard_error = np.linalg.norm(differences)
    is_equal = math.isclose(own_score.value, rival_score.value, abs_tol=ROUNDING_ERROR)
    if is_equal or abs(lead) <= CLEAR_STANDARD_ERRORS * standard_error:
        return "level"
    return "ahead" if (lead < 0) == (metric in LOWER_IS_BETTER) else "behind"


def _influences(measure: Measure) -> np.ndarray:
    """Returns how far each row moves a score, or for R² its opposite."""
    return (measure.unexplained if isinstance(measure, Explained) else measure).influences


def _score(metric: str, score: float | None) -> str:
    """Writes a score. A constant's R² is often a tiny number that means 0."""
    return figure(round(score, R2_DECIMALS) + 0.0 if score and metric == "r2" else score)


def _span(interval: Interval | None) -> str:
    """Writes an interval."""
    return " to ".join(map(figure, interval)) if interval else figure(None)
