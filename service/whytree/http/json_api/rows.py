"""Answers `predict` and `explain`: rows in, results as JSON out."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import lru_cache, partial

from msgspec.json import encode

from whytree.http.json_api.body import USUAL_STARTS, BodyReader, Rows, most_records
from whytree.http.transport.answer import Answer
from whytree.http.transport.request import RowsRequest
from whytree.http.transport.responses import Stream
from whytree.results.predictions import Predictions
from whytree.serving.batching import TickBatcher
from whytree.serving.call import Call, FewRows, RequestOptions
from whytree.serving.limits import INLINE_BODY
from whytree.serving.served_model import ServedModel

_EMPTY_ROW = len(b"{},")
_SHORTEST_CELL = len(b'"x":0')


class Answerer:
    """Answers the requests to one model that have the same options."""

    def __init__(self, served: ServedModel, reader: BodyReader, options: RequestOptions) -> None:
        """Raises InputError for an option that does not suit the model."""
        self._served = served
        self._reader = reader
        self._batcher = TickBatcher(self._answer_rows, len(served.description.columns))
        required = sum(not column.optional for column in served.description.columns)
        self._shortest_row = _EMPTY_ROW + _SHORTEST_CELL * required  # that is not refused
        head = encode({"model": served.name, "version": served.version})[:-1]
        self._render: Callable[[Predictions], list[bytes]]
        if options.explain:
            explainer = served.model.explainer(options.language, options.extras)
            self._render = explainer.json
            self._limits = served.explain_rows(explainer)
            self._opening = head + b',"explanations":['
        else:
            self._render = served.model.predictor.json
            self._limits = served.predict_rows
            self._opening = head + b',"predictions":['

    async def answer(self, request: RowsRequest) -> bytes | Stream:
        """Answers a small request at once, with the others of its tick, and streams any other."""
        if not self._is_light(request.body):
            return await self._stream(request)
        rows = FewRows(self._reader.read_usual(request.body).cells, request.call)
        texts = self._answer_rows([rows]) if request.is_alone else await self._batcher.answer(rows)
        texts = texts or [b""]
        # Adding the envelope to the end rows spares a copy of the whole.
        texts[0] = self._opening + texts[0]
        texts[-1] += b"]}"
        return b",".join(texts)

    def answer_parts(self, rows: Rows, call: Call, body_bytes: int) -> Answer:
        """Returns the answer to a request of any size."""
        batches, held_bytes = self._served.predict_in_parts(rows.parts, call, body_bytes)
        return Answer(self._pieces(batches), held_bytes)

    def _is_light(self, body: bytes) -> bool:
        """Whether a body is of a few records, whose answer is quick and small."""
        limit = self._limits.inline
        if len(body) > INLINE_BODY or not limit or not body.startswith(USUAL_STARTS):
            return False
        return len(body) < self._shortest_row * limit or most_records(body) <= limit

    def _answer_rows(self, requests: Sequence[FewRows]) -> list[bytes]:
        """Returns the JSON of each row of some small requests."""
        return self._render(self._served.predict(requests))

    async def _stream(self, request: RowsRequest) -> Stream:
        """Starts the answer on the event loop if it will be quick, and otherwise on a thread."""
        body = request.body
        content_type = request.headers.get(b"content-type", b"")
        split = partial(self._reader.split, body, content_type, self._served.part_rows)
        answer = partial(self.answer_parts, call=request.call, body_bytes=len(body))
        if len(body) > INLINE_BODY:
            most_rows = most_records(body) if body.startswith(USUAL_STARTS) else len(body)
            return await request.answer_off_loop(lambda: answer(split()), most_rows)
        rows = split()
        if rows.most <= self._limits.inline:
            return request.answer_inline(answer(rows))
        return await request.answer_off_loop(partial(answer, rows), rows.most)

    def _pieces(self, batches: Iterator[Predictions]) -> Iterator[bytes]:
        """Yields the answer's text, about a chunk's worth of rows at a time."""
        yield self._opening
        yield from self._items(batches, self._render)
        yield b"]}"

    def _items(
        self, batches: Iterator[Predictions], render: Callable[[Predictions], list[bytes]]
    ) -> Iterator[bytes]:
        """Yields the inside of the JSON array of some rows."""
        step = self._limits.chunk
        separator = b""
        for predictions in batches:
            for start in range(0, len(predictions), step):
                yield separator
                yield b",".join(render(predictions[start : start + step]))
                separator = b","


class JsonDoor:
    """What the JSON routes keep for one version of a model."""

    def __init__(self, served: ServedModel) -> None:
        self.reader = BodyReader(served.description.columns, served.max_rows)
        self.answerer = lru_cache(16)(partial(Answerer, served, self.reader))


def answer_json(request: RowsRequest) -> Awaitable[bytes | Stream]:
    """Answers whytree's own `predict` or `explain`."""
    return request.served.adapter(JsonDoor).answerer(request.call.options).answer(request)
