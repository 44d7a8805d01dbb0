"""A forest or a boosted model: trees whose leaves add up, and the link from there to an answer."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from whytree.model.calendar import PART_VALUES, CalendarPart
from whytree.model.columns import CategoryColumn, DateColumn, Floats, Indexes
from whytree.model.conditions import Calendar, Condition, In, Missing, NotIn, Range, Subject, Term
from whytree.model.description import ModelDescription, TreeDescription
from whytree.model.trees import NO_SET, Trees

# "share" is a forest's: the raw outputs are probabilities already.
Link = Literal["identity", "log", "logistic", "softmax", "share"]
Scale = Literal["value", "log-value", "log-odds", "probability"]

SCALES: dict[Link, Scale] = {
    "identity": "value",
    "log": "log-value",
    "logistic": "log-odds",
    "softmax": "log-odds",
    "share": "probability",
}
_LARGEST_EXPONENT = 700.0  # short of overflowing a float64


class Ensemble:
    """Its raw outputs are `base + the sum of the trees' leaves / divisor`.

    There is one for regression, one for the second of two classes, or else one for each class.
    """

    def __init__(self, trees: Trees, link: Link, base: Sequence[float], divisor: float = 1) -> None:
        """A forest's `divisor` is its number of trees. Dividing last keeps a tied vote exact."""
        self.trees = trees
        self.link = link
        self.base = tuple(map(float, base))
        self.divisor = float(divisor)
        self._base = np.array(self.base)
        # Then the first class has its own sum, since 1 - 0.8 would fall short of a cut-off at 0.2.
        self.counts_votes_of_two = link == "share" and len(self.base) == 1

    def values(self, sums: Floats) -> Floats:
        """Returns each row's probabilities, or its number alone, from its sums of leaves."""
        raw: Floats = sums / self.divisor + self._base
        if self.link == "softmax":
            weights = np.exp(raw - raw.max(axis=1, keepdims=True))
            return np.asarray(weights / weights.sum(axis=1, keepdims=True))
        if self.link == "log":
            return np.exp(raw)
        if self.counts_votes_of_two:
            against = (self.divisor - sums) / self.divisor - self._base
            return np.concatenate([against, raw], axis=1)
        if self.link == "logistic":
            raw = 1 / (1 + np.exp(np.minimum(-raw, _LARGEST_EXPONENT)))
        if self.link == "identity" or raw.shape[1] > 1:
            return raw
        return np.concatenate([1 - raw, raw], axis=1)


class EnsembleDescription(ModelDescription, frozen=True, kw_only=True, dict=True):
    """A model of many trees."""

    ensemble: Ensemble
    rows: int  # that it was trained on, or that its sample had
    averages: tuple[float, ...] = ()  # of each class's probability, over those rows
    # With over two classes: the cost of each prediction (column) for each true class (row).
    costs: tuple[tuple[float, ...], ...] = ()

    def decide(self, values: Floats) -> Indexes:
        """Returns each row's class, as a position among the classes. Zeros for regression."""
        positive = self.target.positive
        if self.target.threshold is not None and positive is not None:
            return np.where(values[:, positive] >= self.target.threshold, positive, 1 - positive)
        if self.costs:
            return np.asarray((values @ np.array(self.costs)).argmin(axis=1))
        return np.asarray(values.argmax(axis=1))

    @cached_property
    def subjects(self) -> list[Subject]:
        """What each feature is."""
        return list(self.features)

    @cached_property
    def split_counts(self) -> Indexes:
        """How many splits test each feature."""
        return np.bincount(self.ensemble.trees.features, minlength=len(self.features))

    @cached_property
    def tested_columns(self) -> list[str]:
        """The columns that any split tests, in the model's order."""
        features = np.flatnonzero(self.split_counts).tolist()
        tested = {self.subjects[feature][0] for feature in features}
        return [name for name in self.by_name if name in tested]

    def condition(self, split: int, left: bool) -> Condition:
        """Returns the condition of one of a split's two branches."""
        trees = self.ensemble.trees
        name, detail = self.subjects[trees.features[split]]
        column = self.by_name[name]
        or_missing = bool(trees.missing_left[split]) == left
        threshold = float(trees.thresholds[split])

        if isinstance(column, CategoryColumn):
            codes = self._taking_left(split, np.arange(len(column.categories)))
            listed = tuple(column.categories[code] for code in codes)
            if left and or_missing and not listed:
                return Missing(name)
            return (In if left else NotIn)(name, listed, or_missing)
        if isinstance(column, DateColumn) and detail:
            part: CalendarPart = detail
            on_left = self._taking_left(split, np.array(PART_VALUES[part]))
            values = tuple(value for value in PART_VALUES[part] if (value in on_left) == left)
            return Calendar(name, part, values, or_missing)
        above, at_most = (None, threshold) if left else (threshold, None)
        if detail:
            return Term(name, detail, above, at_most)
        if np.isinf(threshold):  # every number goes one way, and only a blank the other
            takes_numbers = (threshold > 0) == left
            return Range(name, None, None, or_missing) if takes_numbers else Missing(name)
        return Range(name, above, at_most, or_missing)

    def named_categories(self) -> Iterator[tuple[str, str]]:
        trees = self.ensemble.trees
        on_sets = trees.set_numbers != NO_SET
        pairs = np.column_stack([trees.features[on_sets], trees.set_numbers[on_sets]])
        for feature, number in np.unique(pairs, axis=0).tolist():
            column = self.by_name[self.subjects[feature][0]]
            if isinstance(column, CategoryColumn):
                yield from ((column.name, column.categories[code]) for code in trees.sets[number])

    def _taking_left(self, split: int, codes: Indexes) -> list[int]:
        """Returns those of some codes that take a split's left branch."""
        trees = self.ensemble.trees
        if trees.set_numbers[split] != NO_SET:
            return list(trees.sets[trees.set_numbers[split]].tolist())
        return list(codes[codes <= trees.thresholds[split]].tolist())


AnyDescription = TreeDescription | EnsembleDescription
