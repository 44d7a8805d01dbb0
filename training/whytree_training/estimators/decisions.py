"""Keeps scikit-learn's promise that a classifier predicts its likeliest class."""

import numpy as np
from msgspec.structs import replace

from whytree.inference.model import Model
from whytree.model.description import TreeDescription
from whytree.model.tree import Tree
from whytree_training.learners.objective import PROBABILITY_METRICS
from whytree_training.publish.check import checked_file
from whytree_training.publish.scoring import model_answers, with_description, with_scores
from whytree_training.publish.trained import Trained


def without_automatic_cutoff(trained: Trained) -> Model:
    """Returns the trained model, predicting its likeliest class if `auto` chose a cut-off unasked.

    Of equally likely classes it takes the first, as `argmax` does.
    """
    description = trained.model.description
    assert isinstance(description, TreeDescription)
    if description.target.threshold is None or _decides_as_asked(trained):
        return trained.model

    nodes = [replace(node, outcome=int(np.argmax(node.value))) for node in description.tree.nodes]
    target = replace(description.target, threshold=None)
    description = replace(description, target=target, tree=Tree(tuple(nodes)))
    file, model = checked_file(description, checks=[])  # training has checked these same splits
    answers = model_answers(model, trained.training.data)
    return Model(with_description(file, with_scores(description, {"training": answers})))


def _decides_as_asked(trained: Trained) -> bool:
    """Whether the caller's threshold, costs or metric set the cut-off."""
    options = trained.options
    if options.threshold is not None or trained.objective.costs is not None:
        return True
    return options.metric is not None and options.metric not in PROBABILITY_METRICS
