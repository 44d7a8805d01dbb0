"""What an operator relies on: memory, load times, refusals and responsiveness.

python -m tests.benchmarks.operating
"""

import gzip
import re
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from tests.benchmarks.load import Call, compact, print_row, running, wrk
from tests.support import DEMO_MODEL, DEMO_TABLE, ROOT, WHYTREE, publish, train, wait_until
from whytree.model import repository
from whytree.model.runtime import Model

EXAMPLE = Model.open(DEMO_MODEL).card.example()
ONE = Call("/models/credit/predict", compact({"instances": [EXAMPLE]}))
MEGA = 2**20


def server(models):
    return running([*WHYTREE, "serve", models, "--port", "PORT", "--drain", "0"], ONE)


def peak(process):
    return f"peak {int(re.search(r'VmHWM:.*?([0-9]+)', Path(f'/proc/{process.pid}/status').read_text())[1]) // 1024} MB"


def timed(client, *arguments, **options):
    started = time.perf_counter()
    return client.post(*arguments, **options), time.perf_counter() - started


def steady():
    with server(ROOT / "models") as process, ThreadPoolExecutor(1) as pool:
        wrk(process, ONE, 16, 2)
        before, requests = process.megabytes(), 40 * wrk(process, ONE, 16, 40)[0]
        print_row(f"Memory over {requests:,.0f} requests", f"{before:.1f} MB, then {process.megabytes():.1f} MB")
        for route in ("predict", "explain"):
            large = pool.submit(
                wrk, process, Call(f"/models/credit/{route}", compact({"instances": [EXAMPLE] * 50_000})), 4, 8
            )
            print_row(
                f"One row's p99 beside 50,000-row {route} batches",
                f"{wrk(process, ONE, 1, 8)[2]:.0f} ms, {peak(process)}",
            )
            large.result()
        rows = pl.read_csv(DEMO_TABLE).filter(Status="bad").to_dicts()
        _, seconds = timed(
            httpx,
            f"{process.url}/models/credit/explain?towards=good&" + "&".join(f"vary={n}" for n in EXAMPLE),
            json={"instances": rows},
        )
        print_row("Changes on the demo, every column free", f"{1000 * seconds / len(rows):.2f} ms a row")


def refusals():
    tensor = b'{"inputs":[{"name":"Job","datatype":"BYTES","shape":[1],"data":[%b1]}]}'
    bodies = {
        "200 MB": (ONE.path, b" " * 200 * MEGA, {}),
        "1 GB, compressed": (ONE.path, gzip.compress(b" " * 1000 * MEGA), {"content-encoding": "gzip"}),
        "nested 30 million deep": (ONE.path, b'{"instances":[{"x":' + b"[" * 30 * MEGA, {}),
        "10 million rows": (ONE.path, b'{"instances":[' + b"{}," * 10 * MEGA + b"{}]}", {}),
        "10 million lists in a cell": (ONE.path, b'{"instances":[{"Job":[' + b"[]," * 10 * MEGA + b"1]}]}", {}),
        "15 million numbers in a tensor": ("/v2/models/credit/infer", tensor % (b"1," * 15 * MEGA), {}),
        "10 million strings in a tensor": ("/v2/models/credit/infer", tensor % (b'"",' * 10 * MEGA), {}),
        "7 million NaNs in a tensor": ("/v2/models/credit/infer", tensor % (b"NaN," * 7 * MEGA), {}),
    }
    with server(ROOT / "models") as process:
        for label, (path, body, headers) in bodies.items():
            response, seconds = timed(httpx, process.url + path, content=body, headers=headers, timeout=60)
            print_row(f"Refusing {label}", f"{response.status_code} in {seconds:.2f} s, {peak(process)}")


def loading():
    with tempfile.TemporaryDirectory() as name:
        for copy in ["credit", *map(str, range(99))]:
            shutil.copytree(ROOT / "models" / "credit", Path(name, copy if copy == "credit" else f"m{copy}"))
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
            wait_until(lambda: httpx.post(process.url + ONE.path, json={"instances": rows[:1]}).is_success)
            print_row(
                f"Promoting a model of {len(large.model.card.tree.leaves):,} leaves",
                f"answers after {time.perf_counter() - started:.1f} s",
            )


if __name__ == "__main__":
    steady(), refusals(), loading()
