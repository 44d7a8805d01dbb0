"""Runs the experiments of `whytree study`, which help to understand a table before training."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from whytree.model.columns import Floats, Indexes
from whytree_training.dataset.dataset import Dataset
from whytree_training.dataset.features import Features, TableEncoder
from whytree_training.dataset.splitting import Fold, folds
from whytree_training.evaluation.plots import line_plot
from whytree_training.evaluation.root_questions import RootQuestions
from whytree_training.learners.fit import Fitted, check, fit
from whytree_training.learners.objective import Objective
from whytree_training.learners.validation import in_parallel
from whytree_training.options import Options
from whytree_training.publish.scoring import answers_for
from whytree_training.scores import scores

MOST_ROWS = 20_000
FOLDS = 5
FOLDS_OF_LARGE_TABLE = 3
LARGE_TABLE_ROWS = 10_000
DEPTHS = (1, 2, 3, 4, 6, 8, 12, 20)
ROWS_PER_LEAF = (1, 2, 5, 10, 20, 50, 100)
LEARNING_CURVE_SHARES = (0.1, 0.25, 0.5, 0.75, 1)
RESAMPLES = 50
LISTED_ROOT_QUESTIONS = 10


@dataclass(frozen=True)
class Section:
    """One experiment's results: a table, and perhaps a plot."""

    title: str
    note: str
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    plot: str = ""

    def cells(self) -> list[list[str]]:
        """Returns the table's rows as text."""
        return [[_format_cell(cell) for cell in row] for row in self.rows]


def _format_cell(cell: object) -> str:
    """Returns a cell as text. NaN is a score that the rows do not define."""
    if not isinstance(cell, float):
        return str(cell)
    return "-" if math.isnan(cell) else f"{cell:,.4f}"


class _FoldResult(NamedTuple):
    """What one fold's tree did."""

    training_score: float
    test_predictions: Floats
    test_probabilities: Floats
    leaves: int


class _TrialResult(NamedTuple):
    """What one choice of options did over all the folds."""

    training_score: float
    cross_validated_score: float
    leaves: int


