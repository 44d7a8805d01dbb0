"""The routes that take rows, as one raw ASGI handler: Litestar's would cost more than the tree."""

import re
from collections.abc import Awaitable, Callable
from functools import lru_cache
from time import perf_counter
from typing import Any, NamedTuple

from whytree.http.access import Guard
from whytree.http.json_api.rows import answer_json
from whytree.http.json_api.v1 import answer_v1
from whytree.http.query import read_query
from whytree.http.transport.answer import JSON, REQUEST_ID
from whytree.http.transport.connection import IN_FLIGHT, SEND_AT_ONCE
from whytree.http.transport.failures import refusal
from whytree.http.transport.request import RowsRequest
from whytree.http.transport.responses import Stream, send_whole
from whytree.http.transport.spans import trace_request
from whytree.http.transport.uploads import Uploads
from whytree.http.v2.infer import answer_tensors
from whytree.serving.call import Call, read_whole_number
from whytree.serving.served_model import ServedModel
from whytree.serving.service import Service

# A door turns a request into a whole JSON answer, or into a stream.
Door = Callable[[RowsRequest], Awaitable[bytes | Stream]]

# Each path, with the name of its route in metrics and in `query.OPTIONS`, and its door.
ROWS_PATHS: dict[str, tuple[str, Door]] = {
    "/models/{name:str}/predict": ("predict", answer_json),
    "/models/{name:str}/explain": ("explain", answer_json),
    "/v1/models/{name:str}:predict": ("predict", answer_v1),
    "/v1/models/{name:str}:explain": ("explain", answer_v1),
    "/v2/models/{name:str}/infer": ("infer", answer_tensors),
    "/v2/models/{name:str}/versions/{version:str}/infer": ("infer", answer_tensors),
}


class Route(NamedTuple):
    """What a path asks for."""

    name: str
    door: Door
    model: str
    version: str | None
    template: str


@lru_cache(1024)
def find_route(path: str) -> Route | None:
    """Returns the route for one of ROWS_PATHS, or None for any other path."""
    for template, (name, door) in ROWS_PATHS.items():
        pattern = re.sub(r"\{(\w+):str\}", r"(?P<\1>[^/]+)", template)
        found = re.fullmatch(pattern, path)
        if found:
            return Route(
                name,
                door,
                found["name"],
                found.groupdict().get("version"),
                template.replace(":str", ""),
            )
    return None


class RowsEndpoint:
    """What every door shares: the guard, the choice of version, the upload, errors and metrics."""

    def __init__(self, service: Service, uploads: Uploads, guard: Guard) -> None:
        self._service = service
        self._registry = service.registry
        self._resources = service.resources
        self._uploads = uploads
        self._guard = guard
        self._may_bypass_asgi = not service.settings.cors_origins  # which adds headers there

    async def answer(self, route: Route, scope: Any, receive: Any, send: Any) -> None:
        """Answers one request, or refuses it."""
        started = perf_counter()
        headers = dict(scope["headers"])
        call = self._service.new_call(headers.get(REQUEST_ID))
        reservation = self._resources.reservation()
        served = None
        answer = None
        status = 200
        try:
            self._guard.check(scope["path"], headers)
            query = read_query(scope["query_string"], route.name)
            call.options = query.options
            version = (
                read_whole_number("version", route.version) if route.version else query.version
            )
            if version is None:
                served = self._registry.live.get(route.model)
            served = served or await self._registry.find(route.model, version)

            body = await self._uploads.read(headers, receive, reservation)
            state = scope.get("state")
            is_alone = bool(state) and len(state[IN_FLIGHT]) == 1
            request = RowsRequest(
                served, call, headers, body, is_alone, self._resources, reservation
            )
            answer = await route.door(request)
            del body, request  # the reservation no longer covers them
            if not isinstance(answer, bytes):
                await answer.send(scope, receive, send, [(REQUEST_ID, call.id)])
            elif not (self._may_bypass_asgi and state and state[SEND_AT_ONCE](call.id, answer)):
                await send_whole(send, [JSON, (REQUEST_ID, call.id)], answer)
        except Exception as error:
            status = await self._refuse(
                error, served, call, scope, send if answer is None else None
            )
        finally:
            if reservation.size:
                reservation.resize(0)
            seconds = perf_counter() - started
            if served:
                served.metrics.note_request(route.name, seconds)
            if self._service.tracer:
                trace_request(
                    self._service.tracer, route.template, scope, call, served, status, seconds
                )

    async def _refuse(
        self, error: Exception, served: ServedModel | None, call: Call, scope: Any, send: Any | None
    ) -> int:
        """Returns a failure's status, after telling the client unless its answer has begun."""
        labels = served.metrics.labels if served else ("", "")
        response = refusal(error, scope, self._service.metrics, labels)
        status = response.status_code or 500
        if send:
            headers = [(name.encode(), value.encode()) for name, value in response.headers.items()]
            await send_whole(
                send, [JSON, (REQUEST_ID, call.id), *headers], response.content, status
            )
        return status
