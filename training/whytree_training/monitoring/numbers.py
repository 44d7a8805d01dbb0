"""Reads numbers from a column that a model file does not describe, such as the target."""

from whytree.model.columns import Floats
from whytree.model.values import DecimalMark
from whytree_training.dataset.cells import bare_numbers
from whytree_training.dataset.conventions import decimal_marks
from whytree_training.files.table import Table
from whytree_training.options import Reading


class NumberReader:
    """Reads one column in a file's parts. The decimal mark that a part shows holds for the rest."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._mark: DecimalMark | None = None

    def read(self, part: Table, header: str) -> Floats:
        """Returns the numbers, with NaN for a blank and infinity for any other cell."""
        mark = self.mark(part, header)
        return bare_numbers(part.with_decimal_mark(header, mark), mark)

    def mark(self, part: Table, header: str) -> DecimalMark:
        """Returns the column's decimal mark, as far as the parts up to this one show it."""
        if self._mark is None:
            self._mark = decimal_marks(part, [header], self._reading).get(header)
        return self._mark or "."
