"""Every form of body, and KServe's V1 protocol, get the answers that records do."""

import json
import math

import pandas as pd
import pytest

from tests.support import DEMO_TABLE

FRAME = pd.read_csv(DEMO_TABLE)
COLUMNS = [name for name in FRAME if name not in ("Status", "Age", "Marital")]
CSV = {"content-type": "text/csv; charset=utf-8"}


def frame_of(rows):
    """Some rows with blanks, with their columns shuffled and one more than the model takes."""
    with_blanks = FRAME[FRAME.Income.isna() | FRAME.Home.isna() | (FRAME.index % 2 == 0)]
    return with_blanks.sort_values("Home", na_position="first").head(rows)[FRAME.columns[::-1]]


def bodies(frame):
    records = frame.to_dict("records")
    yield json.dumps({"instances": records}), {}  # with bare NaN
    yield json.dumps({"id": 1, "instances": records}, indent=1), {}
    yield json.dumps({"instances": frame[COLUMNS].to_numpy().tolist()}), {}
    yield frame.to_json(orient="split"), {}
    yield json.dumps(frame.astype(str).replace("nan", None).to_dict("split")), {}
    yield frame.to_csv(), CSV
    yield "\ufeff" + frame.to_csv(sep=";", index=False, na_rep="NaN", lineterminator="\r\n"), CSV
    yield frame.to_json(orient="split"), {"content-type": "application/x-www-form-urlencoded"}


@pytest.mark.parametrize("rows", [0, 1, 30, 2_000])
@pytest.mark.parametrize("route", ["predict", "explain"])
def test_every_body_gets_the_same_answer(demo, rows, route):
    frame = frame_of(rows)
    expected = demo.predict("credit", json.loads(frame.to_json(orient="records")), route).json()
    (results,) = (value for value in expected.values() if isinstance(value, list))
    in_v1 = {"predictions": [result["prediction"] for result in results]}
    if route == "explain":
        in_v1["explanations"] = results
    assert len(results) == rows
    for body, headers in bodies(frame):
        assert (
            demo.post(f"/models/credit/{route}", content=body, headers=headers).json() == expected
        )
        if rows < 100:
            assert (
                demo.post(f"/v1/models/credit:{route}", content=body, headers=headers).json()
                == in_v1
            )


@pytest.mark.parametrize("rows", [1, 30, 2_000])
@pytest.mark.parametrize("is_nested", [True, False])
def test_one_tensor_may_hold_whole_rows(demo, rows, is_nested):
    frame = frame_of(rows)
    expected = demo.predict("credit", json.loads(frame.to_json(orient="records"))).json()
    cells = frame[COLUMNS].to_numpy()
    data = (cells if is_nested else cells.ravel()).tolist()
    tensor = {"name": "input-0", "shape": list(cells.shape), "datatype": "BYTES", "data": data}
    answer = demo.post("/v2/models/credit/infer", content=json.dumps({"inputs": [tensor]})).json()
    assert answer["outputs"][2]["data"] == [each["rule"] for each in expected["predictions"]]


def test_bare_constants_are_read_only_outside_strings(demo, applicant):
    rows = [
        applicant | {"Amount": math.inf, "Job": 'NaN "Infinity'},
        applicant | {"Amount": -math.inf, "Income": math.nan},
    ]
    spelt = [rows[0] | {"Amount": "inf"}, rows[1] | {"Amount": "-inf", "Income": None}]
    answer = demo.predict("credit", rows, "explain").json()
    assert answer == demo.predict("credit", spelt, "explain").json()
    assert "Infinity" in demo.predict("credit", rows, strict=True).json()["error"]


def test_a_wrong_width_names_the_columns_in_order(demo, applicant):
    row = list(applicant.values())
    tensor = {"name": "x", "shape": [1, 2], "datatype": "FP32", "data": [1, 2]}
    responses = [
        demo.predict("credit", [row, row[1:]]),
        demo.predict("credit", [row, [*row, 1]]),
        demo.post("/v2/models/credit/infer", json={"inputs": [tensor]}),
        demo.post("/models/credit/predict", content=",".join(COLUMNS) + "\n1,2\n", headers=CSV),
    ]
    for response in responses:
        assert response.status_code == 422
        assert f"needs 11, in this order: {', '.join(COLUMNS)}." in response.json()["error"]
    assert responses[0].json()["row"] == 1


@pytest.mark.parametrize(
    ("body", "content_type", "status", "message"),
    [
        ("Age,Job\n1,a", "application/x-www-form-urlencoded", 415, "text/csv"),
        ("<rows/>", "application/xml", 415, "application/xml"),
        ("Age,Job\n1,a", "application/json", 400, "not valid JSON"),
        ('{"instances": [', "text/plain", 400, "not valid JSON"),
        ('{"rows": []}', "application/json", 400, "instances"),
        ('{"instances": [[1], {}]}', "application/json", 400, "wrong shape"),
        ('{"columns": ["Age"], "data": [[1]]}', "application/json", 422, "Seniority is absent"),
        ("Age\n1\n", "text/csv", 422, "Seniority is absent"),
        (",".join([*COLUMNS, "Job"]), "text/csv", 422, "Job is given twice"),
        (",".join(COLUMNS) + '\n"1', "text/csv", 400, "not valid CSV"),
        (",".join(COLUMNS) + "\n" + "x," * 10 + "x", "text/csv", 422, "Row 0: Seniority must be"),
        (",".join(COLUMNS) + ("\n" + "," * 10) * 100_001, "text/csv", 413, "100,000 rows"),
        ('{"instances": [' + "[]," * 100_000 + "[]]}", "application/json", 413, "100,000 rows"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_wrong_body_is_told_why(demo, body, content_type, status, message):
    response = demo.post(
        "/models/credit/predict", content=body, headers={"content-type": content_type}
    )
    assert (response.status_code, message in response.json()["error"]) == (status, True), (
        response.text
    )


def test_v1_lists_the_models(demo):
    assert demo.get("/v1/models").json() == {"models": ["credit"]}
    assert demo.get("/v1/models/credit").json() == {"name": "credit", "ready": True}
    assert demo.get("/", headers={"accept": "application/json"}).json() == {"status": "alive"}
    assert demo.post("/v1/models/other:predict", json={"instances": []}).status_code == 404
    assert demo.post("/v1/models/credit:train", json={"instances": []}).status_code == 404


def test_every_answer_has_a_request_id(demo, applicant):
    def ids(**headers):
        body = {"instances": [applicant]}
        responses = [
            demo.post("/models/credit/predict", json=body, headers=headers),
            demo.post(
                "/models/credit/explain", json={"instances": [applicant] * 999}, headers=headers
            ),
            demo.post("/models/other/predict", json=body, headers=headers),
            demo.post("/", data=applicant, headers=headers),
            *(demo.get(path, headers=headers) for path in ("/", "/models", "/nowhere")),
        ]
        return [response.headers["x-request-id"] for response in responses]

    assert len(set(ids())) == 7
    assert set(ids(**{"x-request-id": 'a "1" <b>'})) == {'a "1" <b>'}
    assert set(ids(**{"x-request-id": "x" * 9_000})) == {"x" * 256}
