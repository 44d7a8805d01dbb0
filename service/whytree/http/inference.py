"""The routes that take rows, as one raw ASGI handler: Litestar's typed ones would cost more than the tree."""

import asyncio
import re
from functools import lru_cache, partial
from time import perf_counter
from typing import Any, NamedTuple

from whytree.http.access import Key
from whytree.http.batching import IN_FLIGHT
from whytree.http.body import Uploads
from whytree.http.failures import refusal
from whytree.http.metrics import Metrics
from whytree.http.protocol import infer
from whytree.http.query import read_query, read_version
from whytree.http.registry import Registry
from whytree.http.served import Question, Served
from whytree.http.settings import INLINE_BODY
from whytree.http.workload import Workload

Headers = list[tuple[bytes, bytes]]
JSON = (b"content-type", b"application/json")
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
        self, registry: Registry, workload: Workload, uploads: Uploads, metrics: Metrics, key: Key | None
    ) -> None:
        self._registry, self._workload, self._metrics, self._key = registry, workload, metrics, key
        self._uploads = uploads

    async def answer(self, route: Route, scope: Any, receive: Any, send: Any) -> None:
        started, served = perf_counter(), None
        headers = dict(scope["headers"])
        try:
            if self._key:
                self._key.check(headers)
            version, question = read_query(scope["query_string"], route.action == "explain")
            if route.version:
                version = read_version(route.version)
            if version is None:
                served = self._registry.live.get(route.model)
            served = served or await self._registry.find(route.model, version)
            data = await self._uploads.read(headers, receive)
            if route.action == "infer":
                await _answer_tensors(served, data, headers, question, self._workload, send)
            elif _is_light(served, data, question):
                alone = len(scope["state"].get(IN_FLIGHT, ())) == 1
                answers = await served.batcher(question).answer(served.reader.read(data), alone)
                answers = answers or [b""]
                answers[0] = served.openings[question.explain] + answers[0]  # spares a copy of the whole
                answers[-1] += b"]}"
                await _respond(send, [JSON], b",".join(answers))
            else:
                await _stream(served, data, question, self._workload, receive, send)
        except Exception as error:
            refused = refusal(error, scope, self._metrics, served.tally.labels if served else ("", ""))
            extra = [(name.encode(), value.encode()) for name, value in refused.headers.items()]
            await _respond(send, [JSON, *extra], refused.content, status=refused.status_code or 500)
        finally:
            if served:
                served.tally.request(route.action, perf_counter() - started)


def _is_light(served: Served, data: bytes, question: Question) -> bool:
    if len(data) > INLINE_BODY:
        return False
    if question.towards is not None:
        return data.count(b"{") <= 2 and len(served.card.tree.nodes) <= SMALL_TREE
    return len(data) < 3 * served.inline_rows or data.count(b"{") <= served.inline_rows + 1


async def _stream(served: Served, data: bytes, question: Question, workload: Workload, receive: Any, send: Any) -> None:
    with workload.place(len(data)):
        chunks = served.stream(data, question)
        chunk, more = await workload.step(chunks.__next__)
        await _respond(send, [JSON], chunk, more)
        if not more:
            return
        gone = asyncio.ensure_future(receive())  # ends when the client leaves, or the answer is complete
        while more and not gone.done():
            chunk, more = await workload.step(chunks.__next__)
            await send({"type": "http.response.body", "body": chunk, "more_body": more})


async def _answer_tensors(
    served: Served, data: bytes, headers: dict[bytes, bytes], question: Question, workload: Workload, send: Any
) -> None:
    arguments = served, data, headers.get(b"inference-header-content-length"), question.strict
    light = len(data) <= INLINE_BODY // 8 and served.inline_rows > 100
    text, json_length = infer(*arguments) if light else await workload.run(partial(infer, *arguments), len(data))
    binary = [(b"content-type", b"application/octet-stream"), (b"inference-header-content-length", b"%d" % json_length)]
    await _respond(send, binary if json_length else [JSON], text)


async def _respond(send: Any, headers: Headers, text: bytes, more: bool = False, status: int = 200) -> None:
    if not more:
        headers.append((b"content-length", b"%d" % len(text)))
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": text, "more_body": more})
