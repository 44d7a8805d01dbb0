"""Runs the experiments of `whytree study`, which help to understand a table before training."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from whytree_training.dataset.dataset import Dataset
from whytree_training.evaluation.plots import Plot, Series, labelled_axis, number_axis
from whytree_training.evaluation.root_questions import RootQuestions
from whytree_training.evaluation.size_curve import SizeCurve, fewest_rules_near_best, size_curve
from whytree_training.evaluation.trials import Trial, Trials
from whytree_training.learners.objective import Objective
from whytree_training.learners.settings import check_options
from whytree_training.learners.validation import in_parallel
from whytree_training.options import Options
from whytree_training.wording import counted

MOST_ROWS = 20_000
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
    plot: Plot | None = None
    marked_row: int | None = None

    def cells(self) -> list[list[str]]:
        """Returns the table's rows as text."""
        return [[_format_cell(cell) for cell in row] for row in self.rows]


def _format_cell(cell: object) -> str:
    """Returns a cell as text. NaN is a score that the rows do not define."""
    if not isinstance(cell, float):
        return str(cell)
    return "-" if math.isnan(cell) else f"{cell:,.4f}"


class Study:
    """The experiments on one dataset, which all use the same rows, folds and metric."""

    def __init__(self, data: Dataset, options: Options, test: Dataset | None = None) -> None:
        """Trees are scored on `test`, or else by cross-validation."""
        self._objective = Objective.of(data, options.metric)
        self._asked_options = options
        # Here the metric scores every learner, so none may refuse it.
        self._options = replace(options, metric=None)
        check_options(self._options, self._objective)
        self._is_sampled = len(data.y) > MOST_ROWS
        if self._is_sampled:
            shuffled = np.random.default_rng(options.seed).permutation(len(data.y))
            data = data.take(shuffled[:MOST_ROWS])
        self._trials = Trials(data, self._options, self._objective, test)
        self._scored_title = "test" if test else "cross-validated"
        self._questions = RootQuestions(data, self._trials.encoder, self._trials.x, self._objective)
        # `auto` is slow, so the experiments that need many trees use CART in its place.
        self._algorithm = "cart" if options.algorithm == "auto" else options.algorithm

    def experiments(self) -> list[tuple[str, Callable[[], Section]]]:
        """Returns the experiments in order, each after the words for it while it runs."""
        experiments = [
            ("Finding the first questions", self._first_questions),
            ("Growing trees of each size", self._compare_sizes),
            ("Comparing leaf sizes", self._compare_leaf_sizes),
        ]
        if self._objective.classes:
            experiments.append(("Comparing impurities", self._compare_criteria))
        return [
            *experiments,
            ("Comparing the learners", self._compare_learners),
            ("Drawing the learning curve", self._learning_curve),
            ("Resampling the root question", self._root_stability),
        ]

    @cached_property
    def _sizes(self) -> SizeCurve:
        return size_curve(self._trials, self._asked_options)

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

    def _compare_sizes(self) -> Section:
        """Scores the tree that `train` would ship, and the same learner's at other sizes."""
        curve = self._sizes
        metrics: list[str] = [self._objective.metric]
        # For two classes, accuracy hardly moves with the rules that only change the risk.
        is_unasked = not self._asked_options.metric and self._objective.costs is None
        if self._objective.classes == 2 and is_unasked:
            metrics.append("auc")
        metric = metrics[-1]
        on_sample = " on this sample" if self._is_sampled else ""
        note = f"whytree train would ship {counted(curve.shipped_rules, 'rule')}{on_sample}"
        note += f" ({curve.learner}). "
        enough = fewest_rules_near_best(list(curve.trials.values()), metric)
        if enough:
            note += (
                f"The {self._scored_title} {metric} is within one standard error of the best from "
                f"{counted(enough, 'rule')}. "
            )
        note += "--max-leaves sets the most rules."

        headings = ["Limit", "Rules", "Depth", f"Training {metric}"]
        headings += [f"{self._scored_title.capitalize()} {name}" for name in metrics]
        rows = [
            (
                "as train" if limit == curve.shipped_rules else limit,
                trial.leaves,
                trial.depth,
                trial.training_score(metric),
                *map(trial.score, metrics),
            )
            for limit, trial in curve.trials.items()
        ]
        plot = self._plot("most rules", curve.trials, metric)
        shipped_row = list(curve.trials).index(curve.shipped_rules)
        return Section("How many rules do I need?", note, headings, rows, plot, shipped_row)

    def _compare_leaf_sizes(self) -> Section:
        """Scores trees with several limits on the fewest rows in a leaf."""
        results = {
            rows: self._trials.run(algorithm=self._algorithm, min_samples_leaf=rows)
            for rows in ROWS_PER_LEAF
            if rows < len(self._trials.x)
        }
        note = f"Larger leaves are fewer and steadier. The learner is {self._algorithm}."
        return self._score_section("By rows per leaf", note, "Rows per leaf", results, plotted=True)

    def _compare_criteria(self) -> Section:
        """Scores CART with Gini impurity and with entropy."""
        results = {
            criterion: self._trials.run(algorithm="cart", criterion=criterion)
            for criterion in ("gini", "entropy")
        }
        note = "CART with each impurity."
        return self._score_section("Gini against entropy", note, "Criterion", results)

    def _compare_learners(self) -> Section:
        """Scores every algorithm that applies to the task."""
        algorithms = ["auto", "cart", "c45", "id3"]
        if not self._objective.classes:
            algorithms.remove("c45")
        results: dict[str, Trial] = {}
        for name in algorithms:
            if name == self._options.algorithm == "auto":  # its trees have been grown already
                results[name] = self._sizes.trials[self._sizes.shipped_rules]
            else:
                results[name] = self._trials.run(algorithm=name)
        note = "Each with its own pruning, on the same folds."
        return self._score_section("The learners", note, "Learner", results)

    def _learning_curve(self) -> Section:
        """Scores trees that are fitted on more and more of the rows."""
        training_rows, _ = self._trials.folds[0]
        shares = {int(share * len(training_rows)): share for share in LEARNING_CURVE_SHARES}
        results = {
            row_count: self._trials.run(share, algorithm=self._algorithm)
            for row_count, share in shares.items()
            if row_count > 0
        }
        note = "If it still improves at the end, more rows would help."
        note += f" The learner is {self._algorithm}."
        return self._score_section("Learning curve", note, "Rows", results, plotted=True)

    def _root_stability(self) -> Section:
        """Counts how often the best first question changes in bootstrap resamples."""
        random = np.random.default_rng(self._options.seed)
        row_count = len(self._trials.x)
        resamples = [random.integers(row_count, size=row_count) for _ in range(RESAMPLES)]
        jobs = [partial(self._questions.best, rows) for rows in [np.arange(row_count), *resamples]]
        original, *resampled = in_parallel(jobs)

        changed = sum(question != original for question in resampled)
        changed_column = sum(question.column != original.column for question in resampled)
        note = (
            f"The question with the most gain is {original.text}. "
            f"In {RESAMPLES} resamples of the rows it changed {counted(changed, 'time')}, "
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
        results: Mapping[Any, Trial],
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
        rows = [
            (setting, trial.training_score(metric), trial.score(metric), trial.leaves)
            for setting, trial in results.items()
        ]
        plot = self._plot(varied.lower(), results, metric) if plotted else None
        return Section(title, note, headings, rows, plot)

    def _plot(self, varied: str, results: Mapping[Any, Trial], metric: str) -> Plot | None:
        """Plots the training scores and the others against the `varied` setting."""
        training = np.array([trial.training_score(metric) for trial in results.values()])
        scored = np.array([trial.score(metric) for trial in results.values()])
        both = np.concatenate([training, scored])
        if np.isnan(both).all():
            return None
        x = labelled_axis(varied, list(results))
        series = [
            Series(self._scored_title, x.ticks, scored),
            Series("training", x.ticks, training),
        ]
        return Plot(x, number_axis(metric, both), series)
