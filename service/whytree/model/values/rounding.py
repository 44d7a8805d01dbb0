"""Rounds numbers as they are written in decimal, and not as they are stored."""

from decimal import ROUND_FLOOR, Context, Decimal

_ROUND_DOWN = Context(prec=700, rounding=ROUND_FLOOR)  # enough digits for any float64


def round_down(number: float, decimals: int, steps_up: int = 0) -> float:
    """Rounds down to so many decimals, and then adds steps of the last decimal."""
    step = Decimal(1).scaleb(-decimals)
    rounded = _ROUND_DOWN.quantize(Decimal(repr(number)), step)
    return float(_ROUND_DOWN.add(rounded, steps_up * step)) + 0.0  # adding 0.0 turns -0.0 into 0.0
