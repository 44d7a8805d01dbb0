"""The routes that take rows, as one raw ASGI handler: Litestar's typed ones would cost more than the tree."""

import re
from functools import lru_cache, partial
from time import perf_counter
from typing import Any, NamedTuple

from whytree.http.access import Guard
from whytree.http.json_api.instances import most_rows
from whytree.http.query import read_query, read_version
from whytree.http.server.connection import IN_FLIGHT
from whytree.http.settings import INLINE_BODY
from whytree.http.transport.answer import JSON
from whytree.http.transport.body import Uploads
from whytree.http.transport.failures import refusal
from whytree.http.transport.responses import Stream, send_whole
from whytree.http.v2 import messages as protocol
from whytree.serving.budget import Reservation
from whytree.serving.live.registry import Registry
from whytree.serving.metrics import Metrics
from whytree.serving.resources import Resources
from whytree.serving.served_model import Question, ServedModel

SMALL_TREE = 500  # nodes: one row's changes take under a millisecond


class Route(NamedTuple):
    action: str
    model: str
    version: str | None = None


@lru_cache(1024)
def find_route(path: str) -> Route | None:
    if found := re.fullmatch(r"/models/([^/]+)/(predict|explain)", path):
        return Route(found[2], found[1])
    if found := re.fullmatch(r"/v2/models/([^/]+)(?:/versions/([^/]+))?/infer", path):
        return Route("infer", found[1], found[2])
    return None


class Inference:
    def __init__(
        self,
        registry: Registry,
        resources: Resources,
        uploads: Uploads,
        metrics: Metrics,
        guard: Guard,
    ) -> None:
        self._registry, self._resources, self._metrics, self._guard = (
            registry,
            resources,
            metrics,
            guard,
        )
        self._uploads = uploads

    async def answer(self, route: Route, scope: Any, receive: Any, send: Any) -> None:
        started = perf_counter()
        served = stream = None
        headers = dict(scope["headers"])
        reservation = self._resources.reservation()
        try:
            self._guard.check(scope["path"], headers)
            version, question, _, _ = read_query(scope["query_string"], route.action)
            if route.version:
                version = read_version(route.version)
            if version is None:
                served = self._registry.live.get(route.model)
            served = served or await self._registry.find(route.model, version)
            body = await self._uploads.read(headers, receive, reservation)
            if route.action == "infer":
                stream = await self._answer_tensors(served, body, headers, question, reservation)
            elif _is_light(served, body, question):
                alone = len(scope.get("state", {}).get(IN_FLIGHT, ())) == 1
                answers = await served.batcher(question).answer(served.reader.read(body), alone)
                answers = answers or [b""]
                answers[0] = (
                    served.openings[question.explain] + answers[0]
                )  # spares a copy of the whole
                answers[-1] += b"]}"
                await send_whole(send, [JSON], b",".join(answers))
            else:
                stream = await self._answer_rows(served, body, question, reservation)
            if stream:
                del body  # its memory has been given back
                await stream.send(scope, receive, send)
        except Exception as error:
            refused = refusal(
                error, scope, self._metrics, served.tally.labels if served else ("", "")
            )
            if not stream:  # once begun, an answer can only be cut short
                extra = [(name.encode(), value.encode()) for name, value in refused.headers.items()]
                await send_whole(send, [JSON, *extra], refused.content, refused.status_code or 500)
        finally:
            if reservation.size:
                reservation.resize(0)
            if served:
                served.tally.request(route.action, perf_counter() - started)

    async def _answer_rows(
        self, served: ServedModel, body: bytes, question: Question, reservation: Reservation
    ) -> Stream:
        rows = most_rows(body)
        await reservation.grow(served.planned_bytes(len(body), rows))
        lone_row = rows <= 1 and len(body) <= INLINE_BODY
        lane = self._resources.interactive if lone_row else self._resources.batches
        return await Stream.prepare(partial(served.answer, body, question), lane, reservation)

    async def _answer_tensors(
        self,
        served: ServedModel,
        body: bytes,
        headers: dict[bytes, bytes],
        question: Question,
        reservation: Reservation,
    ) -> Stream:
        lane = self._resources.batches
        read = partial(
            protocol.read_request, served, body, headers.get(b"inference-header-content-length")
        )
        rows = len(body)  # each takes a byte at least
        if len(body) <= INLINE_BODY:
            request = read()
            rows = request.rows
            if rows <= served.light_rows[False]:
                return Stream(protocol.infer(served, request, question), lane, reservation)
        await reservation.grow(served.planned_bytes(len(body), rows))
        return await Stream.prepare(
            lambda: protocol.infer(served, read(), question), lane, reservation
        )


def _is_light(served: ServedModel, body: bytes, question: Question) -> bool:
    """Whether a request is quick and its answer small, so that it can stay on the event loop."""
    if len(body) > INLINE_BODY:
        return False
    if question.towards is not None:
        return most_rows(body) <= 1 and len(served.description.tree.nodes) <= SMALL_TREE
    limit = served.light_rows[question.explain]
    return len(body) < 3 * limit or most_rows(body) <= limit
