"""What ordinary clients do to a connection."""

import asyncio
import http.client
import json
import socket
import struct
import sys

import httpx
import pytest

from tests.support import ROOT, serving, wait_until
from whytree.http.app import create_app
from whytree.serving.settings import Settings

UPGRADE = (
    "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAEAAEAAAAIAAAAB\r\n"
)


def post(route, rows, headers=""):
    body = json.dumps({"instances": rows})
    head = f"POST /models/credit/{route} HTTP/1.1\r\nHost: localhost\r\n{headers}"
    return f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=20)


def read_answer(client):
    response = http.client.HTTPResponse(client)
    response.begin()
    return response.status, json.loads(response.read())


@pytest.mark.parametrize("rows", [1, 2000])
def test_a_request_to_upgrade_is_answered_in_http_1(demo, applicant, rows):
    expected = 200, demo.predict("credit", [applicant] * rows).json()
    request = post("predict", [applicant] * rows, UPGRADE)
    body_start = request.index(b"\r\n\r\n") + 4
    with connect(demo) as client:
        for cut in (0, 30, body_start, body_start + 5):
            client.sendall(request[:cut])
            demo.get("/v2")  # so that the first part has been read by itself
            client.sendall(request[cut:])
            assert read_answer(client) == expected


def test_connect_is_refused(demo):
    with connect(demo) as client:
        client.sendall(b"CONNECT localhost:1 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert client.recv(100).startswith(b"HTTP/1.1 400")


@pytest.mark.parametrize(
    "path", ["/", "/models", "/models/credit/rules", "/v2/models/credit/ready", "/nothing"]
)
def test_head_is_get_without_the_body(demo, path):
    head, get = demo.head(path), demo.get(path)
    assert (head.status_code, head.content) == (get.status_code, b"")
    assert all(
        head.headers[name] == get.headers[name] for name in ("content-type", "content-length")
    )


@pytest.mark.parametrize(("route", "rows"), [("predict", 1), ("explain", 5000)])
def test_the_application_runs_without_uvicorn(demo, applicant, route, rows):
    async def ask():
        transport = httpx.ASGITransport(create_app(Settings(models=str(ROOT / "models"))))
        async with httpx.AsyncClient(transport=transport, base_url="http://test") as client:
            assert (await client.get("/models/credit/rules")).text == demo.get(
                "/models/credit/rules"
            ).text
            return await client.post(
                f"/models/credit/{route}", json={"instances": [applicant] * rows}
            )

    assert asyncio.run(ask()).json() == demo.predict("credit", [applicant] * rows, route).json()


def test_a_reset_after_pipelining_is_no_server_error(applicant):
    with serving(ROOT / "models") as server:
        for rows, times in [(10_000, 1), (200, 40), (1, 500)] * 2:
            with connect(server) as client:
                client.sendall(
                    post("explain", [applicant] * rows) * times + post("predict", [applicant])
                )
                client.recv(1)
                client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        assert server.predict("credit", [applicant] * 5000).is_success
        assert 'status="500"' not in server.get("/metrics").text
        assert [entry for entry in server.logs() if entry["level"] == "error"] == []


def test_clients_that_stop_are_dropped_and_idle_ones_are_kept(applicant):
    def dropped():
        return sum("Dropped a client" in entry["message"] for entry in server.logs())

    impatient = (
        "from whytree import cli; from whytree.http.transport import connection; "
        "connection.WATCH_SECONDS = 0.5; cli.main()"
    )
    with (
        serving(ROOT / "models", command=[sys.executable, "-c", impatient, "serve"]) as server,
        connect(server) as idle,
    ):
        idle.sendall(post("predict", [applicant]))
        first = read_answer(idle)
        with connect(server) as halfway, connect(server) as deaf:
            halfway.sendall(b"GET /models HTTP/1.1\r\nHo")
            deaf.sendall(post("explain", [applicant] * 30_000))
            wait_until(lambda: dropped() == 2)
            assert halfway.recv(1) == b""
        idle.sendall(post("predict", [applicant]))
        assert read_answer(idle) == first


def test_a_long_idle_connection_is_closed_without_a_warning(applicant):
    impatient = (
        "from whytree import cli; from whytree import server; from whytree.http import transport; "
        "transport.connection.WATCH_SECONDS = 0.1; server.KEEP_ALIVE_SECONDS = 0.5; cli.main()"
    )
    with (
        serving(ROOT / "models", command=[sys.executable, "-c", impatient, "serve"]) as server,
        connect(server) as idle,
    ):
        idle.sendall(post("predict", [applicant]))
        read_answer(idle)
        assert idle.recv(1) == b""
        assert [entry for entry in server.logs() if entry["level"] != "info"] == []
