"""Rules as one standard SQL CASE expression."""

from functools import cache, partial

from whytree.errors import InputError
from whytree.model.card import Card
from whytree.model.columns import CategoryColumn, DateColumn, OrderedColumn
from whytree.model.conditions import Condition, In, NotIn, Range, Term
from whytree.model.values import Cell


def as_sql(card: Card) -> str:
    test = cache(partial(_test, card))
    lines = ["CASE"]
    for leaf, conditions in card.tree.rules():
        outcome = _literal(card.target.prediction(card.tree.nodes[leaf]))
        lines.append(f"  WHEN {' AND '.join(map(test, conditions)) or '1 = 1'} THEN {outcome}")
    return "\n".join([*lines, "END\n"])


def _test(card: Card, condition: Condition) -> str:
    if isinstance(condition, Term):
        raise InputError(f"This model tests the words of {condition.column}, which SQL cannot. Use another format.")
    column, name = card.by_name[condition.column], '"' + condition.column.replace('"', '""') + '"'
    if isinstance(column, CategoryColumn):
        # A blank can be stored as NULL or as empty text, and a category in any spelling that the table had.
        inside = not isinstance(condition, NotIn)
        listed = dict.fromkeys(condition.values if isinstance(condition, In | NotIn) else ())
        if condition.or_missing == inside:
            listed[""] = None
        spellings = [*listed, *(spelling for spelling, value in column.spellings.items() if value in listed)]
        values = ", ".join(map(_literal, spellings))
        test = f"{name} {'IN' if inside else 'NOT IN'} ({values})" if spellings else f"1 = {int(not inside)}"
    elif isinstance(condition, Range) and isinstance(column, OrderedColumn):
        bounds = ((">", condition.above), ("<=", condition.at_most))
        value = name
        if isinstance(column, DateColumn) and column.timed:  # as text, a time may follow a T or a space
            value = f"SUBSTR(REPLACE(CAST({name} AS CHAR(40)), ' ', 'T'), 1, 19)"
        tests = [f"{value} {sign} {_literal(column.write(bound))}" for sign, bound in bounds if bound is not None]
        test = " AND ".join(tests) or f"{name} IS NOT NULL"
    else:
        return f"{name} IS NULL"
    return f"({test} OR {name} IS NULL)" if condition.or_missing else test


def _literal(value: Cell) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else repr(value).upper()
