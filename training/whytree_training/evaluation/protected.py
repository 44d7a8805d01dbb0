"""Compares a model's outcomes and errors between the groups of each protected column."""

import numpy as np

from whytree.encoding.cells import FactorizedCells
from whytree_training.dataset.dataset import Dataset
from whytree_training.dataset.identifiers import FEWEST_ROWS_TO_SHOW
from whytree_training.evaluation.panels import Panel, named
from whytree_training.scores import (
    RESULT_TITLES,
    Answers,
    GroupResults,
    result_text,
    results_by_group,
)

MOST_GROUPS = 20
SMALL_GROUPS = "(smaller groups)"


def protected_panels(data: Dataset, answers: Answers, kind: str) -> list[Panel]:
    """Returns a table for each protected column. `kind` says which rows were scored."""
    note = (
        f"On the {kind} rows. The model does not read this protected column, "
        "but other columns may stand in for it."
    )
    panels = []
    for column, cells in data.protected.items():
        headings, *lines = group_table(answers, cells)
        panels.append(Panel(f"Results by {named(column)}", note, ["Group", *headings[1:]], lines))
    return panels


def group_table(answers: Answers, groups: FactorizedCells) -> list[list[str]]:
    """Returns a line of headings, and a line of results for each group."""
    results = group_results(answers, groups)
    names = [name for name in RESULT_TITLES if any(name in found for found in results.values())]
    lines = [["", *(RESULT_TITLES[name] for name in names)]]
    for group, found in results.items():
        lines.append([group, *(result_text(name, found.get(name)) for name in names)])
    return lines


def group_results(answers: Answers, groups: FactorizedCells) -> GroupResults:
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
