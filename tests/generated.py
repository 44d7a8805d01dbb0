"""Random tables, and the awkward rows for a model trained on one."""

import math
from datetime import date, timedelta

import numpy as np

from tests.support import rules

KINDS = {
    "whole": lambda random, n: random.integers(-20, 60, n).tolist(),
    "cents": lambda random, n: random.normal(900, 700, n).round(2).tolist(),
    "fine": lambda random, n: (random.normal(0, 1, n) * 10.0 ** random.integers(-9, 9)).tolist(),
    "huge": lambda random, n: (1_700_000_000_000 + random.integers(0, 50, n)).tolist(),
    "date": lambda random, n: [
        str(date(1969, 12, 1) + timedelta(int(d))) for d in random.integers(0, 90, n)
    ],
    "few": lambda random, n: random.choice(["a", "b'c", "None", "日本"], n).tolist(),
    "many": lambda random, n: [f"v{code}" for code in random.integers(0, 90, n)],
}
NAMES = ["a b", "a_b", "label", "leaf", "الدخل", "100%"]
LEARNERS = [
    {"algorithm": "cart", "max_depth": 6},
    {"algorithm": "cart"},
    {"algorithm": "cart", "prune": "reduced-error"},
    {"algorithm": "id3", "max_depth": 4},
    {"algorithm": "id3", "prune": "cost-complexity"},
    {"algorithm": "c45"},
    {"algorithm": "c45", "prune": "none"},
]


def table(seed, regression=False, kinds=tuple(KINDS), width=None):
    """Records whose target depends on every column, and on which cells are blank."""
    random = np.random.default_rng(seed)
    size = int(random.integers(45, 250))
    columns, signal = {}, random.normal(0, 0.4, size)
    for name in NAMES[: width or random.integers(1, len(NAMES) + 1)]:
        values = KINDS[random.choice(kinds)](random, size)
        blank = random.random(size) < random.choice([0, 0, 0.1, 0.5])
        ranks = np.unique(values, return_inverse=True)[1]
        signal += np.where(
            blank, random.normal(), np.sin(ranks / (ranks.max() + 1) * random.uniform(2, 9))
        )
        columns[name] = [None if gone else value for value, gone in zip(values, blank, strict=True)]
    classes = np.digitize(signal, np.quantile(signal, [0.3, 0.7][: random.integers(1, 3)]))
    columns["y"] = signal.round(3).tolist() if regression else [f"class {c}" for c in classes]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def categorical(records):
    """Keeps columns of many categories from being taken for ids."""
    return [name for name in records[0] if any(str(row[name]).startswith("v") for row in records)]


def awkward_rows(model, records, seed, count=150):
    """Table rows with values moved onto and beside thresholds, blanked, or made unseen."""
    choices = {
        column.name: [None, *(["never seen"] * (column.kind == "category"))]
        for column in model.description.columns
    }
    for condition in (condition for rule in rules(model) for condition in rule["conditions"]):
        if isinstance(bound := condition.get("at_most"), str):
            choices[condition["column"]] += bound, str(date.fromisoformat(bound) + timedelta(1))
        elif bound is not None:
            choices[condition["column"]] += (
                bound,
                math.nextafter(bound, math.inf),
                math.nextafter(bound, -math.inf),
            )
    random = np.random.default_rng(seed)

    def vary(row):
        return {
            n: own[random.integers(len(own))] if random.random() < 0.4 else row[n]
            for n, own in choices.items()
        }

    return [vary(records[position]) for position in random.integers(len(records), size=count)]
