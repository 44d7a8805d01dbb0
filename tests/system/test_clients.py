import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests import generated
from tests.support import DEMO_TABLE, ROOT, free_port, publish, serving, train

pytestmark = pytest.mark.system
FRAME = pd.read_csv(DEMO_TABLE).head(200)


@pytest.mark.parametrize(
    ("binary", "compression"), [(True, None), (True, "gzip"), (True, "deflate"), (False, None)]
)
def test_tritonclient_gets_the_json_routes_answers(demo, applicant, binary, compression):
    import tritonclient.http as triton

    rows = [
        applicant,
        applicant | {"Job": "partime", "Income": None, "Home": None},
        applicant | {"Job": "新"},
    ]
    client = triton.InferenceServerClient(f"127.0.0.1:{demo.port}")
    assert client.is_server_ready()
    assert client.is_model_ready("credit", "1")
    inputs = []
    for tensor in client.get_model_metadata("credit")["inputs"]:
        values = [row[tensor["name"]] for row in rows]
        array = (
            np.array([v or "" for v in values], object)
            if tensor["datatype"] == "BYTES"
            else np.array(values, float)
        )
        inputs.append(
            triton.InferInput(tensor["name"], [3], tensor["datatype"]).set_data_from_numpy(
                array, binary
            )
        )

    result = client.infer("credit", inputs, request_compression_algorithm=compression)
    expected = demo.predict("credit", rows).json()["predictions"]
    assert result.as_numpy("prediction").tolist() == [
        row["prediction"].encode() for row in expected
    ]
    assert result.as_numpy("probabilities").tolist() == [
        list(row["probabilities"].values()) for row in expected
    ]
    assert result.as_numpy("rule").tolist() == [row["rule"] for row in expected]
    with pytest.raises(triton.InferenceServerException, match="Seniority is absent"):
        client.infer("credit", inputs[1:])


@pytest.fixture(scope="module")
def both_doors():
    port = free_port()
    with serving(ROOT / "models", "--grpc-port", str(port)) as server:
        server.grpc_address = f"127.0.0.1:{port}"
        server.expected = server.predict("credit", json.loads(FRAME.to_json(orient="records")))
        server.labels = [row["prediction"] for row in server.expected.json()["predictions"]]
        yield server


def test_tritonclient_over_grpc(both_doors):
    # Its stubs and the published ones have the same names, so one process cannot hold both.
    answers = run_client(sys.executable, "triton_grpc_client.py", both_doors.grpc_address)
    assert answers == both_doors.labels


def test_requests_sends_a_frame_with_blanks(both_doors):
    import requests

    url = f"{both_doors.base_url}/models/credit/predict"
    sent = [
        requests.post(url, data=json.dumps({"instances": FRAME.to_dict("records")})),
        requests.post(url, data=FRAME.to_json(orient="split")),
        requests.post(url, data=FRAME.to_csv(), headers={"Content-Type": "text/csv"}),
    ]
    assert FRAME.isna().any().sum() > 1
    assert [response.json() for response in sent] == [both_doors.expected.json()] * 3


def test_kserves_clients_with_their_defaults(both_doors, tmp_path):
    # KServe pins other versions of our dependencies, so it gets an environment of its own.
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, tmp_path], check=True)
    python = tmp_path / "bin" / "python"
    subprocess.run([uv, "pip", "install", "--quiet", "--python", python, "kserve"], check=True)
    answers = run_client(
        python, "kserve_client.py", str(both_doors.base_url), both_doors.grpc_address
    )
    assert answers == dict.fromkeys(
        ["v1", "v1 explain", "v2", "v2 binary", "grpc", "grpc raw"], both_doors.labels
    )


def test_a_client_that_is_generated_from_the_schema_works(both_doors, tmp_path):
    (schema := tmp_path / "openapi.json").write_bytes(both_doors.get("/openapi.json").content)
    generator = Path(sys.executable).with_name("openapi-python-client")
    options = ["--meta", "none", "--output-path", tmp_path / "generated", "--fail-on-warning"]
    made = subprocess.run(
        [generator, "generate", "--path", schema, *options], capture_output=True, text=True
    )
    assert made.returncode == 0, made.stdout + made.stderr
    answers = run_client(sys.executable, "generated_client.py", str(both_doors.base_url), tmp_path)
    assert answers == dict.fromkeys(["predict", "explain"], both_doors.labels)


def run_client(python, script, *arguments):
    """Runs a program that takes the rows on its standard input, and prints its answers."""
    command = [python, Path(__file__).with_name("clients") / script, *arguments]
    done = subprocess.run(
        command, input=FRAME.to_json(orient="records"), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_schemathesis_finds_no_fault(tmp_path):
    records = generated.table(3, kinds=["cents", "few", "date"], width=5)
    publish(tmp_path, "mixed", train(records, max_depth=4))
    publish(
        tmp_path, "words", train("t,y\nlate again,1.5\nfine,2.5\nlate,9\n", text=["t"], max_depth=2)
    )
    checks = (
        "not_a_server_error,status_code_conformance,"
        "content_type_conformance,response_schema_conformance"
    )
    with serving(tmp_path) as server:
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.base_url}/openapi.json",
        ]
        options = [
            "--checks",
            checks,
            "--max-examples",
            "60",
            "--seed",
            "1",
            "--request-timeout",
            "10",
        ]
        result = subprocess.run(
            [*command, *options], capture_output=True, text=True, cwd=tmp_path, timeout=600
        )
        assert result.returncode == 0, result.stdout
        assert [entry for entry in server.logs() if entry["level"] == "error"] == []
