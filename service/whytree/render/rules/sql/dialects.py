"""What differs between databases. A dialect overrides only what its engine does better.

Each method writes a piece of SQL. `cell` is a quoted column name, and `sign` is `<=` or `>`. The
column's type is not known, so the SQL must compile for every type that could hold such values.
"""

from collections.abc import Iterable

from whytree.model.calendar import CalendarPart
from whytree.model.conditions import Range, holds
from whytree.model.values import iso_moment
from whytree.render.rules.sql import iso_calendar, iso_text
from whytree.render.rules.sql.literals import if_else, joined, literal, value_list

# The engines share no test for a digit, so standard SQL lists the blanks that loaders leave in a
# column of numbers. The list is in every test, so it is kept short. DuckDB prints a NaN's sign.
_COMMON_BLANKS = ["", "?", "na", "n/a", "nan", "-nan", "null", "\\n"]
_SPARE_CHARACTERS = 100  # room for a number, a date, or the spaces around a category
_SHORT_LIST = 4  # DuckDB plans a longer list as a join, and takes minutes over thousands of joins


class Dialect:
    """Standard SQL, as far as SQLite, DuckDB and PostgreSQL share it."""

    def __init__(self, has_short_lists: bool = False) -> None:
        self._has_short_lists = has_short_lists

    def for_many_trees(self) -> "Dialect":
        """Returns the dialect for a query with thousands of tests."""
        return type(self)(has_short_lists=True)

    def is_listed(self, expression: str, values: Iterable[str | int]) -> str:
        """Tests that an expression is one of some values."""
        distinct = list(dict.fromkeys(values))
        size = _SHORT_LIST if self._has_short_lists else len(distinct)
        lists = [distinct[start : start + size] for start in range(0, len(distinct), size)]
        return joined([f"{expression} IN {value_list(each)}" for each in lists], " OR ")

    def identifier(self, name: str) -> str:
        """Quotes a column's name."""
        return '"' + name.replace('"', '""') + '"'

    def text(self, cell: str, longest: int = 0) -> str:
        """Casts a cell to text, never cut so short that it equals one of `longest` characters."""
        return f"CAST({cell} AS CHAR({longest + _SPARE_CHARACTERS}))"

    def number(self, cell: str) -> str:
        """Casts a cell to a double."""
        return f"CAST({cell} AS DOUBLE PRECISION)"

    def corrected_number(self, cell: str, widened: float, meant: float) -> str:
        """Casts a cell to a double, with `meant` for the float32 that would become `widened`."""
        return self.meant_number(cell)

    def meant_number(self, cell: str) -> str:
        """Casts a cell to a double, and any float32 to the decimal that it prints as."""
        # Printing a float32 gives the decimal that it means. Where REAL is a double there is
        # nothing to correct, and SQLite would print too few digits.
        real_is_double = "CAST(0.1 AS REAL) = 0.1E0"
        return if_else(real_is_double, self.number(cell), self.number(self.text(cell)))

    def has_number(self, cell: str) -> str:
        """Tests that a cell holds a number, and not a blank or NaN."""
        return f"{self.lower_text(cell)} NOT IN {value_list(_COMMON_BLANKS)}"

    def routes_blanks_unguarded(self, condition: Range) -> bool:
        """Returns whether comparing `number` treats a blank rightly even without `has_number`."""
        return False

    def has_date(self, cell: str) -> str:
        """Tests that a cell holds a date, and not a blank."""
        text = f"TRIM({self.text(cell)})"
        return f"({text} LIKE '____-%' OR {text} LIKE '%infinity')"

    def compare_day(self, cell: str, sign: str, day: str) -> str:
        """Compares a cell's date with an ISO date: as written, or in UTC for a timestamptz."""
        return iso_text.compare_day(cell, self.lower_text(cell), sign, day)

    def compare_time(self, cell: str, sign: str, seconds: float) -> str:
        """Compares a cell's whole second, in UTC, with one counted from 1970."""
        return iso_text.compare_time(self.lower_text(cell), sign, seconds)

    def calendar_part(self, cell: str, part: CalendarPart, timed: bool) -> str:
        """Takes a cell's weekday, month or hour, by the clock that the comparisons use."""
        text = self.lower_text(cell)
        in_utc = iso_text.has_offset(text) if timed else iso_text.prints_as_timestamptz(text)
        return iso_calendar.part_of(text, part, in_utc)

    def lower_text(self, cell: str) -> str:
        """Casts a cell to trimmed text in lower case."""
        return f"LOWER(TRIM({self.text(cell)}))"


class SQLite(Dialect):
    """SQLite. It keeps the standard dates: its own functions round, and refuse the offset +05."""

    def for_many_trees(self) -> Dialect:
        return self

    def identifier(self, name: str) -> str:
        # In double quotes, a name that the table lacks is silently taken as a string.
        return "`" + name.replace("`", "``") + "`"

    def text(self, cell: str, longest: int = 0) -> str:
        return f"CAST({cell} AS TEXT)"

    def number(self, cell: str) -> str:
        return f"CAST({cell} AS REAL)"

    def calendar_part(self, cell: str, part: CalendarPart, timed: bool) -> str:
        if timed:
            return super().calendar_part(cell, part, timed)
        day = f"SUBSTR(TRIM({cell}), 1, 10)"
        if part == "weekday":
            return f"(STRFTIME('%w', {day}) + 6) % 7 + 1"
        return f"STRFTIME('%m', {day}) + 0"

    def meant_number(self, cell: str) -> str:
        return self.number(cell)  # SQLite has no float32

    def has_number(self, cell: str) -> str:
        # The comparison converts text that spells a number, and leaves any other text unequal.
        return f"{cell} = CAST({cell} AS NUMERIC)"

    def routes_blanks_unguarded(self, condition: Range) -> bool:
        # A cast turns a blank into 0, which does no harm where the two take the same branch.
        return holds(condition, 0.0) == condition.or_missing


