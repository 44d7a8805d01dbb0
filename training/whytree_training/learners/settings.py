"""What the user's options mean for training: which learner, which limits, which pruning."""

from whytree.errors import WhytreeError
from whytree.model.columns import Floats
from whytree.model.tree import MAX_DEPTH
from whytree_training.learners.base import Learner, Limits
from whytree_training.learners.cart.learner import Cart
from whytree_training.learners.objective import Objective
from whytree_training.options import Options, Pruning

QUINLAN_ALGORITHMS = ("id3", "c45")

# The fewest rows in a leaf, unless the user says.
C45_LEAF_ROWS = 2
CROSS_VALIDATED_CART_LEAF_ROWS = 3


def check_options(options: Options, objective: Objective) -> None:
    """Raises if an option does not apply to the task, or to the other options."""
    is_regression = not objective.classes
    if is_regression and options.algorithm == "c45":
        raise WhytreeError("--algorithm c45 does not apply to regression. Use auto, cart or id3.")
    if is_regression and options.criterion:
        raise WhytreeError("--criterion does not apply to regression.")
    if options.criterion and options.algorithm in QUINLAN_ALGORITHMS:
        raise WhytreeError(f"--criterion does not apply to {options.algorithm}, which has its own.")
    if is_regression and options.prune == "pessimistic":
        raise WhytreeError("--prune pessimistic does not apply to regression.")
    if options.ccp_alpha is not None and pruning_method(options) != "cost-complexity":
        raise WhytreeError(f"--ccp-alpha does not apply to --prune {options.prune}.")
    for flag, value in (("--threshold", options.threshold), ("--positive", options.positive)):
        if value is not None and objective.classes != 2:
            raise WhytreeError(f"{flag} applies only to a target of two classes. Leave it out.")
    if options.max_depth is not None and options.max_depth > MAX_DEPTH:
        raise WhytreeError(f"--max-depth can be at most {MAX_DEPTH:,}.")


def is_automatic(options: Options) -> bool:
    """Whether `auto` chooses the learner and the size. Told how to prune, it only grows CART."""
    return options.algorithm == "auto" and options.prune is None and options.ccp_alpha is None


def pruning_method(options: Options) -> Pruning:
    """Returns the pruning that the user asked for, or else the algorithm's own."""
    if options.prune:
        return options.prune
    if options.ccp_alpha is not None:
        return "cost-complexity"
    if options.algorithm == "c45":
        return "pessimistic"
    if options.algorithm == "id3" or _has_size_limit(options):
        return "none"
    return "cost-complexity"


def cross_validates_alpha(options: Options) -> bool:
    """Whether cross-validation chooses the strength of cost-complexity pruning."""
    return pruning_method(options) == "cost-complexity" and options.ccp_alpha is None


def impurity_criterion(options: Options, objective: Objective) -> str:
    """Returns the name of the impurity that the tree is grown by."""
    if options.algorithm in QUINLAN_ALGORITHMS:
        return "entropy"
    if options.criterion:
        return options.criterion
    return "gini" if objective.classes else "squared_error"


def size_limits(options: Options, default_leaf_rows: int = 1) -> Limits:
    """Returns the user's limits on the tree's size, with defaults for the rest."""
    return Limits(
        depth=MAX_DEPTH if options.max_depth is None else options.max_depth,
        leaves=options.max_leaves,
        leaf_rows=options.min_samples_leaf or default_leaf_rows,
        split_rows=options.min_samples_split or Limits.split_rows,
        impurity=options.min_impurity or Limits.impurity,
    )


def make_learner(options: Options, objective: Objective, y: Floats) -> Learner:
    """Returns the learner that the options name."""
    if options.algorithm not in QUINLAN_ALGORITHMS:
        limits = size_limits(options)
        if cross_validates_alpha(options) and not _has_size_limit(options):
            limits = size_limits(options, CROSS_VALIDATED_CART_LEAF_ROWS)
        return Cart(limits, impurity_criterion(options, objective), options.seed)

    # Imported only when needed, because Numba takes a while to load.
    from whytree_training.learners.quinlan.learners import C45, ID3

    if options.algorithm == "id3":
        return ID3(size_limits(options))
    return C45(
        size_limits(options, C45_LEAF_ROWS),
        pruned=pruning_method(options) == "pessimistic",
        class_weights=objective.class_weights(y),
    )


def _has_size_limit(options: Options) -> bool:
    limits = (
        options.max_depth,
        options.max_leaves,
        options.min_samples_leaf,
        options.min_samples_split,
        options.min_impurity,
    )
    return any(limit is not None for limit in limits)
