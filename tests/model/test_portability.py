"""onnx's own evaluator and onnxruntime give a file's answers as the service does."""

from datetime import UTC, datetime

import lightgbm
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import xgboost
from onnx.reference import ReferenceEvaluator
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from tests.ensembles.random_ensembles import KINDS, random_ensemble, random_rows
from tests.support import DEMO_MODEL, train
from whytree.inference.model import Model
from whytree.model.columns import DateColumn
from whytree.model.description import Target
from whytree.model.ensemble import Ensemble, EnsembleDescription
from whytree.model.trees import NO_SET, Trees
from whytree.model.words import words
from whytree_training import export
from whytree_training.publish.ensembles import checked_ensemble_file

CITIES = [f"city {letter}{other}" for letter in "abcdefgh" for other in "vwxyz"]


def graph_input(column, cells):
    """A column's tensor, made as docs/model-file.md says."""
    if column.kind == "category":
        return np.array([[cell or ""] for cell in cells], object)
    if column.kind == "text":
        texts = [words(cell or "") for cell in cells]
        return np.array([[*map(text.count, column.terms), len(text)] for text in texts], float)
    if column.kind == "date":
        moments = [cell and datetime.fromisoformat(cell).replace(tzinfo=UTC) for cell in cells]
        cells = [moment and moment.timestamp() for moment in moments]
    return np.array(cells, float).reshape(-1, 1)


def assert_all_agree(file, rows):
    model = Model(file)
    served = model.predict(rows)
    feed = {
        column.name: graph_input(column, [row[column.name] for row in rows])
        for column in model.description.columns
    }
    for runtime in (onnxruntime.InferenceSession(file), ReferenceEvaluator(file)):
        labels, *others = runtime.run(None, feed)
        if model.description.target.classes:
            assert labels.tolist() == served.labels.tolist()
            np.testing.assert_allclose(others[0], served.probabilities, 1e-9, 1e-12)
        else:
            np.testing.assert_allclose(labels, served.values[:, 0], 1e-9, 1e-12)
        if model.description.has_rules:
            assert others[-1].tolist() == served.leaves.tolist()


def table(count=300):
    random = np.random.default_rng(0)
    rows = []
    for number in range(count):
        city = int(random.integers(3))
        hour = int(random.choice([0, 1, 12, 23]))
        is_late = random.random() < 0.5
        x = int(random.integers(4))
        rows.append(
            {
                "city": CITIES[city],
                "at": f"2024-03-{1 + number % 28:02}T{hour:02}:30:00",
                "note": "the parcel came late" if is_late else "the parcel came",
                "x": x,
                "y": 8 * (city == 0) + 4 * (hour == 0) + 2 * is_late + (x > 1),
            }
        )
    return rows


def awkward_rows():
    rows = table(40)
    blanks = [row | {name: None} for row in rows[:4] for name in ("city", "at", "note", "x")]
    return rows + blanks + [row | {"city": "never seen"} for row in rows[:4]]


@pytest.mark.parametrize(
    ("algorithm", "label"),
    [
        ("cart", float),
        ("cart", lambda y: y % 5),
        ("c45", "kind {}".format),
        ("id3", lambda y: y % 3 == 0),
    ],
)
def test_single_trees(algorithm, label):
    rows = [row | {"y": label(row["y"])} for row in table()]
    trained = train(rows, text=["note"], algorithm=algorithm, prune="none")
    assert "hour" in trained.model.description.by_name["at"].parts
    assert_all_agree(trained.file, awkward_rows())


@pytest.mark.parametrize("algorithm", ["forest", "boosted"])
def test_trained_ensembles(algorithm):
    trained = train(table(), text=["note"], text_weights="tfidf", algorithm=algorithm)
    assert_all_agree(trained.file, awkward_rows())


def test_a_set_and_a_threshold_on_one_hour():
    just_under_one = np.nextafter(1, 0)
    column = DateColumn(name="at", timed=True, parts=("hour",))
    trees = Trees(
        roots=np.array([0], np.int32),
        outputs=np.array([0], np.int32),
        features=np.array([1, 1], np.int32),
        thresholds=np.array([0, just_under_one]),
        set_numbers=np.array([0, NO_SET], np.int32),
        missing_left=np.array([False, False]),
        left=np.array([1, ~0], np.int32),
        right=np.array([~2, ~1], np.int32),
        sets=(np.array([0, 1]),),
        values=np.array([[10.0], [20.0], [30.0]]),
        covers=np.ones(3),
    )
    description = EnsembleDescription(
        name="m",
        target=Target(name="y", decimals=0),
        columns=(column,),
        algorithm="random",
        ensemble=Ensemble(trees, "identity", [0]),
        rows=3,
    )
    file, model = checked_ensemble_file(description, [])
    rows = [{"at": f"2024-03-01T0{hour}:30:00"} for hour in range(3)]
    assert model.predict(rows).labels.tolist() == [10, 20, 30]
    assert_all_agree(file, rows)


def test_a_tree_of_one_leaf():
    assert_all_agree(train("x,y\n1,a\n1,a\n").file, [{"x": 1}, {"x": None}])


@pytest.mark.parametrize("kind", KINDS)
def test_every_link_and_members_of_one_leaf(kind, capfd):
    lone_leaves = 0
    for seed in range(4):
        model, file, _ = random_ensemble(seed, kind)
        lone_leaves += np.count_nonzero(model.description.ensemble.trees.roots < 0)
        assert_all_agree(file, random_rows(seed))
    assert lone_leaves
    assert "onnxruntime" not in capfd.readouterr().err  # it warns of an unused tensor


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        lightgbm.LGBMClassifier(n_estimators=3, min_data_per_group=2, cat_smooth=1, verbose=-1),
        xgboost.XGBClassifier(n_estimators=3, enable_categorical=True),
        HistGradientBoostingRegressor(max_iter=3),
        make_pipeline(OneHotEncoder(handle_unknown="ignore"), DecisionTreeClassifier()),
    ],
    ids=["lightgbm", "xgboost", "histogram", "tree"],
)
def test_imported_models_with_large_sets(estimator, tmp_path):
    frame = pd.DataFrame({"city": pd.Categorical(CITIES * 15)})
    estimator.fit(frame, frame.city.cat.codes % 3)
    file = export(estimator, frame, name="m", models=tmp_path).read_bytes()
    assert_all_agree(file, [{"city": city} for city in [*CITIES, "never seen", None]])


def test_the_demo(applicant):
    description = Model(DEMO_MODEL.read_bytes()).description
    rows = [
        applicant | {column.name: category}
        for column in description.columns
        if column.kind == "category"
        for category in [*column.categories, "never seen", None]
    ]
    onnx.checker.check_model(DEMO_MODEL, full_check=True)
    assert_all_agree(DEMO_MODEL.read_bytes(), rows)
