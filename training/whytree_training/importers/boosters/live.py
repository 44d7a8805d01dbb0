"""Reads a booster that is in memory, by having it save itself in its library's format."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from whytree.errors import WhytreeError
from whytree_training.importers.boosters import catboost, lightgbm, shared, xgboost
from whytree_training.importers.source_ensemble import SourceEnsemble, unreal_rates_notice


def read_booster(
    fitted: Any, column_names: Sequence[str] = (), columns: Sequence[np.ndarray] = ()
) -> SourceEnsemble | None:
    """Returns a live booster or its scikit-learn wrapper as read, or None for any other object.

    The sample's `column_names` restore the names that LightGBM respells, and its `columns` show
    which of them were ordered categories.
    """
    ancestors = {(kind.__module__.split(".")[0], kind.__name__) for kind in type(fitted).__mro__}
    sample: dict[str, Any] = dict.fromkeys(column_names, ())
    sample.update(zip(column_names, columns, strict=False))
    if ("lightgbm", "Booster") in ancestors:
        return _read_lightgbm(fitted, sample)
    if ("lightgbm", "LGBMModel") in ancestors:
        _require_fitted(fitted, fitted.__sklearn_is_fitted__())
        return _as_wrapped(_read_lightgbm(fitted.booster_, sample), fitted)
    if ("xgboost", "Booster") in ancestors:
        return xgboost.read_xgboost(bytes(fitted.save_raw("ubj")), stop_at_best=False)
    if ("xgboost", "XGBModel") in ancestors:
        _require_fitted(fitted, fitted.__sklearn_is_fitted__())
        content = bytes(fitted.get_booster().save_raw("ubj"))
        missing = math.nan if fitted.missing is None else float(fitted.missing)
        return _as_wrapped(xgboost.read_xgboost(content, missing=missing), fitted)
    if ("catboost", "CatBoost") in ancestors:
        _require_fitted(fitted, fitted.is_fitted())
        return _read_catboost(fitted)
    return None


def _require_fitted(model: Any, is_fitted: bool) -> None:
    if not is_fitted:
        raise WhytreeError(f"The {type(model).__name__} is not fitted. Call its fit method first.")


def _read_lightgbm(booster: Any, sample: shared.SampleColumns) -> SourceEnsemble:
    """Returns a booster up to its best round, which is where its predictions stop too."""
    return lightgbm.read_lightgbm(booster.model_to_string().encode(), sample)


def _read_catboost(model: Any) -> SourceEnsemble:
    other_features = {  # some of these cannot even be saved as JSON
        "categorical": model.get_cat_feature_indices(),
        "text": model.get_text_feature_indices(),
        "embedding": model.get_embedding_feature_indices(),
    }
    for kind, features in other_features.items():
        if features:
            names = [model.feature_names_[feature] for feature in features]
            raise catboost.other_features_refusal(kind, names)
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json")
        return catboost.read_catboost(path.read_bytes())


def _as_wrapped(source: SourceEnsemble, wrapper: Any) -> SourceEnsemble:
    """Returns the model with what only its wrapper knows: its classes and their weights."""
    classes = tuple(np.asarray(getattr(wrapper, "classes_", ())).tolist())
    if len(classes) != source.class_count:
        raise shared.refusal(
            source.library,
            f"an objective that does not suit its {type(wrapper).__name__}",
            "Use a classifier for an objective of classes, and a regressor for one of numbers.",
        )
    if source.library == xgboost.LIBRARY:  # it takes only 0, 1, 2..., so the sample names them
        return source
    warnings = source.warnings
    if classes and wrapper.class_weight:
        warnings += (unreal_rates_notice("class_weight"),)
    return replace(source, classes=classes or None, warnings=warnings)
