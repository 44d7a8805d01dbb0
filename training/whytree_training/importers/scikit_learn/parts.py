"""Takes a fitted object apart: searches, cut-offs and pipelines around one final estimator."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline

from whytree.errors import WhytreeError

NamedSteps = list[tuple[str, Any]]


class CutOff(NamedTuple):
    """A class that is predicted from a probability."""

    positive: int  # its position among the classes
    threshold: float


@dataclass
class Parts:
    """What a fitted object does when it predicts."""

    estimator: Any
    name: str = "model"  # of the estimator's step
    steps: NamedSteps = field(default_factory=list)  # that come before it
    samplers: list[str] = field(default_factory=list)  # the kinds of step that act only in fitting
    cut_off: CutOff | None = None


def take_apart(fitted: Any) -> Parts:
    """Returns the final estimator, with all that surrounds it."""
    parts = Parts(fitted)
    while True:
        outer = parts.estimator
        if isinstance(outer, Pipeline):
            _add_steps(parts, outer.steps[:-1])
            parts.name, parts.estimator = outer.steps[-1]
        elif isinstance(outer, BaseSearchCV):
            parts.estimator = _fitted_attribute(outer, "best_estimator_")
        elif isinstance(outer, FixedThresholdClassifier | TunedThresholdClassifierCV):
            parts.cut_off = parts.cut_off or _cut_off(outer)
            parts.estimator = getattr(outer, "estimator_", outer.estimator)
        elif isinstance(outer, FrozenEstimator):
            parts.estimator = outer.estimator
        else:
            return parts


def _add_steps(parts: Parts, steps: NamedSteps) -> None:
    """Adds the steps that transform rows, and notes those that only resample them in fitting."""
    for name, step in steps:
        if hasattr(step, "fit_resample"):
            parts.samplers.append(type(step).__name__)
        elif step not in (None, "passthrough"):
            parts.steps.append((name, step))


def _cut_off(classifier: Any) -> CutOff:
    """Returns the cut-off of a FixedThresholdClassifier or a TunedThresholdClassifierCV."""
    if classifier.response_method == "decision_function":
        raise WhytreeError(
            f"Cannot reproduce a {type(classifier).__name__} that cuts the decision function. "
            'Fit it with response_method="predict_proba".'
        )
    if isinstance(classifier, FixedThresholdClassifier):
        threshold = 0.5 if classifier.threshold == "auto" else classifier.threshold
        label = classifier.pos_label
    else:
        threshold = _fitted_attribute(classifier, "best_threshold_")
        label = classifier._curve_scorer._get_pos_label()
    inner = getattr(classifier, "estimator_", classifier.estimator)
    classes = list(_fitted_attribute(inner, "classes_"))
    return CutOff(1 if label is None else classes.index(label), float(threshold))


def _fitted_attribute(estimator: Any, name: str) -> Any:
    """Returns an attribute that fitting sets."""
    if not hasattr(estimator, name):
        remedy = "Fit it with refit=True." if hasattr(estimator, "refit") else "Fit it first."
        raise WhytreeError(f"The {type(estimator).__name__} is not fitted. {remedy}")
    return getattr(estimator, name)
