"""What a cell means. Training, file scoring and HTTP all read values through here."""

import math
import re
import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Literal

Cell = str | int | float | bool | None
DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
BLANK_WORDS = {
    "",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "<na>",
    "nan",
    "nat",
    "null",
    "none",
    "missing",
    "\\n",
    "--",
    *"?-–—.",
}
LONGEST_NAME = 10_000  # longer text is no number or name, and is not worth the memory of tidying
SYMBOLS = "$€£¥₹₩₽%"

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u202a\u202b\u202c"))
_LONGEST_RUN = 64
# No combining mark is a letter or a digit, but two half-width kana signs become marks.
_RUN_OF_MARKS = re.compile(rf"([\W\uff9e\uff9f]{{{_LONGEST_RUN}}})")
_NUMBER_SIGNS = str.maketrans("−－’٫٬．，", "--'.'.,")
_SYMBOL = re.compile(rf"^([+-]?)[{SYMBOLS}] ?| ?[{SYMBOLS}]$")
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?=.?\d)(?:(?!0)\d{{1,3}}([{group} '])(?:\d{{2,3}}\1)*\d{{3}}|\d*)(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?"
    )
    for mark, group in ((".", ","), (",", "."))
}
_TIME = (
    r"(?:(?:T|,? )(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([AP]M)?(?:Z|UTC|([+-]\d\d(?::?\d\d)?))?)?"
)
_DATE = re.compile(r"(\d{1,4}|[A-Z]{3,9})([-/. ]) ?(\d\d?|[A-Z]{3,9}),?\2 ?(\d{1,4})" + _TIME)
_EAST_ASIAN_DATE = re.compile(r"^(\d{4})[年년.] ?(\d\d?)[月월.] ?(\d\d?)[日일.]")
_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
_MONTH_NUMBERS = {name[:size]: n for n, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}


def normalise(form: Literal["NFC", "NFKC"], text: str) -> str:
    """The text in a Unicode normal form, in time that follows its length.

    Sorting a run of combining marks is quadratic, so an unnaturally long run is taken in parts.
    """
    if len(text) < _LONGEST_RUN:
        return unicodedata.normalize(form, text)
    return "".join([unicodedata.normalize(form, part) for part in _RUN_OF_MARKS.split(text)])


def tidy(text: str) -> str:
    """The text without stray spaces or invisible marks, with its accents composed."""
    if len(text) > LONGEST_NAME:
        return text
    if not text.isascii():
        text = normalise("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """The text without case or width as well."""
    if len(text) > LONGEST_NAME:
        return text
    return normalise("NFKC", tidy(text)).casefold()


def plain(number: float) -> int | float:
    """900 for 900.0, so that whole numbers print whole."""
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def as_text(value: Cell) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if value is None or value != value:
        return ""
    return str(plain(value) if isinstance(value, float) else value)


def read_number(text: str, mark: DecimalMark = ".") -> float | None:
    """The number that the text spells with this decimal mark; NaN for a blank, None for anything else."""
    if len(text) > LONGEST_NAME:
        return None
    if not (match := _NUMBERS[mark].fullmatch(text)):
        if (text := tidy(text)).casefold() in BLANK_WORDS:
            return math.nan
        text = _SYMBOL.sub(r"\1", text.translate(_NUMBER_SIGNS))
        if text.startswith("(") and text.endswith(")"):  # an accountant's minus
            text = "-" + _SYMBOL.sub(r"\1", text[1:-1])
        if not (match := _NUMBERS[mark].fullmatch(text)):
            return None
    try:
        number = float(text.replace(match[1] or " ", "").replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def read_moment(text: str, order: DateOrder | None = None, in_utc: bool = True) -> float | None:
    """Whole seconds since 1970, in UTC or by the text's own clock; NaN for a blank, None for anything else.

    Without an order, only dates that cannot be misread are accepted: year first, or a named month.
    """
    if len(text) > LONGEST_NAME:
        return None
    text = tidy(text)
    if text.casefold() in BLANK_WORDS:
        return math.nan
    if not (match := _DATE.fullmatch(_EAST_ASIAN_DATE.sub(r"\1-\2-\3", text).upper())):
        return None
    first, _, second, third, hour, minute, seconds, half, zone = match.groups()
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif second.isalpha() or (order == "dmy" and first.isdigit()):
        day, month, year = first, second, third
    elif first.isalpha() or order == "mdy":
        month, day, year = first, second, third
    else:
        return None
    try:
        if len(year) == 2:
            year = str(datetime.strptime(year, "%y").year)
        hours = int(hour or 0) if half is None else int(hour) % 12 + 12 * (half == "PM")
        date = f"{year}-{_MONTH_NUMBERS.get(month) or int(month):02}-{int(day):02}"
        moment = datetime.fromisoformat(
            f"{date}T{hours:02}:{minute or '00'}:{seconds or '00'}{zone if zone and in_utc else 'Z'}"
        )
        return (moment.astimezone(UTC) - EPOCH).total_seconds()
    except (ValueError, OverflowError):
        return None


def iso_moment(seconds: float) -> str:
    return (EPOCH + timedelta(seconds=seconds)).isoformat()[:19]
