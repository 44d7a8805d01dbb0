"""The routes for browsers: the decision page, the API browser and signing in.

Nothing on these pages loads from outside.
"""

import json
from functools import partial
from importlib.resources import files
from time import perf_counter
from typing import Any
from urllib.parse import parse_qs, quote

import msgspec
from litestar import Response, get, post, route
from litestar.datastructures import Cookie
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp

from whytree.errors import InputError, LimitError, MissingExtraError
from whytree.http.access import COOKIE, COOKIE_SECONDS, SIGN_IN, new_token
from whytree.http.openapi.document import openapi_document
from whytree.http.pages.decision import Form, decide
from whytree.http.query import read_query
from whytree.http.transport.answer import JSON, REQUEST_ID, Answer
from whytree.http.transport.documents import Documents
from whytree.http.transport.request import AnyRequest
from whytree.serving.call import Call
from whytree.serving.key import Key
from whytree.serving.served_model import ServedModel
from whytree.serving.service import Service
from whytree.serving.settings import Settings
from whytree.templates import render

MAX_FIELDS = 50_000
SIGN_IN_BYTES = 2**12  # anyone may post here, so it must not count in the budget
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; connect-src 'self'; "
        "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cache-control": "no-store",
}


def page_routes(service: Service, documents: Documents) -> list[HTTPRouteHandler]:
    """Returns the handlers for /, /docs, /openapi.json, /page.js and /sign-in."""
    registry = service.registry
    key = service.key
    home = service.settings.home
    make_schema = partial(openapi_document, service)

    # A person's details are posted, so that they stay out of URLs and logs.
    @route("/", http_method=["GET", "POST"])
    async def decision_page(request: AnyRequest) -> ASGIApp:
        if request.headers.get("accept") == "application/json":  # KServe's V1 liveness
            return documents.response(lambda _: Answer.of(b'{"status":"alive"}', [JSON]))
        query = read_query(request.scope["query_string"], "page")
        names = list(registry.live)
        if not names:
            return documents.response(lambda _: _html(render("empty.html")))
        served = await registry.find(request.query_params.get("model") or names[0], query.version)
        code = query.options.language or served.description.language
        frame = {
            "models": names,
            "languages": registry.languages,
            "pinned": query.version,
            "home": home,
        }
        call = service.new_call(dict(request.scope["headers"]).get(REQUEST_ID))
        if request.method == "GET":
            example = Form.example(served.description)
            return documents.response(lambda _: _decision_page(served, example, code, frame, call))

        def answer_form(body: bytes) -> Answer:
            form = Form.posted(served.description, _read_form(body))
            page = _decision_page(served, form, code, frame, call)
            page.headers.append((REQUEST_ID, call.id))
            return page

        return _timed(documents.response(answer_form), served)

    @get("/openapi.json")
    async def schema() -> ASGIApp:
        return documents.response(lambda _: Answer.of(msgspec.json.encode(make_schema()), [JSON]))

    @get("/docs")
    async def api_browser() -> ASGIApp:
        as_json = partial(json.dumps, indent=2, ensure_ascii=False)
        return documents.response(
            lambda _: _html(render("docs.html", schema=make_schema(), as_json=as_json, home=home))
        )

    @get("/page.js", media_type="text/javascript")
    async def script() -> str:
        return files("whytree.templates").joinpath("page.js").read_text("utf-8")

    @post(SIGN_IN)
    async def sign_in(request: AnyRequest) -> Response[str]:
        form = _read_form(await documents.read_body(request.scope, request.receive, SIGN_IN_BYTES))
        if key and not key.matches(form.get("key", [""])[0].strip().encode()):
            return sign_in_page(service.settings, wrong=True)
        is_https = request.headers.get("origin", "").startswith("https:")
        return Response(
            "",
            status_code=303,
            headers={"location": home},
            cookies=[_cookie(key, is_https, service.settings)] if key else [],
            media_type="text/plain",
        )

    return [decision_page, schema, api_browser, script, sign_in]


def sign_in_page(settings: Settings, wrong: bool = False) -> Response[Any]:
    """Returns the page that asks for the key."""
    text = render("sign_in.html", wrong=wrong, home=settings.home)
    return Response(text, status_code=401, media_type="text/html", headers=_HEADERS)


def _decision_page(
    served: ServedModel, form: Form, code: str, frame: dict[str, Any], call: Call
) -> Answer:
    """Returns the page with the form's decision, or with what is wrong in the form."""
    fill = partial(
        render,
        "page.html",
        served=served,
        description=served.description,
        language=served.model.languages.choose(code),
        code=code,
        form=form,
        **frame,
    )
    try:
        return _html(fill(decision=decide(served, form, code, call)))
    except InputError as error:
        return _html(fill(error=error), 422)
    except MissingExtraError as error:  # the page still leads to the other models
        return _html(fill(error=InputError(str(error))), 501)


def _timed(response: ASGIApp, served: ServedModel) -> ASGIApp:
    """Returns a response that counts in the model's metrics, as a request through any door does."""
    started = perf_counter()

    async def respond(scope: Any, receive: Any, send: Any) -> None:
        try:
            await response(scope, receive, send)
        finally:
            served.metrics.note_request("page", perf_counter() - started)

    return respond


def _cookie(key: Key, is_https: bool, settings: Settings) -> Cookie:
    return Cookie(
        COOKIE,
        value=new_token(key),
        path=quote(settings.root_path) or "/",
        max_age=COOKIE_SECONDS,
        httponly=True,
        samesite="strict",
        secure=is_https,
    )


def _read_form(body: bytes) -> dict[str, list[str]]:
    if body.count(b"&") > MAX_FIELDS:
        raise LimitError(f"A form may have at most {MAX_FIELDS:,} fields.")
    return parse_qs(body.decode("utf-8", "replace"), keep_blank_values=True)


def _html(text: str, status: int = 200) -> Answer:
    headers = _HEADERS | {"content-type": "text/html; charset=utf-8"}
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    return Answer.of(text.encode(), encoded, status)
