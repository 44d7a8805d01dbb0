"""The parts of XGBoost's model document that predictions depend on, under its own names."""

from msgspec import Struct, field


class TreeParameters(Struct):
    size_leaf_vector: int = 1


class Tree(Struct):
    """Lists by node, but for those of categories."""

    tree_param: TreeParameters
    left_children: list[int]
    right_children: list[int]
    split_indices: list[int]
    split_conditions: list[float]  # a split's threshold, or a leaf's value
    default_left: list[bool]
    sum_hessian: list[float]
    categories: list[int] = []  # the sets of all the splits, end to end
    categories_nodes: list[int] = []
    categories_segments: list[int] = []
    categories_sizes: list[int] = []


class FeatureCategories(Struct):
    """Whole numbers or, if there are `offsets`, the bytes of names end to end."""

    values: list[int]
    offsets: list[int] | None = None


class Categories(Struct):
    enc: list[FeatureCategories] = []  # by feature


class ForestParameters(Struct):
    num_trees: int = 0
    num_parallel_tree: int = 1


class Forest(Struct):
    """Empty for a linear model."""

    gbtree_model_param: ForestParameters = field(default_factory=ForestParameters)
    trees: list[Tree] = []
    tree_info: list[int] = []  # each tree's class
    cats: Categories | None = None  # since 3.1


class Booster(Struct):
    name: str
    model: Forest | None = None
    gbtree: "Booster | None" = None  # dart wraps one
    weight_drop: list[float] | None = None  # dart's weight for each tree


class ModelParameters(Struct):
    base_score: str  # a number or, since 3.1, a list of them
    num_class: int
    num_feature: int
    num_target: int = 1


class LossParameters(Struct):
    scale_pos_weight: float = 1


class Objective(Struct):
    name: str
    reg_loss_param: LossParameters | None = None


class Attributes(Struct):
    best_iteration: int | None = None


class Learner(Struct):
    attributes: Attributes
    gradient_booster: Booster
    learner_model_param: ModelParameters
    objective: Objective
    feature_names: list[str] = []


class Document(Struct):
    learner: Learner
