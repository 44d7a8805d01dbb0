"""Memory follows the request, however large the answer, and no client can keep the others out."""

import asyncio
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests import worst
from tests.support import DEMO_MODEL, ROOT, ask, publish, serving
from whytree.errors import InputError, OverloadedError
from whytree.http.transport.failures import refusal
from whytree.inference.model import Model
from whytree.serving import budget
from whytree.serving import served_model as served
from whytree.serving.budget import BUDGET_BYTES, MemoryBudget, Reservation
from whytree.serving.metrics import Metrics

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    publish(folder, "classes", worst.many_classes())
    publish(folder, "categories", worst.many_categories())
    publish(folder, "words", worst.many_words())
    return folder


@linux_only
@pytest.mark.parametrize(
    ("case", "clients"),
    [
        (worst.tensor("classes", 24_000, binary=False), 1),
        (worst.tensor("classes", 24_000, binary=True), 8),
        (worst.rows("words", "predict", {"t": "w1"}, 40_000), 4),
        (worst.rows("words", "explain", {"t": "w1"}, 40_000), 4),
        (worst.rows("categories", "explain", {"c": "category 7"}, 2_500), 2),
    ],
    ids=[
        "classes as JSON",
        "classes as binary",
        "words",
        "words explained",
        "categories explained",
    ],
)
def test_a_huge_answer_takes_little_memory(models, case, clients):
    with serving(models) as server, ExitStack() as stack:
        before = worst.peak_megabytes(server.process.pid)
        for client in [stack.enter_context(case.send(server.port)) for _ in range(clients)]:
            assert client.recv(12) == b"HTTP/1.1 200"
        assert worst.peak_megabytes(server.process.pid) - before < 200


@linux_only
def test_explaining_a_file_takes_little_memory(models, tmp_path):
    (tmp_path / "t.csv").write_text("c\n" + "category 7\n" * 1500)
    report_peak = (
        "import whytree.cli\ntry: whytree.cli.main()\n"
        "finally: print(open('/proc/self/status').read())"
    )
    command = ["predict", models / "categories", "t.csv", "--explain", "--output", "out.csv"]
    status = subprocess.check_output(
        [sys.executable, "-c", report_peak, *command], cwd=tmp_path, text=True
    )
    assert int(re.search(r"VmHWM:\s*([0-9]+)", status)[1]) < 350 * 1024


@pytest.mark.slow
def test_clients_that_never_read_keep_nobody_out(applicant):
    case = worst.rows("credit", "explain", applicant, 25_000)
    with serving(ROOT / "models") as server, ThreadPoolExecutor(32) as pool, ExitStack() as stack:
        for client in pool.map(case.send, [server.port] * 40):
            stack.enter_context(client)
        answers = [
            server.get("/models/credit/rules"),
            server.get("/"),
            server.predict("credit", [applicant] * 50_000),
        ]
        assert [answer.status_code for answer in answers] == [200] * 3


@pytest.mark.parametrize("explain", [False, True])
def test_a_request_in_parts_gets_the_same_answers_and_errors(monkeypatch, applicant, explain):
    model = Model.open(DEMO_MODEL)
    rows = [
        applicant | {"Income": n, "Job": ["fixed", None, f"new {n}"][n % 3]} for n in range(200)
    ]
    whole = ask(model, rows, explain)
    monkeypatch.setattr(served, "PART_CELLS", 7 * model.encoder.width)
    assert ask(model, rows, explain) == whole
    with pytest.raises(InputError, match="Row 200: Amount"):
        ask(model, [*rows, applicant | {"Amount": "lots"}], explain)
    with pytest.raises(InputError, match="Row 32: Job"):
        ask(model, [applicant] * 30 + rows, explain, strict=True)


def test_rows_that_are_encoded_again_get_the_same_answers(models, monkeypatch):
    model = Model.open(models / "words/1/model.onnx")
    rows = [{"t": f"w{n}"} for n in range(60)]
    whole = ask(model, rows, explain=True)
    monkeypatch.setattr(served, "PART_CELLS", 7 * model.encoder.width)
    assert ask(model, rows, explain=True) == whole


@pytest.mark.parametrize("binary", [False, True])
def test_streamed_tensors_are_whole(models, binary):
    inputs = [{"name": "x", "shape": [300], "datatype": "FP64", "data": list(range(0, 900, 3))}]
    outputs = [
        {"name": "prediction", "parameters": {"binary_data": binary}},
        {"name": "probabilities"},
    ]
    with serving(models) as server:
        response = server.post(
            "/v2/models/classes/infer", json={"inputs": inputs, "outputs": outputs}
        )
        expected = server.predict("classes", [{"x": x} for x in inputs[0]["data"]]).json()[
            "predictions"
        ]
    end = int(response.headers.get("inference-header-content-length", len(response.content)))
    labels, chances = json.loads(response.content[:end])["outputs"]
    assert chances["data"] == [
        chance for row in expected for chance in row["probabilities"].values()
    ]
    if binary:
        size = sum(4 + len(row["prediction"]) for row in expected)
        assert labels["parameters"]["binary_data_size"] == size == len(response.content) - end
    else:
        assert labels["data"] == [row["prediction"] for row in expected]


def test_a_request_waits_for_room_and_is_refused_if_none_comes(monkeypatch):
    monkeypatch.setattr(budget, "WAIT_SECONDS", 0.1)

    async def crowd():
        memory = MemoryBudget()
        first, overdrawn, third, small = (Reservation(memory) for _ in range(4))
        await first.grow(BUDGET_BYTES // 2)
        await overdrawn.grow(BUDGET_BYTES)
        await small.grow(1000)
        with pytest.raises(OverloadedError) as refused:
            await third.grow(BUDGET_BYTES // 2)
        waiting = asyncio.create_task(third.grow(BUDGET_BYTES // 2))
        await asyncio.sleep(0)
        overdrawn.resize(0)
        await waiting
        return refused.value

    response = refusal(asyncio.run(crowd()), {}, Metrics())
    assert (response.status_code, response.headers["retry-after"]) == (503, "1")


def test_a_stalled_reader_is_dropped_only_when_its_memory_is_wanted(monkeypatch):
    monkeypatch.setattr(budget, "PATIENCE_SECONDS", 0)

    async def crowd():
        memory = MemoryBudget()
        stalled, small, large = (Reservation(memory) for _ in range(3))
        await stalled.grow(BUDGET_BYTES)
        stalled.stall = budget.Stall(lambda: stalled.resize(0))
        await small.grow(1000)
        size_beside_small = stalled.size
        await large.grow(BUDGET_BYTES)
        return size_beside_small, stalled.size

    assert asyncio.run(crowd()) == (BUDGET_BYTES, 0)
