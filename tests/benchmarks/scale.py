"""Large tables, and how long commands take to start.

python -m tests.benchmarks.scale [start|study|c45|million|scoring|tenfold]...
"""

import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import lightgbm
import polars as pl
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from tests.benchmarks import baseline
from tests.benchmarks.load import Call, compact, print_row, running
from tests.benchmarks.peers import install
from tests.benchmarks.serving import prepare
from tests.benchmarks.width import table
from tests.support import DATA, DEMO_MODEL, DEMO_TABLE, WHYTREE, whytree
from whytree import load

# A forked child starts with its parent's peak memory on record, so a small process in between
# does the measuring.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
PANDAS = """
import pickle, pandas as pd
pipeline, frame = pickle.load(open("pipeline.pickle", "rb")), pd.read_csv("rows.csv")
encoded = pipeline[0].transform(frame)
chances = pipeline[1].predict_proba(encoded)
frame["prediction"], frame[["probability_0", "probability_1"]] = chances.argmax(axis=1), chances
frame.assign(rule=pipeline[1].apply(encoded)).to_csv("theirs.csv", index=False)
"""
# The same job as `train`: read, hold out a fifth, fit, score and save.
YDF = """
import pandas as pd, ydf
frame = pd.read_csv("t.csv")
held_out = frame.sample(frac=0.2, random_state=0)
model = ydf.CartLearner(label="y").train(frame.drop(held_out.index), verbose=0)
open("accuracy", "w").write(str(model.evaluate(held_out).accuracy))
model.save("ydf")
"""


def measure(label, folder, *command, program=WHYTREE):
    started = time.perf_counter()
    result = subprocess.run(
        [sys.executable, "-c", MEASURE, *program, *map(str, command)],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    print_row(
        label, f"{time.perf_counter() - started:.1f} s", f"{int(result.stdout) / 1024:,.0f} MB"
    )


def start(folder):
    measure("--help", folder, "--help")
    measure("rules", folder, "rules", DEMO_MODEL)
    measure("predict, demo table", folder, "predict", DEMO_MODEL, DEMO_TABLE)
    measure("train, 10 rows", folder, "train", DATA / "steps.csv", "--target", "y")
    measure("train, demo table", folder, "train", DEMO_TABLE, "--target", "Status")
    measure("promote", folder, "promote", "steps", 1)


def study(folder):
    for rows in (1_000, 10_000, 100_000):
        table("plain", rows).write_csv(folder / "t.csv")
        measure(f"study, {rows:,} rows", folder, "study", "t.csv", "--target", "y")


def c45(folder):
    from whytree_training import TreeClassifier

    x, y = make_classification(200_000, 20, n_informative=10, flip_y=0.05, random_state=0)
    ours = TreeClassifier(algorithm="c45")
    ours.fit(x[:100], y[:100])  # compiles the loops, once for each install
    for learner in (ours, DecisionTreeClassifier(random_state=0)):
        started = time.perf_counter()
        learner.fit(x, y)
        print_row(
            f"{type(learner).__name__}, 200,000 x 20", f"{time.perf_counter() - started:.1f} s"
        )


def write_classes(path, rows):
    x, y = make_classification(rows, 20, n_informative=10, flip_y=0.05, random_state=0)
    pl.DataFrame(x.round(6)).with_columns(y=y).write_csv(path)


def million(folder):
    """Needs uv, to install YDF apart from the project."""
    write_classes(folder / "t.csv", 100_000)
    for algorithm in ("cart", "c45"):  # compiles the loops, once for each install
        whytree("train", "t.csv", "--target", "y", "--algorithm", algorithm, cwd=folder, check=True)
    write_classes(folder / "t.csv", 1_000_000)
    python = install(folder / "venv", ["ydf", "pandas"]) / "python"
    for _ in range(2):
        for algorithm in ("auto", "cart", "c45"):
            options = ["--target", "y", "--algorithm", algorithm, "--name", algorithm]
            measure(f"train {algorithm}, 1,000,000 x 20", folder, "train", "t.csv", *options)
            scores = load(folder / "models" / algorithm).description.scores
            print_row("accuracy", str(scores["held_out"]["accuracy"]))
        measure("YDF's CART", folder, "-c", YDF, program=[python])
        print_row("accuracy", (folder / "accuracy").read_text())


def tenfold(folder):
    """Each job at a usual size, and at ten times that."""
    for rows in (100_000, 1_000_000):
        write_classes(folder / "t.csv", rows)
        shutil.rmtree(folder / "models", ignore_errors=True)
        measure(f"train, {rows:,} rows", folder, "train", "t.csv", "--target", "y")
        explain = ["predict", "models/t", "t.csv", "--explain", "--output", "o.parquet"]
        measure(f"predict --explain, {rows:,} rows", folder, *explain)
        measure(f"evaluate, {rows:,} rows", folder, "evaluate", "models/t", "t.csv")

    write_classes(folder / "t.csv", 10_000)
    x = pl.read_csv(folder / "t.csv")
    y = x.drop_in_place("y").to_numpy()
    for trees in (200, 2_000):
        rows = lightgbm.Dataset(x.to_numpy(), y, feature_name=x.columns)
        booster = lightgbm.train({"objective": "binary", "verbose": -1}, rows, trees)
        booster.save_model(folder / "boosted.txt")
        shutil.rmtree(folder / "models")
        sample = ["--sample", "t.csv", "--target", "y", "--name", "boosted"]
        measure(f"import, {trees:,} trees", folder, "import", "boosted.txt", *sample)
        explain = ["predict", "models/boosted", "t.csv", "--explain", "--output", "o.parquet"]
        measure(f"predict --explain, 10,000 rows, {trees:,} trees", folder, *explain)

    example = compact({"instances": [load(DEMO_MODEL).description.example()]})
    for models in (100, 1_000):
        for number in range(models):
            shutil.copytree(
                DEMO_MODEL.parents[1], folder / "many" / f"m{number}", dirs_exist_ok=True
            )
        serve = [*WHYTREE, "serve", folder / "many", "--port", "PORT"]
        with running(serve, Call("/models/m0/predict", example)) as server:
            figures = f"{server.start_seconds:.1f} s", f"{server.megabytes():,.0f} MB"
            print_row(f"serve, {models:,} models", *figures)


def scoring(folder):
    (folder / "pipeline.pickle").write_bytes(pickle.dumps(prepare(folder)))
    with (folder / "rows.csv").open("wb") as file:
        for part in range(10):
            pl.DataFrame(baseline.frame(1_000_000, part).to_dict("list")).write_csv(
                file, include_header=not part
            )
            if part in (0, 9):
                measure(
                    f"predict, {part + 1} million rows",
                    folder,
                    "predict",
                    "models/train",
                    "rows.csv",
                    "--output",
                    "ours.csv",
                )
    measure(
        "the same to Parquet",
        folder,
        "predict",
        "models/train",
        "rows.csv",
        "--output",
        "ours.parquet",
    )
    measure(
        "pandas and scikit-learn, 10 million rows", folder, "-c", PANDAS, program=[sys.executable]
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["start", "study", "c45", "million", "scoring", "tenfold"]:
        with tempfile.TemporaryDirectory() as scratch:
            globals()[name](Path(scratch))
