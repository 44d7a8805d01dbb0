"""The protocol's GRPCInferenceService, and gRPC's standard health service."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from time import perf_counter
from typing import Any, NoReturn
from urllib.parse import quote_from_bytes

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from open_inference.grpc import protocol

from whytree.encoding.cells import Cells
from whytree.errors import NotFoundError
from whytree.grpc.messages import input_tensors, parse_request, write_response
from whytree.serving.budget import Reservation
from whytree.serving.call import Call, read_whole_number
from whytree.serving.failures import STATUSES, failure_of
from whytree.serving.limits import INLINE_BODY
from whytree.serving.served_model import ServedModel
from whytree.serving.service import Service
from whytree.tensors.inputs import read_tensors
from whytree.tensors.metadata import model_metadata, server_metadata
from whytree.tensors.outputs import Outputs, is_quick, predict

SERVICE = "inference.GRPCInferenceService"
WATCH_SECONDS = 0.5
_CODES = {
    400: grpc.StatusCode.INVALID_ARGUMENT,
    401: grpc.StatusCode.UNAUTHENTICATED,
    404: grpc.StatusCode.NOT_FOUND,
    413: grpc.StatusCode.RESOURCE_EXHAUSTED,
    422: grpc.StatusCode.INVALID_ARGUMENT,
    500: grpc.StatusCode.INTERNAL,
    503: grpc.StatusCode.UNAVAILABLE,
}
_LONGEST_DETAILS = 600  # characters; clients drop a status whose metadata passes 8 KB
_PRINTABLE = bytes(range(0x20, 0x7F))  # all that metadata may hold
_SPAN_ATTRIBUTES = {"rpc.system": "grpc", "rpc.service": SERVICE, "rpc.method": "ModelInfer"}


class InferenceService:
    """Answers each method. A failure ends the call with the status that matches HTTP's."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._registry = service.registry
        self.is_stopping = False

    async def server_live(self, request: Any, context: Any) -> protocol.ServerLiveResponse:
        return protocol.ServerLiveResponse(live=True)

    async def server_ready(self, request: Any, context: Any) -> protocol.ServerReadyResponse:
        return protocol.ServerReadyResponse(ready=self._is_ready())

    async def server_metadata(self, request: Any, context: Any) -> protocol.ServerMetadataResponse:
        return protocol.ServerMetadataResponse(**server_metadata())

    async def model_ready(self, request: Any, context: Any) -> protocol.ModelReadyResponse:
        try:
            await self._find(request.name, request.version)
        except NotFoundError:
            return protocol.ModelReadyResponse(ready=False)
        except Exception as error:
            await self.refuse(error, context)
        return protocol.ModelReadyResponse(ready=self._is_ready())

    async def model_metadata(self, request: Any, context: Any) -> protocol.ModelMetadataResponse:
        try:
            served = await self._find(request.name, request.version)
        except Exception as error:
            await self.refuse(error, context)
        return protocol.ModelMetadataResponse(**model_metadata(self._registry, served))

    async def model_infer(self, message: bytes, context: Any) -> bytes:
        """Answers a request that is still bytes, so that its size is known before it is parsed."""
        started = perf_counter()
        metadata = dict(context.invocation_metadata())
        call = self._service.new_call(metadata.get("x-request-id", "").encode())
        served = None
        status = 200
        try:
            with self._service.resources.reservation() as reservation:
                request = await self._parse(message, reservation)
                call.note_inference_id(request.id)
                served = await self._find(request.model_name, request.model_version)
                response = await self._answer(served, request, call, len(message), reservation)
            context.set_trailing_metadata([("x-request-id", quote_from_bytes(call.id, _PRINTABLE))])
            return response
        except Exception as error:
            status = STATUSES.get(type(error), 500)
            await self.refuse(error, context, served)
        finally:
            seconds = perf_counter() - started
            if served:
                served.metrics.note_request("grpc", seconds)
            if self._service.tracer:
                code = _CODES.get(status, grpc.StatusCode.OK).value[0]
                attributes = _SPAN_ATTRIBUTES | {"rpc.grpc.status_code": code}
                name = f"{SERVICE}/ModelInfer"
                self._service.tracer.record(
                    name, attributes, metadata, call, served, status, seconds
                )

    async def check_health(self, request: HealthCheckRequest, context: Any) -> HealthCheckResponse:
        if request.service not in ("", SERVICE):
            await self.refuse(NotFoundError(f"The only service is {SERVICE}."), context)
        return self._health(request)

    async def watch_health(
        self, request: HealthCheckRequest, context: Any
    ) -> AsyncIterator[HealthCheckResponse]:
        """Yields the status, and each change of it, until the server stops."""
        previous = None
        while True:
            health = self._health(request)
            if health != previous:
                yield health
            if self.is_stopping:
                return
            previous = health
            await asyncio.sleep(WATCH_SECONDS)

    async def refuse(
        self, error: Exception, context: Any, served: ServedModel | None = None
    ) -> NoReturn:
        """Counts a failure, and ends the call with it."""
        status, message = failure_of(error, SERVICE)
        labels = served.metrics.labels if served else ("", "")
        self._service.metrics.errors.labels(*labels, status).inc()
        await context.abort(_CODES[status], message[:_LONGEST_DETAILS])
        raise AssertionError("abort always raises")

    def _is_ready(self) -> bool:
        return not self.is_stopping and self._service.why_not_ready() is None

    def _health(self, request: HealthCheckRequest) -> HealthCheckResponse:
        if request.service not in ("", SERVICE):
            return HealthCheckResponse(status=HealthCheckResponse.SERVICE_UNKNOWN)
        if self._is_ready():
            return HealthCheckResponse(status=HealthCheckResponse.SERVING)
        return HealthCheckResponse(status=HealthCheckResponse.NOT_SERVING)

    async def _find(self, name: str, version: str) -> ServedModel:
        return await self._registry.find(name, read_whole_number("version", version or None))

    async def _parse(self, message: bytes, reservation: Reservation) -> protocol.ModelInferRequest:
        if len(message) <= INLINE_BODY:
            return parse_request(message)
        await reservation.grow(3 * len(message))
        return await self._service.resources.batches.run(partial(parse_request, message))

    async def _answer(
        self,
        served: ServedModel,
        request: protocol.ModelInferRequest,
        call: Call,
        size: int,
        reservation: Reservation,
    ) -> bytes:
        """Answers a small request on the event loop, and a large one on a thread."""
        served.adapter(Outputs).check_names(output.name for output in request.outputs)

        def read() -> Cells:
            return read_tensors(served, input_tensors(request))

        def respond(cells: Cells) -> bytes:
            return write_response(served, request, call, predict(served, cells, call, size))

        cells = read() if size <= INLINE_BODY else None
        if cells is not None and is_quick(served, cells):
            return respond(cells)
        await reservation.grow(served.planned_bytes(size, rows=size))  # each takes a byte at least
        return await self._service.resources.batches.run(lambda: respond(cells or read()))
