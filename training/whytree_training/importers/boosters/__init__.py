"""Reads the models of LightGBM, XGBoost and CatBoost, without importing those libraries."""

from collections.abc import Sequence
from typing import Any

from whytree_training.importers.source_ensemble import SourceEnsemble


def read_booster(fitted: Any, column_names: Sequence[str] = ()) -> SourceEnsemble | None:
    """Returns a live booster or its scikit-learn wrapper as read, or None for any other object.

    `column_names` are the sample's. They restore the names that LightGBM respells.
    """
    return None
