"""One version of a model as the service runs it: within limits, and observed."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from whytree.encoding.cells import Cells, RowCells, rows_counted_from
from whytree.errors import LimitError
from whytree.inference.model import Model
from whytree.render.sizes import longest_prediction
from whytree.results.explanations import Explainer
from whytree.results.predictions import Predictions
from whytree.serving.call import Call, FewRows, RequestOptions
from whytree.serving.decision_log.lines import LineWriter
from whytree.serving.limits import (
    CHUNK_BYTES,
    INLINE_SECONDS,
    MAX_CELLS,
    MAX_ROWS,
    PART_CELLS,
    PART_SECONDS,
    STREAMING_BYTES,
    TURN_SECONDS,
)
from whytree.serving.metrics import Metrics, ModelMetrics

_Adapter = TypeVar("_Adapter")
_CELL_SECONDS = 2e-7  # to read one
_FLOAT_BYTES = 8
_DECODED_GROWTH = 8  # a short cell takes this many times its JSON as a Python object


class RowLimits(NamedTuple):
    """How many rows' answers fit a chunk, and how many may be made on the event loop."""

    chunk: int
    inline: int


class Part(NamedTuple):
    """A run of a request's rows, which can be read more than once."""

    first_row: int
    read: Callable[[], Cells]


class ServedModel:
    """A model under its name and version. Every door of the service predicts through here."""

    def __init__(self, model: Model, name: str, version: int, metrics: Metrics) -> None:
        self.model = model
        self.description = model.description
        self.name = name
        self.version = version
        self.metrics = ModelMetrics(metrics, model.description, name, version)
        self._lines = LineWriter(model, name, version)

        cells_per_row = max(model.encoder.width, len(self.description.target.classes))
        self._cells_seconds = _CELL_SECONDS * cells_per_row
        self.max_rows = min(MAX_ROWS, MAX_CELLS // cells_per_row)
        rows_in_time = int(PART_SECONDS / (model.predictor.row_seconds + _CELL_SECONDS))
        self.part_rows = max(1, min(PART_CELLS // model.encoder.width, rows_in_time))
        self._most_kept_parts = max(1, rows_in_time // self.part_rows)
        row_bytes = longest_prediction(self.description)
        self.predict_rows = self._row_limits(row_bytes, model.predictor.row_seconds)
        model.predictor.warm_up()
        self._adapters: Callable[[Any], Any] = cache(lambda make: make(self))

    def adapter(self, make: Callable[["ServedModel"], _Adapter]) -> _Adapter:
        """Returns what a door keeps for this version, such as its decoder, making it once."""
        return self._adapters(make)  # type: ignore[no-any-return]

    def explain_rows(self, explainer: Explainer) -> RowLimits:
        """Returns the row limits for one way of explaining."""
        limits = self._row_limits(explainer.row_bytes, explainer.row_seconds)
        return limits._replace(inline=0) if explainer.may_block else limits

    def predict(self, requests: Sequence[FewRows]) -> Predictions:
        """Predicts the rows of some small requests that have the same options, all at once."""
        cells: list[Any] = []  # a copy, since encoding overwrites it
        for request in requests:
            cells += request.cells
        call = requests[0].call
        predictions = self.model.predict(RowCells(cells), strict=call.options.strict)
        if call.log:
            call.log.write([self._lines.small(requests, predictions)])
        self.metrics.note_rows(predictions)
        return predictions

    def predict_in_parts(
        self, parts: Sequence[Part], call: Call, body_bytes: int
    ) -> tuple[Iterator[Predictions], int]:
        """Returns each part's predictions, and the memory held until they have been taken.

        Every part is checked first, so that a refusal comes before any of the answer. Encoded rows
        can be far larger than their request, so those past an allowance are encoded again later.
        So are those that would take long to predict, and other requests get turns between them.
        """
        options = call.options
        allowance = _FLOAT_BYTES * PART_CELLS + 2 * body_bytes
        kept: deque[Predictions] = deque()
        put_off: list[Part] = []
        kept_bytes = 0
        largest_bytes = 0
        for part in parts[: self._most_kept_parts]:
            predictions = self._predict_part(part, options)
            size = predictions.nbytes
            largest_bytes = max(largest_bytes, size)
            if not kept or (not put_off and kept_bytes + size <= allowance):
                kept.append(predictions)
                kept_bytes += size
            else:
                put_off.append(part)
        for part in parts[self._most_kept_parts :]:
            with rows_counted_from(part.first_row):
                self.model.encoder.encode(part.read(), options.strict)
            put_off.append(part)
        if call.log:
            later = (self._predict_part(part, options) for part in put_off)
            cells = (part.read() for part in parts)
            call.log.write(self._lines.large(call, cells, chain(kept, later)))
        held_bytes = max(kept_bytes, largest_bytes) + (body_bytes if put_off else 0)
        return self._in_order(kept, put_off, options), held_bytes

    def planned_bytes(self, body_bytes: int, rows: int) -> int:
        """Returns the most memory that working on a request can take."""
        encoded_rows = min(rows, 2 * self.part_rows)
        matrix_bytes = _FLOAT_BYTES * encoded_rows * self.model.encoder.width
        return _DECODED_GROWTH * body_bytes + matrix_bytes + STREAMING_BYTES

    def _row_limits(self, row_bytes: int, row_seconds: float) -> RowLimits:
        row_seconds += self._cells_seconds
        chunk = max(1, min(CHUNK_BYTES // row_bytes, int(TURN_SECONDS / row_seconds)))
        return RowLimits(chunk, min(chunk, int(INLINE_SECONDS / row_seconds)))

    def _in_order(
        self, kept: deque[Predictions], put_off: list[Part], options: RequestOptions
    ) -> Iterator[Predictions]:
        """Yields the kept predictions, letting go of each, and then those that were put off."""
        while kept or put_off:
            predictions = kept.popleft() if kept else self._predict_part(put_off.pop(0), options)
            self.metrics.note_rows(predictions)
            yield predictions

    def _predict_part(self, part: Part, options: RequestOptions) -> Predictions:
        with rows_counted_from(part.first_row):
            predictions = self.model.predict(part.read(), strict=options.strict)
        return predictions if options.explain else predictions.without_words()


def too_many_rows(limit: int) -> LimitError:
    """Returns the error for a request past a model's row limit."""
    return LimitError(
        f"A request to this model may have at most {limit:,} rows. Send them in several."
    )
