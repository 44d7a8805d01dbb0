"""The check before an ensemble is published."""

import numpy as np
import pytest

from tests.ensembles.random_ensembles import KINDS, expected_values, random_ensemble
from whytree.encoding.cells import ColumnCells, FactorizedCells
from whytree.errors import WhytreeError
from whytree_training.publish import ensembles
from whytree_training.publish.ensembles import ExpectedValues, checked_ensemble_file


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_too_large_for_one_graph_is_still_checked_and_kept_whole(monkeypatch, kind):
    model, _, trees = random_ensemble(3, kind)
    monkeypatch.setattr(ensembles, "MOST_GRAPH_LEAVES", 2)
    numbers = np.array([4.0])
    cells = ColumnCells([numbers, FactorizedCells.of(["b"]), numbers, numbers], 1)
    expected = np.array([expected_values(model, trees, {"x": 4, "c": "b", "z": 4, "w": 4})])

    _, published = checked_ensemble_file(model.description, [ExpectedValues(cells, expected)])
    assert len(published.description.ensemble.trees) == len(trees)
    with pytest.raises(WhytreeError, match="otherwise than the original"):
        checked_ensemble_file(model.description, [ExpectedValues(cells, expected + 0.01)])
