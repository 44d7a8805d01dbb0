"""A path prefix, and traces."""

import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import grpc
import pytest
from open_inference.grpc.service import GRPCInferenceServiceStub
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.grpc_client import infer_request
from tests.support import ROOT, free_port, serving
from whytree.serving.tracing import tracer_if_asked

BROWSER = {"accept": "text/html"}


def links(page):
    found = re.findall(r'(?:href|src|action|data-path)="([^"#?][^"]*)"', page.text)
    return [link for link in found if not link.startswith("data:")]


def test_everything_works_under_a_root_path_whether_or_not_the_proxy_strips_it(applicant):
    with serving(
        ROOT / "models", "--root-path", "risk/eu/", env={"WHYTREE_API_KEY": "k"}
    ) as server:
        assert links(server.get("/risk/eu", headers=BROWSER)) == ["/risk/eu/sign-in"]
        signed_in = server.post("/risk/eu/sign-in", data={"key": "k"})
        assert signed_in.headers["location"] == "/risk/eu/"
        assert "Path=/risk/eu" in signed_in.headers["set-cookie"]

        server.headers["authorization"] = "Bearer k"
        for prefix in ("/risk/eu", ""):
            body = {"instances": [applicant]}
            assert server.post(f"{prefix}/v1/models/credit:predict", json=body).is_success
            assert server.get(f"{prefix}/openapi.json").json()["servers"] == [{"url": "/risk/eu"}]
            for link in links(server.get(f"{prefix}/")) + links(server.get(f"{prefix}/docs")):
                assert link.startswith("/risk/eu/")
                assert server.get(link.replace("&amp;", "&")).status_code in (
                    200,
                    404 if ":" in link else 405,
                )


def test_every_enum_in_the_schema_has_a_type(demo):
    def enums(schema):
        if isinstance(schema, dict) and "enum" in schema:
            yield schema
        for each in (
            schema.values()
            if isinstance(schema, dict)
            else schema
            if isinstance(schema, list)
            else ()
        ):
            yield from enums(each)

    assert {enum.get("type") for enum in enums(demo.get("/openapi.json").json())} == {"string"}


@pytest.mark.parametrize(
    "variables",
    [
        {"OTEL_SERVICE_NAME": "risk"},
        {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:9", "OTEL_SDK_DISABLED": "true"},
        {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:9", "OTEL_TRACES_EXPORTER": "none"},
    ],
)
def test_there_are_no_traces_unless_asked_for(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert tracer_if_asked() is None


def test_a_collector_receives_traces_without_input_values(applicant):
    exports = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            exports.append(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200)
            self.end_headers()

    parent = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}
    secret = applicant | {"Job": "secret job"}
    port = free_port()
    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        env = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}",
            "NO_PROXY": "*",
        }
        with (
            serving(ROOT / "models", "--grpc-port", str(port), env=env) as server,
            grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel,
        ):
            server.headers.update(parent)
            assert server.predict("credit", [secret]).is_success
            assert "secret" in server.predict("credit", [secret], "explain", strict=True).text
            GRPCInferenceServiceStub(channel).ModelInfer(
                infer_request("credit", [secret]), metadata=list(parent.items())
            )
        collector.shutdown()

    groups = [
        each
        for export in exports
        for each in ExportTraceServiceRequest.FromString(export).resource_spans
    ]
    spans = [span for group in groups for scope in group.scope_spans for span in scope.spans]
    assert [span.name for span in spans] == [
        "POST /models/{name}/predict",
        "POST /models/{name}/explain",
        "inference.GRPCInferenceService/ModelInfer",
    ]
    assert {(span.trace_id.hex(), span.parent_span_id.hex()) for span in spans} == {
        ("ab" * 16, "cd" * 8)
    }
    assert 'string_value: "credit"' in str(spans[0].attributes)
    assert 'string_value: "whytree"' in str(groups[0].resource)
    assert b"secret" not in b"".join(exports)
