"""Evaluates a model in one pass over some rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from whytree.errors import WhytreeError
from whytree.inference.model import Model
from whytree.model.columns import Floats
from whytree_training.files.table import Table
from whytree_training.monitoring.answer_sheet import MOST_RANKED_CLASSES, AnswerSheet
from whytree_training.monitoring.comparison import (
    Comparison,
    compare_classes,
    compare_estimates,
    joint_classes,
)
from whytree_training.monitoring.grouping import Grouping
from whytree_training.monitoring.sources import RowSource
from whytree_training.monitoring.targets import TargetReader, positive_class
from whytree_training.monitoring.unusual import rows_in_words
from whytree_training.scores import Answers, GroupResults, results_by_group, scores_and_intervals


class Version(NamedTuple):
    """A model, and what to call it."""

    name: str
    model: Model


class Evaluation(Struct, kw_only=True, omit_defaults=True):
    """What was found. `--json` prints this, without the parts that do not apply."""

    model: str
    rows: int
    rows_without_target: int = 0
    positive: str | None = None
    scores: dict[str, float] = {}
    intervals: dict[str, tuple[float, float]] = {}
    drift: dict[str, float] = {}
    against: Comparison | None = None
    groups: dict[str, GroupResults] = {}
    notices: list[str] = []
    failures: list[str] = []  # the checks that it did not pass


class Evaluator:
    """Gathers what an evaluation needs from each part of the rows, and then adds it up."""

    def __init__(
        self, version: Version, source: RowSource, against: Version | None, by: Sequence[str]
    ) -> None:
        self._version = version
        self._source = source
        self._against = against
        self._by = by
        self._description = version.model.description
        self._positive = positive_class(self._description)

        target = self._description.target
        other_target = against.model.description.target if against else target
        self._classes, other_positions = joint_classes(target, other_target)
        own_positions = np.arange(len(target.classes))
        class_count = len(self._classes)
        self._sheet = AnswerSheet(version.model, source.reading, own_positions, class_count)
        self._other_sheet = None
        if against:
            self._other_sheet = AnswerSheet(
                against.model, source.reading, other_positions, class_count
            )
        self._groupings: dict[str, Grouping] = {}

    def evaluate(self) -> Evaluation:
        """Reads all the rows, and returns what they show."""
        y = self._read_rows()
        scores, intervals = scores_and_intervals(self._sheet.answers(y, self._positive))
        evaluation = Evaluation(
            model=self._version.name,
            rows=len(y),
            rows_without_target=int(np.isnan(y).sum()),
            positive=None if self._positive is None else self._classes[self._positive],
            scores=scores,
            intervals=intervals,
            drift=self._sheet.drift(),
            against=self._comparison(y),
            groups=self._groups(y),
        )
        evaluation.notices = self._source.notices + self._notices(evaluation)
        return evaluation

    def _read_rows(self) -> Floats:
        """Gives each part to the models and the groupings, and returns every row's target."""
        target_reader = TargetReader(self._description.target, self._source.reading)
        targets: list[Floats] = []
        for part in self._source.parts(self._description):
            if not part.frame.height:
                continue
            if not targets:
                self._groupings = self._find_groupings(part)
            y = target_reader.read(part)
            targets.append(y)
            self._sheet.add(part, y)
            if self._other_sheet:
                self._other_sheet.add(part, y)
            for grouping in self._groupings.values():
                grouping.add(part)
        if not targets:
            raise WhytreeError(f"{self._source.path} has no rows to evaluate.")
        return np.concatenate(targets)

    def _find_groupings(self, part: Table) -> dict[str, Grouping]:
        """Returns a grouping for each --by column, or else each protected one that is there."""
        names = self._by or [name for name in self._description.protected if part.match(name)]
        model_columns = {part.match(column.name): column for column in self._description.columns}
        groupings = {}
        for name in names:
            header = part.find(name, "for --by")
            groupings[name] = Grouping(header, model_columns.get(header), self._source.reading)
        return groupings

    def _comparison(self, y: Floats) -> Comparison | None:
        """Returns the changes from the other version, and its scores on the same terms."""
        if self._against is None or self._other_sheet is None:
            return None
        before = self._other_sheet.predicted()
        after = self._sheet.predicted()
        if self._classes:
            comparison = compare_classes(self._against.name, before, after, self._classes)
        else:
            comparison = compare_estimates(self._against.name, before, after)
        answers = self._other_sheet.answers(y, self._positive)
        comparison.scores, comparison.intervals = scores_and_intervals(answers)
        return comparison

    def _groups(self, y: Floats) -> dict[str, GroupResults]:
        """Returns the results by group, for each column."""
        answers = Answers(
            y=y,
            predicted=self._sheet.predicted(),
            class_count=len(self._classes),
            positive=self._positive,
        )
        return {
            name: results_by_group(answers, *grouping.groups())
            for name, grouping in self._groupings.items()
        }

    def _notices(self, evaluation: Evaluation) -> list[str]:
        """Returns what the reader should know of the rows, and of what is left out."""
        target = self._description.target.name
        notices = []
        if evaluation.rows_without_target == evaluation.rows:
            notices.append(f"No row has {target} (the target), so there are no scores.")
        elif evaluation.rows_without_target:
            count = rows_in_words(evaluation.rows_without_target)
            notices.append(f"The scores leave out {count} with no {target} (the target).")
        if evaluation.scores and len(self._classes) > MOST_RANKED_CLASSES:
            notices.append(
                f"AUC and average precision are left out beyond {MOST_RANKED_CLASSES} classes."
            )
        if not evaluation.drift:
            notices.append(
                "The model's file does not describe its training rows, so drift is not measured. "
                "Train it again to add that."
            )
        provenance = self._description.provenance
        if evaluation.scores and provenance and "weight" in provenance.options:
            weight = provenance.options["weight"]
            notices.append(f"Every row counts the same here. Training weighted them by {weight}.")
        notices += self._sheet.notices()
        other_target = self._against.model.description.target.name if self._against else target
        if other_target != target:
            notices.append(f"The other model predicts {other_target}, but is scored on {target}.")
        return notices
