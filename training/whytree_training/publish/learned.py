"""What learning hands over for scoring, whichever kind of model it made."""

from typing import NamedTuple

from whytree.inference.model import Model
from whytree_training.dataset.features import Features, TableEncoder
from whytree_training.learners.objective import Objective


class Learned(NamedTuple):
    """A checked model that has no scores yet."""

    file: bytes
    model: Model
    decision_rule: Objective
    notices: list[str]
    encoder: TableEncoder
    x: Features
