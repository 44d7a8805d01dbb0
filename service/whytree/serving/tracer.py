"""Sends a span for each request for predictions. A span holds no input value and no message."""

import logging
import os
import threading
import time
from collections.abc import Mapping
from importlib.metadata import version as installed_version

from opentelemetry import propagate
from opentelemetry.sdk.resources import SERVICE_NAME, SERVICE_VERSION, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter, SpanExporter
from opentelemetry.trace import SpanKind, StatusCode

from whytree.serving.call import Call
from whytree.serving.served_model import ServedModel

FLUSH_SECONDS = 2  # a collector that is down must not hold up a stop

log = logging.getLogger("whytree")


class Tracer:
    """Makes spans after the fact, so that the request's own path has no tracing in it."""

    def __init__(self, exporters: list[str]) -> None:
        defaults = Resource(
            {SERVICE_NAME: "whytree", SERVICE_VERSION: installed_version("whytree")}
        )
        configured = Resource.create()
        is_named = not str(configured.attributes[SERVICE_NAME]).startswith("unknown_service")
        resource = defaults.merge(configured) if is_named else configured.merge(defaults)
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        for name in exporters:
            exporter = _exporter(name)
            if exporter:
                self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("whytree")

    def record(
        self,
        name: str,
        attributes: Mapping[str, str | int],
        headers: Mapping[str, str],
        call: Call,
        served: ServedModel | None,
        status: int,
        seconds: float,
    ) -> None:
        """Sends the span of a request that has just ended, in the trace that its headers name."""
        ended = time.time_ns()
        span = self._tracer.start_span(
            name,
            context=propagate.extract(headers),
            kind=SpanKind.SERVER,
            attributes={**attributes, "whytree.request_id": call.id.decode(errors="replace")},
            start_time=ended - int(seconds * 1e9),
        )
        if served:
            span.set_attributes({"whytree.model": served.name, "whytree.version": served.version})
        if status >= 500:  # a client's mistake is no error of the server's
            span.set_status(StatusCode.ERROR)
        span.end(ended)

    def close(self) -> None:
        """Sends the spans that are waiting."""
        sender = threading.Thread(target=self._provider.shutdown, daemon=True)
        sender.start()
        sender.join(FLUSH_SECONDS)


def _exporter(name: str) -> SpanExporter | None:
    """Returns the exporter that OTEL_TRACES_EXPORTER names. Each reads its own variables."""
    if name == "console":
        return ConsoleSpanExporter()
    if name != "otlp":
        log.error(f"OTEL_TRACES_EXPORTER can be otlp, console or none; got {name}.")
        return None
    protocol = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL")
    if (protocol or os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL")) == "grpc":
        from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as over_grpc

        return over_grpc.OTLPSpanExporter()
    from opentelemetry.exporter.otlp.proto.http import trace_exporter as over_http

    return over_http.OTLPSpanExporter()
