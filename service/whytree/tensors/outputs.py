"""Predicts a request's cells, and gives the predictions as output tensors."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from whytree.encoding.cells import Cells, RowCells
from whytree.errors import InputError, quoted
from whytree.results.predictions import Predictions
from whytree.serving.call import Call, FewRows
from whytree.serving.served_model import Part, ServedModel
from whytree.tensors.datatypes import NUMERIC, output_types
from whytree.tensors.strings import write_strings


class Outputs:
    """The outputs of one version of a model."""

    def __init__(self, served: ServedModel) -> None:
        self.types = output_types(served.description)
        self.class_elements = np.array(write_strings(served.description.target.keys), object)

    def check_names(self, names: Iterable[str]) -> None:
        """Raises InputError for a name that is no output."""
        for name in names:
            if name not in self.types:
                listed = ", ".join(self.types)
                raise InputError(f"There is no output {quoted(name)}. The outputs are {listed}.")

    def values(self, name: str, predictions: Predictions) -> np.ndarray:
        """Returns one output's elements for some rows, row after row."""
        if name == "prediction":
            return predictions.labels
        return predictions.probabilities.ravel() if name == "probabilities" else predictions.leaves

    def raw(self, name: str, predictions: Predictions) -> bytes:
        """Returns those elements in their binary form."""
        datatype = self.types[name].datatype
        if datatype == "BYTES":
            return b"".join(self.class_elements[predictions.outcomes].tolist())
        return self.values(name, predictions).astype(NUMERIC[datatype], copy=False).tobytes()


def is_quick(served: ServedModel, cells: Cells) -> bool:
    """Returns whether some cells may be predicted on the event loop."""
    return isinstance(cells, RowCells) or cells.row_count <= served.predict_rows.inline


def predict(served: ServedModel, cells: Cells, call: Call, body_bytes: int) -> list[Predictions]:
    """Returns the answers to a request's cells, in runs of rows."""
    if isinstance(cells, RowCells):
        return [served.predict([FewRows(cells.cells, call)])]
    parts = [
        Part(start, partial(cells.part, start, start + served.part_rows))
        for start in range(0, cells.row_count, served.part_rows)
    ]
    batches, _ = served.predict_in_parts(parts, call, body_bytes)
    return [predictions.without_rows() for predictions in batches]
