"""Spells a whole batch's values as bytes: the vectorised twin of `explain.values.spell`."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from msgspec.json import encode

from whytree.encoding.encoder import EncodedRows
from whytree.explain.leaves import LeafExplainer
from whytree.explain.reasons import ValueState
from whytree.explain.values import GROUPED_FROM
from whytree.explain.wording import is_grouped, show_number
from whytree.model.columns import UNSEEN, CategoryColumn, DateColumn, Floats
from whytree.model.conditions import quoted_subject
from whytree.model.values import INFINITE

Escape = Callable[[str], bytes]

_BLANK = -(2**53)  # stands for NaN, which cannot be looked up
_KEPT_SPELLINGS = 20_000  # for each column; dates have no end


class BatchSpeller:
    """Gives each row two cells for each tested feature: its value as JSON, and as it is read."""

    def __init__(self, explainer: LeafExplainer, escape: Escape) -> None:
        self._explainer = explainer
        self._escape = escape
        description = explainer.description
        columns = explainer.feature_columns
        tested = {description.features[quoted_subject(c)] for c in description.tree.conditions()}
        self._named = sorted(
            f for f in tested if isinstance(columns[f], CategoryColumn | DateColumn)
        )
        numeric = sorted(tested.difference(self._named))

        self._features = np.array(numeric + self._named, np.intp)
        self.places = {feature: place for place, feature in enumerate(self._features.tolist())}
        self._grouped_from = np.array(
            [[GROUPED_FROM if is_grouped(columns[f]) else INFINITE] for f in numeric]
        )
        self._unseen_codes = np.array(
            [UNSEEN if isinstance(columns[f], CategoryColumn) else np.nan for f in self._features]
        )
        self._look_ups = [self._make_look_ups(feature) for feature in self._named]

    def tested_values(self, rows: EncodedRows) -> Floats:
        """Returns the matrix of the tested features, in the order of `places`."""
        return rows.matrix[:, self._features]

    def unusual_rows(self, values: Floats, rows: EncodedRows) -> Iterable[tuple[int, list[int]]]:
        """Returns each row that has a value which is not KNOWN, with all its values' States."""
        blank = np.isnan(values)
        if not rows.unseen and not blank.any():
            return ()
        unseen = values == self._unseen_codes
        states = ValueState.BLANK.value * blank + ValueState.UNSEEN.value * unseen
        unusual = np.flatnonzero(states.any(axis=1))
        return zip(unusual.tolist(), states[unusual].tolist(), strict=True)

    def spell(self, values: Floats, rows: EncodedRows) -> Iterable[Sequence[bytes]]:
        """Returns each row's cells. A feature's are at twice its place, and the one after."""
        if not len(self._features) or not len(values):
            return [()] * len(values)
        numeric_count = len(self._grouped_from)
        columns = self._spell_numbers(values[:, :numeric_count]) if numeric_count else []
        if self._named:
            columns += self._spell_names(values[:, numeric_count:], rows)
        return zip(*columns, strict=True)

    def _spell_numbers(self, values: Floats) -> list[list[bytes]]:
        """Spells every number in one call to the JSON encoder, and then regroups large ones."""
        by_feature = values.T + 0.0  # adding 0.0 turns -0.0 into 0.0
        numbers = by_feature.ravel().tolist()
        exact = (encode(numbers)[1:-1] + b",").replace(b".0,", b",").split(b",")
        grouped = np.flatnonzero(np.abs(by_feature) >= self._grouped_from).tolist()
        shown = exact.copy() if grouped else exact
        for place in grouped:
            shown[place] = show_number(numbers[place]).encode()

        row_count = len(values)
        columns = []
        for start in range(0, len(numbers), row_count):
            columns.append(exact[start : start + row_count])
            columns.append(shown[start : start + row_count])
        return columns

    def _spell_names(self, values: Floats, rows: EncodedRows) -> list[list[bytes]]:
        """Spells categories and dates by looking them up."""
        columns = []
        by_feature = np.fmax(values, _BLANK).T.astype(np.int64).tolist()  # quicker to look up
        for (exact_of, shown_of), codes in zip(self._look_ups, by_feature, strict=True):
            columns.append(list(map(exact_of, codes)))
            columns.append(list(map(shown_of, codes)))
        for row, unseen in rows.unseen.items():
            for place, feature in enumerate(self._named):
                if self._explainer.feature_columns[feature].name in unseen:
                    value = self._explainer.spell(feature, UNSEEN, unseen)
                    columns[2 * place][row] = encode(value.exact)
                    columns[2 * place + 1][row] = self._escape(value.shown)
        return columns

    def _make_look_ups(self, feature: int) -> tuple[Callable[[int], bytes], ...]:
        """Returns the functions that give a named feature's two cells."""
        spell = self._explainer.spell
        exact = _Spellings(lambda code: encode(spell(feature, code, {}).exact))
        shown = _Spellings(lambda code: self._escape(spell(feature, code, {}).shown))
        if isinstance(self._explainer.feature_columns[feature], CategoryColumn):
            exact[int(UNSEEN)] = shown[int(UNSEEN)] = b""  # replaced by the row's own text
        return exact.__getitem__, shown.__getitem__


class _Spellings(dict[int, bytes]):
    """Remembers how one column's values are written, up to a bound."""

    def __init__(self, spell: Callable[[float], bytes]) -> None:
        self._spell = spell
        self[_BLANK] = b"null"

    def __missing__(self, code: int) -> bytes:
        spelling = self._spell(float(code))
        if len(self) < _KEPT_SPELLINGS:
            self[code] = spelling
        return spelling
