"""The report's permutation importance is scikit-learn's."""

import re

import numpy as np
import pytest
from sklearn import inspection
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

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

    found = permutation_importance(trained, trained.held_out)
    assert [found.get(name, 0) for name in "abcd"] == pytest.approx(expected, rel=0.1, abs=0.01)
    report = training_report(trained, []).decode()
    for name in "acd":
        cells = re.search(rf"<td><bdi>{name}</bdi>.*?</tr>", report, re.S)[0]
        assert re.findall(r"<td>([-\d.]+) ", cells)[1] == f"{found[name]:.3f}"
