"""Describes an HTTP request to the tracer, in OpenTelemetry's own terms."""

from typing import TYPE_CHECKING, Any

from whytree.serving.call import Call
from whytree.serving.served_model import ServedModel

if TYPE_CHECKING:
    from whytree.serving.tracer import Tracer


def trace_request(
    tracer: "Tracer",
    route: str,
    scope: Any,
    call: Call,
    served: ServedModel | None,
    status: int,
    seconds: float,
) -> None:
    """Records a request that has just ended. Its path and query are the client's, and left out."""
    attributes: dict[str, str | int] = {
        "http.request.method": scope["method"],
        "http.route": route,
        "http.response.status_code": status,
    }
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    tracer.record(f"{scope['method']} {route}", attributes, headers, call, served, status, seconds)
