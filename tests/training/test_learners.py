import csv
import pickle

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import balanced_accuracy_score, f1_score, r2_score
from sklearn.model_selection import StratifiedKFold, train_test_split

from tests import generated
from tests.support import DATA, DEMO_TABLE, ask, predictions, rules, train
from whytree.errors import WhytreeError
from whytree_training.dataset.features import Features
from whytree_training.evaluation.findings import warnings_about
from whytree_training.learners.base import Limits
from whytree_training.learners.fit import fit
from whytree_training.learners.impurity import entropy, gini
from whytree_training.learners.objective import Objective
from whytree_training.learners.quinlan.grower import Grower
from whytree_training.learners.quinlan.learners import C45, ID3
from whytree_training.options import Options


def read(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def iris(x, y):
    return [
        dict(zip("abcd", row, strict=True), y=int(label)) for row, label in zip(x, y, strict=True)
    ]


def first_test(model, number=0):
    return model.description.tree.nodes[number].branches[0].condition


def gains(trained, rows=None):
    part, rows = trained.training, np.arange(len(trained.training.x)) if rows is None else rows
    grower = Grower(part.x[rows], part.data.y[rows], trained.objective.classes, Limits(), c45=False)
    return {part.data.columns[split.feature].name: gain for gain, split in grower.first_questions()}


def test_impurities():
    assert [gini(np.array([n, 10 - n]) / 10) for n in (10, 9, 8, 5)] == pytest.approx(
        [0, 0.18, 0.32, 0.5]
    )
    assert [entropy(np.array([n, 10 - n]) / 10) for n in (10, 9, 5)] == pytest.approx(
        [0, 0.4690, 1], abs=1e-4
    )


def test_id3_on_vegetation():
    trained = train(DATA / "vegetation.csv", "vegetation", algorithm="id3")
    model, x, y = trained.model, trained.training.x, trained.training.data.y
    assert gains(trained) == pytest.approx(
        {"stream": 0.3060, "slope": 0.5774, "elevation": 0.8631}, abs=1e-4
    )
    for cut, gain in {750: 0.3060, 1350: 0.1839, 2250: 0.5917, 4175: 0.8631}.items():
        sides = Features.of(x.dense[:, [2]] > cut)
        assert Grower(sides, y, 3, Limits(), c45=False).first_questions()[0][0] == pytest.approx(
            gain, abs=1e-4
        )
    below = gains(trained, np.flatnonzero(x.values(2) <= 4175))
    assert [below["stream"], below["elevation"]] == pytest.approx([0.42, 0.42], abs=1e-4)
    assert [node.impurity for node in model.description.tree.nodes[:2]] == pytest.approx(
        [1.5567, 0.9710], abs=1e-4
    )
    assert (first_test(model).column, first_test(model).at_most) == ("elevation", 4175)
    assert "elevation <= 2250" in rules(model, "tree")
    assert model.description.scores["training"]["accuracy"] == 1


def test_id3_regression_on_rentals():
    trained = train(DATA / "rentals.csv", "rentals", algorithm="id3")
    left = {
        name: trained.training.data.y.var(ddof=1) - gain for name, gain in gains(trained).items()
    }
    assert left == pytest.approx({"season": 1_379_331.3, "work_day": 2_551_813.3}, abs=0.1)
    assert (
        first_test(trained.model).column,
        len(trained.model.description.tree.nodes[0].branches),
    ) == ("season", 4)
    assert predictions(trained.model, [{"season": "summer", "work_day": True}]) == [6000]


def test_cart_regression_on_steps():
    rows = read(DATA / "steps.csv")
    assert predictions(train(rows, max_depth=1).model, rows) == pytest.approx(
        [6.2367] * 6 + [8.9125] * 4, abs=1e-4
    )
    model = train(rows, max_depth=3).model
    expected = [5.63, 5.63, 5.91, 6.4, 6.925, 6.925, 8.9, 8.7, 9.0, 9.05]
    assert (len(rules(model)), predictions(model, rows)) == (8, pytest.approx(expected))
    assert model.description.scores["training"]["r2"] == pytest.approx(
        r2_score([float(row["y"]) for row in rows], expected)
    )


def test_cart_on_arabic_loans():
    model = train(DATA / "loans-arabic.csv", "القرار", max_depth=3).model
    assert (len(rules(model)), model.description.scores["training"]["accuracy"]) == (2, 1)
    assert all(
        word in rules(model, "text")
        for word in ("القرار", "رفض", "موافقة", first_test(model).column)
    )


@pytest.mark.parametrize(
    ("options", "accuracy"),
    [({"max_depth": 1}, 0.667), ({"max_depth": 3}, 0.962), ({"prune": "none"}, 1)],
)
def test_cart_on_iris(options, accuracy):
    x, y = load_iris(return_X_y=True)
    x, _, y, _ = train_test_split(x, y, test_size=0.3, stratify=y, random_state=0)
    assert train(iris(x, y), **options).model.description.scores["training"][
        "accuracy"
    ] == pytest.approx(accuracy, abs=1e-3)


def test_id3_on_weather():
    model = train(DATA / "weather.nominal.csv", "play", algorithm="id3").model
    rows = [
        {"outlook": o, "temperature": "hot", "humidity": "high", "windy": True}
        for o in ("sunny", "rainy", "overcast")
    ]
    paths = [
        [step["condition"]["column"] for step in answer["path"]]
        for answer in ask(model, rows, explain=True)
    ]
    assert (paths, len(rules(model))) == (
        [["outlook", "humidity"], ["outlook", "windy"], ["outlook"]],
        5,
    )


@pytest.mark.parametrize(
    ("table", "target", "leaves", "nodes"),
    [
        (DATA / "weather.nominal.csv", "play", 5, 8),
        (DATA / "weather.numeric.csv", "play", 5, 8),
        (DATA / "contact-lenses.csv", "contact-lenses", 4, 7),
        (iris(*load_iris(return_X_y=True)), "y", 5, 9),
    ],
)
@pytest.mark.parametrize("prune", [None, "none"])
def test_c45_gives_j48s_sizes(table, target, leaves, nodes, prune):
    tree = train(table, target, algorithm="c45", prune=prune).model.description.tree
    assert (len(tree.leaves), len(tree.nodes)) == (leaves, nodes)


def test_c45_shares_a_blank_row_among_the_branches():
    x = np.array([[1]] * 6 + [[9]] * 3 + [[np.nan]])
    root = C45().grow(Features.of(x), np.array([0.0] * 6 + [1.0] * 4), classes=2)
    assert [child.weight for child in root.children] == pytest.approx([6 + 2 / 3, 3 + 1 / 3])


@pytest.mark.parametrize("learner", [ID3(), C45(Limits(depth=4))], ids=["id3", "c45"])
def test_id3_and_c45_classify_new_irises(learner):
    x, y = load_iris(return_X_y=True)
    accuracies = []
    for training, new in StratifiedKFold().split(x, y):
        root = learner.grow(Features.of(x[training]), y[training].astype(float), classes=3)
        predicted = root.predict(Features.of(x[new])).argmax(axis=1)
        accuracies.append(np.mean(predicted == y[new]))
    assert np.mean(accuracies) > 0.92


def test_id3_fits_the_width_of_petals():
    measurements = load_iris().data
    x = Features.of(measurements[:, :3])
    y = measurements[:, 3]
    assert r2_score(y, ID3().grow(x, y, classes=0).predict(x)) > 0.99


def test_a_deep_tree_can_be_pickled():
    x = Features.of(np.arange(600)[:, np.newaxis])
    y = np.arange(600.0) % 2  # each split peels off one row
    options = Options(target="y", algorithm="cart", prune="none")
    fitted = fit(x, y, Objective(2, "accuracy"), options, decimals=[0])
    copy = pickle.loads(pickle.dumps(fitted))
    assert copy.root.count_leaves() == 600
    assert copy.predict(x).tolist() == y.tolist()
    assert [node.counts for node in copy.root.nodes()] == [
        node.counts for node in fitted.root.nodes()
    ]


@pytest.mark.parametrize("algorithm", ["auto", "cart", "id3", "c45"])
def test_size_limits_hold(algorithm):
    records = generated.table(5, kinds=["whole", "few"], width=5)

    def tree(**limit):
        return train(records, algorithm=algorithm, **limit).model.description.tree

    assert max(tree(max_depth=2).depths) <= 2
    assert len(tree(max_leaves=4).leaves) <= 4
    assert min(node.samples for node in tree(min_samples_leaf=12).nodes) >= 12
    assert min(node.samples for node in tree(min_samples_split=30).nodes if node.branches) >= 30
    assert len(tree(min_impurity=2).nodes) == 1


@pytest.mark.parametrize("algorithm", ["cart", "id3", "c45"])
@pytest.mark.parametrize("prune", ["cost-complexity", "reduced-error", "pessimistic"])
def test_pruning_makes_a_smaller_tree_that_scores_as_well(algorithm, prune):
    rows = read(DEMO_TABLE)[:1500]
    grown, pruned = (
        train(rows, "Status", algorithm=algorithm, prune=p, holdout=0.3).model.description
        for p in ("none", prune)
    )
    assert 1 < len(pruned.tree.leaves) < len(grown.tree.leaves)
    assert pruned.scores["held_out"]["accuracy"] > grown.scores["held_out"]["accuracy"] - 0.015


@pytest.mark.slow
def test_auto_is_repeatable_and_every_split_changes_something():
    rows = read(DEMO_TABLE)[:600]
    first, second = (train(rows, "Status", algorithm="auto", holdout=0.2, seed=7) for _ in range(2))
    assert first.model.description.tree == second.model.description.tree
    nodes = first.model.description.tree.nodes
    for node in nodes:
        children = [nodes[branch.child] for branch in node.branches]
        assert len({child.value for child in children}) == len(children)
    leaves = [node for node in nodes if not node.branches]
    assert all(leaf.counts[np.argmax(leaf.value)] for leaf in leaves if leaf.samples >= 5)
    assert nodes[0].samples == 480


@pytest.mark.slow
def test_auto_finds_the_columns_that_matter_in_a_wide_table():
    x = np.random.default_rng(0).normal(size=(300, 90)).round(2)
    rows = [
        {f"c{n}": value for n, value in enumerate(row)} | {"y": row[70] > 0 and row[85] < 1}
        for row in x
    ]
    description = train(rows, algorithm="auto", holdout=0.3).model.description
    assert (
        list(description.importance)[:2],
        description.scores["held_out"]["accuracy"] > 0.95,
    ) == (["c70", "c85"], True)


def test_scores_are_scikit_learns():
    trained = train(DEMO_TABLE, "Status", max_depth=4, holdout=0.2)
    actual, predicted, scores = (
        trained.held_out.data.y,
        trained.held_out.predicted,
        trained.model.description.scores["held_out"],
    )
    assert scores["f1"] == pytest.approx(f1_score(actual, predicted, pos_label=0))
    assert scores["balanced-accuracy"] == pytest.approx(balanced_accuracy_score(actual, predicted))


# Fraud is 1 row in 5 where x is 1.
RARE = [{"x": n % 2, "y": "fraud" if n % 2 and n % 5 == 1 else "fine"} for n in range(400)]


def test_a_class_that_is_never_predicted_is_named_and_f1_finds_it():
    likeliest = train(RARE, algorithm="auto", metric="accuracy")
    assert "Never predicted: fraud." in warnings_about(likeliest)[0]
    assert predictions(train(RARE, algorithm="auto", metric="f1").model, RARE[:2]) == [
        "fine",
        "fraud",
    ]


@pytest.mark.parametrize("config", ["class_weights = {fraud = 9}", "[costs.fraud]\nfine = 9"])
@pytest.mark.parametrize("algorithm", ["auto", "cart", "id3", "c45"])
def test_costs_move_the_prediction_and_leave_probabilities_honest(config, algorithm):
    (answer,) = ask(train(RARE, config=config, algorithm=algorithm).model, [{"x": 1}], explain=True)
    assert (answer["prediction"], answer["probabilities"]["fraud"]) == (
        "fraud",
        pytest.approx(0.2, abs=0.02),
    )
    assert "the limit is 10%" in answer["summary"]


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("season", {"algorithm": "id3", "criterion": "gini"}),
        ("season", {"prune": "pessimistic", "ccp_alpha": 0.1}),
        ("season", {"metric": "r2"}),
        ("season", {"text_weights": "count"}),
        ("rentals", {"algorithm": "c45"}),
        ("rentals", {"criterion": "entropy"}),
        ("rentals", {"prune": "pessimistic"}),
    ],
)
def test_an_option_that_does_not_apply_is_an_error(target, options):
    with pytest.raises(WhytreeError, match="does not apply"):
        train(DATA / "rentals.csv", target, **options)
