"""Parts a number from the unit that is written with it: 23.4 kmpl, 16GB, USD 100."""

import re
from typing import NamedTuple

from whytree.model.values.dates import is_month_name
from whytree.model.values.text import is_blank_word, tidy

_LONGEST_MEASURE = 80
_LONGEST_SYMBOL = 3  # case can tell such short units apart, as in mW and MW

_SIGN = "[$€£¥₹₩₽]"
_WORD = rf"(?:[^\W\d_]|[°℃℉‰]|{_SIGN}/)[\w°/·^]{{0,14}}"
_NUMBER = r"[(+\-−]?\.?\d[\d.,' ]*?\)?"
_NUMBER_THEN_UNIT = re.compile(
    rf'(?P<number>{_NUMBER})(?P<space> ?)(?P<unit>{_WORD}(?:\.? {_WORD})?|["″])\.?'
)
_PRICE = re.compile(rf"(?P<sign>{_SIGN}) ?(?P<number>{_NUMBER})(?P<rest>[ /]?{_WORD})")  # $12/hr
# Other letters before a number make a code, such as A12 or Room 5.
_CURRENCIES = (
    "AED AUD BRL CAD CHF CNY CZK DKK EGP EUR GBP HKD HUF IDR INR JPY KES KRW MXN MYR NGN NOK NZD "
    "PHP PKR PLN RMB RUB SAR SEK SGD THB TRY USD UZS VND ZAR Rs Rp RM kr US$ R$ A$ C$ HK$"
)
_CURRENCY_THEN_NUMBER = re.compile(
    rf"(?P<unit>{'|'.join(map(re.escape, _CURRENCIES.split()))})\.? ?(?P<number>[+\-−]?\d[\d.,' ]*)"
)
_ORDINALS = ("st", "nd", "rd", "th", "º", "ª")
_TIMES_OF_DAY = ("am", "pm")
_DIGITS_OF_A_UNIT = re.compile(r"(?<=[^\W\d])\^?[23]$|/100")  # as in m2 and l/100km


class Measure(NamedTuple):
    """A cell's number, still as text, and its unit."""

    number: str
    unit: str


def split_unit(text: str) -> Measure:
    """Returns the text's number and unit. Text without a unit comes back whole, with ""."""
    if len(text) > _LONGEST_MEASURE:
        return Measure(text, "")
    tidied = tidy(text)
    match = _CURRENCY_THEN_NUMBER.fullmatch(tidied)
    if match:
        return Measure(match["number"], match["unit"])
    match = _PRICE.fullmatch(tidied)
    if match:
        return Measure(match["number"], match["sign"] + match["rest"])
    match = _NUMBER_THEN_UNIT.fullmatch(tidied)
    if match and _is_unit(match["unit"], follows_space=bool(match["space"])):
        return Measure(match["number"], match["unit"])
    return Measure(text, "")


def is_same_unit(first: str, second: str) -> bool:
    """Returns whether two units differ at most as kg does from KG, or month from months."""
    shorter, longer = sorted((first, second), key=len)
    if len(shorter) > 1 and longer[len(shorter) :].lower() in ("s", "es"):
        longer = longer[: len(shorter)]
    if shorter.casefold() != longer.casefold():
        return False
    if shorter.islower() or longer.islower() or len(shorter) > _LONGEST_SYMBOL:
        return True
    is_milli_and_mega = {shorter[:1], longer[:1]} == {"m", "M"}
    is_bits_and_bytes = {shorter[-1:], longer[-1:]} == {"b", "B"}
    return not is_milli_and_mega and not is_bits_and_bytes


def is_unit_without_number(text: str, unit: str) -> bool:
    """Returns whether a cell is "null bhp" or just "bhp", as a template writes a missing number."""
    if len(unit) < 2:  # a letter alone is likelier a code
        return False
    text = tidy(text)
    return text.endswith(unit) and is_blank_word(text.removesuffix(unit))


def _is_unit(letters: str, follows_space: bool) -> bool:
    """Returns whether what follows a number is a unit, and not part of 3rd, 5pm or 12 Mill Lane."""
    if letters.lower() in _TIMES_OF_DAY or is_month_name(letters):
        return False
    if re.search("[0-9]", _DIGITS_OF_A_UNIT.sub("", letters)):
        return False
    if not follows_space and (letters.lower() in _ORDINALS or re.fullmatch(r"[eE]\d", letters)):
        return False
    words = letters.split()
    if len(words) == 1 or words[0] in ("Square", "Cubic"):
        return True
    return not any(len(word) > 3 and word.istitle() for word in words)
