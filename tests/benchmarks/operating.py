"""What an operator relies on: memory, load times, refusals and responsiveness.

python -m tests.benchmarks.operating [steady|refusals|crowds|loading]...
"""

import gzip
import os
import shutil
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import product
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from tests import worst
from tests.benchmarks.load import Call, compact, print_row, running, wrk
from tests.support import DEMO_MODEL, DEMO_TABLE, ROOT, WHYTREE, publish, train, wait_until
from whytree.inference.model import Model
from whytree.serving.limits import MAX_CELLS
from whytree.store import repository

EXAMPLE = Model.open(DEMO_MODEL).description.example()
ONE = Call("/models/credit/predict", compact({"instances": [EXAMPLE]}))
MEGA = 2**20


def server(models):
    return running([*WHYTREE, "serve", models, "--port", "PORT", "--drain", "0"], ONE)


def peak(process):
    return f"peak {worst.peak_megabytes(process.pid)} MB"


def timed(client, *arguments, **options):
    started = time.perf_counter()
    return client.post(*arguments, **options), time.perf_counter() - started


def steady():
    with server(ROOT / "models") as process, ThreadPoolExecutor(1) as pool:
        wrk(process, ONE, 16, 2)
        before, requests = process.megabytes(), 40 * wrk(process, ONE, 16, 40)[0]
        print_row(
            f"Memory over {requests:,.0f} requests",
            f"{before:.1f} MB, then {process.megabytes():.1f} MB",
        )
        for route in ("predict", "explain"):
            large = pool.submit(
                wrk,
                process,
                Call(f"/models/credit/{route}", compact({"instances": [EXAMPLE] * 50_000})),
                4,
                8,
            )
            print_row(
                f"One row's p99 beside 50,000-row {route} batches",
                f"{wrk(process, ONE, 1, 8)[2]:.0f} ms, {peak(process)}",
            )
            large.result()
        rows = pl.read_csv(DEMO_TABLE).filter(Status="bad").to_dicts()
        _, seconds = timed(
            httpx,
            f"{process.url}/models/credit/explain?towards=good&"
            + "&".join(f"vary={n}" for n in EXAMPLE),
            json={"instances": rows},
        )
        print_row(
            "Changes on the demo, every column free", f"{1000 * seconds / len(rows):.2f} ms a row"
        )


def refusals():
    tensor = b'{"inputs":[{"name":"Job","datatype":"BYTES","shape":[1],"data":[%b1]}]}'
    bodies = {
        "200 MB": (ONE.path, b" " * 200 * MEGA, {}),
        "1 GB, compressed": (
            ONE.path,
            gzip.compress(b" " * 1000 * MEGA),
            {"content-encoding": "gzip"},
        ),
        "nested 30 million deep": (ONE.path, b'{"instances":[{"x":' + b"[" * 30 * MEGA, {}),
        "10 million rows": (ONE.path, b'{"instances":[' + b"{}," * 10 * MEGA + b"{}]}", {}),
        "10 million lists in a cell": (
            ONE.path,
            b'{"instances":[{"Job":[' + b"[]," * 10 * MEGA + b"1]}]}",
            {},
        ),
        "15 million numbers in a tensor": (
            "/v2/models/credit/infer",
            tensor % (b"1," * 15 * MEGA),
            {},
        ),
        "10 million strings in a tensor": (
            "/v2/models/credit/infer",
            tensor % (b'"",' * 10 * MEGA),
            {},
        ),
        "7 million NaNs in a tensor": (
            "/v2/models/credit/infer",
            tensor % (b"NaN," * 7 * MEGA),
            {},
        ),
    }
    with server(ROOT / "models") as process:
        for label, (path, body, headers) in bodies.items():
            response, seconds = timed(
                httpx, process.url + path, content=body, headers=headers, timeout=60
            )
            print_row(
                f"Refusing {label}", f"{response.status_code} in {seconds:.2f} s, {peak(process)}"
            )


