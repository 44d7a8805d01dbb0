"""Reads XGBoost's model file, in JSON or UBJ."""

import json
import math
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import msgspec
import numpy as np

from whytree.model.description import Label
from whytree.model.ensemble import Link
from whytree.model.tree_builder import NO_CHILD, NodeArrays
from whytree.model.values import INFINITE
from whytree.store.foreign import ForeignKind, foreign_kind
from whytree_training.importers.boosters import shared, ubjson
from whytree_training.importers.boosters import xgboost_schema as schema
from whytree_training.importers.boosters.blank_values import BlankRange, with_blank_range
from whytree_training.importers.source_ensemble import SourceEnsemble, unreal_rates_notice
from whytree_training.learners.scikit_learn_trees import float32_boundaries

LIBRARY = "XGBoost"
LINKS: dict[str, Link] = {
    "binary:logistic": "logistic",
    "reg:logistic": "logistic",
    "multi:softprob": "softmax",
    "multi:softmax": "softmax",
    "reg:squarederror": "identity",
    "reg:squaredlogerror": "identity",
    "reg:pseudohubererror": "identity",
    "reg:absoluteerror": "identity",
    "reg:quantileerror": "identity",
    "count:poisson": "log",
    "reg:gamma": "log",
    "reg:tweedie": "log",
}
_CODES_WARNING = (
    "The model knows its categories only by their codes, 0, 1, 2 and so on. "
    "The sample and requests must hold those."
)


def read_xgboost(
    content: bytes, *, stop_at_best: bool = True, missing: float = math.nan
) -> SourceEnsemble:
    """Returns the model in a file that `save_model` wrote.

    After early stopping, the scikit-learn wrappers stop at the best round and a `Booster` does
    not. `missing` is a number that stands for a blank, which the file does not record.
    """
    with shared.reading(LIBRARY):
        is_binary = foreign_kind(content) is ForeignKind.XGBOOST_UBJ
        document = ubjson.decode(content) if is_binary else json.loads(content)  # it may have NaN
        learner = msgspec.convert(document, schema.Document, strict=False).learner
        link = shared.link_of(LIBRARY, learner.objective.name, LINKS)
        forest, weights = _read_forest(learner)
        sizes = learner.learner_model_param
        output_count = max(sizes.num_class, 1)
        shared.check_size(trees=len(forest.trees), features=sizes.num_feature, outputs=output_count)

        parts = list(zip(forest.trees, weights, forest.tree_info, strict=True))
        warnings = []
        best = learner.attributes.best_iteration
        trees_per_round = output_count * forest.gbtree_model_param.num_parallel_tree
        rounds = len(parts) // trees_per_round
        if best is not None and 0 <= best < rounds - 1:
            warnings.append(_early_stopping_warning(best + 1, rounds, stop_at_best))
            if stop_at_best:
                parts = parts[: (best + 1) * trees_per_round]
        loss = learner.objective.reg_loss_param
        if link == "logistic" and loss and loss.scale_pos_weight != 1:
            warnings.append(unreal_rates_notice("scale_pos_weight"))

        trees, categories = _with_categories([_read_tree(*part) for part in parts], forest, learner)
        if categories and not _has_category_names(forest):
            warnings.append(_CODES_WARNING)
        source = SourceEnsemble(
            library=LIBRARY,
            trees=trees if math.isnan(missing) else _with_missing(trees, missing),
            link=link,
            base=_read_base(sizes.base_score, link, output_count),
            feature_count=sizes.num_feature,
            feature_names=tuple(learner.feature_names) or None,
            categories=categories,
            warnings=tuple(warnings),
        )
        return shared.finished(source)


def _read_forest(learner: schema.Learner) -> tuple[schema.Forest, list[float]]:
    """Returns the trees and the weight of each. Refuses the kinds that are not served."""
    booster = learner.gradient_booster
    if booster.name not in ("gbtree", "dart"):
        raise shared.refusal(LIBRARY, f"the booster {booster.name:.40}", "Use gbtree or dart.")
    if learner.learner_model_param.num_target > 1:
        raise shared.refusal(LIBRARY, "several targets", "Fit a model for each.")
    forest = (booster.gbtree or booster).model
    if forest is None or forest.gbtree_model_param.num_trees != len(forest.trees):
        raise ValueError("it does not have as many trees as it says")
    if any(tree.tree_param.size_leaf_vector > 1 for tree in forest.trees):
        raise shared.refusal(LIBRARY, "multi_output_tree", "Fit it with one_output_per_tree.")
    return forest, booster.weight_drop or [1.0] * len(forest.trees)


def _early_stopping_warning(best_rounds: int, rounds: int, stop_at_best: bool) -> str:
    """Returns a notice of which rounds are served, since XGBoost's own interfaces differ."""
    found = f"Early stopping found the first {best_rounds:,} of {rounds:,} rounds best."
    if stop_at_best:
        return (
            f"{found} Those are served, as XGBClassifier and XGBRegressor predict; "
            "Booster.predict uses them all."
        )
    return (
        f"{found} All are served, as Booster.predict uses them all; "
        f"export booster[:{best_rounds}] for the best."
    )


