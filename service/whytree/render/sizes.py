"""Estimates of how long a row's answer can be, so that memory can be planned before it is made."""

from whytree.explain.outlines import LONGEST_STATED_LIST
from whytree.model.conditions import In, NotIn
from whytree.model.description import ModelDescription, TreeDescription

_FIELDS_BYTES = 50
_PROBABILITY_BYTES = 24
_SUMMARY_BYTES = 500
_STEP_BYTES = 300  # a step of the path and its reason, without any list of categories
_CONTRIBUTION_BYTES = 60  # for each column


def longest_prediction(description: ModelDescription) -> int:
    """Returns about how many bytes a row's prediction can take."""
    return _FIELDS_BYTES + sum(len(key) + _PROBABILITY_BYTES for key in description.target.keys)


def longest_contributions(description: ModelDescription) -> int:
    """Returns about how many bytes a row's contributions can take."""
    return _CONTRIBUTION_BYTES * len(description.columns)


def longest_explanation(description: TreeDescription) -> int:
    """Returns about how many bytes a row's explanation can take, without the row's own text."""
    nodes = description.tree.nodes
    sizes = [_SUMMARY_BYTES + longest_prediction(description)] * len(nodes)
    for number, node in enumerate(nodes):
        for branch in node.branches:
            listed = branch.condition.values if isinstance(branch.condition, In | NotIn) else ()
            if len(listed) > LONGEST_STATED_LIST:  # the row's own category is given instead
                listed = ()
            list_bytes = sum(map(len, listed)) + len('"",') * len(listed)
            sizes[branch.child] = sizes[number] + _STEP_BYTES + 2 * list_bytes
    return max(sizes)
