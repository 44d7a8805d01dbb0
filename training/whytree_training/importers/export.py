"""Publishes a model that was fitted elsewhere: `whytree_training.export`."""

from pathlib import Path
from typing import Any, NamedTuple

from whytree.explain.language import Languages
from whytree.model.description import Label
from whytree.store import repository
from whytree_training.evaluation.report import imported_report
from whytree_training.evaluation.summary import imported_score_lines
from whytree_training.importers.boosters import read_booster
from whytree_training.importers.ensembles import convert_ensemble
from whytree_training.importers.own_estimators import (
    convert_own_estimator,
    find_own_estimator,
    refuse_settings,
)
from whytree_training.importers.scikit_learn.estimators import SINGLE_TREES, read_estimator
from whytree_training.importers.scikit_learn.parts import Parts, take_apart
from whytree_training.importers.scikit_learn.sample import Sample
from whytree_training.importers.scikit_learn.single_tree import convert_tree
from whytree_training.importers.source_ensemble import SourceEnsemble
from whytree_training.keywords import errors_with_keywords, log_notices, options_from_keywords
from whytree_training.progress import step
from whytree_training.publish.facts import SampleFacts
from whytree_training.publish.saving import SavedVersion, save_version


class Converted(NamedTuple):
    """A checked model that is not yet saved, and what its owner should know of it."""

    facts: SampleFacts
    notices: list[str]


@errors_with_keywords()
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
    """Publishes a fitted model as its next version, and returns the path of its model.onnx.

    The served model has those very trees, with conditions on the sample's own columns. Notices
    and scores go to the `whytree` logger at INFO level, and into the report.html beside the model.

    Args:
        pipeline: A fitted `TreeClassifier` or `TreeRegressor`; or a tree, forest or boosted model
            of scikit-learn, LightGBM, XGBoost or CatBoost, alone, in a pipeline or in a search.
        sample: The frame, matrix or records that it was fitted on, or rows like them.
        name: The model's name.
        models: The model folder.
        target: The predicted column. If the sample has it, the model is scored on it. Unless
            given, "target", or the name of the `y` of a `TreeClassifier` or `TreeRegressor`.
        promote: Whether to make this version live. A model's first version always is.
        positive: Of two classes, the one that a cut-off speaks of.
        threshold: Predict that class from this probability. Unless given, the model's own
            decisions are kept.
        config: A TOML file of labels, units, reason codes and limits.

    Raises:
        WhytreeError: If anything cannot be reproduced exactly.
    """
    repository.model_folder(Path(models), name)  # raises for a bad name, before the slow work
    settings = {"positive": positive, "threshold": threshold, "config": config}
    converted = convert(pipeline, sample, name, target, settings)
    saved = save(converted, Path(models), promote)
    log_notices(*converted.notices, *imported_score_lines(converted.facts))
    return saved.model_file


def convert(
    fitted: Any,
    rows: Any,
    name: str,
    target: str | None,
    settings: dict[str, Any],
    path: Path | None = None,
) -> Converted:
    """Returns what `export` takes, or a `SourceEnsemble`, as a checked model.

    `settings` are `positive`, `threshold` and `config`. `path` is the file of `rows`, if any.
    """
    parts = take_apart(fitted)
    own_estimator = find_own_estimator(parts)
    if own_estimator is not None:
        refuse_settings(own_estimator, settings)
        file, description = convert_own_estimator(own_estimator, rows, name, target)
        return Converted(SampleFacts(file, description, answers=None), [])

    options = options_from_keywords({"target": target or "target", **settings})
    sample = Sample(rows, path=path)
    converter = convert_tree if isinstance(parts.estimator, SINGLE_TREES) else convert_ensemble
    return Converted(*converter(parts, _read_source(parts, sample), sample, name, options))


def save(converted: Converted, models: Path, promote: bool) -> SavedVersion:
    """Saves a model and its report as its next version."""
    facts, notices = converted
    folder = repository.model_folder(models, facts.description.name)
    Languages(models).choose(facts.description.language)  # raises if it could not be served
    with step("Writing the report"):
        report = imported_report(facts, notices)
    return save_version(folder, facts.file, report, promote)


def _read_source(parts: Parts, sample: Sample) -> SourceEnsemble:
    """Returns the final estimator's trees, whichever library it is from."""
    if isinstance(parts.estimator, SourceEnsemble):
        return parts.estimator
    if parts.steps:  # the booster's features are not the sample's columns
        booster = read_booster(parts.estimator)
    else:
        booster = read_booster(parts.estimator, sample.names, sample.columns)
    return booster or read_estimator(parts.name, parts.estimator)
