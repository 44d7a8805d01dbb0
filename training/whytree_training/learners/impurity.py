"""Measures of how mixed the classes in a node are."""

import numpy as np

from whytree.model.columns import Floats


def gini(shares: Floats) -> float:
    """Returns the Gini impurity of the classes' shares."""
    return float(1 - shares @ shares)


def entropy(shares: Floats) -> float:
    """Returns the entropy of the classes' shares, in bits."""
    present = shares[shares > 0]
    return abs(float(present @ np.log2(present)))  # negating would give a pure node -0.0


def angles(probabilities: Floats) -> Floats:
    """Returns arcsin(sqrt(p)): a scale on which a step is as easy to detect at any probability."""
    return np.asarray(np.arcsin(np.sqrt(probabilities.clip(0, 1))))
