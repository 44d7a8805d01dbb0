"""Reads CatBoost's JSON file, for a model of numeric features."""

import json
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from whytree.model.description import Label
from whytree.model.ensemble import Link
from whytree.model.tree_builder import NO_CHILD, NodeArrays
from whytree_training.importers.boosters import shared
from whytree_training.importers.source_ensemble import SourceEnsemble, unreal_rates_notice
from whytree_training.learners.scikit_learn_trees import float32_boundaries

LIBRARY = "CatBoost"
LINKS: dict[str, Link] = {
    "Logloss": "logistic",
    "CrossEntropy": "logistic",
    "MultiClass": "softmax",
    "RMSE": "identity",
    "MAE": "identity",
    "MAPE": "identity",
    "Quantile": "identity",
    "Expectile": "identity",
    "Huber": "identity",
    "LogCosh": "identity",
    "Lq": "identity",
    "Poisson": "log",
    "Tweedie": "log",
}
OTHER_FEATURES = ("categorical", "text", "embedding")


class _Feature(Struct):
    feature_id: str = ""
    nan_value_treatment: str = "AsIs"


class _Split(Struct):
    """A value goes right if, as a float32, it is above the border."""

    float_feature_index: int
    border: float


class _SymmetricTree(Struct):
    """Each split gives one bit of a leaf's number, the lowest first."""

    leaf_values: list[float]  # each leaf's outputs, end to end
    leaf_weights: list[float]
    splits: list[_Split] | None = None


class _Node(Struct):
    """A node of a tree that is not symmetric."""

    split: _Split | None = None
    left: "_Node | None" = None
    right: "_Node | None" = None
    value: float | list[float] = 0.0
    weight: float = 0.0


class _Loss(Struct):
    type: str


class _Processing(Struct):
    class_weights: list[float] = []


class _Parameters(Struct):
    loss_function: _Loss = msgspec.field(default_factory=lambda: _Loss("unknown"))
    data_processing_options: _Processing = msgspec.field(default_factory=_Processing)


class _Classes(Struct):
    class_names: list[Label] = []


class _Information(Struct):
    params: _Parameters = msgspec.field(default_factory=_Parameters)
    class_params: _Classes = msgspec.field(default_factory=_Classes)
    binclass_probability_threshold: str | float = 0.5


class _Features(Struct):
    float_features: list[_Feature]


class _Document(Struct):
    """The parts of the file that predictions depend on, under CatBoost's own names."""

    features_info: _Features
    model_info: _Information
    scale_and_bias: tuple[float, list[float]]
    oblivious_trees: list[_SymmetricTree] = []
    trees: list[_Node] = []


def read_catboost(content: bytes) -> SourceEnsemble:
    """Returns the model in a file that `save_model(path, format="json")` wrote."""
    with shared.reading(LIBRARY):
        fields = json.loads(content)
        _refuse_other_features(msgspec.convert(fields["features_info"], dict[str, Any]))
        document = msgspec.convert(fields, _Document)
        information = document.model_info
        link = shared.link_of(LIBRARY, information.params.loss_function.type, LINKS)
        features = document.features_info.float_features
        scale, base = document.scale_and_bias
        tree_count = len(document.oblivious_trees) + len(document.trees)
        shared.check_size(trees=tree_count, features=len(features), outputs=len(base))

        blanks_go_left = np.array([each.nan_value_treatment != "AsTrue" for each in features])
        roots = [_unfolded(tree) for tree in document.oblivious_trees] + document.trees
        names = tuple(feature.feature_id for feature in features)
        source = SourceEnsemble(
            library=LIBRARY,
            trees=[_read_tree(root, blanks_go_left, scale, len(base)) for root in roots],
            link=link,
            base=tuple(base),
            feature_count=len(features),
            feature_names=names if all(names) else None,
            classes=tuple(information.class_params.class_names) or None,
            warnings=_warnings(information),
        )
        if source.classes and len(source.classes) != source.class_count:
            remedy = "Fit it on rows of every class, without classes_count."
            raise shared.refusal(LIBRARY, "classes that it has no outputs for", remedy)
        return shared.finished(source)


def other_features_refusal(kind: str, names: list[str]) -> Exception:
    """Returns the error for features that CatBoost turns into statistics of the target."""
    remedy = "Encode them as numbers first, such as in a scikit-learn pipeline."
    return shared.refusal(LIBRARY, f"{kind} features ({', '.join(names):.200})", remedy)


def _refuse_other_features(features_info: dict[str, Any]) -> None:
    """Raises an error if any feature is not a number."""
    for kind in OTHER_FEATURES:
        features = msgspec.convert(features_info.get(f"{kind}_features", []), list[_Feature])
        if features:
            raise other_features_refusal(kind, [each.feature_id or "unnamed" for each in features])


def _warnings(information: _Information) -> tuple[str, ...]:
    """Returns what the owner should know of the model's probabilities and decisions."""
    warnings = []
    if len(set(information.params.data_processing_options.class_weights)) > 1:
        warnings.append(unreal_rates_notice("class weights"))
    threshold = float(information.binclass_probability_threshold)
    if threshold != 0.5:
        warnings.append(
            f"CatBoost predicts this model's second class above a probability of {threshold:g}. "
            "That cut-off is not imported: give it as the threshold, with that class as positive."
        )
    return tuple(warnings)


def _unfolded(tree: _SymmetricTree) -> _Node:
    """Returns a symmetric tree's root. That is its last split, as in CatBoost's own SHAP values."""
    splits = tree.splits or []
    if len(tree.leaf_weights) != 2 ** len(splits):
        raise ValueError("a tree's leaves do not match its depth")
    values = np.reshape(tree.leaf_values, (len(tree.leaf_weights), -1)).tolist()
    leaves = zip(values, tree.leaf_weights, strict=True)
    level = [_Node(value=value, weight=weight) for value, weight in leaves]
    for split in splits:
        pairs = zip(level[::2], level[1::2], strict=True)
        level = [_Node(split, left, right) for left, right in pairs]
    return level[0]


def _read_tree(
    root: _Node, blanks_go_left: np.ndarray, scale: float, output_count: int
) -> NodeArrays:
    """Returns a tree with its nodes level by level."""
    nodes = [root]
    left_children = []
    for node in nodes:  # the list grows as it is read
        left_children.append(len(nodes) if node.split else NO_CHILD)
        if node.split:
            if node.left is None or node.right is None:
                raise ValueError("a split lacks a branch")
            nodes += [node.left, node.right]

    left = np.array(left_children)
    is_leaf = left == NO_CHILD
    values = np.zeros((len(nodes), output_count))
    leaf_values = [node.value for node in nodes if not node.split]
    values[is_leaf] = np.reshape(leaf_values, (len(leaf_values), output_count)) * scale
    splits = [node.split or _Split(0, 0.0) for node in nodes]
    features = np.array([split.float_feature_index for split in splits], np.intp)
    borders = np.array([split.border for split in splits]).astype(np.float32).astype(float)
    return NodeArrays(
        left=left,
        right=np.where(is_leaf, NO_CHILD, left + 1),
        features=features,
        thresholds=float32_boundaries(borders),
        missing_left=blanks_go_left[features],
        values=values if output_count > 1 else values[:, 0],
        covers=np.array([node.weight for node in nodes]),
    )
