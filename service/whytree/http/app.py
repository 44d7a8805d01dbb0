"""Puts the Litestar application together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

from litestar import Litestar, Response, get, post
from litestar.config.cors import CORSConfig
from litestar.types import ASGIApp

from whytree.errors import UnauthorizedError
from whytree.http.access import Guard
from whytree.http.json_api.catalog import catalog_routes
from whytree.http.pages.routes import page_routes, sign_in_page
from whytree.http.rows_endpoint import ROWS_PATHS, RowsEndpoint, find_route
from whytree.http.settings import Settings
from whytree.http.transport.body import Uploads
from whytree.http.transport.documents import Documents
from whytree.http.transport.failures import refusal
from whytree.http.transport.request import AnyRequest
from whytree.http.v2.metadata import metadata_routes
from whytree.serving.live.registry import Registry
from whytree.serving.metrics import Metrics
from whytree.serving.resources import Resources


class Application(Litestar):
    """Hands requests with rows straight to their endpoint: routing takes longer than predicting."""

    rows_endpoint: RowsEndpoint

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        method = scope.get("method")
        route = find_route(scope["path"]) if method == "POST" and not self.cors_config else None
        if route:
            await self.rows_endpoint.answer(route, scope, receive, send)
        elif method == "HEAD":  # the server leaves the body out
            await super().__call__(scope | {"method": "GET"}, receive, send)
        else:
            await super().__call__(scope, receive, send)


def create_app(settings: Settings) -> Litestar:
    """Returns one worker's application, with the folder's models loaded."""
    metrics = Metrics()
    resources = Resources()
    uploads = Uploads(resources)
    documents = Documents(resources, uploads)
    guard = Guard(settings)
    registry = Registry(Path(settings.models), metrics)
    registry.refresh()
    registry.log_foreign_files()
    rows_endpoint = RowsEndpoint(registry, resources, uploads, metrics, guard)

    @asynccontextmanager
    async def watch_while_running(_: Litestar) -> AsyncIterator[None]:
        watchers = [asyncio.create_task(registry.watch()), asyncio.create_task(uploads.watch())]
        yield
        for watcher in watchers:
            watcher.cancel()
        metrics.count_now()

    @get("/metrics", media_type="text/plain; version=0.0.4")
    async def expose_metrics() -> bytes:
        return await metrics.expose()

    @post(list(ROWS_PATHS))
    async def rows_through_router(request: AnyRequest) -> ASGIApp:
        """Reaches the rows' endpoint by the router, which adds CORS and refuses other methods."""
        route = find_route(request.scope["path"])
        assert route
        return partial(rows_endpoint.answer, route)

    app = Application(
        [
            rows_through_router,
            *catalog_routes(registry, documents),
            *metadata_routes(registry),
            *page_routes(registry, documents, guard.key),
            expose_metrics,
        ],
        lifespan=[watch_while_running],
        middleware=[guard.middleware],
        cors_config=_cors_config(settings.cors_origins),
        exception_handlers={Exception: partial(_answer_failure, metrics)},
        openapi_config=None,  # the schema follows the models, so it is built on request
        logging_config=None,
    )
    app.rows_endpoint = rows_endpoint
    return app


def _cors_config(origins: list[str]) -> CORSConfig | None:
    if not origins:
        return None
    return CORSConfig(origins, ["GET", "POST"], expose_headers=["Inference-Header-Content-Length"])


def _answer_failure(metrics: Metrics, request: AnyRequest, error: Exception) -> Response[Any]:
    """Returns the JSON error, or the sign-in page to a browser that has no key."""
    response = refusal(error, request.scope, metrics)
    is_page = request.scope["path"] in ("/", "/docs")
    is_browser = "text/html" in request.headers.get("accept", "")
    if isinstance(error, UnauthorizedError) and is_page and is_browser:
        return sign_in_page()
    return response
