"""How far apart two numbers may be and still count as the same. All but NEAR_ZERO are relative."""

import numpy as np

from sheetfit.values import Floats, Mask

# One value as two programs save it. Some keep only 15 digits, and add in another order.
SAVED_DIGITS = 1e-12
# One result as two programs calculate it, where a chain of formulas has lost a few digits.
RECALCULATED = 1e-9
# One fit by two algorithms, where nearly collinear columns may cost half of the digits.
REFITTED = 1e-6
# Absolute: what rounding leaves of a result that should be 0, from operands of everyday size.
NEAR_ZERO = 1e-12


def is_close(
    value: Floats | float, expected: Floats | float, relative: float, absolute: Floats | float = 0
) -> Mask:
    """True where |value - expected| <= relative * |expected| + absolute. NaN is close to nothing.

    It is np.isclose without that function's default tolerances, and several times as fast.
    """
    with np.errstate(invalid="ignore"):
        distance = np.abs(np.subtract(value, expected))
        return np.less_equal(distance, relative * np.abs(expected) + absolute)
