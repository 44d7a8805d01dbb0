"""Describes an imported model's target, and reads the sample's column of it."""

from typing import Any, NamedTuple

import numpy as np
from scipy.stats import mannwhitneyu

from whytree.errors import WhytreeError, quoted
from whytree.model.columns import Floats
from whytree.model.description import Label, Target
from whytree.model.values import as_text
from whytree_training.dataset.describe import decimals
from whytree_training.dataset.target import LARGEST_TARGET, class_position
from whytree_training.importers.scikit_learn.sample import is_blank, object_array
from whytree_training.scores import Answers
from whytree_training.wording import MOST_CLASSES_LISTED, listed

WRONG_ORDER_CHANCE = 1e-4  # at most, of refusing a class order that is right
UNKNOWN_TARGET_DECIMALS = 15  # without the target's column, nothing shows its precision


class SampleTarget(NamedTuple):
    """A model's target, and what the sample says of it."""

    target: Target
    y: Floats | None  # each row's number or position in the classes; NaN for a blank
    notices: list[str]


def describe_target(
    name: str, classes: tuple[Label, ...] | None, class_count: int, column: np.ndarray | None
) -> SampleTarget:
    """Returns the target. Classes that the model does not name are the column's, or numbered."""
    cells = [] if column is None else object_array(column.tolist()).tolist()
    cells = [None if is_blank(cell) else cell for cell in cells]
    distinct = [cell for cell in dict.fromkeys(cells) if cell is not None]
    if classes is None:
        classes = _classes_in_column(name, distinct, class_count)
    target = Target(name=name, classes=classes, decimals=0 if classes else UNKNOWN_TARGET_DECIMALS)
    if not distinct:
        return SampleTarget(target, None, [])

    read = {cell: _read_cell(target, cell) for cell in distinct}
    unknown = [cell for cell, value in read.items() if value is None]
    if unknown:
        known = listed(target.keys, MOST_CLASSES_LISTED)
        expected = f"one of the model's classes ({known})" if classes else "a number"
        notice = f"There are no scores: {name} has {quoted(as_text(unknown[0]))}, not {expected}."
        return SampleTarget(target, None, [notice])
    y = np.array([read.get(cell, np.nan) for cell in cells], float)
    if not classes:
        target = Target(name=name, decimals=decimals(y[~np.isnan(y)]))
    return SampleTarget(target, y, [])


def check_class_order(target: Target, answers: Answers | None) -> None:
    """Raises if names that were given to classes in sorted order are plainly on the wrong ones.

    Many models are fitted on a test such as `status == "bad"`, which numbers them otherwise.
    """
    if answers is None or answers.probabilities is None:
        return
    if target.keys == [str(number) for number in range(len(target.keys))]:
        return
    for position, key in enumerate(target.keys):
        is_member = answers.y == position
        given = answers.probabilities[:, position]
        test = mannwhitneyu(given[is_member], given[~is_member], alternative="less")
        if test.pvalue < WRONG_ORDER_CHANCE:
            raise WhytreeError(
                f"The model does not name its classes, and they are not {target.name}'s values in "
                f"sorted order: it finds {quoted(key)} less likely in the rows that have it. Give "
                "a target column of the numbers that it was fitted on, and name them in the "
                'config, as [target] names = { 0 = "...", 1 = "..." }.'
            )


def _classes_in_column(name: str, distinct: list[Any], class_count: int) -> tuple[Label, ...]:
    """Returns a column's values in sorted order, which is how the libraries number classes."""
    numbered = tuple(range(class_count))
    are_booleans = any(isinstance(cell, bool) for cell in distinct)
    if not class_count or not distinct:
        return numbered
    # Without both ends they may be numbered otherwise, such as ratings from 1 that lack the last.
    has_both_ends = 0 in distinct and class_count - 1 in distinct
    if has_both_ends and set(distinct) <= set(numbered) and not are_booleans:
        return numbered
    if len(distinct) != class_count:
        raise WhytreeError(
            f"The model has {class_count:,} classes and does not name them, but {quoted(name)} has "
            f"{len(distinct):,} in the sample. Give a sample with every class and no other, "
            "or no target."
        )
    if all(isinstance(cell, int | float) for cell in distinct):
        are_whole = not are_booleans and all(float(cell).is_integer() for cell in distinct)
        return tuple(sorted(map(int, distinct) if are_whole else distinct))
    return tuple(sorted(map(as_text, distinct)))


def _read_cell(target: Target, cell: Any) -> float | None:
    """Returns a cell's position among the classes or its number, or None if it has neither."""
    if cell in target.classes:
        return target.classes.index(cell)
    if target.classes:
        return class_position(target, as_text(cell))
    return cell if isinstance(cell, int | float) and abs(cell) <= LARGEST_TARGET else None
