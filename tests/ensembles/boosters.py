"""Small tables for the boosting libraries, and the answers of a model as read."""

import numpy as np
import pandas as pd

from whytree.explain.shap.tree_shap import TreeShap
from whytree.model.columns import UNSEEN
from whytree.model.ensemble import Ensemble
from whytree.model.tree_builder import build_trees

ROWS = 400
TOWNS = [f"town {number}" for number in range(40)]  # more than one word of a bit set
SIZES = ["small", "medium", "large"]


def table(categories=True):
    """Returns a frame, and a target of each kind."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "net income": random.normal(size=ROWS).round(2),
            "debt": random.normal(size=ROWS) * (random.random(ROWS) < 0.7),
            "children": random.integers(3, size=ROWS).astype(float),
            "size": pd.Categorical(random.choice(SIZES, ROWS), SIZES, ordered=True),
            "town": pd.Categorical(random.choice(TOWNS, ROWS), TOWNS),
            "plan": pd.Categorical(random.choice([50, 7, 900], ROWS)),
        }
    )
    signal = frame["net income"] + frame.debt + (frame.debt == 0) + frame.children / 2
    signal += frame["size"].cat.codes + 2 * (frame.town.cat.codes % 3 == 0) + (frame.plan == 7)
    for name in ("net income", "size", "town"):
        is_blank = random.random(ROWS) < 0.1
        frame.loc[is_blank, name] = np.nan
        signal += is_blank * random.choice([-2, 2])
    signal = (signal - signal.mean()).to_numpy() / signal.std()
    targets = {
        "two": (signal > 0.4).astype(int),
        "three": np.digitize(signal, [-0.3, 0.7]),
        "number": np.exp(signal / 3),
    }
    return (frame if categories else frame.select_dtypes("number")), targets


def hard_rows(frame, source):
    """Returns rows with blanks, zeros, unseen categories and values at and beside thresholds."""
    random = np.random.default_rng(1)
    rows = frame.copy()
    for feature, name in enumerate(frame):
        if frame[name].dtype == "category":
            known = list(frame[name].cat.categories)
            unseen = "elsewhere" if isinstance(known[0], str) else 8
            values = np.array([*known, unseen, unseen, None], object)
            rows[name] = pd.Categorical(list(random.choice(values, len(rows))), [*known, unseen])
            continue
        cuts = [t.thresholds[(t.features == feature) & (t.left >= 0)] for t in source.trees]
        cuts = np.concatenate([*cuts, [0.0]])
        cuts = cuts[np.abs(cuts) < 1e30]
        beside = [np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf), cuts.astype("f4")]
        values = random.choice(np.concatenate([cuts, *beside]), len(rows))
        rows[name] = random.choice([np.nan, 0.0, 1e-36, -1e-36], len(rows))
        rows[name] = rows[name].where(random.random(len(rows)) < 0.3, values)
    return rows


def encoded(source, rows):
    matrix = np.empty(rows.shape)
    for feature, name in enumerate(rows):
        cells = rows[name].astype(object)
        if feature in source.categories:
            codes = {label: code for code, label in enumerate(source.categories[feature])}
            cells = [np.nan if pd.isna(cell) else codes.get(cell, UNSEEN) for cell in cells]
        matrix[:, feature] = cells
    return matrix


def laid_out(source):
    counts = {feature: len(labels) for feature, labels in source.categories.items()}
    return build_trees(source.trees, counts)


def assert_answers(source, rows, expected):
    """Asserts that the model gives a library's probabilities or numbers."""
    trees = laid_out(source)
    sums = trees.sum_leaves(trees.walk(encoded(source, rows)), len(source.base))
    values = Ensemble(trees, source.link, source.base, source.divisor).values(sums)
    if np.ndim(expected) == 1:
        values = values[:, -1]
    np.testing.assert_allclose(values, expected, rtol=0, atol=1e-6)


def contributions(source, rows, output=0):
    """Returns each row's contributions and then the base, as the libraries lay them out."""
    count = source.feature_count
    shap = TreeShap(laid_out(source), len(source.base), np.arange(count), count)
    values = shap.values(encoded(source, rows), np.full(len(rows), output))
    base = shap.expected[output] / source.divisor + source.base[output]
    return np.column_stack([values / source.divisor, np.full(len(rows), base)])
