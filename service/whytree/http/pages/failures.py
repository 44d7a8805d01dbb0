"""Shows a failure as a page, where a person would otherwise see JSON."""

from typing import Any

import msgspec
from litestar import Response

from whytree.errors import NotFoundError, UnauthorizedError
from whytree.http.access import SIGN_IN
from whytree.http.pages.html import home_from, html_response
from whytree.http.pages.sign_in import destination_of, sign_in_page
from whytree.http.transport.failures import Error
from whytree.http.transport.request import AnyRequest
from whytree.serving.service import Service

_PAGES = ("/", "/docs", SIGN_IN)


def wants_page(request: AnyRequest) -> bool:
    """Returns whether a request comes from a person's browser."""
    accepted = request.headers.get("accept", "")
    if request.scope["path"] in _PAGES:
        return "text/html" in accepted
    # Java's own client accepts text/html too, and must still get JSON from the API.
    return request.method == "GET" and "application/xhtml+xml" in accepted


def failure_page(
    service: Service, request: AnyRequest, error: Exception, refusal: Response[bytes]
) -> Response[Any]:
    """Returns the page that says what a JSON refusal says, or that asks for the key."""
    home = home_from(request.scope["path"], service.settings)
    if isinstance(error, UnauthorizedError):
        page = sign_in_page(home, destination_of(request.scope))
    else:
        message = msgspec.json.decode(refusal.content, type=Error).error
        # Other failures can come before the guard's checks, so they must name no model.
        models = list(service.registry.live) if isinstance(error, NotFoundError) else []
        status = refusal.status_code or 500
        page = html_response("failure.html", status, message=message, models=models, home=home)
    page.headers.update(refusal.headers)
    return page
