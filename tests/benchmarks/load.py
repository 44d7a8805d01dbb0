"""Servers pinned to one core, and wrk on another. Everything stays on loopback."""

import json
import os
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx

from tests.support import ROOT, free_port, wait_until

SERVER_CORE, CLIENT_CORE = sorted(os.sched_getaffinity(0))[:2]
SCRIPT = """
wrk.method = "POST"
wrk.body = io.open(os.getenv("BODY"), "rb"):read("*a")
for name, value in os.getenv("HEADERS"):gmatch("([^=;]+)=([^;]+)") do wrk.headers[name] = value end
function done(s, latency)
  local e = s.errors
  local failed = e.connect + e.read + e.write + e.status + e.timeout
  local rate = s.requests / s.duration * 1e6
  print(rate, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3, failed)
end
"""


class Call(NamedTuple):
    path: str
    body: bytes
    json_length: int = 0
    content_type: str = "application/json"

    @property
    def headers(self):
        binary = (
            {"Inference-Header-Content-Length": str(self.json_length)} if self.json_length else {}
        )
        return {"Content-Type": self.content_type} | binary


class Running(NamedTuple):
    url: str
    pid: int
    start_seconds: float  # until the first answer

    def processor_seconds(self):
        """The time that the server's own threads have run so far."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        user, system = map(int, fields[11:13])
        return (user + system) / os.sysconf("SC_CLK_TCK")

    def megabytes(self):
        """Resident memory of the server and its children."""
        listing = subprocess.check_output(["ps", "-eo", "pid=,ppid=,rss="], text=True)
        processes, family = (
            [tuple(map(int, line.split())) for line in listing.splitlines()],
            {self.pid},
        )
        for _ in range(3):
            family |= {pid for pid, parent, _ in processes if parent in family}
        return sum(size for pid, _, size in processes if pid in family) / 1024


def compact(document):
    return json.dumps(document, separators=(",", ":")).encode()


@contextmanager
def running(command, first_call, cwd=ROOT, env=None):
    """PORT in the command, or in a variable, stands for a free port."""
    port = str(free_port())
    line = [
        "taskset",
        "-c",
        str(SERVER_CORE),
        *(port if word == "PORT" else str(word) for word in command),
    ]
    environment = os.environ | {
        name: port if value == "PORT" else value for name, value in (env or {}).items()
    }
    with (
        tempfile.TemporaryFile("w+") as log,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client,
    ):

        def answers():
            assert process.poll() is None, (log.seek(0), log.read())[1]
            return client.post(
                first_call.path, content=first_call.body, headers=first_call.headers
            ).is_success

        started = time.perf_counter()
        process = subprocess.Popen(
            line, cwd=cwd, env=environment, stdout=log, stderr=log, start_new_session=True
        )
        try:
            wait_until(answers, 120)
            yield Running(str(client.base_url), process.pid, time.perf_counter() - started)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)
            process.wait(60)


def wrk(server, call, clients, seconds):
    """Requests a second, and the median and 99th percentile in milliseconds."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "body").write_bytes(call.body)
        Path(folder, "script.lua").write_text(SCRIPT)
        environment = os.environ | {
            "BODY": f"{folder}/body",
            "HEADERS": ";".join(map("=".join, call.headers.items())),
        }
        options = [
            "-t1",
            f"-c{clients}",
            f"-d{seconds}s",
            "--timeout",
            "60s",
            "-s",
            f"{folder}/script.lua",
        ]
        command = ["taskset", "-c", str(CLIENT_CORE), "wrk", *options, server.url + call.path]
        *figures, failed = map(
            float,
            subprocess.check_output(command, env=environment, text=True).splitlines()[-1].split(),
        )
    assert not failed, f"{failed:.0f} requests to {call.path} failed"
    time.sleep(0.1 + figures[1] / 500)  # lets requests that wrk abandoned finish
    return figures


def print_row(*cells):
    print(
        "|",
        " | ".join(
            f"{c:,.{0 if c >= 100 else 1 if c >= 10 else 2}f}" if isinstance(c, float) else str(c)
            for c in cells
        ),
        "|",
        flush=True,
    )
