"""--metric is honoured or refused by every learner, never ignored."""

import pytest

from tests.support import as_csv, predictions, train
from whytree.errors import WhytreeError
from whytree_training.dataset.dataset import load
from whytree_training.evaluation.study import Study
from whytree_training.options import Options

# Fraud is 1 row in 3 where x is 1, and never elsewhere.
RARE = [{"x": n % 2, "y": "fraud" if n % 6 == 1 else "fine"} for n in range(36)]
COSTS = "class_weights = {fraud = 9}"
UNTUNED = [
    {"algorithm": "id3"},
    {"algorithm": "cart", "max_depth": 2},
    {"algorithm": "cart", "ccp_alpha": 0.001},
    {"algorithm": "cart", "prune": "none"},
    {"algorithm": "cart", "prune": "reduced-error"},
    {"algorithm": "auto", "prune": "none"},
    {"algorithm": "auto"},  # under 40 rows
]
CLASSIFIERS = [*UNTUNED, {"algorithm": "c45"}, {"algorithm": "id3", "prune": "pessimistic"}]


@pytest.mark.parametrize("options", CLASSIFIERS, ids=str)
def test_f1_and_balanced_accuracy_find_the_rare_class(options):
    for metric in ("accuracy", "f1", "balanced-accuracy"):
        expected = "fine" if metric == "accuracy" else "fraud"
        trained = train(RARE, metric=metric, **options)
        assert predictions(trained.model, RARE[:2]) == ["fine", expected]
        assert trained.reweighted == (expected == "fraud")


@pytest.mark.parametrize("options", UNTUNED, ids=str)
def test_mae_predicts_medians(options):
    rows = [{"x": x, "y": 1000 * x + y} for x in (0, 1) for y in [1, 2, 3, 4, 90] * 3]
    for metric, expected in {"mae": [3, 1003], "rmse": [20, 1020]}.items():
        model = train(rows, metric=metric, task="regression", **options).model
        assert predictions(model, [{"x": 0}, {"x": 1}]) == expected


@pytest.mark.parametrize("options", CLASSIFIERS, ids=str)
def test_a_metric_that_the_costs_leave_nothing_to_choose_is_refused(options):
    with pytest.raises(WhytreeError, match="--metric f1 does not apply"):
        train(RARE, config=COSTS, metric="f1", **options)
    model = train(RARE, config=COSTS, metric="cost", **options).model
    assert predictions(model, RARE[:2]) == ["fine", "fraud"]


def test_a_study_scores_every_learner_by_the_metric(tmp_path):
    (tmp_path / "t.csv").write_text(as_csv(RARE))
    (tmp_path / "c.toml").write_text(COSTS)
    options = Options(target="y", metric="f1", config=tmp_path / "c.toml")
    experiments = dict(Study(load(tmp_path / "t.csv", options), options).experiments())
    learners = experiments["Comparing the learners"]()
    assert learners.headings[1] == "Training f1"
    # Each finds 6, with 12 false alarms.
    assert [row[2] for row in learners.rows] == pytest.approx([0.5] * 4)
