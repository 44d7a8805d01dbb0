"""Test scores on a folder of tables.

FOLDER/tables.tsv has the columns file, target and task.
Split k tests on the rows whose index i has (i - k) % 10 < 3.
"""

import argparse
import csv
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score

from tests.support import ask, predictions, train

TASKS = ("classification", "rare", "regression", "text")


def read(path, **dialect):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, **dialect))


def is_tested(row_count, split):
    return (np.arange(row_count) - split) % 10 < 3


def regression_scores(answers, actual):
    actual = np.array(actual, float)
    low, high = np.array([answer.get("range") or (np.nan, np.nan) for answer in answers]).T
    return {
        "R²": r2_score(actual, [answer["prediction"] for answer in answers]),
        "in range": ((low <= actual) & (actual <= high))[~np.isnan(low)].mean(),
    }


def classification_scores(answers, actual):
    """Accuracy is by the likeliest class; recall is of the rarer class, after any cut-off."""
    actual = pd.Series(actual).str.casefold()
    probabilities = pd.DataFrame([answer["probabilities"] for answer in answers])
    probabilities = probabilities.rename(columns=str.casefold)
    scores = {"accuracy": np.mean(probabilities.idxmax(axis=1) == actual)}
    if actual.nunique() == 2:
        rarer = actual.value_counts().idxmin()
        is_rarer = actual == rarer
        decided = pd.Series([str(answer["prediction"]).casefold() for answer in answers])
        scores["AUC"] = roc_auc_score(is_rarer, probabilities[rarer])
        scores["recall"] = np.mean(decided[is_rarer] == rarer)
        scores["mean probability / rate"] = probabilities[rarer].mean() / is_rarer.mean()
    return scores


def lightgbm_auc(path, target, split):
    from lightgbm import LGBMClassifier

    frame = pd.read_csv(path, na_values="?")
    y = frame.pop(target)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    frame.columns = range(frame.shape[1])
    tested = is_tested(len(y), split)
    model = LGBMClassifier(n_estimators=200, num_leaves=8, learning_rate=0.03, n_jobs=1, verbose=-1)
    model.fit(frame[~tested], y[~tested])
    return roc_auc_score(y[tested], model.predict_proba(frame[tested])[:, 1])


def measure(table, split, arguments):
    path = arguments.folder / table["file"]
    target = table["target"]
    rows = np.array(read(path))
    training = rows[~is_tested(len(rows), split)].tolist()
    test = rows[is_tested(len(rows), split)].tolist()

    started = time.perf_counter()
    model = train(training, target, algorithm=arguments.algorithm).model
    seconds = time.perf_counter() - started

    is_regression = table["task"] == "regression"
    score = regression_scores if is_regression else classification_scores
    scores = score(ask(model, test, explain=is_regression), [row[target] for row in test])
    if arguments.reseed and not is_regression:
        other = train(training, target, algorithm=arguments.algorithm, seed=1).model
        scores["changed"] = np.mean(np.array(predictions(model, test)) != predictions(other, test))
    if arguments.lightgbm and "AUC" in scores and table["task"] != "text":
        scores["LightGBM AUC"] = lightgbm_auc(path, target, split)
    return scores | {"leaves": len(model.description.tree.leaves), "seconds": seconds}


def show(title, scores):
    figures = ", ".join(f"{name} {value:.4g}" for name, value in scores.items())
    print(f"{title}: {figures}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("algorithm", nargs="?", default="auto")
    parser.add_argument("splits", nargs="*", type=int, default=[0])
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--reseed", action="store_true", help="count decisions that seed 1 changes")
    parser.add_argument("--lightgbm", action="store_true", help="add its AUC; install it first")
    arguments = parser.parse_args()

    results = defaultdict(list)
    for table in read(arguments.folder / "tables.tsv", delimiter="\t"):
        task = table["task"]
        if task not in arguments.tasks or (task, arguments.algorithm) == ("regression", "c45"):
            continue
        for split in arguments.splits:
            scores = measure(table, split, arguments)
            show(f"{table['file']}, split {split}", scores)
            results[task].append(scores)
    for task, found in results.items():
        frame = pd.DataFrame(found)
        means = frame.drop(columns="leaves").mean().to_dict()
        show(f"Means for {task}", means | {"median leaves": frame["leaves"].median()})


if __name__ == "__main__":
    main()
