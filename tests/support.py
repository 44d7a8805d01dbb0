"""Ways to train, serve and judge that the tests share."""

import csv
import io
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import httpx

from whytree.http.json_api.rows import JsonDoor
from whytree.inference.predictor import ExplainOptions
from whytree.serving.call import Call, RequestOptions
from whytree.serving.metrics import Metrics
from whytree.serving.served_model import ServedModel
from whytree.store import repository
from whytree_training.dataset.dataset import load
from whytree_training.options import Options
from whytree_training.publish.trained import train_model

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
DEMO_TABLE = ROOT / "training" / "demo" / "credit.csv"
DEMO_MODEL = ROOT / "models" / "credit" / "1" / "model.onnx"
WHYTREE = [sys.executable, "-m", "whytree"]


def as_csv(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def train(table, target="y", config=None, **options):
    """Trains on a file, CSV text or records; on every row and with CART by default."""
    with tempfile.TemporaryDirectory() as folder:
        if not isinstance(table, Path):
            text, table = (
                table if isinstance(table, str) else as_csv(table),
                Path(folder, "table.csv"),
            )
            table.write_text(text, "utf-8", newline="")
        if config:
            options["config"] = Path(folder, "config.toml")
            options["config"].write_text(config, "utf-8")
        options = Options(target=target, **{"holdout": 0, "algorithm": "cart"} | options)
        return train_model(load(table, options), options, "m")


def publish(models, name, trained):
    return repository.publish(models / name, {"model.onnx": trained.file})


def ask(model, rows, explain=False, strict=False, language=None, **extras):
    """The service's answers, without a socket."""
    served = ServedModel(model, "m", 1, Metrics())
    door = JsonDoor(served)
    body = json.dumps({"instances": rows}).encode()
    options = RequestOptions(explain, strict, language, ExplainOptions(**extras))
    answerer = door.answerer(options)
    answer = answerer.answer_parts(door.reader.split(body, b"", served.part_rows), Call(options), 0)
    text = b"".join(answer.pieces)
    return json.loads(text)["explanations" if explain else "predictions"]


def predictions(model, rows):
    return [answer["prediction"] for answer in ask(model, rows)]


def rules(model, format="json"):
    text = model.rules(format)
    return json.loads(text)["rules"] if format == "json" else text


def satisfies(condition, row):
    """The documented meaning of a condition, written apart from the product's."""
    value, kind = row[condition["column"]], condition["kind"]
    if value is None:
        return kind == "missing" or condition["or_missing"]
    if kind == "calendar":
        moment = datetime.fromisoformat(value)
        parts = {"weekday": moment.isoweekday(), "month": moment.month, "hour": moment.hour}
        return parts[condition["part"]] in condition["values"]
    if kind == "range":
        above, at_most = condition.get("above"), condition.get("at_most")
        return (above is None or value > above) and (at_most is None or value <= at_most)
    return kind != "missing" and (value in condition["values"]) == (kind == "in")


def logged(folder):
    """Every whole line of a decision log, read apart from the product's reader."""
    texts = [path.read_bytes() for path in sorted(folder.glob("*.jsonl"))]
    return [json.loads(line) for text in texts for line in text.split(b"\n")[:-1]]


def whytree(*arguments, **options):
    return subprocess.run(
        [*WHYTREE, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(check, seconds=15):
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := check():
                return result
        except httpx.TransportError:
            pass
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


class Server(httpx.Client):
    """A client of a real server process."""

    def predict(self, name, rows, route="predict", **query):
        return self.post(
            f"/models/{name}/{route}", content=json.dumps({"instances": rows}), params=query
        )

    def logs(self):
        return [
            json.loads(line) for line in self.log.read_text().splitlines() if line.startswith("{")
        ]


@contextmanager
def serving(models, *arguments, env=None, port=None, command=(*WHYTREE, "serve"), cwd=None):
    port = port or free_port()
    with (
        tempfile.NamedTemporaryFile() as log,
        Server(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as server,
    ):
        environment = os.environ | {"WHYTREE_DRAIN": "0", "WHYTREE_PORT": str(port)} | (env or {})
        line = [*command, *([str(models)] if models else []), *arguments]
        server.process = subprocess.Popen(line, stderr=log, env=environment, cwd=cwd)
        server.log, server.port = Path(log.name), port
        try:
            wait_until(
                lambda: (
                    server.process.poll() is not None or server.get("/v2/health/live").is_success
                ),
                60,
            )
            assert server.process.poll() is None, server.log.read_text()
            yield server
        finally:
            server.process.terminate()
            server.process.wait(40)
