"""The routes that list and describe models, and give their rules."""

from typing import Any

from litestar import get
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp

from whytree.http.query import Query, find_model, read_query
from whytree.http.transport.answer import Answer
from whytree.http.transport.documents import Documents
from whytree.http.transport.request import AnyRequest
from whytree.render.overview import overview
from whytree.render.rules.formats import FORMATS
from whytree.serving.limits import CHUNK_BYTES
from whytree.serving.live.registry import Registry
from whytree.serving.served_model import ServedModel


def catalog_routes(registry: Registry, documents: Documents) -> list[HTTPRouteHandler]:
    """Returns the handlers for /models, /models/{name} and /models/{name}/rules."""

    @get("/models")
    async def list_models() -> dict[str, Any]:
        models = [
            {
                "name": name,
                "task": served.description.target.task,
                "live": served.version,
                "versions": registry.versions(name),
            }
            for name, served in registry.live.items()
        ]
        return {"models": models}

    @get("/models/{name:str}")
    async def describe_model(request: AnyRequest) -> dict[str, Any]:
        served = await find_model(registry, request)
        return {
            "name": served.name,
            "version": served.version,
            "versions": registry.versions(served.name),
            **overview(served.description, served.model.predictor.shape()),
        }

    @get("/models/{name:str}/rules")
    async def give_rules(request: AnyRequest) -> ASGIApp:
        served = await find_model(registry, request, "rules")
        query = read_query(request.scope["query_string"], "rules")
        return documents.response(lambda _: _rules(served, query))

    return [list_models, describe_model, give_rules]


def _rules(served: ServedModel, query: Query) -> Answer:
    pieces = served.model.predictor.rules(query.format, query.dialect, query.tree)
    media_type = FORMATS[query.format].media_type
    if media_type.startswith("text/"):
        media_type += "; charset=utf-8"
    headers = [(b"content-type", media_type.encode()), (b"x-content-type-options", b"nosniff")]
    return Answer(map(str.encode, pieces), CHUNK_BYTES, headers)
