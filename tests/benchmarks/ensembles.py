"""whytree's request rate for boosted models, beside that of FastAPI and the model's own library.

python -m tests.benchmarks.ensembles [--seconds 2] [--rounds 2] [--peer COMMAND] [--folder FOLDER]

Another peer is started as `COMMAND serve FOLDER LIBRARY PORT`, and answers as ensembles_peer does.
A folder keeps the table and the models, and any that it already has are used as they are.
"""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

import httpx
import lightgbm
import numpy as np
import pandas as pd
import xgboost

from tests.benchmarks import baseline
from tests.benchmarks.load import print_row, running, wrk
from tests.benchmarks.serving import json_rows
from tests.support import WHYTREE, whytree

FILES = {"lightgbm": "lightgbm.txt", "xgboost": "xgboost.json"}
TREES = 200
CASES = [("predict", 1, 16), ("predict", 100, 16), ("explain", 1, 16), ("explain", 100, 2)]
PEER = shlex.join([sys.executable, "-m", "tests.benchmarks.ensembles_peer"])


def fit(folder):
    """Writes the table, and each library's own file of a model with its default tree size."""
    table = baseline.training_table()
    table.to_csv(folder / "train.csv", index=False)
    x = table.astype(dict.fromkeys(baseline.SIZES, pd.CategoricalDtype()))
    y = x.pop("y")
    light = lightgbm.LGBMClassifier(n_estimators=TREES, verbose=-1, n_jobs=1)
    light.fit(x, y).booster_.save_model(folder / FILES["lightgbm"])
    extreme = xgboost.XGBClassifier(
        n_estimators=TREES, learning_rate=0.1, enable_categorical=True, n_jobs=1
    )
    extreme.fit(x, y).save_model(folder / FILES["xgboost"])


def prepare(folder):
    """Makes whatever the folder lacks."""
    folder.mkdir(exist_ok=True)
    if not (folder / "train.csv").exists():
        fit(folder)
    for library, file in FILES.items():
        if not (folder / "models" / library).exists():
            options = ["--sample", "train.csv", "--target", "y", "--name", library]
            whytree("import", file, *options, cwd=folder, check=True)


def check_agreement(ours, theirs, library):
    """Checks that the two services do the same work."""

    def ask(server, path):
        call = json_rows(path, 100)
        url = server.url + path
        return httpx.post(url, content=call.body, headers=call.headers, trust_env=False).json()

    explanations = ask(ours, f"/models/{library}/explain")["explanations"]
    chances = [row["probabilities"]["1"] for row in explanations]
    np.testing.assert_allclose(chances, ask(theirs, "/predict")["probabilities"], atol=1e-6)
    shares = [row["contributions"] for row in explanations]
    contributions = np.array([[*share["values"].values(), share["base"]] for share in shares])
    if shares[0]["of"] == 0:  # the libraries always speak of class 1
        contributions = -contributions
    np.testing.assert_allclose(contributions, ask(theirs, "/explain")["contributions"], atol=1e-4)


def measure(server, call, clients, seconds):
    """Requests a second, and the server's microseconds of processor time for each."""
    before = server.processor_seconds()
    rate, *_ = wrk(server, call, clients, seconds)
    return rate, 1e6 * (server.processor_seconds() - before) / (rate * seconds)


def compare(ours, theirs, library, seconds, rounds):
    """Prints a line for each case, and returns the ratios of the rates."""
    ratios = []
    for route, rows, clients in CASES:
        pairs = [
            (ours, json_rows(f"/models/{library}/{route}", rows)),
            (theirs, json_rows(f"/{route}", rows)),
        ]
        runs = [[measure(*pair, clients, seconds) for pair in pairs] for _ in range(rounds)]
        (rate, cost), (peer_rate, peer_cost) = np.median(runs, axis=0)
        ratios.append(rate / peer_rate)
        figures = (rate, peer_rate, ratios[-1], cost, peer_cost, peer_cost / cost)
        print_row(library, route, rows, clients, *figures)
    return ratios


def run(folder, peer, seconds, rounds):
    prepare(folder)
    serve = [*WHYTREE, "serve", folder / "models", "--port", "PORT"]
    ratios = {}
    with running(serve, json_rows("/models/lightgbm/explain", 1)) as ours:
        print(f"whytree: first answer after {ours.start_seconds:.1f} s, {ours.megabytes():.0f} MB")
        rates = ("Requests/s", "Peer's", "Ratio")
        print_row("Model", "Route", "Rows", "Clients", *rates, "CPU µs", "Peer's", "Ratio")
        for library in FILES:
            command = [*shlex.split(peer), "serve", folder, library, "PORT"]
            with running(command, json_rows("/predict", 1)) as theirs:
                check_agreement(ours, theirs, library)
                ratios[library] = compare(ours, theirs, library, seconds, rounds)

    print()
    print_row("Times the peer's rate", *(f"{route}, {rows}" for route, rows, _ in CASES))
    for library, row in ratios.items():
        print_row(library, *row)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--seconds", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--peer", default=PEER)
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(options.folder or scratch).absolute()
        run(folder, options.peer, options.seconds, options.rounds)


if __name__ == "__main__":
    main()
