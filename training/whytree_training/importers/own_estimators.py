"""Converts a fitted `TreeClassifier` or `TreeRegressor`, which already holds a whytree model."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from whytree.errors import WhytreeError
from whytree.model.description import TreeDescription
from whytree_training.estimators.base import TreeEstimator
from whytree_training.importers.scikit_learn.parts import Parts
from whytree_training.publish.check import checked_file


def find_own_estimator(parts: Parts) -> TreeEstimator | None:
    """Returns the whytree estimator that these parts end in, and raises if anything changes it."""
    estimator = parts.estimator
    if not isinstance(estimator, TreeEstimator):
        return None
    kind = type(estimator).__name__
    if parts.steps:
        name, step = parts.steps[0]
        raise WhytreeError(
            f'Cannot reproduce the step "{name}" ({type(step).__name__}) before a {kind}. '
            "Fit the tree on the columns as they are: "
            "it takes categories, text and blanks, and needs no scaling."
        )
    if parts.cut_off:
        refuse_settings(estimator, {"threshold": parts.cut_off.threshold})
    return estimator


def refuse_settings(estimator: TreeEstimator, settings: dict[str, Any]) -> None:
    """Raises if any is given: the estimator's tree and scores already rest on its own."""
    for name, value in settings.items():
        if value is not None:
            raise WhytreeError(
                f"A {type(estimator).__name__} is exported as it was fitted. "
                f"Give `{name}` to the estimator instead, and fit it again."
            )


def convert_own_estimator(
    estimator: TreeEstimator, sample: Any, name: str, target: str | None
) -> tuple[bytes, TreeDescription]:
    """Returns the file and the description of the estimator's model, under these names."""
    if not hasattr(estimator, "model_"):
        raise WhytreeError(f"The {type(estimator).__name__} is not fitted.")
    try:
        expected_leaves = estimator.apply(sample)
    except (ValueError, TypeError) as error:
        raise WhytreeError(f"The estimator does not take the sample: {error}") from None

    assert isinstance(estimator.model_.description, TreeDescription)
    description = replace(estimator.model_.description, name=name)
    if target:
        description = replace(description, target=replace(description.target, name=target))
    file, model = checked_file(description, checks=[])  # `fit` has checked this same graph
    if not np.array_equal(model.predict(estimator.as_model_input(sample)).leaves, expected_leaves):
        raise WhytreeError(
            "The exported model puts a row of the sample in another leaf than the estimator, "
            "so nothing was published."
        )
    return file, description