def crowds():
    """16 clients each send the worst legal request, and either read the answer or never do."""
    optional = [{f"c{n}": n % 2, "y": n % 2} for n in range(250)]
    with tempfile.TemporaryDirectory() as name:
        shutil.copytree(ROOT / "models" / "credit", Path(name, "credit"))
        Path(name, "t.json").write_bytes(compact(optional * 2))
        publish(Path(name), "optional", train(Path(name, "t.json"), max_depth=8))
        publish(Path(name), "classes", worst.many_classes())
        publish(Path(name), "categories", worst.many_categories())
        publish(Path(name), "words", words := worst.many_words())
        texts = MAX_CELLS // words.model.encoder.width
        cases = {
            "1,000 classes, V2 JSON": worst.tensor("classes", 25_000, binary=False),
            "1,000 classes, V2 binary": worst.tensor("classes", 25_000, binary=True),
            "An unpruned tree of words, predict": worst.rows(
                "words", "predict", {"t": "w1 " * 200}, texts
            ),
            "An unpruned tree of words, explain": worst.rows(
                "words", "explain", {"t": "w1"}, texts
            ),
            "Texts of a million combining marks": worst.rows(
                "words", "predict", {"t": "\u0301\u0316" * 499_000}, 5
            ),
            "10,000 categories, explain": worst.rows(
                "categories", "explain", {"c": "category 7"}, 100_000
            ),
            "250 optional columns, empty rows": worst.rows("optional", "explain", {}, 100_000),
            "32 MB of unseen categories, explain": worst.rows(
                "credit",
                "explain",
                EXAMPLE | dict.fromkeys(["Job", "Home", "Records"], "x" * 55),
                100_000,
            ),
        }
        print_row("Case", "Clients", "Answered", "Peak MB", "Slowest single row, s")
        for (label, case), reading in product(cases.items(), (True, False)):
            with server(name) as process:
                statuses, slowest = crowd(process, case, reading)
                assert set(statuses) <= {200, 503, None}, statuses
                clients = "read" if reading else "never read"
                print_row(
                    label, clients, statuses.count(200), worst.peak_megabytes(process.pid), slowest
                )
                os.kill(process.pid, signal.SIGKILL)


def crowd(process, case, reading, seconds=20):
    """Each client's status, if it came in time, and the slowest one-row request meanwhile."""
    deadline = time.monotonic() + seconds

    def client(_):
        with suppress(OSError), case.send(httpx.URL(process.url).port, seconds) as connection:
            status = int(connection.recv(12)[9:] or 503)
            while time.monotonic() < deadline:
                if not reading:
                    time.sleep(0.1)
                elif not connection.recv(MEGA):
                    break
            return status

    waits = []
    with ThreadPoolExecutor(16) as pool, httpx.Client(base_url=process.url, timeout=60) as single:
        clients = [pool.submit(client, n) for n in range(16)]
        while not all(future.done() for future in clients):
            response, waited = timed(
                single, ONE.path, content=ONE.body, headers={"connection": "close"}
            )
            waits.append(waited)
            response.raise_for_status()
            time.sleep(0.05)
    return [future.result() for future in clients], max(waits)


def loading():
    with tempfile.TemporaryDirectory() as name:
        for copy in ["credit", *map(str, range(99))]:
            shutil.copytree(
                ROOT / "models" / "credit", Path(name, copy if copy == "credit" else f"m{copy}")
            )
        with server(name) as process:
            print_row(
                "100 copies of the demo",
                f"{process.megabytes():.0f} MB, first answer after {process.start_seconds:.1f} s",
            )
            rows = [
                dict(zip("abcy", row, strict=True))
                for row in np.random.default_rng(0).random((100_000, 4)).round(9).tolist()
            ]
            large = train(rows, prune="none")
            version, started = publish(Path(name), "credit", large), time.perf_counter()
            repository.promote(Path(name, "credit"), version)
            wait_until(
                lambda: httpx.post(process.url + ONE.path, json={"instances": rows[:1]}).is_success
            )
            print_row(
                f"Promoting a model of {len(large.model.description.tree.leaves):,} leaves",
                f"answers after {time.perf_counter() - started:.1f} s",
            )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["steady", "refusals", "crowds", "loading"]:
        globals()[part]()
