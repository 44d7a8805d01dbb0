"""Models and load for tests that change a service while it runs."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.support import train


def numbered(version):
    """A model whose answer gives away both its version and the row that it was asked about."""
    return train([{"x": x, "y": f"{version}:{x}"} for x in range(8)] * 2, prune="none")


def live(server):
    return server.get("/models/m").json().get("version")


@contextmanager
def steady_load(server):
    """Fails unless every request meanwhile gets its own answer from the version that claims it."""
    stop = threading.Event()

    def client(x):
        versions = set()
        for _ in range(200_000):
            answer = server.predict("m", [{"x": x}]).raise_for_status().json()
            assert answer["predictions"][0]["prediction"] == f"{answer['version']}:{x}"
            versions.add(answer["version"])
            if stop.is_set():
                break
        return versions

    with ThreadPoolExecutor(4) as pool:
        clients, seen = [pool.submit(client, x) for x in range(4)], set()
        try:
            yield seen
        finally:
            stop.set()
        seen.update(*(client.result() for client in clients))
