"""whytree beside MLServer, KServe and BentoML, each installed apart from the project. Needs uv.

python -m tests.benchmarks.peers [SECONDS]
"""

import json
import pickle
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.benchmarks import baseline
from tests.benchmarks.load import Call, compact, print_row, running, wrk
from tests.benchmarks.serving import json_rows, prepare
from tests.support import ROOT, free_port

SAME_PIPELINE = [f"scikit-learn=={version('scikit-learn')}", "pandas"]
SIZES = [(1, 16), (100, 16), (10_000, 2)]


def json_tensors(rows):
    inputs = [
        {"name": name, "shape": [rows], "datatype": "FP64", "data": values.tolist()}
        | (
            {"datatype": "BYTES", "parameters": {"content_type": "str"}}
            if name in baseline.SIZES
            else {}
        )
        for name, values in baseline.frame(rows, rows).items()
    ]
    return Call(
        "/v2/models/tree/infer", compact({"inputs": inputs, "parameters": {"content_type": "pd"}})
    )


def install(home, packages):
    """Installs packages in a new environment, and returns the folder of its programs."""
    subprocess.run(["uv", "venv", "-q", "--python", sys.executable, home], check=True)
    options = ["-q", "--compile-bytecode", "--python", home]
    subprocess.run(["uv", "pip", "install", *options, *packages], check=True)
    return home / "bin"


def prepare_mlserver(folder, pipeline):
    """Saves the pipeline and MLServer's settings for it, and returns its gRPC port."""
    (folder / "pipeline.pickle").write_bytes(pickle.dumps(pipeline))
    (folder / "tree").mkdir()
    model = {
        "name": "tree",
        "implementation": "mlserver_sklearn.SKLearnModel",
        "parameters": {"uri": str(folder / "pipeline.pickle")},
    }
    (folder / "tree" / "model-settings.json").write_text(json.dumps(model))
    settings = {
        "host": "127.0.0.1",
        "grpc_port": free_port(),
        "metrics_port": free_port(),
        "parallel_workers": 0,
        "debug": False,
    }
    (folder / "tree" / "settings.json").write_text(json.dumps(settings))
    return settings["grpc_port"]


def main(seconds=5):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare_mlserver(folder, prepare(folder))
        shutil.copy(Path(__file__).with_name("peer_apps.py"), folder)
        servers = {
            "whytree": (
                [ROOT],
                "whytree serve --port PORT",
                lambda n: json_rows("/models/train/predict", n),
            ),
            "mlserver": (
                ["mlserver", "mlserver-sklearn", *SAME_PIPELINE],
                "mlserver start tree",
                json_tensors,
            ),
            "kserve": (
                ["kserve", *SAME_PIPELINE],
                "python peer_apps.py --http_port PORT",
                lambda n: json_rows("/v1/models/tree:predict", n),
            ),
            "bentoml": (
                ["bentoml", *SAME_PIPELINE],
                "bentoml serve peer_apps:Tree --host 127.0.0.1 --port PORT",
                lambda n: json_rows("/predict", n),
            ),
        }
        print_row(
            "Server",
            *(f"{rows:,} rows: requests/s (p50, p99 ms)" for rows, _ in SIZES),
            "Idle MB",
            "Install MB",
            "Start s",
        )
        for peer, (packages, command, call) in servers.items():
            home = folder / f"{peer}-env"
            install(home, packages)
            size = int(subprocess.check_output(["du", "-sm", home]).split()[0])
            program, *arguments = command.split()
            quiet = {
                "BENTOML_DO_NOT_TRACK": "true",
                "BENTOML_HOME": str(folder / "home"),
                "OTEL_SDK_DISABLED": "true",
            }
            environment = quiet | {"PEER": peer, "MLSERVER_HTTP_PORT": "PORT"}
            with running(
                [home / "bin" / program, *arguments], call(1), folder, environment
            ) as server:
                idle = server.megabytes()
                figures = [
                    "{:,.1f} ({:,.1f}, {:,.1f})".format(*wrk(server, call(n), clients, seconds))
                    for n, clients in SIZES
                ]
            print_row(peer, *figures, idle, size, server.start_seconds)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
