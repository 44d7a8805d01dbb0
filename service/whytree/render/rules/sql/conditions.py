"""Writes conditions as SQL tests."""

import numpy as np

from whytree.model.columns import CategoryColumn, DateColumn, NumberColumn, OrderedColumn
from whytree.model.conditions import Calendar, Condition, In, NotIn, Range, holds
from whytree.model.description import ModelDescription
from whytree.model.values import plain
from whytree.render.rules.sql.categories import Spellings
from whytree.render.rules.sql.dialects import Dialect
from whytree.render.rules.sql.literals import literal, only_if, value_list

_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


class ConditionWriter:
    """Writes a model's conditions on numbers, dates and categories in one dialect."""

    def __init__(self, description: ModelDescription, dialect: Dialect) -> None:
        self._columns = description.by_name
        self._dialect = dialect
        self._spellings = {
            column.name: Spellings(column)
            for column in description.columns
            if isinstance(column, CategoryColumn)
        }

    def test(self, condition: Condition) -> str:
        """Returns a test that is true exactly when the condition holds, and else false or NULL."""
        column = self._columns[condition.column]
        if not isinstance(column, OrderedColumn):
            test = self._category_test(condition)
        elif isinstance(condition, Calendar) and condition.values:
            assert isinstance(column, DateColumn)
            test = self._calendar_test(condition, column)
        elif not isinstance(condition, Range) or not _comparisons(condition):
            return self._presence_test(condition, column)
        elif isinstance(column, DateColumn):
            test = self._date_test(condition, column)
        else:
            test = self._number_test(condition, column)

        if holds(condition, None):
            return f"({test}) IS NOT FALSE"  # each of those tests is NULL for a NULL cell
        return test

    def _category_test(self, condition: Condition) -> str:
        """Returns the test of a category. Among the listed values, "" stands for a blank."""
        spellings = self._spellings[condition.column]
        values = list(condition.values) if isinstance(condition, In | NotIn) else []
        if isinstance(condition, NotIn):
            if not condition.or_missing:
                values.append("")
            return f"NOT ({spellings.test(values, self._dialect)})"
        if holds(condition, None):
            values.append("")
        return spellings.test(values, self._dialect)

    def _presence_test(self, condition: Condition, column: OrderedColumn) -> str:
        """Returns the test that a number or date is missing, or that it is there at all."""
        if isinstance(column, NumberColumn):
            is_present = self._has_number(column)
        else:
            is_present = self._has_date(column)

        if not isinstance(condition, Range):
            return f"({is_present}) IS NOT TRUE"
        return "1 = 1" if condition.or_missing else is_present

    def _has_number(self, column: NumberColumn) -> str:
        """Returns the test that a cell has a number, and not one that stands for a blank."""
        cell = self._dialect.identifier(column.name)
        if not column.missing_numbers:
            return self._dialect.has_number(cell)
        blanks = value_list(map(plain, column.missing_numbers))
        is_real = f"{self._dialect.meant_number(cell)} NOT IN {blanks}"
        return only_if(self._dialect.has_number(cell), is_real)

    def _has_date(self, column: DateColumn) -> str:
        """Returns the test that a cell has a date, and not one that stands for a blank."""
        cell = self._dialect.identifier(column.name)
        if not column.missing:
            return self._dialect.has_date(cell)
        is_real = f"{self._dialect.lower_text(cell)} NOT IN {value_list(column.missing)}"
        return f"({self._dialect.has_date(cell)} AND {is_real})"

    def _date_test(self, condition: Range, column: DateColumn) -> str:
        """Returns the test that a date lies within bounds. It is NULL for a blank."""
        cell = self._dialect.identifier(column.name)
        tests = []
        for sign, cut in _comparisons(condition):
            if column.timed:
                tests.append(self._dialect.compare_time(cell, sign, cut))
            else:
                tests.append(self._dialect.compare_day(cell, sign, str(column.write(cut))))
        return only_if(self._has_date(column), " AND ".join(tests))

    def _calendar_test(self, condition: Calendar, column: DateColumn) -> str:
        """Returns the test of a date's weekday, month or hour. It is NULL for a blank."""
        cell = self._dialect.identifier(column.name)
        part = self._dialect.calendar_part(cell, condition.part, column.timed)
        is_listed = self._dialect.is_listed(part, condition.values)
        return only_if(self._has_date(column), is_listed)

    def _number_test(self, condition: Range, column: NumberColumn) -> str:
        """Returns the test that a number lies within bounds, guarded against blanks if need be."""
        cell = self._dialect.identifier(condition.column)
        tests = [
            f"{self._number_near(cell, cut)} {sign} {literal(plain(cut))}"
            for sign, cut in _comparisons(condition)
        ]
        is_within = " AND ".join(tests)
        if self._dialect.routes_blanks_unguarded(condition) and not column.missing_numbers:
            return is_within
        return only_if(self._has_number(column), is_within)

    def _number_near(self, cell: str, cut: float) -> str:
        """Returns the cell as a double that is on the correct side of the cut.

        A float32 means the shortest decimal that gives it, but a cast widens 0.1 to 0.10000000149.
        Only the float32 nearest to the cut can cross it that way.
        """
        if abs(cut) <= _LARGEST_FLOAT32:
            widened = float(np.float32(cut))
            meant = float(str(np.float32(cut)))
            if (widened <= cut) != (meant <= cut):
                return self._dialect.corrected_number(cell, widened, meant)
        return self._dialect.number(cell)


class ReadOnceConditionWriter(ConditionWriter):
    """Writes conditions on cells that have been through `read`, which keeps many tests short."""

    def read(self, name: str) -> str:
        """Returns a number column as a double, with NULL for a blank, and any other as it is."""
        cell = self._dialect.identifier(name)
        column = self._columns[name]
        if not isinstance(column, NumberColumn):
            return cell
        return only_if(super()._has_number(column), self._dialect.meant_number(cell))

    def _has_number(self, column: NumberColumn) -> str:
        return f"{self._dialect.identifier(column.name)} IS NOT NULL"

    def _number_test(self, condition: Range, column: NumberColumn) -> str:
        cell = self._dialect.identifier(condition.column)
        tests = [f"{cell} {sign} {literal(plain(cut))}" for sign, cut in _comparisons(condition)]
        return " AND ".join(tests)


def _comparisons(condition: Range) -> list[tuple[str, float]]:
    """Returns the sign and the cut of each bound that a range has."""
    comparisons = []
    if condition.above is not None:
        comparisons.append((">", condition.above))
    if condition.at_most is not None:
        comparisons.append(("<=", condition.at_most))
    return comparisons
