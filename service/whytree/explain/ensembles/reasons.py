"""Puts an ensemble's contributions into words."""

import uuid
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

import numpy as np

from whytree.explain.language import Language
from whytree.explain.reasons import ValueState
from whytree.explain.summary import ensemble_summary
from whytree.explain.values import spell, spell_number
from whytree.explain.wording import Wording
from whytree.model.columns import Column, NumberColumn, TextColumn
from whytree.model.ensemble import EnsembleDescription
from whytree.model.values import Cell
from whytree.results.predictions import Predictions
from whytree.results.types import Change, Contributions, Explanation, Reason, TreePath

MOST_REASONS = 5
_NEGLIGIBLE = 1e-12  # of the largest contribution: rounding, not an effect
_CLAUSES = {ValueState.KNOWN: "is", ValueState.BLANK: "blank", ValueState.UNSEEN: "unseen"}
_KEPT_CLAUSES = 256  # for each column
_GAP = uuid.uuid4().hex  # random, so that no label can pass for it

_Ranking = Iterable[tuple[int, float]]  # a column's position and its contribution, largest first


class ContributionExplainer:
    """Gives each row its strongest contributions as reasons, and a summary."""

    def __init__(self, description: EnsembleDescription, language: Language) -> None:
        self._description = description
        self.wording = Wording(description, language)
        places = {name: place for place, name in enumerate(description.by_name)}
        self._clauses = [  # in the order that contributions have
            _ColumnClauses(self.wording, description.by_name[name], places[name])
            for name in description.tested_columns
        ]
        # The text around a reason's clause, for a negative direction and for a positive one.
        phrases = ("opposes", "supports") if description.target.classes else ("lowers", "raises")
        self._sentences = [language.say(phrase, clause=_GAP).split(_GAP) for phrase in phrases]

    def explain(
        self,
        predictions: Predictions,
        all_contributions: list[Contributions],
        paths: list[list[TreePath]] | None,
        changes: list[list[Change]] | None,
    ) -> list[Explanation]:
        """Returns each row's explanation, with any paths and changes that were found for it."""
        description = self._description
        target = description.target
        rows = predictions.rows.matrix[:, : len(description.columns)].tolist()
        all_values = predictions.values.tolist()
        outcomes = predictions.outcomes.tolist()
        strongest = _strongest(all_contributions, len(self._clauses))
        explanations = []
        for number, contributions in enumerate(all_contributions):
            values = all_values[number]
            outcome = outcomes[number]
            unseen = predictions.rows.unseen.get(number, {})
            outside = predictions.outside.get(number, ())
            sign = self._sign_toward(contributions, outcome)
            reasons, briefs = self._reasons(strongest[number], sign, rows[number], unseen)
            summary = ensemble_summary(
                self.wording, values, outcome, description.averages, briefs, outside
            )
            explanation = Explanation(
                prediction=target.classes[outcome] if target.classes else values[0],
                probabilities=target.by_class(values),
                reasons=reasons,
                summary=summary,
                outside=list(outside),
                unseen=list(unseen),
                contributions=contributions,
                trees=paths[number] if paths else None,
                changes=changes[number] if changes else None,
            )
            explanations.append(explanation)
        return explanations

    def _reasons(
        self, strongest: _Ranking, sign: int, row: list[float], unseen: dict[str, str]
    ) -> tuple[list[Reason], list[str]]:
        """Returns a row's reasons, and the clauses of those that support the outcome."""
        has_classes = bool(self._description.target.classes)
        reasons = []
        briefs = []
        for position, contribution in strongest:
            if not contribution:
                break
            column = self._clauses[position]
            value, clause = column.state(row, unseen)
            effect = sign * contribution
            direction = effect if has_classes else contribution
            text = clause.join(self._sentences[direction > 0])
            reasons.append(
                Reason(column=column.name, value=value, text=text, effect=effect, code=column.code)
            )
            if effect > 0:
                briefs.append(clause)
        return reasons, briefs

    def _sign_toward(self, contributions: Contributions, outcome: int) -> int:
        """Returns 1 if a positive contribution points toward the outcome, and otherwise -1."""
        target = self._description.target
        if target.classes:
            return 1 if target.class_explained(outcome) == outcome else -1
        return 1 if sum(contributions.values.values()) >= 0 else -1


def _strongest(all_contributions: list[Contributions], column_count: int) -> list[_Ranking]:
    """Returns each row's largest contributions, with zero for any that is negligible."""
    numbers = chain.from_iterable(row.values.values() for row in all_contributions)
    matrix = np.fromiter(numbers, float).reshape(len(all_contributions), column_count)
    positions = np.argsort(-np.abs(matrix), kind="stable")[:, :MOST_REASONS]
    largest = matrix[np.arange(len(matrix))[:, np.newaxis], positions]
    sizes = np.abs(largest)
    largest[sizes <= _NEGLIGIBLE * sizes[:, :1]] = 0
    return list(map(zip, positions.tolist(), largest.tolist()))


class _ColumnClauses:
    """Writes the clause that states a row's value in one column."""

    def __init__(self, wording: Wording, column: Column, place: int) -> None:
        self.name = column.name
        self.code = column.code or None
        self._wording = wording
        self._column = column
        self._place = place
        self._is_number = isinstance(column, NumberColumn)
        self._around_value = self._clause(ValueState.KNOWN, _GAP).split(_GAP)
        self._remembered = lru_cache(_KEPT_CLAUSES)(lambda number: self._state(number, {}))

    def state(self, row: list[float], unseen: dict[str, str]) -> tuple[Cell, str]:
        """Returns the row's value, and the clause."""
        number = row[self._place]
        if number != number or self.name in unseen:
            return self._state(number, unseen)
        if self._is_number:
            value, shown = spell_number(self._column, number)
            return value, shown.join(self._around_value)
        return self._remembered(number)

    def _state(self, number: float, unseen: dict[str, str]) -> tuple[Cell, str]:
        wording = self._wording
        column = self._column
        if isinstance(column, TextColumn):  # only its words are kept, not the text itself
            return None, wording.say("worded" if number else "blank", column=wording.title(column))
        state, value, shown = spell(wording, column, number, unseen)
        return value, self._clause(state, shown)

    def _clause(self, state: ValueState, shown: str) -> str:
        wording = self._wording
        if isinstance(self._column, NumberColumn):
            shown = wording.amount(shown, self._column.unit)
        return wording.say(_CLAUSES[state], column=wording.title(self._column), value=shown)
