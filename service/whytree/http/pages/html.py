"""What every page is sent with."""

from typing import Any

from litestar import Response

from whytree.http.transport.answer import Answer
from whytree.serving.settings import Settings
from whytree.templates import render

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; connect-src 'self'; "
        "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cache-control": "no-store",
}
# Without JavaScript, Back can show a posted form's answer only from the browser's own cache.
_KEPT_FOR_BACK = {"cache-control": "private, no-cache"}


def html_answer(text: str, status: int = 200, is_posted: bool = False) -> Answer:
    """Returns a page as an answer."""
    headers = _HEADERS | {"content-type": "text/html; charset=utf-8"}
    if is_posted:
        headers |= _KEPT_FOR_BACK
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    return Answer.of(text.encode(), encoded, status)


def html_response(template: str, status: int, **values: Any) -> Response[Any]:
    """Returns a small page, which needs no place in the memory budget."""
    text = render(template, **values)
    return Response(text, status_code=status, media_type="text/html", headers=_HEADERS)


def home_from(path: str, settings: Settings) -> str:
    """Returns what links start with on a page at any depth."""
    if settings.root_path:
        return settings.home
    return "../" * (path.count("/") - 1) or settings.home