class TypedDialect(Dialect):
    """What DuckDB and PostgreSQL share: types for dates and times, and a name for a cell's type."""

    _TYPE_OF: str  # the function that names a value's type

    def text(self, cell: str, longest: int = 0) -> str:
        return f"{cell}::TEXT"

    def corrected_number(self, cell: str, widened: float, meant: float) -> str:
        number = self.number(cell)
        is_widened = f"{self._is_float32(cell)} AND {number} = {literal(widened)}"
        return if_else(is_widened, literal(meant), number)

    def meant_number(self, cell: str) -> str:
        return if_else(self._is_float32(cell), self.number(self.text(cell)), self.number(cell))

    def has_date(self, cell: str) -> str:
        """Looks for a year anywhere, since PostgreSQL prints a date in its DateStyle's order."""
        return f"({self.text(cell)} ~ '.*([0-9]{{4}}|infinity).*')"

    def compare_day(self, cell: str, sign: str, day: str) -> str:
        return f"{self._date(cell)} {sign} DATE '{day}'"

    def compare_time(self, cell: str, sign: str, seconds: float) -> str:
        return f"{self._timestamp(cell)} {sign} TIMESTAMP '{iso_moment(seconds)}'"

    def calendar_part(self, cell: str, part: CalendarPart, timed: bool) -> str:
        field = "ISODOW" if part == "weekday" else part.upper()
        return f"EXTRACT({field} FROM {self._timestamp(cell) if timed else self._date(cell)})"

    def _date(self, cell: str) -> str:
        """Casts a cell to a DATE: as written, or in UTC for a timestamptz."""
        in_utc = f"CAST({_in_utc(cell)} AS DATE)"
        as_written = f"CAST({self._without_fraction(cell)} AS DATE)"
        return if_else(self._is_timestamptz(cell), in_utc, as_written)

    def _timestamp(self, cell: str) -> str:
        """Casts a cell to a TIMESTAMP in UTC, to the whole second."""
        text = self._without_fraction(cell)
        return (
            f"CASE WHEN {self._is_timestamptz(cell)} THEN DATE_TRUNC('second', {_in_utc(cell)})"
            f" WHEN {iso_text.has_offset(self.text(cell))} THEN {_in_utc(text)}"
            f" ELSE CAST({text} AS TIMESTAMP) END"
        )

    def _type_name(self, cell: str) -> str:
        """Names a cell's type, in lower case."""
        return f"LOWER({self._TYPE_OF}({cell})::TEXT)"

    def _is_float32(self, cell: str) -> str:
        return f"{self._type_name(cell)} IN ('real', 'float')"

    def _is_timestamptz(self, cell: str) -> str:
        """Tests that a cell's type is an instant, which prints in the session's time zone."""
        return f"{self._type_name(cell)} = 'timestamp with time zone'"

    def _without_fraction(self, cell: str) -> str:
        """Cuts all but an offset from after a time's seconds: a cast would round a fraction."""
        ending = "(:[0-9]+)([.][0-9]+)? ?(([+-])|Z|UTC|$)"
        return rf"REGEXP_REPLACE({self.text(cell)}, '{ending}', '\1\4')"


class DuckDB(TypedDialect):
    """DuckDB, whose TRY gives NULL where a cast fails on a blank."""

    _TYPE_OF = "TYPEOF"

    def number(self, cell: str) -> str:
        # Not TRY_CAST: DuckDB 2.0 hands that to its CSV reader, where it fails on a blank.
        return f"NULLIF(TRY({cell}::DOUBLE), 'NaN')"

    def has_number(self, cell: str) -> str:
        return f"{self.number(cell)} IS NOT NULL"

    def routes_blanks_unguarded(self, condition: Range) -> bool:
        return True


class PostgreSQL(TypedDialect):
    """PostgreSQL, whose regular expressions can tell a number from a blank."""

    _TYPE_OF = "PG_TYPEOF"

    def for_many_trees(self) -> Dialect:
        return self

    def number(self, cell: str) -> str:
        return f"{cell}::FLOAT"

    def has_number(self, cell: str) -> str:
        return f"{self.text(cell)} ~* '[0-9]|inf'"


def _in_utc(moment: str) -> str:
    """Casts an instant, or text with an offset, to a TIMESTAMP in UTC."""
    return f"CAST({moment} AS TIMESTAMPTZ) AT TIME ZONE 'UTC'"


STANDARD = Dialect()
BY_NAME: dict[str, Dialect] = {
    "sqlite": SQLite(),
    "duckdb": DuckDB(),
    "postgresql": PostgreSQL(),
    "postgres": PostgreSQL(),
}
