"""Narrow floats as the decimals that their writers meant."""

import numpy as np
from numpy.typing import NDArray

# All that a float64 holds exactly.
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])
_FEW = 32  # numbers, which are sooner printed one by one


def as_written(numbers: NDArray[np.floating]) -> NDArray[np.float64]:
    """Returns each float32 or float16 as the shortest decimal that gives it.

    Merely widened, a float32 0.1 is 0.10000000149, which is on the other side of a cut at 0.1.
    """
    if numbers.dtype.itemsize >= 8:
        return numbers.astype(np.float64, copy=False)
    if numbers.size <= _FEW:
        return np.array([float(str(number)) for number in numbers], np.float64)
    with np.errstate(invalid="ignore"):  # a signalling NaN is still a missing value
        written = numbers.astype(np.float64)
    unsettled = np.isfinite(written) & (written != 0)
    if numbers.dtype.itemsize == 4:
        # Printing takes a microsecond a number, so ordinary sizes are rounded by arithmetic.
        ordinary = (np.abs(written) >= 1e-9) & (np.abs(written) < 1e6)
        written[ordinary] = _round_to_fewest_digits(written[ordinary])
        unsettled &= ~ordinary
    distinct, positions = np.unique(numbers[unsettled], return_inverse=True)
    written[unsettled] = distinct.astype(str).astype(np.float64)[positions]
    return written


def _round_to_fewest_digits(widened: NDArray[np.float64]) -> NDArray[np.float64]:
    exponents = np.floor(np.log10(np.abs(widened))).astype(np.intp)
    narrow = widened.astype(np.float32)
    written = widened.copy()
    pending = np.arange(len(widened))
    for digits in (6, 7, 8, 9):  # six digits always survive a float32, and nine always identify it
        scale = _POWERS_OF_TEN[digits - 1 - exponents[pending]]
        written[pending] = np.rint(widened[pending] * scale) / scale
        pending = pending[written[pending].astype(np.float32) != narrow[pending]]
    return written
