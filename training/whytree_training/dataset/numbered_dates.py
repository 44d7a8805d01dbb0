"""Works out how a column that --date names writes its dates as numbers."""

import math
from collections.abc import Sequence

import numpy as np

from whytree.encoding.cells import FactorizedCells
from whytree.model.columns import DateColumn
from whytree.model.values import DateOrder, NumberForm, read_any_number, read_numbered_date
from whytree_training.dataset.cells import ROWS_SAMPLED
from whytree_training.dataset.date_orders import unclear_order_error
from whytree_training.files.table import Table

# No number reads in two of these, but for years, which as spreadsheet days would be in 1905.
_CLEAR_FORMS: list[NumberForm] = [
    "yyyymmdd",
    "yyyymmddhhmmss",
    "yyyymmddhhmm",
    "yyyymm",
    "yyyy",
    "spreadsheet days",
    "Unix seconds",
    "Unix milliseconds",
]
_FORMS_BY_ORDER: dict[DateOrder, list[NumberForm]] = {
    "dmy": ["ddmmyyyy", "ddmmyy"],
    "mdy": ["mmddyyyy", "mmddyy"],
    "ymd": ["yyyymmdd", "yymmdd"],
}
_ORDER_OF_FORM = {form: order for order, forms in _FORMS_BY_ORDER.items() for form in forms}


def number_form(
    table: Table, header: str, column: DateColumn, cells: FactorizedCells, stated: DateOrder | None
) -> NumberForm | None:
    """Returns the form in which most of the column's numbers are dates, or None if it has none."""
    texts = [str(cell) for cell in cells.distinct if not column.is_missing_word(str(cell))]
    numbers = {}
    for text in texts[:: 1 + len(texts) // ROWS_SAMPLED]:
        number = read_any_number(text)
        if number is not None and not math.isnan(number):
            numbers[text] = number

    of_order = _FORMS_BY_ORDER[stated] if stated else []
    forms = [*of_order, *_CLEAR_FORMS] if stated else [*_CLEAR_FORMS, *_ORDER_OF_FORM]
    counts = {form: _count_dates(list(numbers.values()), form) for form in forms}
    most = max(counts.values())
    best = [form for form, count in counts.items() if count == most]
    if not most:
        return None
    if len(best) > 1 and not stated and best[0] not in _CLEAR_FORMS:
        text = next(iter(numbers))
        row = int(np.argmax(cells.positions == cells.distinct.index(text)))
        raise unclear_order_error(table, row, header, text, [_ORDER_OF_FORM[form] for form in best])
    return best[0]


def _count_dates(numbers: Sequence[float], form: NumberForm) -> int:
    return sum(read_numbered_date(number, form) is not None for number in numbers)
