"""Compares a model's outcomes and errors between the groups of each protected column."""

import numpy as np

from whytree.encoding.cells import FactorizedCells
from whytree_training.dataset.identifiers import FEWEST_ROWS_TO_SHOW
from whytree_training.publish.trained import ScoredRows
from whytree_training.scores import Answers, GroupResults, results_by_group

MOST_GROUPS = 20
SMALL_GROUPS = "(smaller groups)"


def protected_results(scored: ScoredRows) -> dict[str, GroupResults]:
    """Returns the results of each protected column's groups, by the column's name."""
    return {name: _results(scored.answers, cells) for name, cells in scored.data.protected.items()}


def format_result(name: str, value: float | None) -> str:
    """Returns one of a group's results as people read it."""
    if value is None:
        return "-"
    if name == "rows":
        return f"{value:,}"
    return f"{value:.1%}" if name.endswith("rate") or name == "accuracy" else f"{value:,.4g}"


def _results(answers: Answers, groups: FactorizedCells) -> GroupResults:
    """Returns each group's results, with the small ones as one, since they could name a person."""
    row_counts = np.bincount(groups.positions, minlength=len(groups.distinct))
    largest = np.argsort(-row_counts, kind="stable")[:MOST_GROUPS]
    shown = largest[row_counts[largest] >= FEWEST_ROWS_TO_SHOW]
    names = [*map(str, groups.distinct), SMALL_GROUPS]
    positions = np.where(np.isin(groups.positions, shown), groups.positions, len(names) - 1)
    results = results_by_group(answers, positions, names)
    return {
        name: found if found["rows"] >= FEWEST_ROWS_TO_SHOW else {"rows": found["rows"]}
        for name, found in results.items()
    }
