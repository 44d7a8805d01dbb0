"""Counts the rows of a file that are unlike every training row."""

from collections import Counter
from itertools import chain

from whytree.results.predictions import Predictions
from whytree_training.wording import counted


class UnusualRows:
    """How many rows have a value that training never saw, by column."""

    def __init__(self) -> None:
        self._unseen = Counter[str]()
        self._outside = Counter[str]()

    def add(self, predictions: Predictions) -> None:
        """Counts those among some answered rows."""
        self._unseen.update(predictions.rows.count_unseen())
        self._outside.update(chain.from_iterable(predictions.outside.values()))

    def notices(self) -> list[str]:
        """Returns a sentence for each column that had any."""
        counts_by_problem = {
            "a category never seen in training": self._unseen,
            "beyond the training range, or blank where none was": self._outside,
        }
        return [
            f"{name}: {problem}, in {rows_in_words(count)}."
            for problem, counts in counts_by_problem.items()
            for name, count in counts.items()
        ]


def rows_in_words(count: int) -> str:
    """Returns a count such as "1 row" or "1,200 rows"."""
    return counted(count, "row")
