"""The kinds of column that a model takes.

Each kind reads a cell into the float64 that the tree compares, with NaN for a missing value.
"""

from whytree.model.columns.base import Direction, Floats, Indexes, Monotone
from whytree.model.columns.categories import UNSEEN, CategoryColumn
from whytree.model.columns.dates import DateColumn
from whytree.model.columns.numbers import NumberColumn
from whytree.model.columns.text import LONGEST_TEXT, TextColumn, TextWeights

OrderedColumn = NumberColumn | DateColumn
Column = NumberColumn | DateColumn | CategoryColumn | TextColumn

__all__ = [
    "LONGEST_TEXT",
    "UNSEEN",
    "CategoryColumn",
    "Column",
    "DateColumn",
    "Direction",
    "Floats",
    "Indexes",
    "Monotone",
    "NumberColumn",
    "OrderedColumn",
    "TextColumn",
    "TextWeights",
]
