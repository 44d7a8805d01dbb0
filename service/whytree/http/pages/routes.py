"""The routes for browsers: the decision page, the API browser and signing in.

Nothing on these pages loads from outside.
"""

import json
from functools import partial
from importlib.resources import files
from time import perf_counter
from typing import Any

import msgspec
from litestar import get, route
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp

from whytree.http.openapi.document import openapi_document
from whytree.http.pages.form import read_posted
from whytree.http.pages.html import html_answer
from whytree.http.pages.page import Address, Page
from whytree.http.pages.receipts import Receipts
from whytree.http.pages.sign_in import sign_in_routes
from whytree.http.query import read_query
from whytree.http.transport.answer import JSON, REQUEST_ID, Answer
from whytree.http.transport.documents import Documents
from whytree.http.transport.request import AnyRequest
from whytree.serving.served_model import ServedModel
from whytree.serving.service import Service
from whytree.templates import render


def page_routes(service: Service, documents: Documents) -> list[HTTPRouteHandler]:
    """Returns the handlers for /, /docs, /openapi.json, the scripts and signing in."""
    make_schema = partial(openapi_document, service)
    receipts = Receipts(service.key)

    @route("/", http_method=["GET", "POST"])
    async def decision_page(request: AnyRequest) -> ASGIApp:
        if request.headers.get("accept") == "application/json":  # KServe's V1 liveness
            return documents.response(lambda _: Answer.of(b'{"status":"alive"}', [JSON]))
        if not service.registry.live:
            return documents.response(lambda _: html_answer(render("empty.html")))
        page = await _find_page(service, receipts, request)
        if request.method == "GET":
            return documents.response(lambda _: page.example())

        def answer_form(body: bytes) -> Answer:
            answer = page.answer(read_posted(body))
            answer.headers.append((REQUEST_ID, page.call.id))
            return answer

        return _timed(documents.response(answer_form), page.served)

    @get("/openapi.json")
    async def schema() -> ASGIApp:
        return documents.response(lambda _: Answer.of(msgspec.json.encode(make_schema()), [JSON]))

    @get("/docs")
    async def api_browser() -> ASGIApp:
        fill = partial(
            render,
            "docs.html",
            as_json=partial(json.dumps, indent=2, ensure_ascii=False),
            home=service.settings.home,
            has_key=bool(service.key),
        )
        return documents.response(lambda _: html_answer(fill(schema=make_schema())))

    @get(["/page.js", "/docs.js", "/viewer.js"], media_type="text/javascript")
    async def script(request: AnyRequest) -> str:
        name = request.scope["path"].strip("/")
        return files("whytree.templates").joinpath(name).read_text("utf-8")

    return [decision_page, schema, api_browser, script, *sign_in_routes(service, documents)]


async def _find_page(service: Service, receipts: Receipts, request: AnyRequest) -> Page:
    """Returns the page of the model, version and language that a request's query names."""
    registry = service.registry
    query = read_query(request.scope["query_string"], "page")
    name = request.query_params.get("model") or next(iter(registry.live))
    live = await registry.find(name, None)
    served = live if query.version is None else await registry.find(name, query.version)
    version = "" if query.version is None else str(query.version)
    return Page(
        service=service,
        receipts=receipts,
        served=served,
        address=Address(name, version, query.options.language or served.description.language),
        versions=registry.versions(name),
        live_version=live.version,
        call=service.new_call(dict(request.scope["headers"]).get(REQUEST_ID)),
        is_posted=request.method == "POST",
    )


def _timed(response: ASGIApp, served: ServedModel) -> ASGIApp:
    """Returns a response that counts in the model's metrics, as a request through any door does."""
    started = perf_counter()

    async def respond(scope: Any, receive: Any, send: Any) -> None:
        try:
            await response(scope, receive, send)
        finally:
            served.metrics.note_request("page", perf_counter() - started)

    return respond
