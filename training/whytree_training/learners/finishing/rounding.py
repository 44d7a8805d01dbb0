"""Finds a threshold that a person would write, between two neighbouring values."""

from decimal import ROUND_FLOOR, Context, Decimal

# Enough digits to add any two doubles exactly.
_EXACT = Context(prec=700, rounding=ROUND_FLOOR)


def round_between(low: float, high: float, decimals: int) -> float:
    """Returns a short number near the middle, at least `low` and below `high`.

    It has at most `decimals` decimal places, unless no such number fits; then it is `low`.
    """
    exact_low = Decimal(repr(low))
    gap = _EXACT.subtract(Decimal(repr(high)), exact_low)
    middle = _EXACT.add(exact_low, gap / 2)
    fewest_places = max(0, -gap.adjusted() - 1)
    for places in range(fewest_places, decimals + 1):
        rounded = _EXACT.quantize(middle, Decimal(1).scaleb(-places))
        is_close_enough = places == decimals or middle - rounded <= gap / 4
        if is_close_enough and low <= float(rounded) < high:
            return _without_negative_zero(float(rounded))
    return _without_negative_zero(low)


def _without_negative_zero(number: float) -> float:
    return number + 0.0
