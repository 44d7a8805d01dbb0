import asyncio
import json
import os
import shutil
import signal
import socket

import pytest

from tests.live import live, numbered, steady_load
from tests.support import DEMO_MODEL, ROOT, publish, serving, wait_until, whytree
from whytree.errors import StalledError
from whytree.http.transport import uploads
from whytree.http.transport.failures import refusal
from whytree.serving.logs import JsonFormatter
from whytree.serving.metrics import Metrics
from whytree.serving.resources import Resources
from whytree.store import repository


@pytest.mark.slow
def test_promotion_rollback_and_a_corrupt_version_under_load(tmp_path):
    publish(tmp_path, "m", numbered(1))
    with serving(tmp_path) as server, steady_load(server) as seen:
        publish(tmp_path, "m", numbered(2))
        wait_until(lambda: server.get("/models/m").json()["versions"] == [1, 2])
        assert (live(server), server.predict("m", [{"x": 0}], version=2).json()["version"]) == (
            1,
            2,
        )
        for version in (2, 1, 2):
            assert whytree("promote", "m", version, "--models", tmp_path).returncode == 0
            wait_until(lambda version=version: live(server) == version)

        repository.publish(tmp_path / "m", {"model.onnx": numbered(3).file[:500]})
        assert "half copied" in whytree("promote", "m", 3, "--models", tmp_path).stderr
        (tmp_path / "m" / "live").write_text("3")
        wait_until(lambda: any("half copied" in entry["message"] for entry in server.logs()))
        assert live(server) == 2
        with serving(tmp_path) as restarted:
            assert live(restarted) == 2
        (tmp_path / "m" / "3" / "model.onnx").write_bytes(numbered(3).file)
        wait_until(lambda: live(server) == 3)
    assert seen >= {1, 2}


def test_symlink_swaps_bring_and_take_models(tmp_path):
    publish(tmp_path / "a", "m", numbered(1))
    shutil.copytree(ROOT / "models", tmp_path / "b")
    (tmp_path / "current").symlink_to("a")
    with serving(tmp_path / "current") as server:
        (tmp_path / "next").symlink_to("b")
        (tmp_path / "next").replace(tmp_path / "current")
        wait_until(
            lambda: (
                [model["name"] for model in server.get("/models").json()["models"]] == ["credit"]
            )
        )
        assert "/models/credit/predict" in server.get("/openapi.json").json()["paths"]


def test_ready_once_a_bare_model_file_arrives(tmp_path):
    with serving(tmp_path) as server:
        assert server.get("/v2/health/ready").status_code == 503
        shutil.copy(DEMO_MODEL, tmp_path)
        wait_until(lambda: server.get("/v2/models/credit/ready").is_success)


def test_sigterm_finishes_a_request_in_flight(applicant):
    data = json.dumps({"instances": [applicant]}).encode()
    with (
        serving(ROOT / "models") as server,
        socket.create_connection(("127.0.0.1", server.port)) as client,
    ):
        client.sendall(
            b"POST /models/credit/predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
            % len(data)
        )
        server.get("/models")
        server.process.terminate()
        wait_until(
            lambda: any("Waiting for connections" in entry["message"] for entry in server.logs())
        )
        client.sendall(data)
        assert b'"predictions"' in client.makefile("rb").read()


def workers(server):
    messages = [entry["message"] for entry in server.logs()]
    return [int(m.split("[")[1][:-1]) for m in messages if m.startswith("Started server process")]


@pytest.mark.slow
def test_a_worker_that_dies_is_replaced():
    with serving(ROOT / "models", "--workers", "2") as server:
        wait_until(lambda: len(workers(server)) == 2)
        os.kill(workers(server)[0], signal.SIGKILL)
        wait_until(lambda: len(workers(server)) == 3, 30)
        wait_until(lambda: server.get("/models").is_success)


def test_workers_free_the_port_when_their_parent_is_killed(tmp_path):
    def is_free():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", server.port)) != 0

    environment = {"WHYTREE_DRAIN": "60", "TMPDIR": str(tmp_path)}
    with serving(ROOT / "models", "--workers", "2", env=environment) as server:
        wait_until(lambda: len(workers(server)) == 2)
        server.process.kill()
        try:
            wait_until(is_free)
        except AssertionError:
            for worker in workers(server):
                os.kill(worker, signal.SIGKILL)
            raise


def test_a_stalled_upload_times_out(monkeypatch):
    monkeypatch.setattr(uploads, "STALL_SECONDS", 0.01)
    reader = uploads.Uploads(Resources())

    async def stall():
        await asyncio.gather(
            reader.watch(), reader.read({}, asyncio.Event().wait, Resources().reservation())
        )

    with pytest.raises(StalledError):
        asyncio.run(stall())


def test_an_unexpected_error_is_logged_without_its_message(caplog):
    try:
        int("s3cret")
    except ValueError as error:
        assert refusal(error, {"path": "/x"}, Metrics()).status_code == 500  # noqa: PT017
    line = JsonFormatter().format(caplog.records[0])
    assert (json.loads(line)["exception"], "s3cret" in line) == ("ValueError", False)
