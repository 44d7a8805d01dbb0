"""Puts the Litestar application together."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any

from litestar import Litestar, Response, get, post
from litestar.config.cors import CORSConfig
from litestar.types import ASGIApp

from whytree.errors import NotFoundError
from whytree.http.access import Guard
from whytree.http.json_api.catalog import catalog_routes
from whytree.http.json_api.v1 import v1_routes
from whytree.http.pages.failures import failure_page, wants_page
from whytree.http.pages.routes import page_routes
from whytree.http.root_path import without_prefix
from whytree.http.rows_endpoint import ROWS_PATHS, RowsEndpoint, find_route
from whytree.http.transport.answer import REQUEST_ID
from whytree.http.transport.documents import Documents
from whytree.http.transport.failures import refusal
from whytree.http.transport.request import AnyRequest
from whytree.http.transport.uploads import Uploads
from whytree.http.v2.metadata import metadata_routes
from whytree.serving.call import request_id
from whytree.serving.service import Service
from whytree.serving.settings import Settings

Lifespan = Callable[[Service], AbstractAsyncContextManager[None]]


class Application(Litestar):
    """Hands requests with rows straight to their endpoint: routing takes longer than predicting."""

    rows_endpoint: RowsEndpoint
    prefix: str

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        method = scope.get("method")
        if method is None:  # the server is starting or stopping
            await super().__call__(scope, receive, send)
            return
        if self.prefix:
            scope = without_prefix(scope, self.prefix)
        route = find_route(scope["path"]) if method == "POST" and not self.cors_config else None
        if route:
            await self.rows_endpoint.answer(route, scope, receive, send)
            return
        if method == "HEAD":  # the server leaves the body out
            scope = scope | {"method": "GET"}
        await super().__call__(scope, receive, partial(_send_with_id, scope, send))


def create_app(settings: Settings, other_doors: Sequence[Lifespan] = ()) -> Litestar:
    """Returns one worker's application, with the folder's models loaded.

    `other_doors` serve the same service for as long as the application runs.
    """
    service = Service(settings)
    uploads = Uploads(service.resources)
    documents = Documents(service.resources, uploads)
    guard = Guard(service.key, settings.allowed_hosts)
    rows_endpoint = RowsEndpoint(service, uploads, guard)

    @asynccontextmanager
    async def while_running(_: Litestar) -> AsyncIterator[None]:
        async with service.running(), AsyncExitStack() as doors:
            for door in other_doors:
                await doors.enter_async_context(door(service))
            watcher = asyncio.create_task(uploads.watch())
            yield
            watcher.cancel()

    @get("/metrics", media_type="text/plain; version=0.0.4")
    async def expose_metrics() -> bytes:
        return await service.metrics.expose()

    @post(_routable_paths())
    async def rows_through_router(request: AnyRequest) -> ASGIApp:
        """Reaches the rows' endpoint by the router, which adds CORS and refuses other methods."""
        route = find_route(request.scope["path"])
        if not route:
            raise NotFoundError("A V1 path ends with :predict or :explain.")
        return partial(rows_endpoint.answer, route)

    app = Application(
        [
            rows_through_router,
            *catalog_routes(service.registry, documents),
            *v1_routes(service),
            *metadata_routes(service),
            *page_routes(service, documents),
            expose_metrics,
        ],
        lifespan=[while_running],
        middleware=[guard.middleware],
        cors_config=_cors_config(settings.cors_origins),
        exception_handlers={Exception: partial(_answer_failure, service)},
        openapi_config=None,  # the schema follows the models, so it is built on request
        logging_config=None,
    )
    app.rows_endpoint = rows_endpoint
    app.prefix = settings.root_path
    return app


def _routable_paths() -> list[str]:
    """Returns ROWS_PATHS without V1's :predict, since the router matches only whole segments."""
    paths = (re.sub(r"\}:\w+$", "}", path) for path in ROWS_PATHS)
    return list(dict.fromkeys(paths))


async def _send_with_id(scope: Any, send: Any, message: Any) -> None:
    """Sends a message, adding the request's id to headers that lack it."""
    if message["type"] == "http.response.start" and REQUEST_ID not in dict(message["headers"]):
        given_id = dict(scope["headers"]).get(REQUEST_ID)
        message["headers"] = [*message["headers"], (REQUEST_ID, request_id(given_id))]
    await send(message)


def _cors_config(origins: list[str]) -> CORSConfig | None:
    if not origins:
        return None
    exposed = ["Inference-Header-Content-Length", "X-Request-ID"]
    return CORSConfig(origins, ["GET", "POST"], expose_headers=exposed)


def _answer_failure(service: Service, request: AnyRequest, error: Exception) -> Response[Any]:
    """Returns the JSON error, or a page to a person's browser."""
    response = refusal(error, request.scope, service.metrics)
    return failure_page(service, request, error, response) if wants_page(request) else response
