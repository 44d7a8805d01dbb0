"""The Open Inference Protocol over gRPC."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pandas as pd
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from open_inference.grpc import protocol
from open_inference.grpc.service import GRPCInferenceServiceStub

from tests.grpc_client import infer_request, rules_in
from tests.support import DEMO_TABLE, ROOT, free_port, logged, serving, wait_until, whytree
from whytree.errors import LimitError
from whytree.grpc.messages import parse_request

ROWS = json.loads(pd.read_csv(DEMO_TABLE).to_json(orient="records"))
KEY = [("authorization", "Bearer sesame")]


@contextmanager
def serving_grpc(*arguments):
    port = free_port()
    options = ["--grpc-port", str(port), *map(str, arguments)]
    with (
        serving(ROOT / "models", *options, env={"WHYTREE_API_KEY": "sesame"}) as server,
        grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel,
    ):
        server.headers["authorization"] = "Bearer sesame"
        server.channel, server.stub, server.grpc_port = (
            channel,
            GRPCInferenceServiceStub(channel),
            port,
        )
        yield server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("log")
    with serving_grpc("--log-decisions", folder) as server:
        server.folder = folder
        yield server


def refusal(method, request, metadata=KEY):
    with pytest.raises(grpc.RpcError) as caught:
        method(request, metadata=metadata)
    return caught.value.code().name, caught.value.details()


@pytest.mark.parametrize("count", [1, 50, 4_000])
@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("datatype", ["FP64", "FP32"])
def test_raw_and_typed_contents_get_the_json_routes_answers(server, count, raw, datatype):
    rows = ROWS[25 : 25 + count]
    expected = server.predict("credit", rows).json()["predictions"]
    response = server.stub.ModelInfer(infer_request("credit", rows, raw, datatype), metadata=KEY)
    assert rules_in(response) == [each["rule"] for each in expected]
    assert list(response.outputs[1].shape) == [count, 2]
    if not raw:
        labels, chances, _ = (output.contents for output in response.outputs)
        assert list(labels.bytes_contents) == [each["prediction"].encode() for each in expected]
        assert list(chances.fp64_contents) == [
            p for each in expected for p in each["probabilities"].values()
        ]
    (entry,) = [entry for entry in logged(server.folder) if entry["id"] == response.id]
    assert [each["rule"] for each in entry["predictions"]] == rules_in(response)


def test_health_needs_no_key_and_everything_else_does(server):
    stub = server.stub
    assert stub.ServerLive(protocol.ServerLiveRequest()).live
    assert stub.ServerReady(protocol.ServerReadyRequest()).ready
    health = health_pb2_grpc.HealthStub(server.channel)
    assert (
        health.Check(health_pb2.HealthCheckRequest()).status
        == health_pb2.HealthCheckResponse.SERVING
    )
    assert (
        next(health.Watch(health_pb2.HealthCheckRequest())).status
        == health_pb2.HealthCheckResponse.SERVING
    )
    guarded = {
        stub.ServerMetadata: protocol.ServerMetadataRequest(),
        stub.ModelReady: protocol.ModelReadyRequest(name="credit"),
        stub.ModelMetadata: protocol.ModelMetadataRequest(name="credit"),
        stub.ModelInfer: infer_request("credit", ROWS[:1]),
    }
    for method, request in guarded.items():
        for metadata in ([], [("authorization", "Bearer other")]):
            assert refusal(method, request, metadata)[0] == "UNAUTHENTICATED"
        assert method(request, metadata=KEY).ByteSize()


def test_metadata_is_that_of_http(server):
    described = server.stub.ModelMetadata(
        protocol.ModelMetadataRequest(name="credit", version="1"), metadata=KEY
    )
    inputs = [
        {"name": each.name, "datatype": each.datatype, "shape": list(each.shape)}
        for each in described.inputs
    ]
    assert inputs == server.get("/v2/models/credit").json()["inputs"]
    assert not server.stub.ModelReady(protocol.ModelReadyRequest(name="other"), metadata=KEY).ready


def test_failures_have_grpcs_codes_and_are_counted(server):
    infer = server.stub.ModelInfer
    short = infer_request("credit", ROWS[:2])
    short.inputs[1].contents.Clear()
    long = infer_request("credit", ROWS[:1])
    long.inputs[1].shape[0] = 100_001
    assert refusal(infer, infer_request("other", ROWS[:1]))[0] == "NOT_FOUND"
    assert refusal(infer, infer_request("credit", ROWS[:1], model_version="9"))[0] == "NOT_FOUND"
    assert refusal(infer, short)[0] == "INVALID_ARGUMENT"
    assert refusal(infer, long)[0] == "RESOURCE_EXHAUSTED"
    assert refusal(infer, infer_request("credit", [ROWS[0] | {"Debt": "old"}])) == (
        "INVALID_ARGUMENT",
        'Row 0: Debt must be a number, got "old".',
    )
    metrics = server.get("/metrics").text
    assert 'whytree_errors_total{model="credit",status="413",version="1"} 1.0' in metrics
    assert 'whytree_requests_total{model="credit",route="grpc",version="1"}' in metrics


def test_a_request_keeps_its_id(server):
    request = infer_request("credit", ROWS[:1], id="é\n1")
    response, call = server.stub.ModelInfer.with_call(request, metadata=KEY)
    assert (response.id, dict(call.trailing_metadata())) == (
        "é\n1",
        {"x-request-id": "%C3%A9%EF%BF%BD1"},
    )
    server.stub.ModelInfer(request, metadata=[*KEY, ("x-request-id", "from a proxy")])
    assert logged_ids(server)["from a proxy"] == "é\ufffd1"


def logged_ids(server):
    return {entry["id"]: entry.get("inference_id") for entry in logged(server.folder)}


def test_it_listens_only_on_its_host_and_never_shares_a_strangers_port(server):
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", server.grpc_port))
    second = whytree(
        "serve",
        ROOT / "models",
        "--port",
        free_port(),
        "--grpc-port",
        server.grpc_port,
        "--workers",
        2,
    )
    assert "Cannot listen on --grpc-port" in second.stderr


@pytest.mark.slow
def test_several_workers_finish_their_calls_when_stopped(tmp_path):
    request = infer_request("credit", ROWS * 2, raw=True)
    with (
        serving_grpc("--workers", 2, "--log-decisions", tmp_path) as server,
        ThreadPoolExecutor(4) as pool,
    ):

        def ask_until_refused():
            answered = []
            try:
                for _ in range(200):
                    answered.append(server.stub.ModelInfer(request, metadata=KEY).id)
            except grpc.RpcError as error:
                return answered, error.code().name

        clients = [pool.submit(ask_until_refused) for _ in range(4)]
        wait_until(lambda: list(tmp_path.glob("*.jsonl")))
        server.process.terminate()
        results = [client.result() for client in clients]
    assert {code for _, code in results} <= {"UNAVAILABLE", "CANCELLED"}
    # Every call that was begun was answered.
    assert {id for ids, _ in results for id in ids} == {entry["id"] for entry in logged(tmp_path)}


@pytest.mark.parametrize("field", [b"\x2a\x00", b"\x32\x00"], ids=["inputs", "outputs"])
def test_a_message_of_countless_empty_tensors_is_refused(field):
    with pytest.raises(LimitError, match="100,000 inputs and outputs"):
        parse_request(field * 100_001)
