"""What a cell means. Training, file scoring and HTTP all read values through here."""

from whytree.model.values.dates import DateOrder, has_zone, iso_date, iso_moment, read_moment
from whytree.model.values.durations import SECONDS, read_duration
from whytree.model.values.numbered_dates import NumberForm, read_numbered_date
from whytree.model.values.numbers import (
    INFINITE,
    SYMBOLS,
    DecimalMark,
    read_any_number,
    read_number,
)
from whytree.model.values.rounding import round_down
from whytree.model.values.spelling import Cell, as_text, plain
from whytree.model.values.text import fold, is_blank_word, is_spreadsheet_error, tidy
from whytree.model.values.units import is_same_unit, is_unit_without_number, split_unit

__all__ = [
    "INFINITE",
    "SECONDS",
    "SYMBOLS",
    "Cell",
    "DateOrder",
    "DecimalMark",
    "NumberForm",
    "as_text",
    "fold",
    "has_zone",
    "is_blank_word",
    "is_same_unit",
    "is_spreadsheet_error",
    "is_unit_without_number",
    "iso_date",
    "iso_moment",
    "plain",
    "read_any_number",
    "read_duration",
    "read_moment",
    "read_number",
    "read_numbered_date",
    "round_down",
    "split_unit",
    "tidy",
]
