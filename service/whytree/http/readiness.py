"""Whether a model is ready, as both KServe's V1 protocol and V2 say it."""

from typing import Any

from whytree.http.query import find_model
from whytree.http.transport.request import AnyRequest
from whytree.serving.service import Service


async def model_readiness(service: Service, request: AnyRequest) -> dict[str, Any]:
    """Returns the answer that the request's model is ready, or raises if it is not."""
    served = await find_model(service.registry, request)
    service.check_ready()
    return {"name": served.name, "ready": True}
