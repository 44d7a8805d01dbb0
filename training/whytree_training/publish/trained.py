"""A dataset's way to a checked model: encode, fit, score, convert."""

from dataclasses import dataclass

from whytree.inference.model import Model
from whytree.model.columns import Floats
from whytree.model.description import ModelDescription
from whytree_training.dataset.dataset import Dataset
from whytree_training.dataset.features import Features, TableEncoder
from whytree_training.learners.fit import fit
from whytree_training.learners.objective import Objective
from whytree_training.options import Options
from whytree_training.publish.check import check_reading, checked_file
from whytree_training.publish.tree import as_tree, importance, with_tested_words


@dataclass(frozen=True)
class Part:
    """The training rows, or the held-out ones."""

    data: Dataset
    x: Features
    predicted: Floats


@dataclass(frozen=True)
class Trained:
    file: bytes
    model: Model
    objective: Objective
    reweighted: bool  # rare classes are favoured, for the sake of the metric
    training: Part
    held_out: Part | None


def train_model(data: Dataset, options: Options, name: str) -> Trained:
    objective = Objective.of(data, options.metric)
    training, held_out = data.hold_out(options.holdout, options.seed)
    encoder = TableEncoder(data.columns, data.kept)
    x = encoder.fit_transform(training.cells)
    fitted = fit(x, training.y, objective, options, encoder.decimals)
    tree = as_tree(fitted.root, encoder.columns_, fitted.objective)

    parts = {"training": Part(training, x, fitted.predict(x))}
    if held_out:
        x = encoder.transform(held_out.cells)
        parts["held_out"] = Part(held_out, x, fitted.predict(x))
    description = ModelDescription(
        name=name,
        target=data.target,
        columns=with_tested_words(encoder.columns_, tree),
        tree=tree,
        algorithm=fitted.algorithm,
        language=data.language,
        scores={
            label: objective.scores(part.data.y, part.predicted) for label, part in parts.items()
        },
        importance=importance(data.columns, tree),
    )
    file, model = checked_file(
        description, [(part.data.cells, fitted.root.apply(part.x)) for part in parts.values()]
    )
    check_reading(model, data.originals)
    return Trained(
        file,
        model,
        objective,
        fitted.objective is not objective,
        parts["training"],
        parts.get("held_out"),
    )
