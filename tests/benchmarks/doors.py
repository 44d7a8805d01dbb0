"""Each door's request rate, the decision log's cost, and gRPC beside MLServer's.

Needs uv and h2load.

python -m tests.benchmarks.doors [SECONDS] [ROUNDS]
"""

import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import grpc
import numpy as np
from open_inference.grpc.service import GRPCInferenceServiceStub

from tests.benchmarks import baseline
from tests.benchmarks.load import CLIENT_CORE, Call, compact, print_row, running, wrk
from tests.benchmarks.peers import SAME_PIPELINE, install, json_tensors, prepare_mlserver
from tests.benchmarks.serving import binary_tensors, json_rows, prepare
from tests.grpc_client import infer_request
from tests.support import WHYTREE, free_port

SIZES = [(1, 16), (100, 16), (10_000, 2)]
PREDICT = "/models/train/predict"


def calls(rows):
    frame = baseline.frame(rows, rows)
    return {
        "records": json_rows(PREDICT, rows),
        "lists": Call(PREDICT, compact({"instances": frame.to_numpy().tolist()})),
        "split": Call(PREDICT, frame.to_json(orient="split").encode()),
        "CSV": Call(PREDICT, frame.to_csv(index=False).encode(), content_type="text/csv"),
        "V1": json_rows("/v1/models/train:predict", rows),
        "V2 JSON": json_tensors(rows)._replace(path="/v2/models/train/infer"),
        "V2 binary": binary_tensors(rows),
    }


def grpc_message(model, rows):
    """A request with typed contents, and the parameters by which MLServer makes a frame of it."""
    request = infer_request(model, baseline.frame(rows, rows).to_dict("records"))
    request.parameters["content_type"].string_param = "pd"
    for tensor in request.inputs:
        if tensor.datatype == "BYTES":
            tensor.parameters["content_type"].string_param = "str"
    return request


def h2load(port, request, clients, seconds):
    """Calls a second. h2load cannot see a gRPC status, so one call is checked first."""
    with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
        response = GRPCInferenceServiceStub(channel).ModelInfer(
            request, wait_for_ready=True, timeout=60
        )
    assert response.outputs[0].shape[0] == request.inputs[0].shape[0]
    with tempfile.NamedTemporaryFile() as body:
        body.write(struct.pack(">?I", False, request.ByteSize()) + request.SerializeToString())
        body.flush()
        headers = ["-H", "content-type: application/grpc", "-H", "te: trailers"]
        url = f"http://127.0.0.1:{port}/inference.GRPCInferenceService/ModelInfer"
        options = [f"-c{clients}", f"-D{seconds}", "-d", body.name, *headers, url]
        report = subprocess.check_output(
            ["taskset", "-c", str(CLIENT_CORE), "h2load", *options], text=True
        )
    return float(re.search(r"([\d.]+) req/s", report)[1])


def main(seconds=2, rounds=3):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        their_port = prepare_mlserver(folder, prepare(folder))
        mlserver = install(folder / "env", ["mlserver", "mlserver-sklearn", *SAME_PIPELINE])
        our_port = free_port()
        serve = [*WHYTREE, "serve", folder / "models", "--port", "PORT"]
        one = json_rows(PREDICT, 1)
        quiet = {"MLSERVER_HTTP_PORT": "PORT", "OTEL_SDK_DISABLED": "true"}
        with (
            running([*serve, "--grpc-port", our_port], one) as ours,
            running([*serve, "--log-decisions", folder / "log"], one) as logging,
            running([mlserver / "mlserver", "start", "tree"], json_tensors(1), folder, quiet),
        ):
            print_row(
                "Rows", "Clients", "Log off", "Log on", "Ratio", "gRPC", "MLServer's", "Ratio"
            )
            for rows, clients in [(1, 1), *SIZES]:
                call = json_rows(PREDICT, rows)
                runs = np.array(
                    [
                        [
                            wrk(ours, call, clients, seconds)[0],
                            wrk(logging, call, clients, seconds)[0],
                            h2load(our_port, grpc_message("train", rows), clients, seconds),
                            h2load(their_port, grpc_message("tree", rows), clients, seconds),
                        ]
                        for _ in range(rounds)
                    ]
                )
                off, on, own, theirs = np.median(runs, axis=0)
                kept, lead = np.median(runs[:, 1] / runs[:, 0]), np.median(runs[:, 2] / runs[:, 3])
                print_row(f"{rows:,}", clients, off, on, f"{kept:.0%}", own, theirs, f"{lead:.1f}x")

            print_row("Rows", *calls(1))
            for rows, clients in SIZES:
                print_row(
                    f"{rows:,}",
                    *(wrk(ours, call, clients, seconds)[0] for call in calls(rows).values()),
                )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
