"""Each column's exact share of a row's answer, for an ensemble or for one tree."""

from importlib.util import find_spec

import numpy as np

from whytree.errors import MissingExtraError, how_to_install
from whytree.model.binary_tree import as_ensemble
from whytree.model.ensemble import SCALES, AnyDescription, EnsembleDescription
from whytree.results.predictions import Predictions
from whytree.results.types import Contributions


class Contributor:
    """Works out TreeSHAP values in the user's columns, for the class that they should speak of."""

    def __init__(self, description: AnyDescription) -> None:
        if not find_spec("numba"):
            remedy = how_to_install("ensembles")
            raise MissingExtraError(f"Contributions need the ensembles extra. {remedy}")
        from whytree.explain.shap.tree_shap import TreeShap  # Numba takes 110 MB

        if isinstance(description, EnsembleDescription):
            ensemble = description.ensemble
        else:
            ensemble = as_ensemble(description)
        self._target = description.target
        self._ensemble = ensemble
        feature_columns = [name for name, _ in description.features]
        tested = {feature_columns[feature] for feature in np.unique(ensemble.trees.features)}
        self.columns = [name for name in description.by_name if name in tested]
        places = {name: place for place, name in enumerate(self.columns)}
        players = np.array([places.get(name, 0) for name in feature_columns], np.intp)
        self._shap = TreeShap(ensemble.trees, len(ensemble.base), players, len(self.columns))
        self._bases = self._shap.expected / ensemble.divisor + ensemble.base
        self.row_seconds = self._shap.row_seconds

    def arrays(self, predictions: Predictions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns each row's class that is explained, its base, and its value for each column."""
        explained = predictions.outcomes
        if self._target.positive is not None:
            explained = np.full_like(explained, self._target.positive)
        has_one_output = len(self._bases) == 1
        outputs = np.zeros_like(explained) if has_one_output else explained
        values = self._shap.values(predictions.rows.matrix, outputs) / self._ensemble.divisor
        bases = self._bases[outputs]
        if has_one_output and self._target.classes:  # that output is the second class's
            is_first = explained == 0
            whole = 1.0 if self._ensemble.link == "share" else 0.0
            values[is_first] = 0.0 - values[is_first]
            bases = np.where(is_first, whole - bases, bases)
        return explained, bases, values

    def describe(self, predictions: Predictions) -> list[Contributions]:
        """Returns each row's contributions."""
        classes = self._target.classes
        scale = SCALES[self._ensemble.link]
        rows = zip(*(array.tolist() for array in self.arrays(predictions)), strict=True)
        return [
            Contributions(
                of=classes[explained] if classes else None,
                scale=scale,
                base=base,
                values=dict(zip(self.columns, values, strict=True)),
            )
            for explained, base, values in rows
        ]
