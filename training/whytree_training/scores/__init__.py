"""Scores, their intervals and results by group, for any model's answers.

They are computed with NumPy, because an interval needs each row's influence on its score, which
scikit-learn's metrics do not give. The tests hold every score to scikit-learn's.
"""

from whytree_training.scores.answers import Answers
from whytree_training.scores.groups import (
    RESULT_TITLES,
    GroupResults,
    result_text,
    results_by_group,
)
from whytree_training.scores.metrics import (
    LOWER_IS_BETTER,
    METRIC_TITLES,
    scores,
    scores_and_intervals,
)

__all__ = [
    "LOWER_IS_BETTER",
    "METRIC_TITLES",
    "RESULT_TITLES",
    "Answers",
    "GroupResults",
    "result_text",
    "results_by_group",
    "scores",
    "scores_and_intervals",
]
