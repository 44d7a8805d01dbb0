"""The routes that describe models, in whytree's own form and in the Open Inference Protocol's."""

from importlib.metadata import version as installed_version
from typing import Any

from litestar import Request, Response, get
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp

from whytree.http.query import read_query, read_version
from whytree.http.transport.answer import Answer
from whytree.http.transport.documents import Documents
from whytree.http.v2 import messages as protocol
from whytree.model.columns import CategoryColumn, Column, NumberColumn, TextColumn
from whytree.model.description import ModelDescription
from whytree.render.rules.formats import FORMATS, render_rules
from whytree.serving.live.registry import Registry
from whytree.serving.served_model import ServedModel

AnyRequest = Request[Any, Any, Any]
V2_MODEL = ["/v2/models/{name:str}", "/v2/models/{name:str}/versions/{version:str}"]


def catalog_routes(registry: Registry, documents: Documents) -> list[HTTPRouteHandler]:
    async def find(request: AnyRequest, route: str = "describe") -> ServedModel:
        path = request.path_params
        version = read_query(request.scope["query_string"], route).version
        if "version" in path:
            version = read_version(path["version"])
        return await registry.find(path["name"], version)

    @get("/models")
    async def models() -> dict[str, Any]:
        return {
            "models": [
                {
                    "name": name,
                    "task": served.description.target.task,
                    "live": served.version,
                    "versions": registry.versions(name),
                }
                for name, served in registry.live.items()
            ]
        }

    @get("/models/{name:str}")
    async def model(request: AnyRequest) -> dict[str, Any]:
        served = await find(request)
        versions = registry.versions(served.name)
        return {"name": served.name, "version": served.version, "versions": versions} | describe(
            served.description
        )

    @get("/models/{name:str}/rules")
    async def rules(request: AnyRequest) -> ASGIApp:
        served = await find(request, "rules")
        query = read_query(request.scope["query_string"], "rules")

        def make(_: bytes) -> Answer:
            text = render_rules(served.description, query.format, query.dialect)
            media_type = FORMATS[query.format].media_type
            if media_type.startswith("text/"):
                media_type += "; charset=utf-8"
            headers = [
                (b"content-type", media_type.encode()),
                (b"x-content-type-options", b"nosniff"),
            ]
            return Answer.of(text.encode(), headers)

        return documents.response(make)

    @get("/v2")
    async def server() -> dict[str, Any]:
        return {
            "name": "whytree",
            "version": installed_version("whytree"),
            "extensions": ["binary_tensor_data"],
        }

    @get("/v2/health/live")
    async def live() -> dict[str, bool]:
        return {"live": True}

    @get("/v2/health/ready")
    async def ready() -> Response[dict[str, Any]]:
        if registry.live:
            return Response({"ready": True})
        return Response(
            {"ready": False, "error": "No model is loaded."},
            status_code=503,
            headers={"retry-after": "1"},
        )

    @get(V2_MODEL)
    async def model_metadata(request: AnyRequest) -> dict[str, Any]:
        served = await find(request)
        return protocol.metadata(served, registry.versions(served.name))

    @get([f"{path}/ready" for path in V2_MODEL])
    async def model_ready(request: AnyRequest) -> dict[str, Any]:
        return {"name": (await find(request)).name, "ready": True}

    return [models, model, rules, server, live, ready, model_metadata, model_ready]


def describe(description: ModelDescription) -> dict[str, Any]:
    target, tree = description.target, description.tree
    return {
        "task": target.task,
        "target": target.name,
        **({"classes": target.classes} if target.classes else {}),
        "algorithm": description.algorithm,
        "language": description.language,
        "rows": tree.nodes[0].samples,
        "leaves": len(tree.leaves),
        "depth": max(tree.depths),
        "columns": [_describe_column(description, column) for column in description.columns],
        "scores": description.scores,
        "importance": description.importance,
        "example": {"instances": [description.example()]},
    }


def _describe_column(description: ModelDescription, column: Column) -> dict[str, Any]:
    found: dict[str, Any] = {
        "name": column.name,
        "type": column.kind,
        "required": not column.optional,
    }
    if isinstance(column, CategoryColumn):
        found["categories"] = public = description.public_categories[column.name]
        found |= {
            "names": {c: column.names[c] for c in public if c in column.names},
            "ordered": column.ordered,
        }
    elif isinstance(column, TextColumn):
        found |= {"terms": column.terms, "weights": column.weights}
    else:
        found["range"] = [column.write(column.low), column.write(column.high)]
    extras = {
        "label": column.label,
        "change": column.change,
        "unit": isinstance(column, NumberColumn) and column.unit,
    }
    return found | {key: value for key, value in extras.items() if value}
