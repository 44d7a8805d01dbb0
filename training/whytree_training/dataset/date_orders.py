"""Works out which of day, month and year comes first. If that is unclear, the user is asked."""

import re
from typing import get_args

import numpy as np

from whytree.encoding.cells import FactorizedCells
from whytree.errors import WhytreeError, quoted
from whytree.model.values import DateOrder, read_moment
from whytree_training.files.table import Table

ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
LEAST_SPREAD_OF_DAYS = 15

_STARTS_WITH_FULL_YEAR = re.compile(r"\s*\d{4}\D")
_NUMBERS = re.compile(r"(\d\d?)\D+\d\d?\D+(\d\d)(?!\d)")
_AROUND_NAMED_MONTH = re.compile(r"\s*(\d\d)\W?[A-Za-z]{3,9}\W?(\d\d)(?!\d)")
_FIRST_PARTS = {"dmy": "day", "mdy": "month", "ymd": "year"}


def date_order(
    table: Table,
    name: str,
    cells: FactorizedCells,
    stated: DateOrder | None,
    trained: DateOrder | None = None,
) -> DateOrder | None:
    """Returns the order of a column's dates, or None if none of them needs one.

    `stated` is the user's choice. When scoring, `trained` is the training table's order.
    """
    texts = [str(cell) for cell in cells.distinct]
    needing_order = [text for text in texts if _needs_order(text)]
    if not needing_order:
        if not stated and not trained:
            _refuse_year_before_named_month(table, name, cells)
        return "ymd" if "ymd" in (stated, trained) else None  # which also reads 24-Jan-31
    if stated:
        return stated

    readings = {order: [read_moment(text, order) for text in needing_order] for order in ORDERS}
    fewest_failures = min(moments.count(None) for moments in readings.values())
    possible = [order for order in ORDERS if readings[order].count(None) == fewest_failures]
    if "ymd" in possible and len(possible) > 1 and _has_year_last(needing_order):
        possible.remove("ymd")
    if trained in possible and not (trained == "dmy" and _has_year_first(needing_order)):
        return trained
    # Saved again by a spreadsheet, dates that had the year first have four digits of it last.
    if trained and trained not in possible and trained != "ymd":
        possible.append(trained)

    for position, text in enumerate(needing_order):
        if len({readings[order][position] for order in possible} - {None}) > 1:
            row = int(np.argmax(cells.positions == texts.index(text)))
            raise unclear_order_error(table, row, name, text, possible)
    return possible[0]


def could_be_date(text: str) -> bool:
    """Returns whether the text is a date in some order of its parts."""
    return any(read_moment(text, order) is not None for order in ORDERS)


def unclear_order_error(
    table: Table, row: int, name: str, text: str, orders: list[DateOrder]
) -> WhytreeError:
    """Returns the error for a date that reads in several orders."""
    orders = [order for order in ORDERS if order in orders]
    parts = " or ".join(f"the {_FIRST_PARTS[order]}" for order in orders)
    options = " or ".join(f"--date-order {order}" for order in orders)
    return table.error(row, name, f"{quoted(text)} could have {parts} first. Add {options}.")


def _refuse_year_before_named_month(table: Table, name: str, cells: FactorizedCells) -> None:
    """Raises an error for dates such as 24-Jan-31 whose last numbers, not first, vary as days."""
    matches = [_AROUND_NAMED_MONTH.match(str(cell)) for cell in cells.distinct]
    firsts = {int(match[1]) for match in matches if match}
    lasts = {int(match[2]) for match in matches if match}
    are_ends_of_months = firsts <= {1, 28, 29, 30, 31}
    if are_ends_of_months or max(lasts) > 31 or not _are_days_beside_years(lasts, firsts):
        return
    position = next(position for position, match in enumerate(matches) if match)
    row = int(np.argmax(cells.positions == position))
    raise unclear_order_error(table, row, name, str(cells.distinct[position]), ["dmy", "ymd"])


def _needs_order(text: str) -> bool:
    """Returns whether the text is a date only once the order of its parts is known."""
    if _STARTS_WITH_FULL_YEAR.match(text) or read_moment(text) is not None:
        return False
    return could_be_date(text)


def _has_year_last(texts: list[str]) -> bool:
    """Returns whether the first numbers vary as days do, and the last as a few years do."""
    firsts, lasts = _first_and_last_numbers(texts)
    return _are_days_beside_years(firsts, lasts)


def _has_year_first(texts: list[str]) -> bool:
    firsts, lasts = _first_and_last_numbers(texts)
    return _are_days_beside_years(lasts, firsts)


def _first_and_last_numbers(texts: list[str]) -> tuple[set[int], set[int]]:
    """Returns the distinct first and last parts of the dates that have two-digit years."""
    matches = [match for match in map(_NUMBERS.search, texts) if match]
    return {int(match[1]) for match in matches}, {int(match[2]) for match in matches}


def _are_days_beside_years(days: set[int], years: set[int]) -> bool:
    """Returns whether some numbers spread over a month, and others have far fewer values."""
    if not days:
        return False
    return max(days) - min(days) >= LEAST_SPREAD_OF_DAYS and len(days) >= 2 * len(years)
