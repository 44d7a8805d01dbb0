"""The Open Inference Protocol's routes for health and metadata."""

from typing import Any

from litestar import Response, get
from litestar.handlers import HTTPRouteHandler

from whytree.http.query import find_model
from whytree.http.readiness import model_readiness
from whytree.http.transport.request import AnyRequest
from whytree.serving.service import Service
from whytree.tensors.metadata import model_metadata, server_metadata

_MODEL_PATHS = ["/v2/models/{name:str}", "/v2/models/{name:str}/versions/{version:str}"]


def metadata_routes(service: Service) -> list[HTTPRouteHandler]:
    """Returns the handlers for every V2 route but inference."""
    registry = service.registry

    @get("/v2")
    async def describe_server() -> dict[str, Any]:
        return server_metadata()

    @get("/v2/health/live")
    async def is_live() -> dict[str, bool]:
        return {"live": True}

    @get("/v2/health/ready")
    async def is_ready() -> Response[dict[str, Any]]:
        problem = service.why_not_ready()
        if problem is None:
            return Response({"ready": True})
        body = {"ready": False, "error": problem}
        return Response(body, status_code=503, headers={"retry-after": "1"})

    @get(_MODEL_PATHS)
    async def describe_model(request: AnyRequest) -> dict[str, Any]:
        return model_metadata(registry, await find_model(registry, request))

    @get([f"{path}/ready" for path in _MODEL_PATHS])
    async def is_model_ready(request: AnyRequest) -> dict[str, Any]:
        return await model_readiness(service, request)

    return [describe_server, is_live, is_ready, describe_model, is_model_ready]
