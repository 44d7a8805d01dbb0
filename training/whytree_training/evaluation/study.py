"""Experiments for understanding a table before choosing a tree."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from whytree.model.description import ModelDescription, features
from whytree.render.rules.notation import Notation
from whytree_training.dataset.dataset import Dataset
from whytree_training.dataset.features import TableEncoder
from whytree_training.evaluation.plots import lines
from whytree_training.learners.base import Limits
from whytree_training.learners.finishing.refit import refit
from whytree_training.learners.fit import check, fit
from whytree_training.learners.node import Groups, Split, TrainingNode
from whytree_training.learners.objective import Objective
from whytree_training.learners.quinlan.grower import Grower
from whytree_training.learners.validation import folds, in_parallel
from whytree_training.options import Options
from whytree_training.publish.tree import as_tree

MOST_ROWS = 20_000
RESAMPLES = 50


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    plot: str = ""

    def cells(self) -> list[list[str]]:
        return [
            [f"{cell:,.4f}" if isinstance(cell, float) else str(cell) for cell in row]
            for row in self.rows
        ]


class Study:
    def __init__(self, data: Dataset, options: Options) -> None:
        self._objective = Objective.of(data, options.metric)
        # Here the metric scores every learner, so none may refuse it.
        self._options = replace(options, metric=None)
        check(self._options, self._objective)
        if len(data.y) > MOST_ROWS:
            data = data.take(
                np.random.default_rng(options.seed).permutation(len(data.y))[:MOST_ROWS]
            )
        self._data, self._encoder = data, TableEncoder(data.columns, data.kept)
        self._x = self._encoder.fit_transform(data.cells)
        self._folds = folds(data.y, bool(self._objective.classes), options.seed)
        self._scores = [
            f"Training {self._objective.metric}",
            f"Cross-validated {self._objective.metric}",
            "Leaves",
        ]

    def sections(self) -> Iterator[Section]:
        chosen = "cart" if self._options.algorithm == "auto" else self._options.algorithm
        yield self._first_questions()
        depths = {
            depth: {"algorithm": chosen, "max_depth": depth} for depth in (1, 2, 3, 4, 6, 8, 12, 20)
        }
        yield self._compare(
            "By depth",
            "Where the two scores part, the tree starts to memorise.",
            "Depth",
            depths,
            True,
        )
        sizes = {
            n: {"algorithm": chosen, "min_samples_leaf": n}
            for n in (1, 2, 5, 10, 20, 50, 100)
            if n < len(self._x)
        }
        yield self._compare(
            "By rows per leaf",
            "Larger leaves are fewer and steadier.",
            "Rows per leaf",
            sizes,
            True,
        )
        if self._objective.classes:
            criteria = {
                name: {"algorithm": "cart", "criterion": name} for name in ("gini", "entropy")
            }
            yield self._compare(
                "Gini against entropy", "CART with each impurity.", "Criterion", criteria
            )
        names = (
            ("auto", "cart", "c45", "id3") if self._objective.classes else ("auto", "cart", "id3")
        )
        learners = {name: {"algorithm": name} for name in names}
        yield self._compare(
            "The learners", "Each with its own pruning, on the same folds.", "Learner", learners
        )
        shares = {
            int(share * len(self._folds[0][0])): {"algorithm": chosen, "share": share}
            for share in (0.1, 0.25, 0.5, 0.75, 1)
        }
        shares.pop(0, None)
        yield self._compare(
            "Learning curve",
            "If it still improves at the end, more rows would help.",
            "Rows",
            shares,
            True,
        )
        yield self._root_stability()

    def _compare(
        self, title: str, note: str, heading: str, trials: dict[Any, Any], plotted: bool = False
    ) -> Section:
        rows = [(label, *self._try(**changes)) for label, changes in trials.items()]
        series = {"training": [row[1] for row in rows], "cross-validated": [row[2] for row in rows]}
        plot = lines(list(trials), series, heading.lower()) if plotted else ""
        return Section(title, note, [heading, *self._scores], rows, plot)

    def _try(self, share: float = 1, **changes: Any) -> tuple[float, float, int]:
        options, objective, x, y = (
            replace(self._options, **changes),
            self._objective,
            self._x,
            self._data.y,
        )
        if options.algorithm in ("id3", "c45"):
            options = replace(options, criterion=None)

        def one(rows: np.ndarray, scored: np.ndarray) -> tuple[float, np.ndarray, int]:
            rows = np.random.default_rng(options.seed).permutation(rows)[
                : max(1, int(share * len(rows)))
            ]
            fitted = fit(x[rows], y[rows], objective, options, self._encoder.decimals)
            seen = objective.scores(y[rows], fitted.predict(x[rows]))[objective.metric]
            return seen, fitted.predict(x[scored]), fitted.root.count_leaves()

        seen, predictions, leaves = zip(
            *in_parallel(partial(one, *fold) for fold in self._folds), strict=True
        )
        actual = y[np.concatenate([scored for _, scored in self._folds])]
        return (
            float(np.mean(seen)),
            objective.scores(actual, np.concatenate(predictions))[objective.metric],
            round(np.mean(leaves)),
        )

    def _questions(self, rows: np.ndarray) -> list[tuple[float, Split]]:
        grower = Grower(
            self._x[rows], self._data.y[rows], self._objective.classes, Limits(), c45=False
        )
        return sorted(grower.first_questions(), key=lambda question: -round(question[0], 12))

    def _first_questions(self) -> Section:
        subjects, best = list(features(self._encoder.columns_)), {}
        for gain, split in self._questions(np.arange(len(self._x))):
            if (name := subjects[split.feature][0]) not in best:
                best[name] = name, self._as_text(split), float(gain)
        unit = (
            "information gain in bits" if self._objective.classes else "the fall in sample variance"
        )
        return Section(
            "Each column's best first question",
            f"Gain is {unit}.",
            ["Column", "Question", "Gain"],
            [*best.values()],
        )

    def _root_stability(self) -> Section:
        random, size = np.random.default_rng(self._options.seed), len(self._x)
        samples = [np.arange(size), *(random.integers(size, size=size) for _ in range(RESAMPLES))]
        first, *roots = in_parallel(partial(self._root_question, rows) for rows in samples)
        changed = sum(root != first for root in roots)
        moved = sum(root[0] != first[0] for root in roots)
        note = (
            f"The question with the most gain is {first[1]}. In {RESAMPLES} resamples of the rows "
            f"it changed {changed} times, {moved} of them to another column."
        )
        rows = [
            (*root, f"{count / RESAMPLES:.0%}") for root, count in Counter(roots).most_common(10)
        ]
        return Section(
            "How steady the root question is", note, ["Column", "Question", "Resamples"], rows
        )

    def _root_question(self, rows: np.ndarray) -> tuple[str, str]:
        if not (questions := self._questions(rows)):
            return "", "none"
        split = questions[0][1]
        return list(features(self._encoder.columns_))[split.feature][0], self._as_text(split)

    def _as_text(self, split: Split) -> str:
        columns, classes = self._encoder.columns_, self._objective.classes
        if isinstance(split, Groups):
            return f"which {columns[split.feature].name}"
        stump = TrainingNode(
            0, np.zeros(1), 0, replace(split), [TrainingNode(0, np.zeros(1), 0) for _ in range(2)]
        )
        refit(
            stump, self._x, self._data.y, classes, self._encoder.decimals, "entropy", taught=False
        )
        tree = as_tree(stump, columns, self._objective)
        description = ModelDescription(
            name="", target=self._data.target, columns=tuple(columns), tree=tree, algorithm=""
        )
        return (
            Notation(description)
            .write(tree.nodes[0].branches[0].condition)
            .removesuffix(" or missing")
        )
