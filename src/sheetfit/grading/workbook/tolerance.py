"""Whether an answer is the right one, allowing for noise and for rounding.

Values have a row for each trial and a column for each cell.
"""

from typing import NamedTuple

import numpy as np

from sheetfit.values import NO_RESULT, Boxed, Floats, Mask, bits, identical, is_error

DIGITS = 3  # the fewest significant digits that a rounded answer must keep
_MOST_DIGITS = 12
_STEP_BELOW_ONE = 2.0**-53


class Tolerance(NamedTuple):
    relative: float = 1e-8
    absolute: Floats | float = 0.0
    digits: int = DIGITS


def agree(given: Boxed, right: Boxed, tolerance: Tolerance) -> bool:
    return given.shape == right.shape and bool(agreeing(given, right, tolerance).all())


def agreeing(given: Boxed, right: Boxed, tolerance: Tolerance) -> Mask:
    """Cell by cell. `right` may have one column for all."""
    with np.errstate(all="ignore"):
        size = np.abs(right)
        scale = np.fmax.reduce(size, axis=1, keepdims=True)
        off = np.abs(given - right)
        absolute = tolerance.absolute
        absolute = absolute[: len(given)] if isinstance(absolute, np.ndarray) else absolute
        same = off <= tolerance.relative * size + 1e-10 * scale + absolute
        if same.all():
            return same
        same |= (bits(given) == bits(right)) | _unknown(right)
        # A tiny p-value that is worked out as 1 - something can be no better than this.
        same |= (off < 32 * _STEP_BELOW_ONE) & (given % _STEP_BELOW_ONE == 0)
        near = off <= 10.0 ** (1 - tolerance.digits) * np.fmax(scale, scale[0])
        if (near & ~same).any() and not _are_counts(right):
            same |= near & _is_rounded(given, off, scale, tolerance.digits)
        return same


def is_exact(given: Boxed, right: Boxed) -> bool:
    """With no allowance for rounding. Only its numbers count."""
    with np.errstate(all="ignore"):
        return (
            given.shape != right.shape
            or not (np.abs(given - right) > 1e-9 * np.abs(right) + 1e-12).any()
        )


def varies(values: Boxed) -> bool:
    with np.errstate(all="ignore"):
        steady = np.abs(values - values[0]) <= 1e-12 * np.abs(values[0])
    return not (steady | (bits(values) == bits(values[0]))).all()


def significant_digits(number: float) -> int:
    return len(f"{abs(number):.14e}".partition("e")[0].replace(".", "").rstrip("0"))


def decimals_in(number: float) -> int:
    """The place of its last digit: 2 for 1.25, and 0 for any whole number."""
    exponent = int(f"{number:.14e}".partition("e")[2])
    return max(significant_digits(number) - 1 - exponent, 0)


def _unknown(right: Boxed) -> Mask:
    """Where the key has no result: in LINEST's padding, or on changed data that do not suit it."""
    lacking = is_error(right) | identical(right, NO_RESULT)
    return lacking & ~lacking[0].all()


def _are_counts(right: Boxed) -> bool:
    """1,000 is not 1,001 rounded."""
    return bool((right % 1 == 0).all()) and len(right) > 1


def _is_rounded(given: Boxed, off: Floats, scale: Floats, digits: int) -> Mask:
    """Digits are counted on the largest value, and as on the unchanged data if that is fewer."""
    fewest = digits - 1 - np.floor(np.log10(np.fmax(scale, scale[0])))
    units = 10.0 ** -(fewest + np.arange(_MOST_DIGITS - digits)[:, None, None])
    steps = given / units
    return np.any(
        (np.abs(steps - steps.round()) <= 1e-14 * np.abs(steps)) & (off <= 0.5001 * units), 0
    )
