"""Signing in with the API key, and out again."""

from typing import Any
from urllib.parse import quote, unquote

from litestar import Response, post
from litestar.datastructures import Cookie
from litestar.handlers import HTTPRouteHandler

from whytree.http.access import COOKIE, COOKIE_SECONDS, SIGN_IN, SIGN_OUT, new_token
from whytree.http.pages.form import read_posted
from whytree.http.pages.html import html_response
from whytree.http.root_path import OWN_STARTS
from whytree.http.transport.documents import Documents
from whytree.http.transport.request import AnyRequest
from whytree.serving.service import Service

SIGN_IN_BYTES = 2**12  # anyone may post here, so it must not count in the budget
_LONGEST_DESTINATION = 1000  # so that it fits in those bytes, escaped once more
_QUERY_SIGNS = "%&=+"


def sign_in_routes(service: Service, documents: Documents) -> list[HTTPRouteHandler]:
    """Returns the handlers for /sign-in and /sign-out."""
    key = service.key
    home = service.settings.home

    def cookie(request: AnyRequest, token: str, seconds: int) -> Cookie:
        return Cookie(
            COOKIE,
            value=token,
            path=quote(service.settings.root_path) or "/",
            max_age=seconds,
            httponly=True,
            samesite="strict",
            secure=request.headers.get("origin", "").startswith("https:"),
        )

    @post(SIGN_IN)
    async def sign_in(request: AnyRequest) -> Response[str]:
        body = await documents.read_body(request.scope, request.receive, SIGN_IN_BYTES)
        posted = read_posted(body)
        destination = _own_destination(posted.get("next", [""])[0])
        if key and not key.matches(posted.get("key", [""])[0].strip().encode()):
            return sign_in_page(home, destination, wrong=True)
        cookies = [cookie(request, new_token(key), COOKIE_SECONDS)] if key else []
        return _see_other({"location": home + destination}, cookies)

    @post(SIGN_OUT)
    async def sign_out(request: AnyRequest) -> Response[str]:
        # The cache may hold decisions, which Back would show to the next person.
        headers = {"location": home, "clear-site-data": '"cache"'}
        return _see_other(headers, [cookie(request, "", 0)])

    return [sign_in, sign_out]


def sign_in_page(home: str, destination: str, wrong: bool = False) -> Response[Any]:
    """Returns the page that asks for the key, and then leads on to the destination."""
    return html_response("sign_in.html", 401, home=home, destination=destination, wrong=wrong)


def destination_of(scope: Any) -> str:
    """Returns where a request was going, from the service's home."""
    path = quote(scope["path"].removeprefix("/"))
    query = quote(scope["query_string"], safe=_QUERY_SIGNS)
    return _own_destination(f"{path}?{query}")


def _own_destination(text: str) -> str:
    """Returns a path and query, escaped, if they lie within the service. Otherwise, its home."""
    path, _, query = text.partition("?")
    segments = unquote(path).split("/")
    if path.startswith("/") or segments[0] not in OWN_STARTS or ".." in segments:
        return ""
    destination = quote(path, safe="%/")
    if query:
        destination += "?" + quote(query, safe=_QUERY_SIGNS)
    return destination if len(destination) <= _LONGEST_DESTINATION else ""


def _see_other(headers: dict[str, str], cookies: list[Cookie]) -> Response[str]:
    return Response("", status_code=303, headers=headers, cookies=cookies, media_type="text/plain")
