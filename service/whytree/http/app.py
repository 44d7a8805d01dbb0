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
from whytree.http.inference import Inference, find_route
from whytree.http.json_api.catalog import V2_MODEL, AnyRequest, catalog_routes
from whytree.http.pages.routes import page_routes, sign_in_page
from whytree.http.settings import Settings
from whytree.http.transport.body import Uploads
from whytree.http.transport.documents import Documents
from whytree.http.transport.failures import refusal
from whytree.serving.live.registry import Registry
from whytree.serving.metrics import Metrics
from whytree.serving.resources import Resources


class Application(Litestar):
    """Hands requests with rows straight to their handler: routing one takes longer than predicting it."""

    inference: Inference

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        method = scope.get("method")
        if method == "POST" and not self.cors_config and (route := find_route(scope["path"])):
            await self.inference.answer(route, scope, receive, send)
        elif method == "HEAD":  # the server leaves the body out
            await super().__call__(scope | {"method": "GET"}, receive, send)
        else:
            await super().__call__(scope, receive, send)


def create_app(settings: Settings) -> Litestar:
    metrics, resources = Metrics(), Resources()
    uploads = Uploads(resources)
    documents = Documents(resources, uploads)
    registry = Registry(Path(settings.models), metrics)
    registry.refresh()
    guard = Guard(settings)
    inference = Inference(registry, resources, uploads, metrics, guard)

    @asynccontextmanager
    async def watching(_: Litestar) -> AsyncIterator[None]:
        watchers = [asyncio.create_task(part.watch()) for part in (registry, uploads)]
        yield
        for watcher in watchers:
            watcher.cancel()
        metrics.count_now()

    @get("/metrics", media_type="text/plain; version=0.0.4")
    async def expose() -> bytes:
        return await metrics.expose()

    # The same handler by way of the router, which adds CORS headers and refuses other methods.
    @post(
        [
            "/models/{name:str}/predict",
            "/models/{name:str}/explain",
            *(f"{path}/infer" for path in V2_MODEL),
        ]
    )
    async def rows(request: AnyRequest) -> ASGIApp:
        route = find_route(request.scope["path"])
        assert route
        return partial(inference.answer, route)

    def fail(request: AnyRequest, error: Exception) -> Response[Any]:
        response = refusal(error, request.scope, metrics)
        if isinstance(error, UnauthorizedError) and request.scope["path"] in ("/", "/docs"):
            return sign_in_page() if "text/html" in request.headers.get("accept", "") else response
        return response

    cors = CORSConfig(
        settings.cors_origins, ["GET", "POST"], expose_headers=["Inference-Header-Content-Length"]
    )
    app = Application(
        [
            rows,
            *catalog_routes(registry, documents),
            *page_routes(registry, documents, guard.key),
            expose,
        ],
        lifespan=[watching],
        middleware=[guard.middleware],
        cors_config=cors if settings.cors_origins else None,
        exception_handlers={Exception: fail},
        openapi_config=None,  # the schema follows the models, so it is built on request
        logging_config=None,
    )
    app.inference = inference
    return app
