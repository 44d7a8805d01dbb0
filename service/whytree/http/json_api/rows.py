"""Answers `predict` and `explain`: rows as JSON in, results as JSON out."""

from collections.abc import Iterator
from functools import lru_cache, partial

from msgspec.json import encode

from whytree.encoding.cells import RowCells
from whytree.http.json_api.instances import InstanceReader, most_rows
from whytree.http.transport.answer import Answer
from whytree.http.transport.request import RowsRequest
from whytree.http.transport.responses import Stream
from whytree.results.predictions import Predictions
from whytree.serving.batching import TickBatcher
from whytree.serving.limits import INLINE_BODY
from whytree.serving.served_model import RequestOptions, ServedModel

_EMPTY_ROW = len(b"{},")
_SHORTEST_CELL = len(b'"x":0')


async def answer_json(request: RowsRequest) -> bytes | Stream:
    """Answers a small request at once, with the others of its tick, and streams a large one."""
    door = request.served.adapter(JsonDoor).answerer(request.options)
    body = request.body
    if not door.is_light(body):
        return await request.answer_off_loop(partial(door.answer, body), most_rows(body))

    rows = door.reader.read(body)
    texts = door.answer_rows(rows) if request.is_alone else await door.batcher.answer(rows)
    texts = texts or [b""]
    # Adding the envelope to the end rows spares a copy of the whole.
    texts[0] = door.opening + texts[0]
    texts[-1] += b"]}"
    return b",".join(texts)


class JsonDoor:
    """What the JSON routes keep for one version of a model."""

    def __init__(self, served: ServedModel) -> None:
        reader = InstanceReader(served.description.columns, served.max_rows)
        self.answerer = lru_cache(16)(partial(Answerer, served, reader))


class Answerer:
    """Answers the requests to one model that have the same options."""

    def __init__(
        self, served: ServedModel, reader: InstanceReader, options: RequestOptions
    ) -> None:
        """Raises InputError for an option that does not suit the model."""
        self._served = served
        self._options = options
        self.reader = reader
        self.batcher = TickBatcher(self.answer_rows, len(served.description.columns))
        required = sum(not column.optional for column in served.description.columns)
        self._shortest_row = _EMPTY_ROW + _SHORTEST_CELL * required  # that is not refused
        head = encode({"model": served.name, "version": served.version})[:-1]
        if options.explain:
            explainer = served.model.explainer(options.language, options.extras)
            self._render = explainer.json
            self._limits = served.explain_rows(explainer)
            self.opening = head + b',"explanations":['
        else:
            self._render = served.model.predictor.json
            self._limits = served.predict_rows
            self.opening = head + b',"predictions":['

    def is_light(self, body: bytes) -> bool:
        """Whether a request is quick and its answer small, so it can stay on the event loop."""
        limit = self._limits.inline
        if len(body) > INLINE_BODY or not limit:
            return False
        return len(body) < self._shortest_row * limit or most_rows(body) <= limit

    def answer_rows(self, rows: RowCells) -> list[bytes]:
        """Returns the JSON of each of a few rows."""
        return self._render(self._served.predict(rows, self._options.strict))

    def answer(self, body: bytes) -> Answer:
        """Returns the answer to a request of any size."""
        parts = self.reader.split(body, self._served.part_rows)
        batches, held_bytes = self._served.predict_in_parts(parts, self._options, len(body))
        return Answer(self._pieces(batches), held_bytes)

    def _pieces(self, batches: Iterator[Predictions]) -> Iterator[bytes]:
        """Yields the answer's text, about a chunk's worth of rows at a time."""
        step = self._limits.chunk
        yield self.opening
        separator = b""
        for predictions in batches:
            for start in range(0, len(predictions), step):
                yield separator
                yield b",".join(self._render(predictions[start : start + step]))
                separator = b","
        yield b"]}"
