"""Picks the rows that the report's side experiments run on."""

import numpy as np

from whytree.model.columns import Indexes

SAMPLE_ROWS = 20_000  # enough for a comparison, and quick


def sample_rows(row_count: int, at_most: int = SAMPLE_ROWS) -> Indexes:
    """Returns some row numbers in random order, the same ones on every run."""
    return np.random.default_rng(0).permutation(row_count)[:at_most]
