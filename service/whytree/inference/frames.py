"""Scores a frame, a run of rows at a time so that memory follows the result."""

from collections.abc import Callable
from typing import Any, TypeVar

import narwhals as nw

from whytree.encoding.cells import Cells, rows_counted_from
from whytree.encoding.frames import as_frame, read_frame
from whytree.model.description import ModelDescription
from whytree.render.table import ResultColumns
from whytree.results.predictions import Predictions

_Frame = TypeVar("_Frame")


def predict_frame(
    native: _Frame,
    predict: Callable[[Cells], Predictions],
    description: ModelDescription,
    results: ResultColumns,
) -> _Frame:
    """Returns a copy of a library's frame with the results added."""
    frame = as_frame(native)
    scored = []
    for start in range(0, max(len(frame), 1), results.rows_at_once):
        part = frame[start : start + results.rows_at_once]
        with rows_counted_from(start):
            predictions = predict(read_frame(description.columns, part))
        scored.append(results.add_to(part, predictions))
    whole: Any = nw.concat(scored)
    return whole.to_native()  # type: ignore[no-any-return]
