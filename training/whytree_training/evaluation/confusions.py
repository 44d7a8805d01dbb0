"""Shows which classes a model takes for which. All of it counts rows, whatever their weights."""

import numpy as np

from whytree.model.description import Target
from whytree_training.evaluation.panels import Bar, Panel, named
from whytree_training.scores import Answers
from whytree_training.wording import counted, percent

MOST_CLASSES_IN_MATRIX = 6
LISTED_CONFUSIONS = 15
LISTED_CLASSES = 30


def confusion_panels(answers: Answers, target: Target) -> list[Panel]:
    """Returns the matrix if it can be read, and for over two classes the lists."""
    panels = []
    if answers.class_count <= MOST_CLASSES_IN_MATRIX:
        panels.append(_matrix(answers, target))
    if answers.class_count > 2:
        panels += [_commonest_confusions(answers, target), _by_class(answers, target)]
    return panels


def _matrix(answers: Answers, target: Target) -> Panel:
    """Returns the counts of rows by true class, then by predicted class."""
    class_count = answers.class_count
    pairs = answers.true_classes * class_count + answers.predicted_classes
    counts = np.bincount(pairs, minlength=class_count**2).reshape(class_count, class_count)
    names = [target.display(position) for position in range(class_count)]
    lines = [
        [name, *(f"{count:,}" for count in row)] for name, row in zip(names, counts, strict=True)
    ]
    note = "How many rows of each actual class were given each predicted class."
    headings = ["Actual class", *(f"Predicted {named(name)}" for name in names)]
    return Panel("Confusion matrix", note, headings, lines)


def _commonest_confusions(answers: Answers, target: Target) -> Panel:
    """Lists the pairs of a true and a predicted class that make the most mistakes."""
    title = "Commonest confusions"
    class_count = answers.class_count
    is_wrong = answers.true_classes != answers.predicted_classes
    if not is_wrong.any():
        return Panel(title, "No row was given the wrong class.")
    all_pairs = answers.true_classes * class_count + answers.predicted_classes
    pairs, counts = np.unique(all_pairs[is_wrong], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:LISTED_CONFUSIONS]
    class_rows = np.bincount(answers.true_classes)

    lines = []
    for pair, count in zip(pairs[commonest].tolist(), counts[commonest].tolist(), strict=True):
        actual, predicted = divmod(pair, class_count)
        names = [target.display(actual), target.display(predicted)]
        lines.append([*names, f"{count:,}", percent(count, class_rows[actual])])
    mistakes = counted(counts.sum(), "wrong decision")
    note = f"These cover {counts[commonest].sum():,} of the {mistakes}."
    return Panel(title, note, ["Actual", "Predicted", "Rows", "Share of actual"], lines)


def _by_class(answers: Answers, target: Target) -> Panel:
    """Lists each class's recall and precision, from the class that is missed most."""
    class_count = answers.class_count
    is_right = answers.true_classes == answers.predicted_classes
    rows = np.bincount(answers.true_classes, minlength=class_count)
    given = np.bincount(answers.predicted_classes, minlength=class_count)
    hits = np.bincount(answers.true_classes[is_right], minlength=class_count)
    present = np.flatnonzero(rows)
    worst_first = present[np.argsort(hits[present] / rows[present], kind="stable")]

    lines: list[list[str | Bar]] = [
        [
            target.display(position),
            f"{rows[position]:,}",
            percent(hits[position], rows[position]),
            percent(hits[position], given[position]),
        ]
        for position in worst_first[:LISTED_CLASSES].tolist()
    ]
    note = "From the class that is missed most. Every row counts once."
    if len(present) > LISTED_CLASSES:
        note += f" These are {LISTED_CLASSES} of {len(present):,}."
    return Panel("Results by class", note, ["Class", "Rows", "Recall", "Precision"], lines)
