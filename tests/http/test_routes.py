import gzip
import json
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import ROOT, publish, serving, train, whytree


def test_the_catalogue(demo):
    assert demo.get("/models").json() == {
        "models": [{"name": "credit", "task": "classification", "live": 1, "versions": [1]}]
    }
    described = demo.get("/models/credit").json()
    columns = {column["name"]: column for column in described["columns"]}
    assert (described["classes"], columns["Time"]["range"]) == (["bad", "good"], [6, 72])
    assert not columns.keys() & {"Age", "Marital"}
    operation = demo.get("/openapi.json").json()["paths"]["/models/credit/predict"]["post"]
    row = operation["requestBody"]["content"]["application/json"]["schema"]["properties"][
        "instances"
    ]["items"]
    assert row["required"] == list(columns)


@pytest.mark.parametrize("format", ["text", "tree", "json", "sql", "dot", "svg"])
def test_rules_are_those_of_the_command_line(demo, format):
    printed = whytree("rules", ROOT / "models" / "credit", "--format", format).stdout
    assert demo.get("/models/credit/rules", params={"format": format}).text == printed != ""


def test_values_mean_what_they_meant_in_the_table(demo, applicant):
    clean = applicant | {"Job": "partime", "Income": 90, "Amount": 1400, "Assets": None}
    for loose in (
        {"Income": "90"},
        {"Job": " Partime", "extra": [{}]},
        {"Amount": "1,400", "Assets": "NA"},
    ):
        answers = demo.predict("credit", [clean, clean | loose], "explain").json()["explanations"]
        assert answers[0] == answers[1]


def test_unseen_categories_are_flagged_or_refused(demo, applicant):
    rows = [applicant, applicant | {"Job": "astronaut"}]
    assert [
        answer.get("unseen") for answer in demo.predict("credit", rows).json()["predictions"]
    ] == [None, ["Job"]]
    refused = demo.predict("credit", rows, strict="true")
    assert (refused.status_code, refused.json()["row"], refused.json()["column"]) == (422, 1, "Job")


@pytest.mark.parametrize("before", [3, 2000])
def test_a_wrong_value_names_its_row_and_column(demo, applicant, before):
    response = demo.predict("credit", [applicant] * before + [applicant | {"Amount": "lots"}])
    error = f'Row {before}: Amount must be a number, got "lots".'
    assert (response.status_code, response.json()) == (
        422,
        {"error": error, "row": before, "column": "Amount"},
    )


@pytest.mark.parametrize("value", ["true", '"info"', "9" * 400, "[1]", "{}"])
def test_what_is_not_a_number(demo, applicant, value):
    body = json.dumps({"instances": [applicant | {"Amount": "@"}]}).replace('"@"', value)
    response = demo.post("/models/credit/predict", content=body)
    assert (response.status_code, response.json()["column"]) == (422, "Amount")


def test_a_misspelt_key_is_not_a_missing_value(demo, applicant):
    applicant["amount"] = applicant.pop("Amount")
    assert (
        'Amount is absent. The row has "amount"'
        in demo.predict("credit", [applicant]).json()["error"]
    )


@pytest.mark.parametrize(
    ("request_line", "body", "status"),
    [
        ("POST /models/credit/predict", b"", 400),
        ("POST /models/credit/predict", b"[]", 400),
        ("POST /models/credit/predict", b'{"instances": [1]}', 400),
        ("POST /models/credit/predict", b'{"instances": [{"Job": "\\ud800"}]}', 400),
        ("POST /models/credit/predict", b'{"instances": [{"Job": "\xff"}]}', 400),
        ("POST /models/credit/predict", b'{"instances": [{"x": ' + b"[" * 100_000, 400),
        ("POST /models/credit/predict", b'{"instances": [' + b"{}," * 100_000 + b"{}]}", 413),
        ("POST /models/credit/predict", b" " * (2**25 + 1), 413),
        ("POST /models/nope/predict", b"{}", 404),
        ("POST /models/credit/predict?version=9", b"{}", 404),
        ("POST /models/credit/predict?version=x", b"{}", 422),
        ("POST /models/credit/explain?lang=xx", b'{"instances": []}', 422),
        ("POST /models/credit/explain?towards=great", b'{"instances": []}', 422),
        ("GET /models/credit/rules?format=pdf", b"", 422),
        ("GET /models/credit/predict", b"", 405),
        ("GET /nothing", b"", 404),
    ],
    ids=lambda value: str(value)[:40],
)
def test_errors_are_json_with_the_documented_status(demo, request_line, body, status):
    response = demo.request(*request_line.split(), content=body)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/json")
    assert response.json()["error"].endswith(".")


