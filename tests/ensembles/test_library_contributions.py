"""An exported booster's contributions are those that its own library gives."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost

from whytree.inference.model import Model
from whytree_training import export


def lightgbm_contributions(x, y):
    fitted = lightgbm.LGBMClassifier(n_estimators=8, n_jobs=1, verbose=-1).fit(x, y)
    return fitted, fitted.predict(x, pred_contrib=True), 1e-9


def xgboost_contributions(x, y):
    fitted = xgboost.XGBClassifier(n_estimators=8, n_jobs=1, enable_categorical=True).fit(x, y)
    rows = xgboost.DMatrix(x, enable_categorical=True, nthread=1)
    return fitted, fitted.get_booster().predict(rows, pred_contribs=True), 1e-5  # it uses float32


@pytest.mark.parametrize("library", [lightgbm_contributions, xgboost_contributions])
@pytest.mark.parametrize("classes", [2, 3])
def test_contributions_agree_with_the_library(tmp_path, library, classes):
    random = np.random.default_rng(classes)
    x = pd.DataFrame(random.normal(size=(400, 3)), columns=["a", "b", "c"])
    x["kind"] = pd.Categorical(random.choice(list("pqrstu"), 400))
    y = pd.qcut(x.a + x.b * x.c + 2 * x.kind.isin(["q", "t"]), classes, labels=False)
    x = x.mask(random.random(x.shape) < 0.1)
    fitted, theirs, tolerance = library(x, y)
    theirs = theirs.reshape(len(x), -1, 5)  # by row, output and column, with the base last

    model = Model.open(export(fitted, x, name="m", models=tmp_path))
    for explanation, by_output in zip(model.explain(x), theirs, strict=True):
        ours = explanation.contributions
        if classes == 2:
            expected = by_output[0] if ours.of == 1 else -by_output[0]
        else:
            expected = by_output[ours.of]
        found = [*(ours.values[name] for name in x), ours.base]
        assert found == pytest.approx(expected, abs=tolerance)
