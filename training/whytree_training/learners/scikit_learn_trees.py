"""Reads the trees of scikit-learn's fitted forests and boosted models."""

from typing import Any, NamedTuple

import numpy as np
from sklearn import ensemble
from sklearn.dummy import DummyClassifier, DummyRegressor

from whytree.errors import WhytreeError
from whytree.model.columns import UNSEEN, Floats
from whytree.model.ensemble import Link
from whytree.model.tree_builder import NO_CHILD, NodeArrays

FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
GRADIENT_BOOSTING = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
HISTOGRAM_BOOSTING = (
    ensemble.HistGradientBoostingClassifier,
    ensemble.HistGradientBoostingRegressor,
)
ENSEMBLES = FORESTS + GRADIENT_BOOSTING + HISTOGRAM_BOOSTING

# By the name of a loss's link: our link, and what the raw output is multiplied by before it.
LINKS: dict[str, tuple[Link, float]] = {
    "IdentityLink": ("identity", 1),
    "LogLink": ("log", 1),
    "LogitLink": ("logistic", 1),
    "HalfLogitLink": ("logistic", 2),
    "MultinomialLogit": ("softmax", 1),
}


class FittedTrees(NamedTuple):
    """An ensemble's trees on the estimator's own input features, and how they add up."""

    trees: list[NodeArrays]
    link: Link
    base: tuple[float, ...]
    divisor: float
    categories: dict[int, tuple[Any, ...]]  # each code's value, for the features read as categories


def read_trees(estimator: Any) -> FittedTrees:
    """Returns the trees of a fitted estimator that is one of `ENSEMBLES`, or a single tree."""
    if isinstance(estimator, GRADIENT_BOOSTING):
        return _read_gradient_boosting(estimator)
    if isinstance(estimator, HISTOGRAM_BOOSTING):
        return _read_histogram_boosting(estimator)
    return _read_forest(estimator)


def node_arrays(tree: Any, values: Floats, output: int = 0) -> NodeArrays:
    """Returns a scikit-learn `tree_`, with these values for its nodes."""
    return NodeArrays(
        left=tree.children_left,
        right=tree.children_right,
        features=tree.feature,
        thresholds=float32_boundaries(tree.threshold),
        missing_left=tree.missing_go_to_left.astype(bool),
        values=values,
        covers=tree.weighted_n_node_samples,
        output=output,
    )


def float32_boundaries(thresholds: Floats) -> Floats:
    """Returns for each threshold the largest float64 that is at most it once cast to float32."""
    nearest = thresholds.astype(np.float32)
    below = np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
    above = np.nextafter(below, np.float32(np.inf))
    halfway = (below.astype(float) + above.astype(float)) / 2
    rounds_up = halfway.astype(np.float32) > below
    return np.asarray(np.where(rounds_up, np.nextafter(halfway, -np.inf), halfway))


def bit_set_members(words: np.ndarray) -> list[int]:
    """Returns the positions of the ones in some 32-bit words, from the first word's lowest bit."""
    bits = np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")
    return list(np.flatnonzero(bits).tolist())


def _read_forest(forest: Any) -> FittedTrees:
    """Reads a forest, which averages its trees' probabilities or numbers."""
    class_count = len(getattr(forest, "classes_", ()))
    outputs = slice(1, 2) if class_count == 2 else slice(None)
    members = getattr(forest, "estimators_", [forest])
    trees = [node_arrays(each.tree_, each.tree_.value[:, 0, outputs]) for each in members]
    base = (0.0,) * trees[0].values.shape[1]
    return FittedTrees(trees, "share" if class_count else "identity", base, len(trees), {})


def _read_gradient_boosting(booster: Any) -> FittedTrees:
    """Reads gradient boosting, whose leaves are not yet multiplied by the learning rate."""
    start = booster.init_
    is_dummy = type(start) in (DummyClassifier, DummyRegressor)
    if start != "zero" and not (is_dummy and start.strategy != "stratified"):
        raise WhytreeError(
            f"Cannot reproduce a {type(booster).__name__} that starts from a "
            f"{type(start).__name__}. Fit it without `init`."
        )
    link, factor = _link(booster)
    trees = []
    for (_, output), each in np.ndenumerate(booster.estimators_):
        values = factor * booster.learning_rate * each.tree_.value[:, 0, 0]
        trees.append(node_arrays(each.tree_, values, output))
    any_row = np.zeros((1, booster.n_features_in_))
    base = factor * booster._raw_predict_init(any_row)[0]
    return FittedTrees(trees, link, tuple(base.tolist()), 1, {})


def _read_histogram_boosting(booster: Any) -> FittedTrees:
    """Reads histogram boosting, which recodes its categories and puts those features first."""
    features = np.arange(booster.n_features_in_)
    categories = {}
    if booster.is_categorical_ is not None:
        categorical = features[booster.is_categorical_]
        features = np.concatenate([categorical, features[~booster.is_categorical_]])
        encoder = booster._preprocessor.named_transformers_["encoder"]
        for feature, values in zip(categorical.tolist(), encoder.categories_, strict=True):
            categories[feature] = tuple(value for value in values.tolist() if value == value)

    link, factor = _link(booster)
    trees = [
        _histogram_tree(predictor, features, factor, output)
        for iteration in booster._predictors
        for output, predictor in enumerate(iteration)
    ]
    base = factor * booster._baseline_prediction.ravel()
    return FittedTrees(trees, link, tuple(base.tolist()), 1, categories)


def _histogram_tree(predictor: Any, features: np.ndarray, factor: float, output: int) -> NodeArrays:
    """Returns one of histogram boosting's trees. It compares in float64."""
    nodes = predictor.nodes
    is_leaf = nodes["is_leaf"].astype(bool)
    missing_left = nodes["missing_go_to_left"].astype(bool)
    left_codes = {}
    for node in np.flatnonzero(nodes["is_categorical"].astype(bool) & ~is_leaf).tolist():
        codes = bit_set_members(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
        left_codes[node] = [*codes, UNSEEN] if missing_left[node] else codes  # as a blank goes
    return NodeArrays(
        left=np.where(is_leaf, NO_CHILD, nodes["left"].astype(np.intp)),
        right=np.where(is_leaf, NO_CHILD, nodes["right"].astype(np.intp)),
        features=features[nodes["feature_idx"]],
        thresholds=nodes["num_threshold"],
        missing_left=missing_left,
        values=factor * nodes["value"],
        covers=nodes["count"],
        left_codes=left_codes,
        output=output,
    )


def _link(booster: Any) -> tuple[Link, float]:
    """Returns a boosted model's entry in `LINKS`."""
    name = type(booster._loss.link).__name__
    if name not in LINKS:
        raise WhytreeError(f"Cannot reproduce a {type(booster).__name__} with the link {name}.")
    return LINKS[name]
