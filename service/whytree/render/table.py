"""Renders results as columns beside the rows that they answer."""

from typing import Any

import narwhals as nw

from whytree.encoding.frames import Frame
from whytree.model.description import ModelDescription
from whytree.results.explanations import Explainer
from whytree.results.predictions import Predictions

MODEL_COLUMN = "whytree_model"
CELLS_AT_ONCE = 4_000_000
EXPLAINED_BYTES_AT_ONCE = 2**25


class ResultColumns:
    """The columns of a scored table. With an explainer, they include the reasons and summary."""

    def __init__(
        self, description: ModelDescription, model_id: str, explainer: Explainer | None
    ) -> None:
        self._model_id = model_id
        self._target = description.target
        self._has_rules = description.has_rules
        self._has_codes = description.has_reason_codes
        self._explainer = explainer
        cells_per_row = len(description.features) + len(self._target.keys)
        self.rows_at_once = 1 + CELLS_AT_ONCE // cells_per_row
        if explainer:
            explained_rows = 1 + EXPLAINED_BYTES_AT_ONCE // explainer.row_bytes
            self.rows_at_once = min(self.rows_at_once, explained_rows)

    def add_to(self, frame: Frame, predictions: Predictions) -> Frame:
        """Returns the frame with the results after its own columns, whose names they never take."""
        added = self._columns(predictions, frame.implementation)
        while not added.keys().isdisjoint(frame.columns):
            added = {f"whytree_{name}": series for name, series in added.items()}
        model_column = MODEL_COLUMN
        while model_column in frame.columns:
            model_column = f"whytree_{model_column}"
        columns = [series.alias(name) for name, series in added.items()]
        return frame.with_columns(*columns, nw.lit(self._model_id, nw.String).alias(model_column))

    def _columns(self, predictions: Predictions, backend: Any) -> dict[str, nw.Series[Any]]:
        def series(values: Any, dtype: Any = None) -> nw.Series[Any]:
            return nw.new_series("", values, dtype, backend=backend)

        if self._target.classes:
            # Picking from a short series is much faster than converting each row's label.
            columns = {"prediction": series(list(self._target.classes))[predictions.outcomes]}
        else:
            columns = {"prediction": series(predictions.labels)}
        for key, values in zip(self._target.keys, predictions.probabilities.T, strict=True):
            columns[f"probability_{key}"] = series(values)
        if self._has_rules:
            columns["rule"] = series(predictions.leaves)
        if self._explainer:
            sentences = self._explainer.sentences(predictions)
            columns["reasons"] = series(sentences.reasons, nw.String)
            columns["summary"] = series(sentences.summaries, nw.String)
            if self._has_codes:
                columns["reason_codes"] = series(sentences.codes, nw.String)
        return columns
