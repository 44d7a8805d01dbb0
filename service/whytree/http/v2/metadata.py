"""The Open Inference Protocol's routes for health and metadata."""

from importlib.metadata import version as installed_version
from typing import Any

from litestar import Response, get
from litestar.handlers import HTTPRouteHandler

from whytree.http.query import find_model
from whytree.http.transport.request import AnyRequest
from whytree.http.v2.tensors import input_datatype, output_types
from whytree.serving.live.registry import Registry

_MODEL_PATHS = ["/v2/models/{name:str}", "/v2/models/{name:str}/versions/{version:str}"]


def metadata_routes(registry: Registry) -> list[HTTPRouteHandler]:
    """Returns the handlers for every V2 route but inference."""

    @get("/v2")
    async def describe_server() -> dict[str, Any]:
        return {
            "name": "whytree",
            "version": installed_version("whytree"),
            "extensions": ["binary_tensor_data"],
        }

    @get("/v2/health/live")
    async def is_live() -> dict[str, bool]:
        return {"live": True}

    @get("/v2/health/ready")
    async def is_ready() -> Response[dict[str, Any]]:
        if registry.live:
            return Response({"ready": True})
        body = {"ready": False, "error": "No model is loaded."}
        return Response(body, status_code=503, headers={"retry-after": "1"})

    @get(_MODEL_PATHS)
    async def describe_model(request: AnyRequest) -> dict[str, Any]:
        served = await find_model(registry, request)
        inputs = [
            {"name": column.name, "datatype": input_datatype(column), "shape": [-1]}
            for column in served.description.columns
        ]
        outputs = [
            {"name": name, "datatype": datatype, "shape": [-1, *row_shape]}
            for name, (datatype, row_shape) in output_types(served.description).items()
        ]
        return {
            "name": served.name,
            "versions": list(map(str, registry.versions(served.name))),
            "platform": "onnx_onnxv1",
            "inputs": inputs,
            "outputs": outputs,
        }

    @get([f"{path}/ready" for path in _MODEL_PATHS])
    async def is_model_ready(request: AnyRequest) -> dict[str, Any]:
        served = await find_model(registry, request)
        return {"name": served.name, "ready": True}

    return [describe_server, is_live, is_ready, describe_model, is_model_ready]
