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
from litestar.types import ASGIApp

from whytree.errors import LimitError
from whytree.http.access import COOKIE, COOKIE_SECONDS, SIGN_IN, Key
from whytree.http.json_api import openapi
from whytree.http.json_api.catalog import AnyRequest
from whytree.http.pages.decision import decision_view
from whytree.http.query import read_version
from whytree.http.transport.answer import JSON, Answer
from whytree.http.transport.documents import Documents
from whytree.serving.live.registry import Registry
from whytree.templates import render

MAX_FIELDS = 50_000
SIGN_IN_BYTES = 2**12  # anyone may post here, so it must not reach the queue
_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; connect-src 'self'; "
    "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "cache-control": "no-store",
}


def page_routes(
    registry: Registry, documents: Documents, key: Key | None
) -> list[HTTPRouteHandler]:
    @route(
        "/", http_method=["GET", "POST"]
    )  # a person's details are posted, so that they stay out of URLs and logs
    async def page(request: AnyRequest) -> ASGIApp:
        query, names = request.query_params, list(registry.live)
        if not names:
            return documents.response(lambda _: _html(render("empty.html")))
        served = await registry.find(
            query.get("model") or names[0], read_version(query.get("version"))
        )
        code = query.get("lang") or served.description.language
        frame: dict[str, Any] = {
            "served": served,
            "models": names,
            "languages": registry.languages,
            "code": code,
        }

        def fill(body: bytes) -> Answer:
            view = decision_view(
                served, code, _read_form(body) if request.method == "POST" else None
            )
            text = render(
                "page.html",
                language=served.language(code),
                pinned=query.get("version"),
                **frame,
                **view,
            )
            return _html(text, 422 if "error" in view else 200)

        return documents.response(fill)

    @get("/openapi.json")
    async def schema() -> ASGIApp:
        def make(_: bytes) -> Answer:
            return Answer.of(msgspec.json.encode(openapi.schema(registry, key is not None)), [JSON])

        return documents.response(make)

    @get("/docs")
    async def docs() -> ASGIApp:
        def make(_: bytes) -> Answer:
            as_json = partial(json.dumps, indent=2, ensure_ascii=False)
            return _html(
                render(
                    "docs.html", schema=openapi.schema(registry, key is not None), as_json=as_json
                )
            )

        return documents.response(make)

    @get("/page.js", media_type="text/javascript")
    async def script() -> str:
        return files("whytree.templates").joinpath("page.js").read_text("utf-8")

    @post(SIGN_IN)
    async def sign_in(request: AnyRequest) -> Response[str]:
        form = _read_form(await documents.read_body(request.scope, request.receive, SIGN_IN_BYTES))
        if key and not key.matches(form.get("key", [""])[0].strip().encode()):
            return sign_in_page(wrong=True)
        secure = request.headers.get("origin", "").startswith("https:")
        cookie = partial(
            Cookie, COOKIE, max_age=COOKIE_SECONDS, httponly=True, samesite="strict", secure=secure
        )
        cookies = [cookie(value=key.new_token())] if key else []
        return Response(
            "",
            status_code=303,
            headers={"location": "./"},
            cookies=cookies,
            media_type="text/plain",
        )

    return [page, schema, docs, script, sign_in]


def sign_in_page(wrong: bool = False) -> Response[Any]:
    return Response(
        render("sign_in.html", wrong=wrong),
        status_code=401,
        media_type="text/html",
        headers=_HEADERS,
    )


def _read_form(body: bytes) -> dict[str, list[str]]:
    if body.count(b"&") > MAX_FIELDS:
        raise LimitError(f"A form may have at most {MAX_FIELDS:,} fields.")
    return parse_qs(body.decode("utf-8", "replace"), keep_blank_values=True)


def _html(text: str, status: int = 200) -> Answer:
    headers = _HEADERS | {"content-type": "text/html; charset=utf-8"}
    return Answer.of(
        text.encode(), [(name.encode(), value.encode()) for name, value in headers.items()], status
    )
