"""Models whose answers dwarf their requests, and the worst legal request to each."""

import json
import re
import socket
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tests.support import train


class Case(NamedTuple):
    path: str
    body: bytes

    def send(self, port, timeout=120):
        """Sends the request, and returns its socket with nothing read."""
        client = socket.create_connection(("127.0.0.1", port), timeout=timeout)
        head = f"POST {self.path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
        client.sendall(f"{head}Content-Length: {len(self.body)}\r\n\r\n".encode() + self.body)
        return client


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*([0-9]+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


def many_classes():
    return train([{"x": n, "y": f"class {n}"} for n in range(1000)], max_leaves=20)


def many_categories():
    random = np.random.default_rng(0)
    rows = [{"c": f"category {n}", "y": random.normal()} for n in range(10_000)]
    return train(rows, categorical=["c"], max_depth=4)


def many_words():
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in random.integers(1500, size=4)) for _ in range(1500)]
    return train(
        [{"t": text, "y": bool(random.random() < 0.3)} for text in texts], text=["t"], prune="none"
    )


def rows(name, route, row, count):
    return Case(
        f"/models/{name}/{route}",
        json.dumps({"instances": [row] * count}, separators=(",", ":")).encode(),
    )


def tensor(name, count, binary):
    inputs = [
        {
            "name": "x",
            "shape": [count],
            "datatype": "FP64",
            "data": [n % 1000 for n in range(count)],
        }
    ]
    request = {"inputs": inputs, "parameters": {"binary_data_output": binary}}
    return Case(f"/v2/models/{name}/infer", json.dumps(request).encode())
