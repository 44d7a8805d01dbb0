"""Picks the rows that the report's side experiments run on."""

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.dataset import Dataset
from whytree_training.wording import counted

SAMPLE_ROWS = 20_000  # enough for a comparison, and quick


def sample_rows(row_count: int, at_most: int = SAMPLE_ROWS) -> Indexes:
    """Returns some row numbers in random order, the same ones on every run."""
    random = np.random.default_rng(0)
    if row_count <= at_most:
        return random.permutation(row_count)
    return random.choice(row_count, at_most, replace=False)


def sample_of(data: Dataset, at_most: int) -> Dataset:
    """Returns some of a dataset's rows, the same ones on every run."""
    return data.take(sample_rows(len(data.y), at_most))


def weights_of(data: Dataset) -> Floats:
    """Returns each row's weight, which is 1 where none are given."""
    return np.ones(len(data.y)) if data.weights is None else data.weights


def rows_used(used: int, row_count: int, kind: str) -> str:
    """Words which rows a figure rests on, such as "a sample of 200 of the 900 training rows"."""
    whole = "the " + counted(row_count, f"{kind} row")
    return whole if used >= row_count else f"a sample of {used:,} of {whole}"