def test_compressed_bodies(demo, applicant):
    def send(data, coding):
        return demo.post(
            "/models/credit/predict", content=data, headers={"content-encoding": coding}
        )

    body, expected = (
        json.dumps({"instances": [applicant]}).encode(),
        demo.predict("credit", [applicant]).json(),
    )
    assert (
        send(gzip.compress(body), "gzip").json()
        == send(zlib.compress(body), "deflate").json()
        == expected
    )
    assert send(gzip.compress(b" " * 2**26, 1), "gzip").status_code == 413
    assert send(gzip.compress(body)[:-9], "gzip").status_code == send(body, "br").status_code == 400


@pytest.mark.parametrize("route", ["predict", "explain"])
def test_a_large_batch_gives_each_row_its_lone_answer(demo, applicant, route):
    rows = [
        applicant | {"Income": None if n % 5 else n * 9, "Job": ["partime", "new", "fixed"][n % 3]}
        for n in range(30)
    ]
    key = "predictions" if route == "predict" else "explanations"
    alone = [demo.predict("credit", [row], route).json()[key][0] for row in rows]
    assert demo.predict("credit", rows * 1000, route).json()[key] == alone * 1000
    assert demo.predict("credit", [], route).json()[key] == []


def test_a_bad_request_fails_alone_in_its_tick(tmp_path):
    publish(tmp_path, "m", train("d,y\n2024-01-01,early\n2024-03-01,late\n", max_depth=1))
    cases = [("2024-01-01", "early"), ("never", 0), ("2024-03-01", "late")] * 100
    with serving(tmp_path) as server, ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda case: server.predict("m", [{"d": case[0]}]).json(), cases))
    assert [a["row"] if "error" in a else a["predictions"][0]["prediction"] for a in answers] == [
        c[1] for c in cases
    ]


def test_rare_categories_that_no_rule_names_are_never_shown(tmp_path):
    rows = [
        {"x": n, "town": "Secretville" if n == 3 else "AB"[n % 2], "y": n > 50} for n in range(100)
    ]
    publish(tmp_path, "m", train(rows, keep=["x"], max_depth=1))
    with serving(tmp_path) as server:
        assert not any(
            "Secretville" in server.get(path).text
            for path in ("/models/m", "/openapi.json", "/docs", "/")
        )
        assert "unseen" not in server.predict("m", [rows[3]]).text


@pytest.mark.parametrize("workers", ["1", "2"])
def test_metrics_add_up_and_hold_no_input(applicant, workers):
    with serving(ROOT / "models", "--workers", workers) as server:
        server.headers["connection"] = "close"
        for _ in range(20):
            server.predict("credit", [applicant | {"Job": "s3cret", "Income": None}, applicant])
        server.predict("credit", [applicant] * 5000)
        server.predict("credit", [applicant | {"Amount": "s3cret"}])
        server.predict("s3cret", [])
        text = server.get("/metrics").text
        assert "s3cret" not in text + server.log.read_text()
    samples = [
        s
        for family in text_string_to_metric_families(text)
        for s in family.samples
        if s.labels.get("model")
    ]

    def total(name):
        return sum(sample.value for sample in samples if sample.name == f"whytree_{name}")

    assert (
        total("requests_total"),
        total("request_duration_seconds_count"),
        total("errors_total"),
    ) == (22, 22, 1)
    assert (total("rows_total"), total("predictions_total")) == (5040, 5040)
    assert (total("missing_values_total"), total("unseen_values_total")) == (20, 20)


def test_a_number_is_a_number_through_every_door_of_a_decimal_comma_model(tmp_path):
    publish(tmp_path, "m", train("x;y\n1,25;light\n9,5;heavy\n", max_depth=1))
    with serving(tmp_path) as server:
        tensor = {"name": "x", "shape": [1, 1], "datatype": "FP64", "data": [[1.125]]}
        assert server.post("/v2/models/m/infer", json={"inputs": [tensor]}).json()["outputs"][0][
            "data"
        ] == ["light"]
        assert "<h1>light</h1>" in server.post("/", data={"x": "1,125"}).text


@pytest.mark.parametrize(
    ("request_line", "message"),
    [
        ("POST /models/credit/predict?versoin=7", "Did you mean version?"),
        (
            "POST /models/credit/predict?threshold=0.1",
            'no option "threshold". It takes version, strict.',
        ),
        ("POST /models/credit/predict?towards=good", 'no option "towards"'),
        ("POST /models/credit/predict?version=1&version=2", "version is given twice"),
        ("POST /models/credit/explain?language=ar", "Did you mean lang?"),
        ("POST /v2/models/credit/infer?Strict=true", "Did you mean strict?"),
        ("GET /models/credit/rules?fromat=sql", "Did you mean format?"),
        ("GET /models/credit/rules?dialect=sqlite", "sql"),
        ("GET /?versoin=7", "Did you mean version?"),
        ("GET /models/credit?v", 'no option "v"'),
        ("GET /v2/models/credit/versions/1/ready?x=1", 'no option "x"'),
    ],
)
def test_an_option_is_never_ignored(demo, request_line, message):
    response = demo.request(*request_line.split())
    assert (response.status_code, message in response.json()["error"]) == (422, True)