class Study:
    """The experiments on one dataset, which all use the same rows, folds and metric."""

    def __init__(self, data: Dataset, options: Options, test: Dataset | None = None) -> None:
        """Trees are scored on `test`, or else by cross-validation."""
        self._objective = Objective.of(data, options.metric)
        # Here the metric scores every learner, so none may refuse it.
        self._options = replace(options, metric=None)
        check(self._options, self._objective)
        if len(data.y) > MOST_ROWS:
            shuffled = np.random.default_rng(options.seed).permutation(len(data.y))
            data = data.take(shuffled[:MOST_ROWS])
        self._encoder = TableEncoder(data.columns, data.kept, textbook=options.algorithm != "auto")
        self._data = data
        self._x = data.annotate(self._encoder.fit_transform(data.cells))
        self._scored = test or data
        self._scored_x = self._encoder.transform(test.cells) if test else self._x
        self._scored_title = "test" if test else "cross-validated"
        self._folds = _folds(data, test, options.seed)
        self._questions = RootQuestions(data, self._encoder, self._x, self._objective)
        # `auto` chooses its own size, so the experiments on size use CART in its place.
        self._algorithm = "cart" if options.algorithm == "auto" else options.algorithm

    def sections(self) -> Iterator[Section]:
        """Runs the experiments one by one, and yields each as it finishes."""
        yield self._first_questions()
        yield self._compare_depths()
        yield self._compare_leaf_sizes()
        if self._objective.classes:
            yield self._compare_criteria()
        yield self._compare_learners()
        yield self._learning_curve()
        yield self._root_stability()

    def _first_questions(self) -> Section:
        """Lists each column's best first question."""
        if self._objective.classes:
            note = "Gain is information gain in bits."
        else:
            note = "Gain is the fall in sample variance."
        best = self._questions.best_by_column()
        rows = [(question.column, question.text, gain) for question, gain in best]
        headings = ["Column", "Question", "Gain"]
        return Section("Each column's best first question", note, headings, rows)

    def _compare_depths(self) -> Section:
        """Scores trees of several depths."""
        results = {
            depth: self._cross_validate(algorithm=self._algorithm, max_depth=depth)
            for depth in DEPTHS
        }
        note = "Where the two scores part, the tree starts to memorise."
        return self._score_section("By depth", note, "Depth", results, plotted=True)

    def _compare_leaf_sizes(self) -> Section:
        """Scores trees with several limits on the fewest rows in a leaf."""
        results = {
            rows: self._cross_validate(algorithm=self._algorithm, min_samples_leaf=rows)
            for rows in ROWS_PER_LEAF
            if rows < len(self._x)
        }
        note = "Larger leaves are fewer and steadier."
        return self._score_section("By rows per leaf", note, "Rows per leaf", results, plotted=True)

    def _compare_criteria(self) -> Section:
        """Scores CART with Gini impurity and with entropy."""
        results = {
            criterion: self._cross_validate(algorithm="cart", criterion=criterion)
            for criterion in ("gini", "entropy")
        }
        note = "CART with each impurity."
        return self._score_section("Gini against entropy", note, "Criterion", results)

    def _compare_learners(self) -> Section:
        """Scores every algorithm that applies to the task."""
        algorithms = ["auto", "cart", "c45", "id3"]
        if not self._objective.classes:
            algorithms.remove("c45")
        results = {name: self._cross_validate(algorithm=name) for name in algorithms}
        note = "Each with its own pruning, on the same folds."
        return self._score_section("The learners", note, "Learner", results)

    def _learning_curve(self) -> Section:
        """Scores trees that are fitted on more and more of the rows."""
        training_rows, _ = self._folds[0]
        shares = {int(share * len(training_rows)): share for share in LEARNING_CURVE_SHARES}
        results = {
            row_count: self._cross_validate(share, algorithm=self._algorithm)
            for row_count, share in shares.items()
            if row_count > 0
        }
        note = "If it still improves at the end, more rows would help."
        return self._score_section("Learning curve", note, "Rows", results, plotted=True)

    def _root_stability(self) -> Section:
        """Counts how often the best first question changes in bootstrap resamples."""
        random = np.random.default_rng(self._options.seed)
        row_count = len(self._x)
        resamples = [random.integers(row_count, size=row_count) for _ in range(RESAMPLES)]
        jobs = [partial(self._questions.best, rows) for rows in [np.arange(row_count), *resamples]]
        original, *resampled = in_parallel(jobs)

        changed = sum(question != original for question in resampled)
        changed_column = sum(question.column != original.column for question in resampled)
        note = (
            f"The question with the most gain is {original.text}. "
            f"In {RESAMPLES} resamples of the rows it changed {changed} times, "
            f"{changed_column} of them to another column."
        )
        rows = [
            (question.column, question.text, f"{count / RESAMPLES:.0%}")
            for question, count in Counter(resampled).most_common(LISTED_ROOT_QUESTIONS)
        ]
        headings = ["Column", "Question", "Resamples"]
        return Section("How steady the root question is", note, headings, rows)

    def _score_section(
        self,
        title: str,
        note: str,
        varied: str,
        results: Mapping[Any, _TrialResult],
        plotted: bool = False,
    ) -> Section:
        """Returns a section with a row of scores for each value of the `varied` setting."""
        metric = self._objective.metric
        headings = [
            varied,
            f"Training {metric}",
            f"{self._scored_title.capitalize()} {metric}",
            "Leaves",
        ]
        rows = [(setting, *result) for setting, result in results.items()]
        series = {
            "training": [result.training_score for result in results.values()],
            self._scored_title: [result.cross_validated_score for result in results.values()],
        }
        plot = line_plot(list(results), series, varied.lower()) if plotted else ""
        return Section(title, note, headings, rows, plot)

    def _cross_validate(self, share: float = 1, **changed_options: Any) -> _TrialResult:
        """Scores the user's options with some changed, fitting on a share of each fold's rows."""
        options = replace(self._options, **changed_options)
        if options.algorithm in ("id3", "c45"):  # these have a criterion of their own
            options = replace(options, criterion=None)
        jobs = [partial(self._fit_fold, options, share, *fold) for fold in self._folds]
        results = in_parallel(jobs)

        test_rows = np.concatenate([rows for _, rows in self._folds])
        predictions = np.concatenate([result.test_predictions for result in results])
        probabilities = np.concatenate([result.test_probabilities for result in results])
        return _TrialResult(
            training_score=float(np.mean([result.training_score for result in results])),
            cross_validated_score=self._score(
                self._scored.take(test_rows), predictions, probabilities
            ),
            leaves=round(np.mean([result.leaves for result in results])),
        )

    def _fit_fold(
        self, options: Options, share: float, training_rows: Indexes, test_rows: Indexes
    ) -> _FoldResult:
        """Fits a tree on a random share of a fold's training rows, and predicts its test rows."""
        row_count = max(1, int(share * len(training_rows)))
        rows = np.random.default_rng(options.seed).permutation(training_rows)[:row_count]
        training = self._data.take(rows)
        x = training.annotate(self._x[rows])
        fitted = fit(x, training.y, self._objective, options, self._encoder.decimals)
        test_predictions, test_probabilities = _answer(fitted, self._scored_x[test_rows])
        return _FoldResult(
            training_score=self._score(training, *_answer(fitted, x)),
            test_predictions=test_predictions,
            test_probabilities=test_probabilities,
            leaves=fitted.root.count_leaves(),
        )

    def _score(self, data: Dataset, predictions: Floats, probabilities: Floats) -> float:
        """Returns the study's metric for these rows' answers, or NaN if they do not define it."""
        found = scores(answers_for(data, predictions, probabilities))
        return found.get(self._objective.metric, math.nan)


def _folds(data: Dataset, test: Dataset | None, seed: int) -> list[Fold]:
    """Returns the folds of the data, or one that fits on all of it and scores all of `test`."""
    if test:
        return [Fold(np.arange(len(data.y)), np.arange(len(test.y)))]
    count = FOLDS if len(data.y) <= LARGE_TABLE_ROWS else FOLDS_OF_LARGE_TABLE
    return folds(data.y, bool(data.target.classes), seed, count, data.groups, data.times)


def _answer(fitted: Fitted, x: Features) -> tuple[Floats, Floats]:
    """Returns each row's prediction, and the value of its leaf."""
    values = fitted.root.predict(x)
    return fitted.objective.decide(values), values
