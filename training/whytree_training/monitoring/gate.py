"""The checks that let a pipeline refuse a version."""

import math
from collections.abc import Sequence

from whytree.errors import WhytreeError, quoted
from whytree.model.description import Target
from whytree_training.monitoring.comparison import Comparison
from whytree_training.monitoring.evaluation import Evaluation
from whytree_training.scores import LOWER_IS_BETTER
from whytree_training.scores.metrics import CLASSIFICATION_METRICS, REGRESSION_METRICS

ROUNDING = 1e-12  # relative; scores this near are equal


class Gate:
    """The scores that a version must reach. Its options are checked before any row is read."""

    def __init__(
        self, target: Target, required: Sequence[str], fail_if_worse: bool, metric: str | None
    ) -> None:
        """`required` has items such as "auc=0.8". `metric` is the one for `fail_if_worse`."""
        if metric and not fail_if_worse:
            raise WhytreeError("--metric names the score for --fail-if-worse. Add that option.")
        self._target = target
        self._required = [self._read_requirement(text) for text in required]
        self._compared = None
        if fail_if_worse:
            self._compared = self._checked_metric(metric or _default_metric(target))

    def failures(self, evaluation: Evaluation) -> list[str]:
        """Returns a line for each check that fails. A score that is not defined fails too."""
        limits = [(metric, limit, "the required") for metric, limit in self._required]
        if self._compared and evaluation.against:
            limits.append(_limit_from(evaluation.against, self._compared))

        failures = []
        for metric, limit, whose in limits:
            score = evaluation.scores.get(metric)
            if score is None or math.isnan(limit):
                failures.append(f"{metric} cannot be measured on these rows.")
            elif _is_worse(metric, score, limit):
                digits = _digits_to_tell_apart(score, limit)
                failures.append(
                    f"{metric} is {score:.{digits}g}, worse than {whose} {limit:.{digits}g}."
                )
        return failures

    def _read_requirement(self, text: str) -> tuple[str, float]:
        """Returns the metric and the limit of a --require."""
        metric, _, number = text.partition("=")
        try:
            limit = float(number)
        except ValueError:
            limit = math.nan
        if not math.isfinite(limit):
            raise WhytreeError(
                f"--require takes a score and a number, such as auc=0.8; got {quoted(text)}."
            )
        return self._checked_metric(metric.strip()), limit

    def _checked_metric(self, metric: str) -> str:
        """Returns the metric, or raises if an evaluation of this model does not have it."""
        metrics = CLASSIFICATION_METRICS if self._target.classes else REGRESSION_METRICS
        names = [name for name in metrics if name != "cost"]  # a model's file has no costs
        if metric not in names:
            raise WhytreeError(
                f"{quoted(metric)} is not a score of this model. Use one of {', '.join(names)}."
            )
        return metric


def _limit_from(other: Comparison, metric: str) -> tuple[str, float, str]:
    """Returns the other version's score as a limit, which is NaN if it has no such score."""
    return metric, other.scores.get(metric, math.nan), f"{other.model}'s"


def _default_metric(target: Target) -> str:
    """Returns the score that versions are compared by, unless the user names one."""
    if not target.classes:
        return "r2"
    return "auc" if len(target.classes) == 2 else "accuracy"


def _is_worse(metric: str, score: float, limit: float) -> bool:
    """Returns whether a score is on the wrong side of a limit."""
    if math.isclose(score, limit, rel_tol=ROUNDING):
        return False
    return score > limit if metric in LOWER_IS_BETTER else score < limit


def _digits_to_tell_apart(score: float, limit: float) -> int:
    """Returns how many digits, at least four, make two different numbers look different."""
    digits = 4
    while f"{score:.{digits}g}" == f"{limit:.{digits}g}":
        digits += 1
    return digits
