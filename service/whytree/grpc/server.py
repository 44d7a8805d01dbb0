"""Runs the gRPC server on a worker's event loop, beside its HTTP server."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from open_inference.grpc import protocol

from whytree.grpc.inference import SERVICE, InferenceService
from whytree.serving.key import key_needed
from whytree.serving.limits import GRACE_SECONDS, MAX_BODY
from whytree.serving.service import Service

HEALTH = "grpc.health.v1.Health"
# These answer without the key, as HTTP's probes do.
PROBES = (
    f"/{SERVICE}/ServerLive",
    f"/{SERVICE}/ServerReady",
    f"/{HEALTH}/Check",
    f"/{HEALTH}/Watch",
)


@asynccontextmanager
async def serving_grpc(service: Service) -> AsyncIterator[None]:
    """Serves while the context lasts, and then lets the calls in flight finish."""
    inference = InferenceService(service)
    options = {
        "grpc.max_receive_message_length": MAX_BODY,
        "grpc.so_reuseport": int(service.settings.workers > 1),  # the system shares out connections
    }
    server = grpc.aio.server(handlers=[_Router(service, inference)], options=list(options.items()))
    for address in service.settings.grpc_addresses:
        server.add_insecure_port(address)
    await server.start()
    yield
    inference.is_stopping = True
    await server.stop(GRACE_SECONDS)


class _Router:
    """Finds each call's handler. It checks the key first, so a stranger's message is never read."""

    def __init__(self, service: Service, inference: InferenceService) -> None:
        self._key = service.key
        self._handlers = _handlers(inference)

        async def refuse(messages: Any, context: Any) -> None:
            await inference.refuse(key_needed(), context)

        self._refusal = grpc.stream_unary_rpc_method_handler(refuse)

    def service(self, details: Any) -> Any:
        """Returns the handler for a call's method and metadata, or None for an unknown method."""
        if self._key and details.method not in PROBES:
            authorization = dict(details.invocation_metadata).get("authorization", "").encode()
            if not self._key.is_bearer(authorization) and not self._key.matches(authorization):
                return self._refusal
        return self._handlers.get(details.method)


def _handlers(inference: InferenceService) -> dict[str, Any]:
    """Returns each method's handler, by its path."""
    unary = grpc.unary_unary_rpc_method_handler
    methods = {
        "ServerLive": inference.server_live,
        "ServerReady": inference.server_ready,
        "ServerMetadata": inference.server_metadata,
        "ModelReady": inference.model_ready,
        "ModelMetadata": inference.model_metadata,
    }
    handlers = {
        f"/{SERVICE}/{name}": unary(
            method,
            getattr(protocol, f"{name}Request").FromString,
            getattr(protocol, f"{name}Response").SerializeToString,
        )
        for name, method in methods.items()
    }
    health = (HealthCheckRequest.FromString, HealthCheckResponse.SerializeToString)
    return handlers | {
        f"/{SERVICE}/ModelInfer": unary(inference.model_infer),
        f"/{HEALTH}/Check": unary(inference.check_health, *health),
        f"/{HEALTH}/Watch": grpc.unary_stream_rpc_method_handler(inference.watch_health, *health),
    }
