import json
import struct
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import DEMO_MODEL, publish, serving, train
from whytree.encoding.floats import as_written
from whytree.errors import WhytreeError
from whytree.http.v2.infer import infer
from whytree.http.v2.request import read_request
from whytree.inference.model import Model
from whytree.serving.call import Call
from whytree.serving.metrics import Metrics
from whytree.serving.served_model import ServedModel
from whytree.tensors.strings import read_strings

SERVED = ServedModel(Model.open(DEMO_MODEL), "credit", 1, Metrics())
EXAMPLE = SERVED.description.example()
ROWS = [
    EXAMPLE,
    EXAMPLE | {"Job": "partime", "Records": "yes", "Income": None},
    EXAMPLE | {"Job": None, "Home": "new"},
]


def prefixed(texts):
    return b"".join(struct.pack("<I", len(text.encode())) + text.encode() for text in texts)


def tensors(rows, binary=False):
    inputs, blobs = [], []
    for name, usual in EXAMPLE.items():
        values, text = [row[name] for row in rows], isinstance(usual, str)
        inputs.append({"name": name, "shape": [len(rows)], "datatype": "BYTES" if text else "FP64"})
        blobs.append(
            prefixed(v or "" for v in values) if text else np.array(values, float).tobytes()
        )
        inputs[-1] |= (
            {"parameters": {"binary_data_size": len(blobs[-1])}} if binary else {"data": values}
        )
    return inputs, b"".join(blobs) if binary else b""


def send(server, inputs, blob=b"", path="/v2/models/credit/infer", **fields):
    text = json.dumps({"inputs": inputs, **fields}).encode()
    return server.post(
        path, content=text + blob, headers={"inference-header-content-length": str(len(text))}
    )


def test_metadata(demo):
    assert demo.get("/v2").json()["extensions"] == ["binary_tensor_data"]
    metadata = demo.get("/v2/models/credit/versions/1").json()
    assert [(i["name"], i["datatype"]) for i in metadata["inputs"]] == [
        (i["name"], i["datatype"]) for i in tensors([])[0]
    ]
    assert [(o["name"], o["shape"]) for o in metadata["outputs"]] == [
        ("prediction", [-1]),
        ("probabilities", [-1, 2]),
        ("rule", [-1]),
    ]
    assert demo.get("/v2/models/credit/versions/2/ready").status_code == 404


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("rows", [[], ROWS, ROWS * 400, ROWS[:2] * 400], ids=len)
def test_tensors_get_the_json_routes_answers(demo, rows, binary):
    expected = demo.predict("credit", rows).json()["predictions"]
    answer = send(
        demo, *tensors(rows, binary), path="/v2/models/credit/versions/1/infer", id="7"
    ).json()
    assert (answer["id"], answer["model_version"]) == ("7", "1")
    assert {output["name"]: output["data"] for output in answer["outputs"]} == {
        "prediction": [row["prediction"] for row in expected],
        "probabilities": [chance for row in expected for chance in row["probabilities"].values()],
        "rule": [row["rule"] for row in expected],
    }


def test_nested_data_nan_and_chosen_binary_outputs(demo):
    inputs = [
        i | {"shape": [3, 1], "data": [[float("nan") if v is None else v] for v in i["data"]]}
        for i in tensors(ROWS)[0]
    ]
    response = send(
        demo, inputs, outputs=[{"name": "prediction", "parameters": {"binary_data": True}}]
    )
    expected = [row["prediction"] for row in demo.predict("credit", ROWS).json()["predictions"]]
    assert response.content[int(response.headers["inference-header-content-length"]) :] == prefixed(
        expected
    )


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"name": "x"}, 422),
        ({"shape": [3, 2]}, 422),
        ({"shape": [10**12]}, 413),
        ({"data": [1]}, 400),
        ({"data": [1, "x", 2]}, 422),
        ({"datatype": "FP8"}, 422),
    ],
)
def test_wrong_tensors(demo, change, status):
    first, *others = tensors(ROWS)[0]
    response = send(demo, [first | change, *others])
    assert (response.status_code, bool(response.json()["error"])) == (status, True)


@settings(max_examples=300)
@given(
    st.lists(
        st.text("ab\0\1é", max_size=12) | st.text("abc", min_size=1, max_size=70),
        min_size=1,
        max_size=6,
    )
)
def test_strings_are_split_exactly(texts):
    texts = texts * 301
    assert read_strings("x", memoryview(prefixed(texts)), len(texts)).cells() == texts


@settings(max_examples=500)
@given(st.integers(0, 2**31))
def test_fuzzed_binary_requests_are_answered_or_refused(seed):
    random = np.random.default_rng(seed)
    inputs, blob = tensors(ROWS[:2] * int(random.choice([1, 160])), binary=True)
    inputs[random.integers(len(inputs))]["datatype"] = str(
        random.choice(["BYTES", "FP64", "INT64", "UINT64", "BOOL", "FP16"])
    )
    text = json.dumps({"inputs": inputs}).encode()
    body = bytearray(text + blob)
    for place in random.integers(len(body), size=random.integers(4)):
        body[place] = random.choice([0, 1, 48, 57, 127, 255])
    try:
        request = read_request(SERVED, bytes(body), b"%d" % len(text))
        answer = b"".join(infer(SERVED, request, Call()).pieces)
    except WhytreeError:
        return
    assert json.loads(answer)["outputs"][0]["shape"] == inputs[0]["shape"]


def test_narrow_floats_on_a_cut_get_the_answer_of_the_decimal_that_was_meant(tmp_path):
    values = [n / 10 for n in range(1, 40)]
    table = [{"x": x, "y": f"at {x}"} for x in values]
    publish(tmp_path, "numbers", train(table, prune="none"))
    publish(tmp_path, "categories", train(table, algorithm="id3", categorical=["x"]))
    with serving(tmp_path) as server:
        for name, (datatype, dtype) in product(
            ["numbers", "categories"], [("FP32", "<f4"), ("FP16", "<f2")]
        ):
            narrow = np.array(values, dtype)
            forms = [
                ({"parameters": {"binary_data_size": narrow.nbytes}}, narrow.tobytes()),
                ({"data": narrow.tolist()}, b""),
                ({"data": narrow[:, None].tolist(), "shape": [len(values), 1]}, b""),
                ({"data": values}, b""),
            ]
            for fields, blob in forms:
                tensor = {"name": "x", "shape": [len(values)], "datatype": datatype} | fields
                answer = send(server, [tensor], blob, path=f"/v2/models/{name}/infer").json()
                assert answer["outputs"][0]["data"] == [row["y"] for row in table]


def test_a_float32_means_what_numpy_prints():
    random = np.random.default_rng(0)
    any_bits = random.integers(2**32, size=50_000, dtype=np.uint32).view(np.float32)
    powers = np.concatenate([2.0 ** np.arange(-40, 40), 10.0 ** np.arange(-12, 12)]).astype(
        np.float32
    )
    usual = (random.normal(size=50_000) * 10.0 ** random.integers(-9, 7, 50_000)).astype(np.float32)
    numbers = np.concatenate(
        [any_bits, usual, usual.round(2), powers, np.nextafter(powers, np.float32(0))]
    )
    np.testing.assert_array_equal(as_written(numbers), [float(str(number)) for number in numbers])
