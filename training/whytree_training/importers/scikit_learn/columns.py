"""Describes the sample's columns that a pipeline uses, as columns of a whytree model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from whytree.encoding.cells import FactorizedCells
from whytree.errors import WhytreeError
from whytree.model.columns import CategoryColumn, Column, Floats, NumberColumn
from whytree.model.values import INFINITE, as_text
from whytree_training.dataset.cells import Cells
from whytree_training.dataset.describe import describe, describe_categories
from whytree_training.importers.scikit_learn.sample import ABSENT, Sample, is_blank, object_array
from whytree_training.importers.scikit_learn.steps import ColumnTracer, Origin

SUPPORTED_TYPES = {str, bool, int, float}
TIME_DTYPE_KINDS = "mM"  # numpy's timedelta and datetime
# To a fitted model, a boolean is its number. Plain onnxruntime needs each spelling listed.
TRUTH_SPELLINGS = {
    False: ("false", "False", "FALSE", "0", "0.0"),
    True: ("true", "True", "TRUE", "1", "1.0"),
}


@dataclass(frozen=True)
class UsedColumn:
    """A column of the sample that reaches the tree."""

    position: int  # in the sample
    column: Column
    cells: Cells
    # Each category as the pipeline knows it, such as 2 for "2". None for a column of numbers.
    categories: list[Any] | None = None


def describe_used_columns(
    sample: Sample, origins: Sequence[Origin], tracer: ColumnTracer
) -> list[UsedColumn]:
    """Returns the columns behind the tree's features, in the sample's order."""
    for origin in origins:
        if not origin.encoded and origin.position in tracer.known_categories:
            _refuse_numbers_in_categories(sample, origin.position)
    positions = sorted({origin.position for origin in origins})
    as_numbers = {origin.position for origin in origins if not origin.encoded}
    for position in set(positions) - as_numbers:
        if any(isinstance(value, str) for value in sample.columns[position]):
            tracer.known_categories.setdefault(position, [])  # even if only its blanks are used
    return [_describe_column(sample, position, tracer) for position in positions]


def _refuse_numbers_in_categories(sample: Sample, position: int) -> None:
    """Raises if a column that is both encoded and passed through holds any number."""
    values = sample.columns[position].tolist()
    if any(type(value) in (int, float) and not is_blank(value) for value in values):
        raise WhytreeError(
            f"Cannot reproduce {sample.names[position]}: "
            "the pipeline uses it both as numbers and as categories."
        )


def _describe_column(sample: Sample, position: int, tracer: ColumnTracer) -> UsedColumn:
    """Describes a column as categories if it is encoded or boolean, and otherwise as numbers."""
    array = sample.columns[position]
    if array.dtype.kind in "iuf" and position not in tracer.known_categories:
        return _describe_as_numbers(sample, position, array.astype(float), False, tracer)
    values = object_array(array.tolist()).tolist()
    types = {type(value) for value in values if not is_blank(value)}
    if array.dtype.kind in TIME_DTYPE_KINDS or not types <= SUPPORTED_TYPES:
        raise WhytreeError(
            f"The column {sample.names[position]} holds something other than numbers, "
            "text and booleans."
        )
    if position in tracer.known_categories or types == {bool}:
        return _describe_as_categories(sample, position, values, tracer)
    try:
        numbers = np.array([math.nan if is_blank(value) else value for value in values], float)
    except ValueError:
        raise WhytreeError(
            f"The model reads {sample.names[position]} as numbers, but the sample has text there. "
            "Give the column as the model was fitted on it."
        ) from None
    return _describe_as_numbers(sample, position, numbers, _has_absent_key(values), tracer)


def _describe_as_numbers(
    sample: Sample, position: int, numbers: Floats, optional: bool, tracer: ColumnTracer
) -> UsedColumn:
    """Describes a column of numbers, unless an imputer takes one of them as missing."""
    marker = tracer.missing_markers.get(position)
    if marker is not None:
        raise WhytreeError(
            f"Cannot reproduce the step {marker.step}: it takes {marker.value} as missing."
        )
    name = sample.names[position]
    if (np.abs(numbers) >= INFINITE).any():
        raise WhytreeError(
            f"The sample has an infinite number in {name}, which cannot be checked against the "
            "model. Leave those rows out of the sample."
        )
    minimum = tracer.minimums.get(position)
    if minimum is not None and (numbers < minimum).any():
        raise WhytreeError(
            f"Cannot reproduce {name}: it has numbers below {as_text(minimum)}, for which the "
            "pipeline's function is undefined. Make them blank, and fit again."
        )
    column = NumberColumn(name=name, optional=optional, minimum=minimum)
    return UsedColumn(position, describe(column, numbers), numbers)


def _describe_as_categories(
    sample: Sample, position: int, values: list[Any], tracer: ColumnTracer
) -> UsedColumn:
    """Describes a column of categories: the sample's, and any others that the pipeline knows."""
    pipeline_values = list(tracer.known_categories.get(position, (False, True)))
    if position in tracer.missing_markers:
        pipeline_values.append(tracer.missing_markers[position].value)
    if any(isinstance(value, bool) for value in values):
        pipeline_values = [bool(value) if value in (0, 1) else value for value in pipeline_values]
    value_of_text = {
        sample.category_text(position, value): value
        for value in [*pipeline_values, *values]
        if not is_blank(value)
    }
    texts = [None if is_blank(value) else sample.category_text(position, value) for value in values]
    not_in_sample = value_of_text.keys() - set(texts)

    column = CategoryColumn(name=sample.names[position], optional=_has_absent_key(values))
    column = describe_categories(column, FactorizedCells.of([*texts, *not_in_sample]), merge=False)
    # A request may send a float32 category widened, as 0.10000000149 for 0.1.
    widened = {
        as_text(value): text for text, value in value_of_text.items() if as_text(value) != text
    }
    spellings = column.spellings | widened | _truth_spellings(value_of_text)
    column = replace(column, spellings=spellings)
    categories = [value_of_text[category] for category in column.categories]
    return UsedColumn(position, column, FactorizedCells.of(texts), categories)


def _truth_spellings(value_of_text: dict[str, Any]) -> dict[str, str]:
    """Returns the categories' other spellings, if they are only booleans, or only 0 and 1."""
    if any(value not in (0, 1) for value in value_of_text.values()):
        return {}
    return {
        spelling: text
        for text, value in value_of_text.items()
        for spelling in TRUTH_SPELLINGS[bool(value)]
        if spelling not in value_of_text
    }


def _has_absent_key(values: list[Any]) -> bool:
    """Returns whether some record leaves this column out."""
    return any(value is ABSENT for value in values)
