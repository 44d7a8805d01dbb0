"""The decision log, `audit`, and `evaluate` on real traffic."""

import json
import math
import re
import resource
import shutil
import signal
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from hashlib import sha256
from itertools import count

import httpx
import pytest

from tests.support import as_csv, logged, publish, serving, train, wait_until
from whytree.audit import audit
from whytree.errors import NotFoundError, OverloadedError, WhytreeError
from whytree.serving.decision_log import folder as log_folder
from whytree.serving.decision_log.folder import LogFolder
from whytree.store import repository
from whytree_training.commands import evaluate
from whytree_training.options import Reading


def row(n):
    note = "late again" if n % 5 == 0 else "all paid on time"
    return {"x": n % 40, "c": "ab"[n % 2], "day": f"2024-01-{n % 28 + 1:02}", "note": note}


def trained(cut):
    rows = [row(n) | {"y": "bad" if n % 40 > cut or n % 5 == 0 else "good"} for n in range(200)]
    return train(rows, text=["note"], max_depth=3)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    publish(models, "m", trained(20))
    publish(models, "m", trained(30))
    folder = tmp_path_factory.mktemp("parent") / "log"
    with serving(models, env={"WHYTREE_LOG_DECISIONS": str(folder)}) as server:
        server.models, server.folder = models, folder
        yield server


def entry_of(service, response):
    (entry,) = [e for e in logged(service.folder) if e["id"] == response.headers["x-request-id"]]
    return entry


def audited(capfd, service, id, models=None):
    audit(service.folder, id, models or service.models)
    output = capfd.readouterr()
    return [json.loads(line) for line in output.out.splitlines()], output.err


@pytest.mark.parametrize("rows", [1, 3, 3_000])
def test_each_door_logs_the_models_columns_and_audit_explains_them(service, capfd, rows):
    sent = [row(n) | {"x": None, "c": "new"} if n == 1 else row(n) for n in range(rows)]
    private = [each | {"email": "ann@example.com"} for each in sent]
    inputs = [
        {
            "name": name,
            "shape": [rows],
            "datatype": "BYTES",
            "data": [each[name] for each in private],
        }
        for name in private[0]
    ]
    responses = [
        service.predict("m", private),
        service.post("/v1/models/m:predict", json={"instances": private}),
        service.post("/v2/models/m/infer", json={"inputs": inputs}),
        service.post(
            "/models/m/predict", content=as_csv(private), headers={"content-type": "text/csv"}
        ),
    ]
    if rows == 1:
        responses.append(service.post("/", data=private[0]))
    expected = service.predict("m", sent, "explain").json()
    decisions = [
        {key: each[key] for key in ("prediction", "rule")} for each in expected["explanations"]
    ]
    for response in responses:
        entry = entry_of(service, response)
        assert (entry["model"], entry["version"], entry["predictions"]) == ("m", 1, decisions)
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", entry["time"])
        assert (
            entry["sha256"] == sha256((service.models / "m/1/model.onnx").read_bytes()).hexdigest()
        )
        assert audited(capfd, service, entry["id"])[0] == [expected]
    assert entry_of(service, responses[0])["instances"] == sent
    assert "example.com" not in str(logged(service.folder))


def test_only_the_owner_can_read_it_and_only_answers_are_in_it(service):
    before = len(logged(service.folder))
    assert service.predict("m", [row(0)] * 3_000 + [row(0) | {"x": "lots"}]).status_code == 422
    assert service.get("/").is_success
    assert service.predict("m", [row(0)]).is_success
    assert len(logged(service.folder)) == before + 1
    assert service.folder.stat().st_mode & 0o777 == 0o700
    assert {path.stat().st_mode & 0o777 for path in service.folder.iterdir()} == {0o600}


def test_audit_uses_the_version_and_options_that_answered(service, capfd, tmp_path):
    id = '"; rm -rf é\\'
    query = {"version": 2, "lang": "ko", "towards": "good", "vary": "x", "paths": True}
    body = {"instances": [row(39)]}
    answer = service.post(
        "/models/m/explain", json=body, params=query, headers={b"x-request-id": id.encode()}
    )
    assert answer.json()["explanations"][0]["changes"]
    assert audited(capfd, service, id)[0] == [answer.json()]

    service.post("/models/m/predict", json=body, headers={b"x-request-id": id.encode()})
    answers, notices = audited(capfd, service, id)
    assert [each["version"] for each in answers] == [2, 1]
    assert "used more than once" in notices
    with pytest.raises(NotFoundError, match="no request with the id"):
        audited(capfd, service, "other")

    shutil.copytree(service.models, models := tmp_path / "models")
    shutil.copy(models / "m/2/model.onnx", models / "m/1/model.onnx")
    shutil.rmtree(models / "m/2")
    with pytest.raises(SystemExit):
        audit(service.folder, id, models)
    output = capfd.readouterr()
    assert not output.out
    assert re.search(r'(?s)Version 2 of "m" is gone.*"prediction": "bad".*has changed', output.err)


