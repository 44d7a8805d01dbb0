import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests import generated
from tests.support import publish, serving, train

pytestmark = pytest.mark.system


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
