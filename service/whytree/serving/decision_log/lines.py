"""Writes answered requests as lines of the log."""

import time
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from whytree.encoding.cells import Cells, FactorizedCells, RowCells, spell_infinity
from whytree.inference.model import Model
from whytree.model.columns import Floats
from whytree.results.predictions import Predictions
from whytree.serving.call import Call, FewRows
from whytree.serving.decision_log.entries import Decision, Entry, ExplainRequest

CELLS_AT_ONCE = 50_000
_EMPTY_ENDING = b'],"predictions":[]}'

_encoder = msgspec.json.Encoder()


class LineWriter:
    """Makes the lines for one version of a model."""

    def __init__(self, model: Model, name: str, version: int) -> None:
        self._model = model
        self._name = name
        self._version = version
        self._columns = list(model.description.by_name)

    def small(self, requests: Sequence[FewRows], predictions: Predictions) -> bytes:
        """Returns a line for each of some requests that were predicted together."""
        decisions = self._decisions(predictions)
        entries = []
        start = 0
        for request in requests:
            instances = self._instances(request.cells)
            stop = start + len(instances)
            entries.append(self._entry(request.call, instances, decisions[start:stop]))
            start = stop
        return _encoder.encode_lines(entries)

    def large(
        self, call: Call, parts: Iterable[Cells], batches: Iterable[Predictions]
    ) -> Iterator[bytes]:
        """Yields one request's line in pieces, since it can be far longer than the request."""
        yield _encoder.encode(self._entry(call, [], [])).removesuffix(_EMPTY_ENDING)
        yield from _list_items(self._instances(run) for part in parts for run in self._runs(part))
        yield b'],"predictions":['
        yield from _list_items(map(self._decisions, batches))
        yield b"]}\n"

    def _entry(
        self, call: Call, instances: list[dict[str, Any]], decisions: list[Decision]
    ) -> Entry:
        options = call.options
        return Entry(
            id=call.id.decode(errors="replace"),
            inference_id=call.inference_id,
            time=_now(),
            model=self._name,
            version=self._version,
            sha256=self._model.sha256,
            explain=ExplainRequest(options.language, *options.extras) if options.explain else None,
            instances=instances,
            predictions=decisions,
        )

    def _instances(self, cells: list[Any]) -> list[dict[str, Any]]:
        """Returns rows that are laid end to end as records."""
        columns = self._columns
        starts = range(0, len(cells), len(columns))
        return [dict(zip(columns, cells[at : at + len(columns)], strict=True)) for at in starts]

    def _decisions(self, predictions: Predictions) -> list[Decision]:
        labels = predictions.labels.tolist()
        if not self._model.description.has_rules:
            return list(map(Decision, labels))
        return list(map(Decision, labels, predictions.leaves.tolist()))

    def _runs(self, cells: Cells) -> Iterator[list[Any]]:
        """Yields a part's cells in short runs of rows, each laid row after row."""
        width = len(self._columns)
        rows = 1 + CELLS_AT_ONCE // width
        if isinstance(cells, RowCells):
            for start in range(0, len(cells.cells), rows * width):
                yield cells.cells[start : start + rows * width]
            return
        for start in range(0, cells.row_count, rows):
            columns = map(_column_cells, cells.part(start, start + rows).columns)
            yield [cell for row in zip(*columns, strict=True) for cell in row]


def _column_cells(column: Floats | FactorizedCells) -> list[Any]:
    """Returns each row's cell. An array has no infinity."""
    if not isinstance(column, FactorizedCells):
        return list(column.tolist())
    return FactorizedCells(list(map(spell_infinity, column.distinct)), column.positions).cells()


def _list_items(runs: Iterable[list[Any]]) -> Iterator[bytes]:
    """Yields the inside of a JSON array that has every run's items."""
    separator = b""
    for run in filter(None, runs):
        yield separator + _encoder.encode(run)[1:-1]
        separator = b","


def _now() -> str:
    """Returns the time in UTC, to the millisecond."""
    second, milliseconds = divmod(time.time_ns() // 1_000_000, 1_000)
    return f"{_whole_second(second)}.{milliseconds:03}Z"


@lru_cache(1)
def _whole_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
