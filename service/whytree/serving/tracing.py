"""OpenTelemetry traces, made only when the standard variables ask for them."""

import logging
import os
from typing import TYPE_CHECKING

from whytree.errors import how_to_install

if TYPE_CHECKING:
    from whytree.serving.tracer import Tracer

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")

log = logging.getLogger("whytree")


def tracer_if_asked() -> "Tracer | None":
    """Returns a tracer if the environment names an exporter or a collector, or else None."""
    has_endpoint = any(os.environ.get(name) for name in _ENDPOINTS)
    named = os.environ.get("OTEL_TRACES_EXPORTER") or ("otlp" if has_endpoint else "none")
    exporters = [name.strip() for name in named.lower().split(",") if name.strip() != "none"]
    if not exporters or os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return None
    try:
        from whytree.serving.tracer import Tracer
    except ImportError:
        # A cluster may set these variables for every pod, so this must not stop the service.
        log.error(f"Traces need the otel extra, so none are sent. {how_to_install('otel')}")
        return None
    return Tracer(exporters)
