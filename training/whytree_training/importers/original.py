"""Asks the model that is being imported for its own answers, to check ours against."""

import warnings
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe
from scipy.special import softmax

from whytree.encoding.cells import ColumnCells
from whytree.model.columns import Floats
from whytree_training.importers.boosters import catboost, xgboost
from whytree_training.importers.scikit_learn.probe import sample_refused
from whytree_training.importers.source_ensemble import SourceEnsemble
from whytree_training.publish.ensembles import ExpectedValues

TOLERANCE = 1e-6
FLOAT32_TOLERANCE = 5e-5  # XGBoost adds up its leaves in float32, and rounds at every tree


def expected_values(
    estimator: Any, source: SourceEnsemble, inputs: Any, cells: ColumnCells
) -> ExpectedValues:
    """Returns some rows with the estimator's answers. `inputs` are those rows as it takes them."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about the names of features
            values = _predict(estimator, source, _with_category_types(inputs, source))
    except Exception as error:  # each library has its own kinds of error
        raise sample_refused(error) from None
    values = values.reshape(cells.row_count, -1)
    if source.class_count == 2 and values.shape[1] == 1:
        values = np.hstack([1 - values, values])
    tolerance = FLOAT32_TOLERANCE if source.library == xgboost.LIBRARY else TOLERANCE
    scale = 1.0 if source.class_count else float(np.abs(values).max())
    return ExpectedValues(cells, values, tolerance, scale)


def _with_category_types(inputs: Any, source: SourceEnsemble) -> Any:
    """Returns a pandas frame with its texts as categories, without which boosters refuse it."""
    if not is_pandas_dataframe(inputs):
        return inputs
    names = [
        inputs.columns[feature]
        for feature, values in source.categories.items()
        if any(isinstance(value, str) for value in values)
    ]
    return inputs.astype(dict.fromkeys(names, "category"))


def _predict(estimator: Any, source: SourceEnsemble, inputs: Any) -> Floats:
    """Returns the probabilities or the numbers, by whichever method this library gives them."""
    if source.class_count and hasattr(estimator, "predict_proba"):
        values = estimator.predict_proba(inputs)
    elif source.library == catboost.LIBRARY:
        kinds = {"identity": "RawFormulaVal", "log": "Exponent"}
        values = estimator.predict(inputs, prediction_type=kinds.get(source.link, "Probability"))
    elif hasattr(estimator, "inplace_predict"):  # XGBoost's `predict` takes only its own matrix
        values = estimator.inplace_predict(inputs)
        if "multi:softmax" in estimator.save_config():  # which gives only the labels
            values = softmax(estimator.inplace_predict(inputs, predict_type="margin"), axis=1)
    else:
        values = estimator.predict(inputs)
    return np.asarray(values, float)
