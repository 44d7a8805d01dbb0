"""Answers `predict` and `explain`: rows as JSON in, results as JSON out."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial

from msgspec.json import encode

from whytree.encoding.cells import RowCells
from whytree.http.json_api.instances import InstanceReader, most_rows
from whytree.http.transport.answer import Answer
from whytree.http.transport.request import RowsRequest
from whytree.http.transport.responses import Stream
from whytree.render.json import ExplanationsJson, PredictionsJson
from whytree.results.predictions import Predictions
from whytree.serving.batching import TickBatcher
from whytree.serving.limits import INLINE_BODY
from whytree.serving.served_model import RequestOptions, ServedModel

Render = Callable[[Predictions], list[bytes]]

SMALL_TREE = 500  # nodes: one row's changes take under a millisecond
_SHORTEST_ROW = len(b"{},")


async def answer_json(request: RowsRequest) -> bytes | Stream:
    """Answers a small request at once, with the others of its tick, and streams a large one."""
    door = request.served.adapter(JsonDoor)
    body = request.body
    options = request.options
    if not door.is_light(body, options):
        return await request.answer_off_loop(partial(door.answer, body, options), most_rows(body))

    batcher = door.batcher(options)
    rows = door.reader.read(body)
    texts = batcher.answer_alone(rows) if request.is_alone else await batcher.answer(rows)
    texts = texts or [b""]
    # Adding the envelope to the end rows spares a copy of the whole.
    texts[0] = door.opening[options.explain] + texts[0]
    texts[-1] += b"]}"
    return b",".join(texts)


class JsonDoor:
    """What the JSON routes keep for one version of a model."""

    def __init__(self, served: ServedModel) -> None:
        self._served = served
        self.reader = InstanceReader(served.description.columns, served.max_rows)
        self.batcher = lru_cache(16)(self._make_batcher)
        head = encode({"model": served.name, "version": served.version})[:-1]
        self.opening = {False: head + b',"predictions":[', True: head + b',"explanations":['}
        self._predictions = PredictionsJson(served.model.answers)
        self._explanations = cache(ExplanationsJson)  # for each language's explainer

    def is_light(self, body: bytes, options: RequestOptions) -> bool:
        """Whether a request is quick and its answer small, so it can stay on the event loop."""
        served = self._served
        if len(body) > INLINE_BODY:
            return False
        if options.towards is not None:
            return most_rows(body) <= 1 and len(served.description.tree.nodes) <= SMALL_TREE
        limit = served.explain_rows.inline if options.explain else served.predict_rows.inline
        return len(body) < _SHORTEST_ROW * limit or most_rows(body) <= limit

    def answer(self, body: bytes, options: RequestOptions) -> Answer:
        """Returns the answer to a request of any size."""
        render = self._renderer(options)
        parts = self.reader.split(body, self._served.part_rows)
        batches, held_bytes = self._served.predict_in_parts(parts, options, len(body))
        return Answer(self._pieces(batches, render, options), held_bytes)

    def _pieces(
        self, batches: Iterator[Predictions], render: Render, options: RequestOptions
    ) -> Iterator[bytes]:
        """Yields the answer's text, about a chunk's worth of rows at a time."""
        limits = self._served.explain_rows if options.explain else self._served.predict_rows
        yield self.opening[options.explain]
        separator = b""
        for predictions in batches:
            for start in range(0, len(predictions), limits.chunk):
                yield separator
                yield b",".join(render(predictions[start : start + limits.chunk]))
                separator = b","
        yield b"]}"

    def _renderer(self, options: RequestOptions) -> Render:
        """Returns the function that gives each row's JSON. Raises InputError for a wrong option."""
        if not options.explain:
            return self._predictions.render
        model = self._served.model
        explanations = self._explanations(model.explainer(options.language))
        return partial(
            explanations.render, changes=model.change_finder(options.towards, options.vary)
        )

    def _make_batcher(self, options: RequestOptions) -> TickBatcher[bytes]:
        render = self._renderer(options)
        predict = self._served.predict

        def answer_rows(rows: RowCells) -> list[bytes]:
            return render(predict(rows, options.strict))

        return TickBatcher(answer_rows, len(self._served.description.columns))