def test_evaluate_shows_drift_and_what_another_version_would_decide(tmp_path, service, capfd):
    shutil.copytree(service.models, models := tmp_path / "models")
    publish(models, "other", trained(5))
    rows = [row(n) | {"x": 21 + n % 15} for n in range(300)]
    with serving(models, "--log-decisions", str(tmp_path / "log")) as server:
        first = server.predict("m", rows).json()["predictions"]
        server.predict("other", rows[:7])
    second = service.predict("m", rows, version=2).json()["predictions"]
    with next((tmp_path / "log").glob("*.jsonl")).open("ab") as file:
        file.write(b'{"id":"torn","model":"m","instan')

    def run(model, against=None):
        options = {"by": [], "output": None, "required": [], "fail_if_worse": False, "metric": None}
        evaluate.run(model, tmp_path / "log", Reading(), against=against, as_json=True, **options)
        return json.loads(capfd.readouterr().out)

    result = run(models / "m/2", against=models / "m/1")
    assert result["rows"] == 300
    assert result["drift"]["x"] > 1 > 0.01 > result["drift"]["c"]
    changed = sum(a["prediction"] != b["prediction"] for a, b in zip(first, second, strict=True))
    assert result["against"]["changed"] == changed > 0
    publish(models, "unused", trained(5))
    with pytest.raises(WhytreeError, match='no rows for a model named "unused"'):
        run(repository.locate(models / "unused"))


def test_files_roll_over_by_size_and_by_day_and_when_shipped_away(tmp_path, monkeypatch):
    monkeypatch.setattr(log_folder, "LARGEST_FILE", 10)
    log = LogFolder(tmp_path)
    for _ in range(3):
        log.write([b"[1, 2]\n"])
    assert len(list(tmp_path.iterdir())) == 2
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    log.write([b"3\n"])
    assert len(list(tmp_path.iterdir())) == 3

    shutil.rmtree(tmp_path)
    log.check()
    log.write([b"4\n"])
    assert logged(tmp_path) == [4]
    shutil.rmtree(tmp_path)
    tmp_path.write_text("a file in its place")
    log.check()
    assert log.problem
    with pytest.raises(OverloadedError, match="cannot be written"):
        log.write([b"5\n"])


@contextmanager
def load(server):
    """Yields the status of each request by its id, while four clients send small and large ones."""
    statuses = {}
    stop = threading.Event()
    numbers = count()

    def client(rows):
        body = json.dumps({"instances": [row(n) for n in range(rows)]})
        while not stop.is_set() and len(statuses) < 50_000:
            id = f"r{next(numbers)}"
            try:
                response = server.post(
                    "/models/m/predict", content=body, headers={"x-request-id": id}
                )
            except httpx.TransportError:
                return
            statuses[id] = response.status_code

    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(client, rows) for rows in (1, 1, 5, 1_000)]
        try:
            yield statuses
        finally:
            stop.set()
        for each in clients:
            each.result()


def answered(statuses, status=200):
    return {id for id, each in statuses.copy().items() if each == status}


@pytest.mark.parametrize(("ending", "workers"), [(signal.SIGTERM, 2), (signal.SIGKILL, 1)])
def test_every_answer_is_logged_however_the_service_ends(service, tmp_path, ending, workers):
    options = ["--log-decisions", str(tmp_path), "--workers", str(workers)]
    with serving(service.models, *options) as server, load(server) as statuses:
        wait_until(lambda: len(statuses) > 200)
        server.process.send_signal(ending)
        server.process.wait(30)
    ids = [entry["id"] for entry in logged(tmp_path)]
    assert len(ids) == len(set(ids))
    assert answered(statuses) <= set(ids)
    assert len(set(ids) - answered(statuses)) <= (4 if ending == signal.SIGKILL else 0)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux to starve a process")
def test_nothing_is_decided_unrecorded_while_the_disk_is_full(service, tmp_path):
    def allow(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def readiness():
        return server.get("/v2/health/ready").status_code

    with (
        serving(service.models, "--log-decisions", str(tmp_path)) as server,
        load(server) as statuses,
    ):
        wait_until(lambda: len(statuses) > 50)
        allow(100)  # less than a line, so that each write is torn
        wait_until(lambda: len(answered(statuses, 503)) > 50 and readiness() == 503)
        assert "decision log cannot be written" in server.predict("m", [row(0)]).json()["error"]
        assert server.get("/v1/models/m").status_code == 503
        before = len(answered(statuses))
        allow(resource.RLIM_INFINITY)
        wait_until(lambda: readiness() == 200 and len(answered(statuses)) > before + 50)
    assert set(statuses.values()) == {200, 503}
    assert sorted(entry["id"] for entry in logged(tmp_path)) == sorted(answered(statuses))
    assert all(path.read_bytes().endswith(b"\n") for path in tmp_path.iterdir())


@pytest.mark.parametrize("rows", [1, 30])
def test_an_infinity_is_not_logged_as_a_blank(service, capfd, rows):
    sent = [row(1) | {"x": "1e999", "c": "-1e999"}] * rows
    tensors = [
        {"name": name, "shape": [rows], "datatype": "BYTES", "data": [cell] * rows}
        for name, cell in sent[0].items()
        if name not in "xc"
    ]
    parameters = {"binary_data_size": 8 * rows}
    tensors += [
        {"name": name, "shape": [rows], "datatype": "FP64", "parameters": parameters}
        for name in "xc"
    ]
    head = json.dumps({"inputs": tensors}).encode()
    as_tensors = service.post(
        "/v2/models/m/infer",
        content=head + struct.pack("<d", math.inf) * rows + struct.pack("<d", -math.inf) * rows,
        headers={"inference-header-content-length": str(len(head))},
    )
    bare = re.sub(r'"(-?1e999)"', r"\1", json.dumps({"instances": sent}))
    explained = service.post("/models/m/explain", content=bare)
    for response in (as_tensors, explained):
        entry = entry_of(service, response)
        assert None not in entry["instances"][0].values()
        assert audited(capfd, service, entry["id"])[0] == [explained.json()]
