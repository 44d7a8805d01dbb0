"""What an analyst should know before trusting a tree."""

import re
import warnings

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge

from whytree.model.columns import Floats, NumberColumn, TextColumn
from whytree_training.dataset.dataset import listed
from whytree_training.dataset.features import Features
from whytree_training.dataset.kinds import take
from whytree_training.learners.base import Limits
from whytree_training.learners.cart.learner import Cart
from whytree_training.learners.objective import Objective
from whytree_training.publish.trained import Part, Trained

SAMPLE = 20_000  # rows: enough for a comparison, and quick
MEMORISED_GAP = 0.1
GIVEAWAY = 0.98  # of a constant model's error, removed by one column


def warnings_about(trained: Trained) -> list[str]:
    description, objective = trained.model.description, trained.objective
    found = []
    metric = "accuracy" if objective.classes else "r2"
    seen, unseen = (
        description.scores.get(part, {}).get(metric) for part in ("training", "held_out")
    )
    if seen is not None and unseen is not None and seen - unseen > MEMORISED_GAP:
        found.append(
            f"The tree memorised its training rows: {metric} is {seen:.3f} on them and {unseen:.3f} on held-out rows. "
            "A smaller tree (--max-leaves, --min-samples-leaf) or more rows may do better."
        )
    predicted = {description.tree.nodes[leaf].outcome for leaf in description.tree.leaves}
    if never := [
        key for outcome, key in enumerate(description.target.keys) if outcome not in predicted
    ]:
        found.append(
            f"Never predicted: {listed(never, 10)}. --metric f1, or class_weights in --config, favours rare classes."
        )
    if trained.reweighted:
        found.append(
            f"To raise {objective.metric}, a rare class is predicted even where it is not the likeliest."
        )
    for place, column in enumerate(description.columns):
        if isinstance(column, NumberColumn) and _looks_like_row_id(
            column, trained.training.x.values(place)
        ):
            found.append(
                f"{column.name} looks like a row id. If it is one, leave it out with --ignore."
            )
        leading = column.name in list(description.importance)[:3] and not isinstance(
            column, TextColumn
        )
        if leading and _gives_target_away(trained.training, place, objective):
            found.append(
                f"{column.name} alone gives the target away: it predicts {description.target.name} almost perfectly. "
                "If it is known only afterwards, that is a leak: leave it out with --ignore."
            )
    return found


def baselines(trained: Trained, scored: Part) -> dict[str, dict[str, float]]:
    """The scores of the tree, of a linear model and of a constant, on the same rows."""
    objective, y, actual = trained.objective, trained.training.data.y, scored.data.y
    usual = (
        np.bincount(y.astype(np.intp), minlength=objective.classes) / len(y)
        if objective.classes
        else y.mean(keepdims=True)
    )
    constant = linear = np.full(len(actual), objective.decide(usual[None])[0])
    rows = _sample(len(y))
    if len(np.unique(y[rows])) > 1:
        x = trained.training.x[rows]
        model = LogisticRegression(max_iter=200) if objective.classes else Ridge()
        with warnings.catch_warnings(
            action="ignore", category=UserWarning
        ):  # a rough fit is enough to compare with
            model.fit(_design(x, x), y[rows])
        parts = [
            scored.x[part]
            for part in np.array_split(np.arange(len(actual)), 1 + len(actual) // SAMPLE)
        ]
        linear = np.concatenate([model.predict(_design(part, x)) for part in parts])
    predictions = {"This tree": scored.predicted, "Linear model": linear, "Constant": constant}
    return {name: objective.scores(actual, predicted) for name, predicted in predictions.items()}


def permutation_importance(trained: Trained, scored: Part) -> dict[str, float]:
    """How much accuracy or R² is lost when a column's values are shuffled."""
    model, objective, random = (
        trained.model,
        Objective(trained.objective.classes),
        np.random.default_rng(0),
    )
    rows = _sample(len(scored.data.y))[:5_000]
    matrix = model.encoder.encode_columns(
        [take(cells, rows) for cells in scored.data.cells], len(rows)
    ).matrix
    answers = model.outcomes.astype(float) if objective.classes else model.values[:, 0]

    def score() -> float:
        return objective.scores(scored.data.y[rows], answers[model.leaves(matrix)])[
            "accuracy" if objective.classes else "r2"
        ]

    whole, losses = score(), {}
    for name in (name for name, share in model.description.importance.items() if share):
        places = [
            place for (column, _), place in model.description.features.items() if column == name
        ]
        own, scores = matrix[:, places], []
        for _ in range(5):
            matrix[:, places] = random.permutation(own)
            scores.append(score())
        matrix[:, places], losses[name] = own, whole - float(np.mean(scores))
    return losses


def _sample(size: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(size)[:SAMPLE]


def _design(x: Features, training: Features) -> sparse.csr_array:
    """Standardised numbers, one-hot categories and words."""
    blocks = [x.words]
    for place, size in enumerate(x.sizes):
        values = x.values(place)
        if size:
            rows = np.flatnonzero(values >= 0)
            blocks.append(
                sparse.csc_array(
                    (np.ones(len(rows)), (rows, values[rows].astype(int))), (len(x), size)
                )
            )
        elif len(known := training.values(place)[np.abs(training.values(place)) < 1e150]):
            scaled = np.nan_to_num(
                (values.clip(known.min(), known.max()) - known.mean()) / (known.std() or 1)
            )
            blocks.append(sparse.csc_array(np.column_stack([scaled, np.isnan(values)])))
    return sparse.hstack([*blocks, sparse.csc_array((len(x), 1))], format="csr")


def _looks_like_row_id(column: NumberColumn, values: Floats) -> bool:
    if column.decimals or len(values) < 20 or len(np.unique(values)) < len(values):
        return False
    named = re.search(r"(?i:^|[\W_])(?i:id|no|key|index|number)$|[a-z]I[dD]$", column.name)
    return bool(named or column.high - column.low < 3 * len(values) or (np.diff(values) > 0).all())


def _gives_target_away(training: Part, place: int, objective: Objective) -> bool:
    y, rows, plain = training.data.y, _sample(len(training.data.y)), Objective(objective.classes)
    if len(rows) < 40:
        return False
    alone = Features(
        training.x.dense[:, [place]], training.x.words[:, :0], [training.x.sizes[place]]
    )
    first, second = rows[::2], rows[1::2]
    root = Cart(Limits(leaves=256), "gini").grow(alone[first], y[first], objective.classes)
    errors = y[second] - plain.decide(root.predict(alone[second]))
    error = np.count_nonzero(errors) if objective.classes else errors @ errors
    return bool(error < (1 - GIVEAWAY) * plain.loss(y[second], plain.decide(root.value[None])[0]))
