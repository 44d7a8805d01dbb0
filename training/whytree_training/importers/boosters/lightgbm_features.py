"""Works out a LightGBM model's features: their names as the user spells them, and their categories.

The file lists the categories of each pandas category column, but does not say which columns those
were. An ordered one looks like any column of whole numbers.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whytree.errors import WhytreeError
from whytree.model.description import Label
from whytree.model.values import as_text, fold
from whytree_training.importers.boosters.shared import SampleColumns

_ROWS_COMPARED = 1_000
_CATEGORICAL_LEAD = 200  # more than any percentage


@dataclass(frozen=True)
class Feature:
    """One input of the model."""

    name: str
    is_categorical: bool
    last_code: float  # the highest that training saw; infinite if its values cannot be codes
    labels: tuple[Label, ...] = ()  # its categories, if it has any
    has_names: bool = False  # if not, its labels are LightGBM's own codes

    def codes(self, members: list[int]) -> list[int]:
        """Returns the positions in `labels` of some of LightGBM's codes."""
        return members if self.has_names else [self._positions[member] for member in members]

    @cached_property
    def _positions(self) -> dict[Label, int]:
        return {label: position for position, label in enumerate(self.labels)}


def read_features(
    header: Mapping[str, str],
    parameters: Mapping[str, str],
    category_lists: list[list[Label]],
    sample: SampleColumns,
) -> list[Feature]:
    """Returns the features, from a file's header, parameters and `pandas_categorical`."""
    respelt = {name.replace(" ", "_"): name for name in sample}
    declared = set(parameters.get("categorical_feature", "").split(","))
    pairs = zip(header["feature_names"].split(" "), header["feature_infos"].split(" "), strict=True)
    features = []
    for number, (name, seen) in enumerate(pairs):
        name = name if name in sample else respelt.get(name, name)
        features.append(_read_feature(name, seen, is_declared=str(number) in declared))

    for number, labels in zip(
        _owners(category_lists, features, sample), category_lists, strict=True
    ):
        features[number] = replace(features[number], labels=tuple(labels), has_names=True)
    return features


def _read_feature(name: str, seen: str, *, is_declared: bool) -> Feature:
    """Returns a feature from what training saw of it: "none", "[low:high]" or "code:code:..."."""
    if seen == "none":  # it was no use to any split
        return Feature(name, is_declared, last_code=-1)
    if seen.startswith("["):
        low, high = map(float, seen.strip("[]").split(":"))
        could_be_codes = low >= 0 and low.is_integer() and high.is_integer()
        return Feature(name, is_categorical=False, last_code=high if could_be_codes else np.inf)
    codes = sorted(code for code in map(int, seen.split(":")) if code >= 0)
    return Feature(name, is_categorical=True, last_code=max(codes, default=-1), labels=tuple(codes))


def _owners(
    category_lists: list[list[Label]], features: list[Feature], sample: SampleColumns
) -> list[int]:
    """Returns the feature of each list: the assignment in column order that fits best."""
    if not category_lists:
        return []
    if len(category_lists) > len(features):
        raise ValueError("it has more lists of categories than features")
    fits = _fits(category_lists, features, sample)
    earliest = _best_assignment(fits)
    mirrored = _best_assignment(fits[::-1, ::-1])
    latest = [len(features) - 1 - number for number in reversed(mirrored)]
    in_doubt = [
        features[number].name
        for pair in zip(earliest, latest, strict=True)
        for number in pair
        if pair[0] != pair[1] and features[number].last_code >= 0
    ]
    if in_doubt:
        raise WhytreeError(
            "This LightGBM model does not say which of these were pandas categories, and the "
            f"sample does not settle it: {', '.join(dict.fromkeys(in_doubt))}. Give a sample with "
            "those columns as they were in training, or fit it with unordered categories."
        )
    return earliest


def _fits(
    category_lists: list[list[Label]], features: list[Feature], sample: SampleColumns
) -> np.ndarray:
    """Returns how well each list (first axis) suits each feature, or -inf if it cannot."""
    lists = [set(map(_spelling, labels)) for labels in category_lists]
    fits = np.full((len(lists), len(features)), -np.inf)
    for number, feature in enumerate(features):
        if feature.last_code == np.inf:
            continue
        values = _distinct_texts(sample.get(feature.name, ()))
        for position, labels in enumerate(lists):
            if feature.last_code < len(category_lists[position]):
                fits[position, number] = _fit(labels, values, feature.is_categorical)
    return fits


def _fit(labels: set[str], values: set[str], is_categorical: bool) -> int:
    """Returns a score. A categorical feature comes first, unless its values rule it out."""
    if values and values.isdisjoint(labels):
        return int(is_categorical)
    percent_listed = 100 * len(values & labels) // max(len(values), 1)
    return percent_listed + (_CATEGORICAL_LEAD if is_categorical else 0)


def _spelling(value: Label) -> str:
    """Returns one text for the ways that a table may write a value, such as 3 and 3.0."""
    return fold(as_text(value)).removesuffix(".0")


def _distinct_texts(column: Sequence[object] | np.ndarray) -> set[str]:
    """Returns the values among a column's first rows, without blanks."""
    cells = np.asarray(column[:_ROWS_COMPARED], object).tolist()
    return {_spelling(cell) for cell in cells if isinstance(cell, Label) and cell == cell} - {""}


def _best_assignment(fits: np.ndarray) -> list[int]:
    """Returns rising columns, one for each row, with the greatest sum. Ties go to the earliest."""
    # The best sum for the rows so far, with the last of them at each column.
    totals = fits.copy()
    for row in range(1, len(fits)):
        totals[row, 0] = -np.inf
        totals[row, 1:] += np.maximum.accumulate(totals[row - 1])[:-1]
    if totals[-1].max() == -np.inf:
        raise ValueError("its lists of categories do not match its features")

    columns = []
    end = fits.shape[1]
    for row_totals in totals[::-1]:
        end = int(row_totals[:end].argmax())
        columns.append(end)
    return columns[::-1]
