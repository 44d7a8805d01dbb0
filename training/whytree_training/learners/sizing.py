"""How `auto` sizes a tree: what its leaves cost, and what a split must gain to stay."""

import numpy as np

from whytree.model.columns import Floats
from whytree_training.learners.base import Learner
from whytree_training.learners.distillation.learner import Distilled
from whytree_training.learners.impurity import entropy
from whytree_training.learners.node import TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.learners.pruning.cost_complexity import Risk, impurity_risk
from whytree_training.learners.pruning.curve import PruningCurve, pruning_path

LEAF_PRICE = 4e-5  # a hundred more rules must add 0.004 to the score
DOUBLING_PRICE = 2e-4  # breaks ties between small trees
# R² creeps up with every leaf, so a regression's leaves cost more, and more again past a point.
REGRESSION_PRICE_FACTOR = 1.5
REGRESSION_SURCHARGE_FACTOR = 3
LEAVES_WITHOUT_SURCHARGE = 128
# A distilled classifier's leaf must add this share of what the unpruned tree knows. A share of
# the whole entropy would leave a rare outcome, which is mostly chance, too few leaves to rank by.
LEAF_INFORMATION = 5e-4
# With more classes there is more to know, so a smaller share is still worth a leaf.
MULTICLASS_LEAF_INFORMATION = 2e-4


def net_scores(curve: PruningCurve, objective: Objective, max_leaves: int) -> Floats:
    """Returns the score at each strength of pruning, less the price of reading that many rules."""
    net = curve.scores - price(curve.leaves, objective)
    return np.where(curve.leaves > max_leaves, -np.inf, net)


def price(leaves: Floats, objective: Objective) -> Floats:
    """Returns what trees with these numbers of leaves lose from their scores."""
    charged_leaves = leaves
    if not objective.classes:
        excess = np.maximum(0, leaves - LEAVES_WITHOUT_SURCHARGE)
        charged_leaves = REGRESSION_PRICE_FACTOR * leaves + REGRESSION_SURCHARGE_FACTOR * excess
    return np.asarray(LEAF_PRICE * charged_leaves + DOUBLING_PRICE * np.log2(leaves))


def is_sized_by_teacher(learner: Learner, objective: Objective) -> bool:
    """Whether the teacher's labels choose the size. They are steadier than a few folds' rows."""
    if not isinstance(learner, Distilled):
        return False
    has_plain_metric = objective.metric in ("accuracy", "r2") and objective.costs is None
    return has_plain_metric or objective.by_brier_score


def teachers_strength(root: TrainingNode, y: Floats, objective: Objective, max_leaves: int) -> int:
    """Returns the strength of pruning that suits a distilled tree's labels best."""
    path = pruning_path(root, _distilled_risk(objective))
    if objective.judges_probabilities:
        information = path.risks.max() - path.risks.min()
        share = MULTICLASS_LEAF_INFORMATION if objective.classes > 2 else LEAF_INFORMATION
        return int(np.argmin(path.risks + share * information * path.leaves))
    # This is the accuracy or R² on the labels, less a constant.
    scores = -path.risks if objective.classes else -path.risks / (y.var() or 1)
    return int(net_scores(PruningCurve(scores, path.leaves), objective, max_leaves).argmax())


def prune(
    root: TrainingNode, learner: Learner, objective: Objective, strength: int, max_leaves: int
) -> None:
    """Prunes the tree at this strength, or harder if it has too many leaves."""
    path = pruning_path(root, pruning_risk(learner, objective))
    weakest_allowed = int(np.argmax(path.leaves <= max_leaves))
    path.prune(max(strength, weakest_allowed))


def pruning_risk(learner: Learner, objective: Objective) -> Risk:
    """Returns the measure of a node's error that this learner's trees are pruned by."""
    return _distilled_risk(objective) if isinstance(learner, Distilled) else impurity_risk


def _distilled_risk(objective: Objective) -> Risk:
    """Returns the measure of a node's error on a teacher's labels."""

    def log_loss_risk(node: TrainingNode) -> float:
        return entropy(node.value)

    def decision_risk(node: TrainingNode) -> float:
        return max(0.0, float(objective.expected_costs(node.value).min()))

    if not objective.classes:
        return impurity_risk
    # A teacher's labels are smooth enough to prune by the decisions, which needs fewer leaves.
    return log_loss_risk if objective.judges_probabilities else decision_risk
