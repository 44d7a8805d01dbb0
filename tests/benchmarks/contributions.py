"""Contributions in process, beside each library's own, shap's and Woodelf's, on one thread.

python -m tests.benchmarks.contributions [MODEL]...

Times are the process's CPU time. Woodelf is the package woodelf-explainer. A peer whose cost is
the same for each row is timed on only as many rows of a batch as it can do in about a second.
With many classes, the peers explain every class and whytree only the predicted one.
"""

import sys
import tempfile
import time
import warnings
from functools import partial
from statistics import median

import lightgbm
import numpy as np
import pandas as pd
import shap
import woodelf
import xgboost
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from tests.benchmarks.load import print_row
from whytree.inference.model import Model
from whytree_training import export

BATCHES = (1, 100, 10_000)
SECONDS = 1.0  # for each figure, or one call if that takes longer


def lightgbm_model(trees):
    return lightgbm.LGBMClassifier(n_estimators=trees, n_jobs=1, verbose=-1)


def xgboost_model(trees):
    return xgboost.XGBClassifier(n_estimators=trees, learning_rate=0.1, n_jobs=1)


# Each model, and the rows, columns and classes that it is fitted on.
MODELS = {
    "lightgbm": (lightgbm_model(200), 50_000, 12, 2),
    "xgboost": (xgboost_model(200), 50_000, 12, 2),
    "deep-forest": (RandomForestClassifier(20, random_state=0), 20_000, 12, 2),
    "wide": (lightgbm_model(100), 3_000, 500, 2),
    "many-classes": (lightgbm_model(30), 10_000, 12, 30),
    "large": (RandomForestClassifier(100, random_state=0), 100_000, 12, 2),
}
WOODELF_MODELS = ("lightgbm", "xgboost")


def table(rows, columns, classes, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns))
    score = x @ (1 / np.sqrt(1 + np.arange(columns))) + x[:, 0] * x[:, 1]
    score += random.logistic(size=rows)
    frame = pd.DataFrame(x, columns=[f"x{column}" for column in range(columns)])
    return frame, pd.qcut(score, classes, labels=False)


def seconds(call):
    """The median time that a call takes, of as many as fit in SECONDS."""
    times = []
    end = time.process_time() + SECONDS
    while time.process_time() < end:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return median(times)


def peer_row_seconds(explain, matrix):
    affordable = max(1, int(SECONDS / seconds(partial(explain, matrix[:1]))))
    rows = matrix[:affordable]
    return seconds(partial(explain, rows)) / len(rows)


def library_contributions(fitted):
    """The library's own way to explain a matrix, if it has one."""
    if isinstance(fitted, lightgbm.LGBMModel):
        return partial(fitted.booster_.predict, pred_contrib=True, num_threads=1)
    if isinstance(fitted, xgboost.XGBModel):
        predict = partial(fitted.get_booster().predict, pred_contribs=True, validate_features=False)
        return lambda matrix: predict(xgboost.DMatrix(matrix, nthread=1))
    return None


def load(name, path):
    """Opens a model, and prints how long that takes."""
    start = time.process_time()
    model = Model.open(path)
    opened = time.process_time()
    model.predictor.warm_up()
    ready = time.process_time()
    leaves = model.predictor.shape()["leaves"]
    print(
        f"{name}: {leaves:,} leaves, {path.stat().st_size / 1e6:.1f} MB, "
        f"opens in {opened - start:.2f} s, and can explain {ready - opened:.2f} s later"
    )
    return model


def compare(name, fitted, model, frame):
    """Yields a line of the table for each size of batch."""
    contributor = model.predictor.contributor
    explainer = shap.TreeExplainer(fitted)
    peers = [library_contributions(fitted), partial(explainer.shap_values, check_additivity=False)]
    for size in BATCHES:
        rows = frame[:size]
        if size * contributor.row_seconds > 30 * SECONDS:
            continue
        ours = seconds(partial(contributor.arrays, model.predict(rows))) / size
        matrix = np.ascontiguousarray(rows)
        theirs = [peer and peer_row_seconds(peer, matrix) for peer in peers]
        if name in WOODELF_MODELS and size == max(BATCHES):
            tables = woodelf.WoodelfExplainer(fitted)
            theirs.append(seconds(partial(tables.shap_values, rows, verbose=False)) / size)
        else:
            theirs.append(None)
        ratios = [peer / ours if peer else "" for peer in theirs]
        yield name, f"{size:,}", ours * 1e6, contributor.row_seconds * 1e6, *ratios


def main(names):
    warnings.filterwarnings("ignore", module="shap")
    lines = []
    for name in names:
        estimator, rows, columns, classes = MODELS[name]
        x, y = table(rows, columns, classes, seed=0)
        fitted = estimator.fit(x, y)
        with tempfile.TemporaryDirectory() as folder:
            model = load(name, export(fitted, x[:200], name=name, models=folder))
        new_rows, _ = table(max(BATCHES), columns, classes, seed=1)
        lines += compare(name, fitted, model, new_rows)

    print("\nThe last three columns say how many times as long each peer takes.\n")
    header = ("model", "rows", "µs a row", "µs budgeted", "library", "shap", "Woodelf")
    for line in (header, ["---"] * len(header), *lines):
        print_row(*line)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1:] or MODELS)
