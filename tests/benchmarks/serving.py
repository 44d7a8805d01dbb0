"""whytree's request rate beside the baseline's, alternating within one run.

python -m tests.benchmarks.serving [SECONDS] [ROUNDS]
"""

import struct
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks import baseline
from tests.benchmarks.load import Call, compact, print_row, running, wrk
from tests.support import WHYTREE, whytree

CASES = [
    ("predict", 1, 16),
    ("predict", 1, 1),
    ("predict", 100, 16),
    ("predict", 10_000, 2),
    ("explain", 1, 16),
    ("explain", 100, 16),
    ("binary tensors", 10_000, 2),
]
BASELINE = [sys.executable, "-m", "tests.benchmarks.baseline"]


def json_rows(path, rows):
    return Call(path, compact({"instances": baseline.frame(rows, rows).to_dict("records")}))


def binary_tensors(rows):
    inputs, blobs = [], []
    for name, values in baseline.frame(rows, rows).items():
        text = name in baseline.SIZES
        blobs.append(
            b"".join(struct.pack("<I", len(v)) + v.encode() for v in values)
            if text
            else values.to_numpy().tobytes()
        )
        size = {"binary_data_size": len(blobs[-1])}
        inputs.append(
            {
                "name": name,
                "shape": [rows],
                "datatype": "BYTES" if text else "FP64",
                "parameters": size,
            }
        )
    header = compact({"inputs": inputs, "parameters": {"binary_data_output": True}})
    return Call("/v2/models/train/infer", b"".join([header, *blobs]), len(header))


def prepare(folder):
    """Trains the baseline's tree and whytree's on one table, and returns the former's pipeline."""
    pipeline, options = (
        baseline.fit(folder),
        "--target y --algorithm cart --max-depth 8 --holdout 0",
    )
    whytree("train", "train.csv", *options.split(), cwd=folder, check=True)
    return pipeline


def main(seconds=3, rounds=3):
    with tempfile.TemporaryDirectory() as name:
        prepare(folder := Path(name))
        one = json_rows("/predict", 1)
        with (
            running(
                [*WHYTREE, "serve", folder / "models", "--port", "PORT"],
                json_rows("/models/train/predict", 1),
            ) as ours,
            running([*BASELINE, folder, "PORT"], one) as theirs,
            running([*BASELINE, "constant", "PORT"], one) as ceiling,
        ):
            for label, server in (("whytree", ours), ("baseline", theirs)):
                print(
                    f"{label}: first answer after {server.start_seconds:.2f} s, "
                    f"idle in {server.megabytes():.0f} MB"
                )
            print_row(
                "Route",
                "Rows",
                "Clients",
                "Requests/s",
                "p50 ms",
                "p99 ms",
                "Baseline/s",
                "p50 ms",
                "p99 ms",
                "Ratio",
            )
            for route, rows, clients in CASES:
                call = (
                    binary_tensors(rows)
                    if "binary" in route
                    else json_rows(f"/models/train/{route}", rows)
                )
                pairs = [(ours, call), (theirs, json_rows("/predict", rows))]
                runs = np.array(
                    [[wrk(*pair, clients, seconds) for pair in pairs] for _ in range(rounds)]
                )
                ratio = np.median(runs[:, 0, 0] / runs[:, 1, 0])
                print_row(
                    route, f"{rows:,}", clients, *np.median(runs, axis=0).ravel(), f"{ratio:.2f}x"
                )
            print(
                f"uvicorn answering a constant: "
                f"{wrk(ceiling, one, 16, seconds)[0]:,.0f} requests a second"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
