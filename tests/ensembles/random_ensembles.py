"""Small random ensembles, with an answer for each row that is worked out apart from the product."""

import math

import numpy as np

from whytree.model.columns import UNSEEN, CategoryColumn, NumberColumn
from whytree.model.description import Target
from whytree.model.ensemble import Ensemble, EnsembleDescription
from whytree.model.tree_builder import NO_CHILD, NodeArrays, build_trees
from whytree_training.publish.ensembles import checked_ensemble_file

CATEGORIES = ("a", "b", "c", "d")
COLUMNS = (
    NumberColumn(name="x", high=9),
    CategoryColumn(name="c", categories=CATEGORIES, typical="a"),
    NumberColumn(name="z", high=9),
    NumberColumn(name="w", high=9),
)
# Each kind's link, its number of classes, and the number of values in a leaf.
KINDS = {
    "regression": ("identity", 0, 1),
    "counts": ("log", 0, 1),
    "boosted": ("logistic", 2, 1),
    "boosted classes": ("softmax", 3, 1),
    "forest": ("share", 2, 1),
    "forest classes": ("share", 3, 3),
}


def random_tree(random, link, width, output):
    nodes, left_codes = [], {}

    def grow(depth):
        number = len(nodes)
        value = random.dirichlet(np.ones(3))[:width] if link == "share" else random.normal(size=1)
        feature = int(random.integers(len(COLUMNS)))
        node = [NO_CHILD, NO_CHILD, feature, random.integers(9), random.random() < 0.5, value]
        nodes.append([*node, random.integers(1, 20)])
        if depth < 4 and random.random() < 0.8:
            if feature == 1:
                left_codes[number] = [code for code in range(-1, 4) if random.random() < 0.5]
            nodes[number][1], nodes[number][0] = grow(depth + 1), grow(depth + 1)
        return number

    grow(0)
    return NodeArrays(*map(np.array, zip(*nodes, strict=True)), left_codes, output)


def random_ensemble(seed, kind, **target):
    """The model, its file, and its trees by node."""
    random = np.random.default_rng(seed)
    link, classes, width = KINDS[kind]
    outputs = classes if classes > 2 else 1
    trees = [random_tree(random, link, width, n % outputs if width == 1 else 0) for n in range(6)]
    base = np.zeros(outputs) if link == "share" else random.normal(size=outputs)
    description = EnsembleDescription(
        name="m",
        target=Target(name="y", classes=("p", "q", "r")[:classes], decimals=3, **target),
        columns=COLUMNS,
        algorithm="random",
        ensemble=Ensemble(build_trees(trees, {1: 4}), link, base, 6 if link == "share" else 1),
        rows=100,
        averages=(0.2, 0.8, 0.0)[:classes],
    )
    file, model = checked_ensemble_file(description, [])
    return model, file, trees


def random_rows(seed, count=40):
    random = np.random.default_rng(seed)
    numbers, categories = [None, *range(10), 2.5], [None, "new", *CATEGORIES]
    return [
        {name: random.choice(np.array(categories if name == "c" else numbers)) for name in "xczw"}
        for _ in range(count)
    ]


def goes_left(tree, node, row):
    value = row[COLUMNS[tree.features[node]].name]
    if value is None:
        return tree.missing_left[node]
    if node in tree.left_codes:
        return (CATEGORIES.index(value) if value in CATEGORIES else UNSEEN) in tree.left_codes[node]
    return value <= tree.thresholds[node]


def raw_outputs(model, trees, row):
    ensemble = model.description.ensemble
    raw = np.array(ensemble.base)
    for tree in trees:
        node = 0
        while tree.left[node] != NO_CHILD:
            node = tree.left[node] if goes_left(tree, node, row) else tree.right[node]
        value = tree.values[node]
        raw[tree.output : tree.output + len(value)] += value / ensemble.divisor
    return raw


def expected_values(model, trees, row):
    raw, link = raw_outputs(model, trees, row), model.description.ensemble.link
    if link == "logistic":
        raw = np.array([1 / (1 + math.exp(-raw[0]))])
    if link in ("log", "softmax"):
        raw = np.exp(raw) / (np.exp(raw).sum() if link == "softmax" else 1)
    return [1 - raw[0], raw[0]] if len(model.description.target.classes) == 2 else raw.tolist()
