"""Puts an ensemble's contributions into words."""

from operator import itemgetter

from whytree.explain.language import Language
from whytree.explain.reasons import ValueState
from whytree.explain.summary import ensemble_summary
from whytree.explain.values import spell
from whytree.explain.wording import Wording
from whytree.model.columns import Column, NumberColumn, TextColumn
from whytree.model.ensemble import EnsembleDescription
from whytree.model.values import Cell
from whytree.results.predictions import Predictions
from whytree.results.types import Change, Contributions, Explanation, Reason, TreePath

MOST_REASONS = 5
_NEGLIGIBLE = 1e-12  # of the largest contribution: rounding, not an effect
_CLAUSES = {ValueState.KNOWN: "is", ValueState.BLANK: "blank", ValueState.UNSEEN: "unseen"}


class ContributionExplainer:
    """Gives each row its strongest contributions as reasons, and a summary."""

    def __init__(self, description: EnsembleDescription, language: Language) -> None:
        self._description = description
        self._places = {name: place for place, name in enumerate(description.by_name)}
        self.wording = Wording(description, language)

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
        explanations = []
        for number, contributions in enumerate(all_contributions):
            values = all_values[number]
            outcome = outcomes[number]
            unseen = predictions.rows.unseen.get(number, {})
            outside = predictions.outside.get(number, ())
            reasons, briefs = self._reasons(contributions, outcome, rows[number], unseen)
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
        self, contributions: Contributions, outcome: int, row: list[float], unseen: dict[str, str]
    ) -> tuple[list[Reason], list[str]]:
        """Returns the strongest reasons, and the clauses of those that support the outcome."""
        sign = self._sign_toward(contributions, outcome)
        is_estimate = not self._description.target.classes
        sizes = [(abs(value), name, value) for name, value in contributions.values.items()]
        strongest = sorted(sizes, key=itemgetter(0), reverse=True)[:MOST_REASONS]
        reasons = []
        briefs = []
        for size, name, contribution in strongest:
            if size <= _NEGLIGIBLE * strongest[0][0]:
                break
            column = self._description.by_name[name]
            value, clause = self._clause(column, row[self._places[name]], unseen)
            effect = sign * contribution
            if is_estimate:
                phrase = "raises" if contribution > 0 else "lowers"
            else:
                phrase = "supports" if effect > 0 else "opposes"
            text = self.wording.say(phrase, clause=clause)
            code = column.code or None
            reasons.append(Reason(column=name, value=value, text=text, effect=effect, code=code))
            if effect > 0:
                briefs.append(clause)
        return reasons, briefs

    def _sign_toward(self, contributions: Contributions, outcome: int) -> int:
        """Returns 1 if a positive contribution points toward the outcome, and otherwise -1."""
        target = self._description.target
        if target.classes:
            return 1 if target.class_explained(outcome) == outcome else -1
        return 1 if sum(contributions.values.values()) >= 0 else -1

    def _clause(self, column: Column, number: float, unseen: dict[str, str]) -> tuple[Cell, str]:
        """Returns a row's value in a column, and the clause that states it."""
        wording = self.wording
        title = wording.title(column)
        if isinstance(column, TextColumn):  # only its words are kept, not the text itself
            return None, wording.say("worded" if number else "blank", column=title)
        state, value, shown = spell(wording, column, number, unseen)
        if isinstance(column, NumberColumn):
            shown = wording.amount(shown, column.unit)
        return value, wording.say(_CLAUSES[state], column=title, value=shown)
