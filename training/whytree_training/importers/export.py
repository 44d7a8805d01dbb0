"""Publishes a model that was fitted in Python: `whytree_training.export`."""

from pathlib import Path
from typing import Any

from whytree.explain.language import Languages
from whytree.model.description import Label
from whytree.store import repository
from whytree_training.evaluation.report import model_report
from whytree_training.importers.own_estimators import (
    convert_own_estimator,
    find_own_estimator,
    refuse_settings,
)
from whytree_training.importers.scikit_learn.pipeline import convert_pipeline
from whytree_training.keywords import options_from_keywords


def export(
    pipeline: Any,
    sample: Any,
    *,
    name: str,
    models: str | Path = "models",
    target: str | None = None,
    promote: bool = False,
    positive: Label | None = None,
    threshold: float | None = None,
    config: str | Path | None = None,
) -> Path:
    """Publishes a fitted tree as a model's next version, and returns the path of its model.onnx.

    The served model is that very tree, with conditions on the sample's own columns.

    Args:
        pipeline: A fitted `TreeClassifier` or `TreeRegressor`; or a scikit-learn tree, alone or
            at the end of a pipeline.
        sample: The frame, matrix or records that it was fitted on.
        name: The model's name.
        models: The model folder.
        target: What to call the predicted column. Unless given, "target", or the name of the `y`
            that a `TreeClassifier` or `TreeRegressor` was fitted on.
        promote: Whether to make this version live. A model's first version always is.
        positive: Of a scikit-learn tree's two classes, the one that a cut-off speaks of.
        threshold: Predict that class from this probability. Unless given, the tree's own
            decisions are kept.
        config: A TOML file of labels, units, reason codes and limits, for a scikit-learn tree.

    Raises:
        WhytreeError: If anything cannot be reproduced exactly.
    """
    folder = repository.model_folder(Path(models), name)
    estimator = find_own_estimator(pipeline)
    settings = {"positive": positive, "threshold": threshold, "config": config}
    if estimator is None:
        options = options_from_keywords({"target": target or "target", **settings})
        file, description = convert_pipeline(pipeline, sample, name, options)
    else:
        refuse_settings(estimator, settings)
        file, description = convert_own_estimator(estimator, sample, name, target)
    Languages(Path(models)).choose(description.language)  # raises if it could not be served
    files = {repository.MODEL_FILE: file, "report.html": model_report(description, [])}
    version = repository.publish(folder, files)
    if promote:
        repository.promote(folder, version)
    return repository.version_file(folder, version)
