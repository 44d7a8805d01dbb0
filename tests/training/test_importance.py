"""The report's permutation importance is scikit-learn's."""

import numpy as np
import pytest
from sklearn import inspection
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.reports import tables
from tests.support import train
from whytree_training.evaluation.permutation import permutation_importance
from whytree_training.evaluation.report import training_report


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_permutation_importance_is_scikit_learns(task):
    x = np.random.default_rng(0).integers(0, 4, (3000, 4))
    y = x @ [1, 0, 4, 2]
    y = y if task == "regression" else (y > 10).astype(int)
    rows = [dict(zip("abcdy", row, strict=True)) for row in np.column_stack([x, y]).tolist()]
    trained = train(rows, task=task, prune="none", holdout=0.5)
    peer = (DecisionTreeRegressor if task == "regression" else DecisionTreeClassifier)().fit(x, y)
    expected = inspection.permutation_importance(peer, x, y, random_state=0).importances_mean

    model = trained.model
    found = permutation_importance(model, model.description, trained.held_out.data, "").losses
    assert [found.get(name, 0) for name in "abcd"] == pytest.approx(expected, rel=0.1, abs=0.01)
    lines = tables(training_report(trained, []))["Importance of each column"][1:]
    assert {name: loss for name, _, loss in lines} == {name: f"{found[name]:.3f}" for name in "acd"}
