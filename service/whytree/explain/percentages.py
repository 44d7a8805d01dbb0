"""Writes probabilities as percentages, with the fewest decimals that mislead nobody."""

from itertools import product

_WHOLE_PERCENT = 0.01
_MOST_DECIMALS = 5
_LEAST_SHOWN = 1e-7  # one step of the last of those decimals
_ROUNDING_ERROR = 1e-12


def percentage(chance: float) -> str:
    """Writes a probability. It looks like 0% or 100% only if it is."""
    if _WHOLE_PERCENT <= chance <= 1 - _WHOLE_PERCENT:
        return f"{chance:.0%}"
    return percentages(chance)[0]


def percentages(chance: float, *others: float) -> list[str]:
    """Writes probabilities alike. The first looks equal to the second only if it is."""
    probabilities = [chance, *others]
    with_ends = product(probabilities, (0, 1))
    to_tell_apart: list[tuple[float, float]] = [
        (value, end) for value, end in with_ends if abs(value - end) >= _LEAST_SHOWN
    ]
    if others and abs(chance - others[0]) > _ROUNDING_ERROR:
        to_tell_apart.append((chance, others[0]))
    for decimals in range(_MOST_DECIMALS + 1):
        if all(round(100 * a, decimals) != round(100 * b, decimals) for a, b in to_tell_apart):
            break
    return [_written(value, decimals) for value in probabilities]


def _written(probability: float, decimals: int) -> str:
    """Writes a percentage without trailing zeros, or as a bound if it is too near to an end."""
    if 0 < probability < _LEAST_SHOWN:
        return f"<{_LEAST_SHOWN:.{_MOST_DECIMALS}%}"
    if 0 < 1 - probability < _LEAST_SHOWN:
        return f">{1 - _LEAST_SHOWN:.{_MOST_DECIMALS}%}"
    digits = f"{abs(round(100 * probability, decimals)):f}"  # a sum may end just below 0
    return digits.rstrip("0").removesuffix(".") + "%"
