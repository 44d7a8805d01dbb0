"""Test scores on a folder of tables.

python -m tests.benchmarks.accuracy FOLDER [ALGORITHM] [SPLIT]...

FOLDER/tables.tsv has the columns file, target and task.
Split k tests on the rows whose index i has (i - k) % 10 < 3.
"""

import csv
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import r2_score

from tests.benchmarks.load import print_row
from tests.support import predictions, train


def main(folder, algorithm="auto", *splits):
    tables = list(
        csv.DictReader(Path(folder, "tables.tsv").read_text("utf-8").splitlines(), delimiter="\t")
    )
    for split in map(int, splits or ["0"]):
        results = {}
        for table in tables:
            task, target = table["task"], table["target"]
            if task == "reference" or (task, algorithm) == ("regression", "c45"):
                continue
            with Path(folder, table["file"]).open(encoding="utf-8", newline="") as file:
                rows = list(csv.DictReader(file))
            training, test = (
                [row for i, row in enumerate(rows) if ((i - split) % 10 < 3) == held]
                for held in (False, True)
            )
            started = time.perf_counter()
            model = train(training, target, algorithm=algorithm).model
            seconds, predicted, actual = (
                time.perf_counter() - started,
                predictions(model, test),
                [row[target] for row in test],
            )
            if task == "regression":
                score = r2_score(list(map(float, actual)), predicted)
            else:
                score = np.mean(
                    [
                        str(p).casefold() == a.casefold()
                        for p, a in zip(predicted, actual, strict=True)
                    ]
                )
            results.setdefault(task, []).append((score, len(model.description.tree.leaves)))
            print_row(
                table["file"],
                f"{score:.4f}",
                len(model.description.tree.leaves),
                model.description.algorithm,
                seconds,
            )
        for task, found in results.items():
            scores, leaves = zip(*found, strict=True)
            print(
                f"Split {split}, {task}: mean {np.mean(scores):.4f}, "
                f"median {np.median(leaves):g} leaves"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
