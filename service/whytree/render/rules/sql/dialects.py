"""What differs between databases. A dialect overrides only what its engine does better.

In each method, `cell` is a quoted column name and `sign` is `<=` or `>`. The column's type is not
known, so what a method writes must compile for every type that could hold such values.
"""

from whytree.model.columns import DAY
from whytree.model.values import iso_moment
from whytree.render.rules.sql.literals import literal

_FIRST_SECOND = -62_135_596_800  # of the year 1
_LAST_SECOND = 253_402_300_799  # of the year 9999


class Dialect:
    """Standard SQL, as far as SQLite, DuckDB and PostgreSQL share it."""

    def identifier(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def text(self, cell: str, longest: int = 0) -> str:
        """The cell as text, never cut short enough to equal one of `longest` characters."""
        return f"CAST({cell} AS CHAR({longest + 100}))"

    def lowered(self, cell: str) -> str:
        return f"LOWER(TRIM({self.text(cell)}))"

    def number(self, cell: str) -> str:
        return f"CAST({cell} AS DOUBLE PRECISION)"

    def corrected_number(self, cell: str, widened: float, meant: float) -> str:
        """Like `number`, but the float32 that a cast turns into `widened` gives `meant`."""
        # Printing a float32 gives the decimal that it means. Where REAL is a double there is
        # nothing to correct, and SQLite would print too few digits.
        real_is_double = "CAST(0.1 AS REAL) = 0.1E0"
        return _choose(real_is_double, self.number(cell), self.number(self.text(cell)))

    def compare_day(self, cell: str, sign: str, day: str) -> str:
        """Compares the cell's date with an ISO date: as written, or in UTC for a timestamptz."""
        text = self.lowered(cell)
        # A timestamptz prints a space and an offset, and reads the literal as an instant.
        # Text of that form compares by its date, because its space sorts before the T.
        return (
            f"CASE WHEN REPLACE({text}, '+', '-') LIKE '__________ %-%'"
            f" THEN {cell} {sign} '{day}T23:59:59.999999+00:00'"
            f" ELSE SUBSTR({text}, 1, 10) {sign} '{day}' END"
        )

    def compare_time(self, cell: str, sign: str, seconds: float) -> str:
        """Compares the cell's whole second, in UTC, with one counted from 1970."""
        # The engines share no date function, so this reads the ISO text that all of them print.
        text = self.lowered(cell)
        day = f"SUBSTR({text}, 1, 10)"
        clock = f"SUBSTR(REPLACE(REPLACE({text}, 'z', ''), ' ', 't'), 1, 19)"
        cut = iso_moment(seconds).lower()
        before = iso_moment(max(seconds - DAY, _FIRST_SECOND))[:10]
        after = iso_moment(min(seconds + DAY, _LAST_SECOND))[:10]
        # An offset can move a time across the cut only from the cut's own day or one beside it.
        offset_matters = f"{day} BETWEEN '{before}' AND '{after}' AND {_has_offset(text)}"
        midnight = f"CASE {day} WHEN '{cut[:10]}' THEN 0 WHEN '{before}' THEN -{DAY} ELSE {DAY} END"
        in_utc = f"{midnight} + {_seconds_of_day(text)} - {_offset_seconds(text)}"
        by_seconds = f"{in_utc} {sign} {int(seconds % DAY)}"
        return _choose(offset_matters, by_seconds, f"{clock} {sign} '{cut}'")


class SQLite(Dialect):
    """Keeps the standard dates: SQLite's own functions round, and refuse an offset such as +05."""

    def identifier(self, name: str) -> str:
        # In double quotes, a name that the table lacks is silently taken as a string.
        return "`" + name.replace("`", "``") + "`"

    def text(self, cell: str, longest: int = 0) -> str:
        return f"CAST({cell} AS TEXT)"

    def corrected_number(self, cell: str, widened: float, meant: float) -> str:
        return self.number(cell)  # SQLite has no float32


class TypedDialect(Dialect):
    """DuckDB and PostgreSQL, which have types for dates and times and can name a cell's type."""

    def __init__(self, type_of: str) -> None:
        self._type_of = type_of  # the function that names a value's type

    def text(self, cell: str, longest: int = 0) -> str:
        return f"CAST({cell} AS TEXT)"

    def corrected_number(self, cell: str, widened: float, meant: float) -> str:
        number = self.number(cell)
        is_float32 = f"{self._type_name(cell)} IN ('real', 'float')"
        return _choose(f"{is_float32} AND {number} = {literal(widened)}", literal(meant), number)

    def compare_day(self, cell: str, sign: str, day: str) -> str:
        return f"{self.day(cell)} {sign} DATE '{day}'"

    def compare_time(self, cell: str, sign: str, seconds: float) -> str:
        return f"{self.time(cell)} {sign} TIMESTAMP '{iso_moment(seconds)}'"

    def day(self, cell: str) -> str:
        """The cell as a DATE: as written, or in UTC for a timestamptz."""
        return (
            f"CASE WHEN {self._is_timestamptz(cell)} THEN CAST({_in_utc(cell)} AS DATE)"
            f" ELSE CAST({self._without_fraction(cell)} AS DATE) END"
        )

    def time(self, cell: str) -> str:
        """The cell as a TIMESTAMP in UTC, to the whole second."""
        text = self._without_fraction(cell)
        return (
            f"CASE WHEN {self._is_timestamptz(cell)} THEN DATE_TRUNC('second', {_in_utc(cell)})"
            f" WHEN {_has_offset(self.text(cell))} THEN {_in_utc(text)}"
            f" ELSE CAST({text} AS TIMESTAMP) END"
        )

    def _type_name(self, cell: str) -> str:
        return f"LOWER(CAST({self._type_of}({cell}) AS TEXT))"

    def _is_timestamptz(self, cell: str) -> str:
        return f"{self._type_name(cell)} = 'timestamp with time zone'"

    def _without_fraction(self, cell: str) -> str:
        """The cell's text with only an offset after its seconds: a cast would round a fraction."""
        ending = "(:[0-9]+)([.][0-9]+)? ?(([+-])|Z|UTC|$)"
        return rf"REGEXP_REPLACE({self.text(cell)}, '{ending}', '\1\4')"


def _choose(test: str, then: str, otherwise: str) -> str:
    return f"CASE WHEN {test} THEN {then} ELSE {otherwise} END"


def _in_utc(moment: str) -> str:
    return f"CAST({moment} AS TIMESTAMPTZ) AT TIME ZONE 'UTC'"


def _has_offset(text: str) -> str:
    return f"REPLACE({text}, '+', '-') LIKE '%:%-%'"


def _seconds_of_day(text: str) -> str:
    """The whole seconds since midnight on the clock of an ISO time, which may leave seconds out."""
    hours = _two_digits(text, 12)
    minutes = _two_digits(text, 15)
    seconds = f"CASE SUBSTR({text}, 17, 1) WHEN ':' THEN {_two_digits(text, 18)} ELSE 0 END"
    return f"3600 * {hours} + 60 * {minutes} + {seconds}"


def _offset_seconds(text: str) -> str:
    """The offset that ends an ISO time, as +05, +0530 or +05:30, in seconds."""
    bare = f"REPLACE({text}, ':', '')"
    last_two = _two_digits(bare, f"LENGTH({bare}) - 1")
    two_before = _two_digits(bare, f"LENGTH({bare}) - 3")
    sign = _choose(f"{text} LIKE '%+%'", "1", "-1")
    hours_only = f"REPLACE({text}, '+', '-') LIKE '%-__'"
    size = _choose(hours_only, f"3600 * {last_two}", f"3600 * {two_before} + 60 * {last_two}")
    return f"{sign} * {size}"


def _two_digits(text: str, start: int | str) -> str:
    return f"CAST(SUBSTR({text}, {start}, 2) AS DECIMAL)"


STANDARD = Dialect()
_POSTGRESQL = TypedDialect(type_of="PG_TYPEOF")
BY_NAME: dict[str, Dialect] = {
    "sqlite": SQLite(),
    "duckdb": TypedDialect(type_of="TYPEOF"),
    "postgresql": _POSTGRESQL,
    "postgres": _POSTGRESQL,
}
