"""KServe's V1 protocol: the same bodies, with bare predictions for an answer."""

from collections.abc import Awaitable, Iterator
from functools import lru_cache, partial
from typing import Any

from litestar import get
from litestar.handlers import HTTPRouteHandler
from msgspec.json import encode

from whytree.http.json_api.body import BodyReader
from whytree.http.json_api.rows import Answerer, JsonDoor
from whytree.http.readiness import model_readiness
from whytree.http.transport.request import AnyRequest, RowsRequest
from whytree.http.transport.responses import Stream
from whytree.results.predictions import Predictions
from whytree.serving.call import RequestOptions
from whytree.serving.served_model import ServedModel
from whytree.serving.service import Service


def answer_v1(request: RowsRequest) -> Awaitable[bytes | Stream]:
    """Answers `:predict` or `:explain`."""
    return request.served.adapter(_V1Door).answerer(request.call.options).answer(request)


def v1_routes(service: Service) -> list[HTTPRouteHandler]:
    """Returns the handlers that list the models, and say whether one is ready."""

    @get("/v1/models")
    async def list_models() -> dict[str, Any]:
        return {"models": list(service.registry.live)}

    @get("/v1/models/{name:str}")
    async def is_model_ready(request: AnyRequest) -> dict[str, Any]:
        return await model_readiness(service, request)

    return [list_models, is_model_ready]


class _V1Door:
    def __init__(self, served: ServedModel) -> None:
        self.answerer = lru_cache(16)(partial(_answerer, served, served.adapter(JsonDoor).reader))


def _answerer(served: ServedModel, reader: BodyReader, options: RequestOptions) -> Answerer:
    return (_Explainer if options.explain else _Predictor)(served, reader, options)


class _Predictor(Answerer):
    """Answers {"predictions": [...]}, with each row's class or number."""

    def __init__(self, served: ServedModel, reader: BodyReader, options: RequestOptions) -> None:
        super().__init__(served, reader, options)
        self._opening = b'{"predictions":['
        self._render = _labels


class _Explainer(Answerer):
    """Answers with whytree's own `explanations`, and then the bare `predictions`."""

    def _is_light(self, body: bytes) -> bool:
        return False  # the quick way writes one array only

    def _pieces(self, batches: Iterator[Predictions]) -> Iterator[bytes]:
        answers = []

        def keeping_answers() -> Iterator[Predictions]:
            for predictions in batches:
                answers.append(predictions.without_rows())
                yield predictions

        yield b'{"explanations":['
        yield from self._items(keeping_answers(), self._render)
        yield b'],"predictions":['
        yield from self._items(iter(answers), _labels)
        yield b"]}"


def _labels(predictions: Predictions) -> list[bytes]:
    return list(map(encode, predictions.labels.tolist()))
