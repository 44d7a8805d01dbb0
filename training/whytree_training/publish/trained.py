"""Trains a model on a dataset: encodes it, fits a tree, scores it and makes the checked file."""

from dataclasses import dataclass

from whytree.inference.model import Model
from whytree.model.columns import Floats
from whytree.model.description import ModelDescription
from whytree_training.dataset.dataset import Dataset
from whytree_training.dataset.features import Features, TableEncoder
from whytree_training.learners.fit import fit
from whytree_training.learners.objective import Objective
from whytree_training.options import Options
from whytree_training.publish.check import ExpectedLeaves, check_reading, checked_file
from whytree_training.publish.importance import impurity_importance
from whytree_training.publish.tree import as_tree, without_untested_words


@dataclass(frozen=True)
class ScoredRows:
    """The training rows or the held-out rows, with their features and the tree's predictions."""

    data: Dataset
    x: Features
    predicted: Floats


@dataclass(frozen=True)
class Trained:
    """A checked model file, with the rows that it was trained and scored on."""

    file: bytes
    model: Model
    objective: Objective
    reweighted: bool  # rare classes are favoured, for the sake of the metric
    training: ScoredRows
    held_out: ScoredRows | None


def train_model(data: Dataset, options: Options, name: str) -> Trained:
    """Fits a tree to the dataset, and returns it as a checked model. Nothing is written to disk."""
    objective = Objective.of(data, options.metric)
    training, held_out = data.hold_out(options.holdout, options.seed)
    encoder = TableEncoder(data.columns, data.kept, textbook=options.algorithm != "auto")
    x = encoder.fit_transform(training.cells)
    fitted = fit(x, training.y, objective, options, encoder.decimals)
    tree = as_tree(fitted.root, encoder.described_columns, fitted.objective)

    parts = {"training": ScoredRows(training, x, fitted.predict(x))}
    if held_out:
        held_out_x = encoder.transform(held_out.cells)
        parts["held_out"] = ScoredRows(held_out, held_out_x, fitted.predict(held_out_x))
    scores = {label: objective.scores(part.data.y, part.predicted) for label, part in parts.items()}

    description = ModelDescription(
        name=name,
        target=data.target,
        columns=without_untested_words(encoder.described_columns, tree),
        tree=tree,
        algorithm=fitted.algorithm,
        language=data.language,
        scores=scores,
        importance=impurity_importance(data.columns, tree),
    )
    checks = [ExpectedLeaves(part.data.cells, fitted.root.apply(part.x)) for part in parts.values()]
    file, model = checked_file(description, checks)
    check_reading(model, data.originals)
    return Trained(
        file=file,
        model=model,
        objective=objective,
        reweighted=fitted.objective is not objective,
        training=parts["training"],
        held_out=parts.get("held_out"),
    )
