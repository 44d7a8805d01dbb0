"""Conditions as SQL tests."""

import numpy as np

from whytree.errors import InputError
from whytree.model.columns import CategoryColumn, DateColumn, OrderedColumn
from whytree.model.conditions import Condition, In, NotIn, Range, Term, holds
from whytree.model.description import ModelDescription
from whytree.model.values import BLANK_WORDS, plain
from whytree.render.rules.sql.categories import Spellings
from whytree.render.rules.sql.dialects import Dialect
from whytree.render.rules.sql.literals import is_in, literal

_BLANKS = sorted(BLANK_WORDS | {"-nan"})  # DuckDB prints the sign of a NaN
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


class ConditionWriter:
    """Writes a model's conditions in one dialect."""

    def __init__(self, description: ModelDescription, dialect: Dialect) -> None:
        self._columns = description.by_name
        self._dialect = dialect
        categorical = [
            column for column in description.columns if isinstance(column, CategoryColumn)
        ]
        self._spellings = {column.name: Spellings(column) for column in categorical}

    def test(self, condition: Condition) -> str:
        """A test that is true exactly when the condition holds, and otherwise false or NULL."""
        column = self._columns[condition.column]
        if isinstance(condition, Term):
            problem = f"This model tests the words of {column.name}, which SQL cannot."
            raise InputError(f"{problem} Use another format.")
        if isinstance(column, OrderedColumn):
            test = _range_test(condition, column, self._dialect)
        else:
            test = _category_test(condition, self._spellings[column.name], self._dialect)
        # Either test is NULL for a NULL cell.
        return f"({test}) IS NOT FALSE" if condition.or_missing else test


def _category_test(condition: Condition, spellings: Spellings, dialect: Dialect) -> str:
    values = list(condition.values) if isinstance(condition, In | NotIn) else []
    if isinstance(condition, NotIn):
        if not condition.or_missing:
            values.append("")
        return f"NOT ({spellings.test(values, dialect)})"
    if holds(condition, None):
        values.append("")
    return spellings.test(values, dialect)


def _range_test(condition: Condition, column: OrderedColumn, dialect: Dialect) -> str:
    cell = dialect.identifier(column.name)
    tests = []
    if isinstance(condition, Range):
        if condition.above is not None:
            tests.append(_compare(cell, ">", condition.above, column, dialect))
        if condition.at_most is not None:
            tests.append(_compare(cell, "<=", condition.at_most, column, dialect))
    within = " AND ".join(tests) or literal(isinstance(condition, Range))
    # A CASE, unlike an AND, keeps a blank such as 'NA' from the casts that would fail on it.
    return f"CASE WHEN NOT {is_in(dialect.lowered(cell), _BLANKS)} THEN {within} END"


def _compare(cell: str, sign: str, cut: float, column: OrderedColumn, dialect: Dialect) -> str:
    if isinstance(column, DateColumn):
        if column.timed:
            return dialect.compare_time(cell, sign, cut)
        return dialect.compare_day(cell, sign, str(column.write(cut)))
    return f"{_number_near(cell, cut, dialect)} {sign} {literal(plain(cut))}"


def _number_near(cell: str, cut: float, dialect: Dialect) -> str:
    """The cell as a double that is on the right side of the cut.

    A float32 means the shortest decimal that gives it, but a cast widens 0.1 to 0.10000000149.
    Only the float32 nearest to the cut can cross it that way.
    """
    if abs(cut) <= _LARGEST_FLOAT32:
        widened = float(np.float32(cut))
        meant = float(str(np.float32(cut)))
        if (widened <= cut) != (meant <= cut):
            return dialect.corrected_number(cell, widened, meant)
    return dialect.number(cell)