def _read_base(base_score: str, link: Link, output_count: int) -> tuple[float, ...]:
    """Returns each raw output's start. The file has it past the link, but for a softmax."""
    scores = _from_float32(base_score.strip("[]").split(","))
    if link == "logistic":
        scores = np.log(scores / (1 - scores))
    elif link == "log":
        scores = np.log(scores)
    return tuple(np.broadcast_to(scores, output_count).tolist())


def _read_tree(tree: schema.Tree, weight: float, output: int) -> NodeArrays:
    """Returns a tree, with XGBoost's own codes for categories."""
    left = np.array(tree.left_children, np.intp)
    right = np.array(tree.right_children, np.intp)
    missing_left = np.array(tree.default_left, bool)
    conditions = _from_float32(tree.split_conditions)
    thresholds = _last_double_below(conditions)

    left_codes = {}
    sets = zip(tree.categories_nodes, tree.categories_segments, tree.categories_sizes, strict=True)
    for node, start, size in sets:
        if left[node] == NO_CHILD:  # it was pruned
            continue
        # XGBoost sends the listed categories right, so the branches change sides.
        left[node], right[node] = right[node], left[node]
        missing_left[node] = not missing_left[node]
        thresholds[node] = 0.0
        left_codes[node] = tree.categories[start : start + size]
        if min(left_codes[node], default=0) < 0:
            raise ValueError("a category's code is negative")
    return NodeArrays(
        left=left,
        right=right,
        features=np.where(left == NO_CHILD, 0, np.array(tree.split_indices, np.intp)),
        thresholds=thresholds,
        missing_left=missing_left,
        values=conditions * float(np.float32(weight)),
        covers=_from_float32(tree.sum_hessian),
        left_codes=left_codes,
        output=output,
    )


def _has_category_names(forest: schema.Forest) -> bool:
    """Returns whether it was fitted on a frame's categories, by XGBoost 3.1 or later."""
    return forest.cats is not None and any(stored.values for stored in forest.cats.enc)


def _with_categories(
    trees: list[NodeArrays], forest: schema.Forest, learner: schema.Learner
) -> tuple[list[NodeArrays], dict[int, tuple[Label, ...]]]:
    """Returns the trees and each feature's categories: its names, or else the codes in use."""
    if forest.cats and _has_category_names(forest):
        names = learner.feature_names or [f"feature {n}" for n in range(len(forest.cats.enc))]
        return trees, {
            feature: _category_names(stored, names[feature])
            for feature, stored in enumerate(forest.cats.enc)
            if stored.values
        }

    in_use: defaultdict[int, set[float]] = defaultdict(set)
    for tree in trees:
        for node, codes in tree.left_codes.items():
            in_use[int(tree.features[node])].update(codes)
    labels = {feature: sorted(codes) for feature, codes in in_use.items()}
    recoded = []
    for tree in trees:
        positions = {
            node: np.searchsorted(labels[int(tree.features[node])], list(codes)).tolist()
            for node, codes in tree.left_codes.items()
        }
        recoded.append(replace(tree, left_codes=positions))
    return recoded, {feature: tuple(codes) for feature, codes in labels.items()}


def _category_names(stored: schema.FeatureCategories, feature_name: str) -> tuple[Label, ...]:
    """Returns a feature's categories in the order of their codes."""
    if stored.offsets is None:
        return tuple(stored.values)
    text = bytes(value % 256 for value in stored.values)
    if not text.isascii():  # XGBoost counts their characters, and then keeps that many bytes
        raise shared.refusal(
            LIBRARY,
            f"categories of {feature_name} that are not ASCII",
            "XGBoost saves only part of such names. Export a pipeline that encodes them first.",
        )
    return tuple(text[start:end].decode() for start, end in pairwise(stored.offsets))


def _with_missing(trees: list[NodeArrays], missing: float) -> list[NodeArrays]:
    """Returns trees that treat a number as a blank."""
    setting = f"missing={missing:g}"
    if any(tree.left_codes for tree in trees):
        raise shared.refusal(LIBRARY, f"categories and {setting}", "Fit it with NaN for blanks.")
    if missing == math.inf:  # an infinite cell is read as the largest float
        blank = BlankRange(math.nextafter(INFINITE, 0), math.inf)
    elif missing == -math.inf:
        blank = BlankRange(-math.inf, -INFINITE)
    else:
        value = _from_float32([missing])
        blank = BlankRange(float(_last_double_below(value)[0]), float(float32_boundaries(value)[0]))
    return with_blank_range(((tree, tree.left != NO_CHILD) for tree in trees), blank, setting)


def _from_float32(written: list[float] | list[str]) -> np.ndarray:
    """Returns the float32 numbers that some decimals stand for, as doubles."""
    return np.array(written, float).astype(np.float32).astype(float)


def _last_double_below(limits: np.ndarray) -> np.ndarray:
    """Returns the largest double that, as a float32, is less than each limit."""
    return float32_boundaries(np.nextafter(limits, -np.inf))
