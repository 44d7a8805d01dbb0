"""The routes for browsers: the decision page, the API browser and signing in. Nothing loads from outside."""

import json
from functools import partial
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qs

import msgspec
from litestar import Response, get, post, route
from litestar.datastructures import Cookie
from litestar.handlers import HTTPRouteHandler

from whytree.errors import LimitError
from whytree.http import openapi
from whytree.http.access import COOKIE, SIGN_IN, Key
from whytree.http.body import Uploads
from whytree.http.catalog import AnyRequest
from whytree.http.decision import decision_view
from whytree.http.query import read_version
from whytree.http.registry import Registry
from whytree.http.settings import MAX_ROW_BYTES
from whytree.http.workload import Workload
from whytree.templates import render

MAX_FIELDS = 50_000
SIGN_IN_BYTES = 2**12  # anyone may post here, so it must not reach the queue
_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; connect-src 'self'; "
    "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "cache-control": "no-store",
}


def page_routes(registry: Registry, workload: Workload, uploads: Uploads, key: Key | None) -> list[HTTPRouteHandler]:
    async def read_form(request: AnyRequest, limit: int) -> dict[str, list[str]]:
        data = await uploads.read(dict(request.scope["headers"]), request.receive, limit)
        if data.count(b"&") > MAX_FIELDS:
            raise LimitError(f"A form may have at most {MAX_FIELDS:,} fields.")
        return parse_qs(data.decode("utf-8", "replace"), keep_blank_values=True)

    @route("/", http_method=["GET", "POST"])  # a person's details are posted, so that they stay out of URLs and logs
    async def page(request: AnyRequest) -> Response[str]:
        query, names = request.query_params, list(registry.live)
        if not names:
            return _html(render("empty.html"))
        served = await registry.find(query.get("model") or names[0], read_version(query.get("version")))
        form = await read_form(request, MAX_ROW_BYTES) if request.method == "POST" else None
        code = query.get("lang") or served.card.language
        frame: dict[str, Any] = {"served": served, "models": names, "languages": registry.languages, "code": code}

        def fill() -> Response[str]:
            view = decision_view(served, code, form)
            text = render("page.html", language=served.language(code), pinned=query.get("version"), **frame, **view)
            return _html(text, 422 if "error" in view else 200)

        return await workload.run(fill)

    @get("/openapi.json", media_type="application/json")
    async def schema() -> bytes:
        return await workload.run(lambda: msgspec.json.encode(openapi.schema(registry, key is not None)))

    @get("/docs")
    async def docs() -> Response[str]:
        document = await workload.run(partial(openapi.schema, registry, key is not None))
        as_json = partial(json.dumps, indent=2, ensure_ascii=False)
        return _html(await workload.run(partial(render, "docs.html", schema=document, as_json=as_json)))

    @get("/page.js", media_type="text/javascript")
    async def script() -> str:
        return files("whytree.templates").joinpath("page.js").read_text("utf-8")

    @post(SIGN_IN)
    async def sign_in(request: AnyRequest) -> Response[str]:
        if key and not key.matches((await read_form(request, SIGN_IN_BYTES)).get("key", [""])[0].strip().encode()):
            return sign_in_page(wrong=True)
        secure = request.headers.get("origin", "").startswith("https:")
        cookies = [Cookie(COOKIE, value=key.token, httponly=True, samesite="strict", secure=secure)] if key else []
        return Response("", status_code=303, headers={"location": "./"}, cookies=cookies, media_type="text/plain")

    return [page, schema, docs, script, sign_in]


def sign_in_page(wrong: bool = False) -> Response[Any]:
    return _html(render("sign_in.html", wrong=wrong), 401)


def _html(text: str, status: int = 200) -> Response[str]:
    return Response(text, status_code=status, media_type="text/html", headers=_HEADERS)
