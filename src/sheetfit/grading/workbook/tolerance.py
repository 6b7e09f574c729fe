"""Whether an answer is the right one, allowing for noise and for rounding.

Values have a row for each trial and a column for each cell.
"""

import re
import zlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sheetfit.data.text_values.text_columns import read_column
from sheetfit.grading.workbook.labels import label_key
from sheetfit.stats.tolerances import NEAR_ZERO, RECALCULATED, REFITTED, SAVED_DIGITS, is_close
from sheetfit.values import (
    BLANK,
    NO_RESULT,
    TEXT_TAG,
    Boxed,
    Floats,
    Mask,
    Texts,
    bits,
    from_bits,
    identical,
    is_error,
    is_number,
    is_text,
    payload,
)

DIGITS = 3  # the fewest significant digits that a rounded answer must keep
HALF_UNIT = 0.5001  # of the last digit: the most that rounding changes, with a margin for noise
_MOST_DIGITS = 12  # an answer that keeps more is within the relative tolerance
_STEP_BELOW_ONE = 2.0**-53  # between doubles, and so between the results of 1 - x
_STEPS_LOST = 32  # by a distribution function near 1
_COLUMN_NOISE = 1e-10  # of an answer's largest value: the noise in a residual that should be 0
_FACTORS = (-1.0, 100.0, 0.01, 1e3, 1e-3, 1e6, 1e-6)  # a sign, per cent, thousands, millions
_NUMERAL = re.compile(r"\D{0,4}\d[\d\s.,'eE+%/:-]*\D{0,3}")


class Tolerance(NamedTuple):
    """How far off an answer may be, and how few digits it may be rounded to."""

    relative: float = 1e-8  # a student's route may lose a digit more than the key's
    absolute: Floats | float = 0.0
    digits: int = DIGITS


def agree(given: Boxed, right: Boxed, tolerance: Tolerance) -> bool:
    """True if all cells agree, in all trials."""
    if given.shape != right.shape:
        return False
    if given.tobytes() == right.tobytes():
        return True
    return not _is_far_off(given, right, tolerance) and bool(
        agreeing(given, right, tolerance).all()
    )


def _is_far_off(given: Boxed, right: Boxed, tolerance: Tolerance) -> bool:
    """True if a lone number is beyond all allowance, which most are that get compared."""
    if right.shape[1] != 1 or isinstance(tolerance.absolute, np.ndarray):
        return False
    own, wanted = given.item(0), right.item(0)
    share = tolerance.relative + 10.0 ** (1 - tolerance.digits)
    return bool(abs(own - wanted) > share * abs(wanted) + tolerance.absolute + NEAR_ZERO)


def agreeing(given: Boxed, right: Boxed, tolerance: Tolerance) -> Mask:
    """True for each cell and trial that agrees. `right` may have one column for all cells."""
    with np.errstate(all="ignore"):
        size = np.abs(right)
        scale = np.fmax.reduce(size, axis=1, keepdims=True)
        off = np.abs(given - right)
        absolute = tolerance.absolute
        absolute = absolute[: len(given)] if isinstance(absolute, np.ndarray) else absolute
        same = off <= tolerance.relative * size + _COLUMN_NOISE * scale + absolute
        if same.all():
            return same
        same |= (bits(given) == bits(right)) | _unknown(right)
        # A tiny p-value that is worked out as 1 - something can be no better than this.
        same |= (off < _STEPS_LOST * _STEP_BELOW_ONE) & (given % _STEP_BELOW_ONE == 0)
        near = off <= 10.0 ** (1 - tolerance.digits) * np.fmax(scale, scale[0])
        if (near & ~same).any() and not _are_counts(right):
            same |= near & _is_rounded(given, off, scale, tolerance.digits)
        return same


def is_exact(given: Boxed, right: Boxed) -> bool:
    """True unless some number differs by more than noise, as a rounded one does."""
    if given.shape != right.shape:
        return True
    same = is_close(given, right, RECALCULATED, NEAR_ZERO)
    return bool((same | np.isnan(given) | np.isnan(right)).all())


def varies(values: Boxed) -> bool:
    """True if the values change from one trial to another."""
    return values[0].tobytes() != values[-1].tobytes() and bool(varying(values).any())


def varying(values: Boxed) -> Mask:
    """True for each cell that changes from one trial to another."""
    steady = is_close(values, values[0], SAVED_DIGITS) | (bits(values) == bits(values[0]))
    return np.logical_not(steady.all(0))


def is_distinctive(values: Boxed) -> bool:
    """True if no other cells would have these values by chance."""
    first = values[0, 0]
    if not np.isnan(first) and significant_digits(first) >= DIGITS:
        return True
    if values.shape[1] > 1 and len(np.unique(values[0, is_number(values[0])])) >= DIGITS:
        return True
    return varies(values) and bool(is_number(values).any())


def factor_between(given: Boxed, right: Boxed, tolerance: Tolerance) -> float | None:
    """The change of sign or of unit that turns the right values into the given ones, if any."""
    if given.shape != right.shape:
        return None
    place = np.fmax(np.abs(right[0]), 0).argmax()
    ratio = given.item(0, place) / (right.item(0, place) or 1)
    near = (factor for factor in _FACTORS if abs(ratio / factor - 1) < 10.0 ** (1 - DIGITS))
    return next((factor for factor in near if agree(given, factor * right, tolerance)), None)


def contained(numbers: Floats, pool: Boxed) -> Mask:
    """True for each number that the pool has too, but for noise."""
    pool = np.append(np.sort(pool[is_number(pool)]), np.inf)
    noise = REFITTED * np.abs(numbers) + NEAR_ZERO
    nearest = pool[np.searchsorted(pool[:-1], numbers - noise)]
    return np.less_equal(nearest, numbers + noise)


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
    """True if the values are whole in every trial, so that 1,000 is not 1,001 rounded."""
    return bool((right % 1 == 0).all()) and len(right) > 1


def _is_rounded(given: Boxed, off: Floats, scale: Floats, digits: int) -> Mask:
    """True where a value is the right one rounded to at least `digits` significant digits.

    Digits are counted on the largest value, and as on the unchanged data if that is fewer.
    """
    fewest = digits - 1 - np.floor(np.log10(np.fmax(scale, scale[0])))
    units = 10.0 ** -(fewest + np.arange(_MOST_DIGITS - digits)[:, None, None])
    steps = given / units
    return np.any(
        (np.abs(steps - steps.round()) <= 1e-14 * np.abs(steps)) & (off <= HALF_UNIT * units), 0
    )


def comparable(values: Boxed, texts: Texts) -> Boxed:
    """The values with numerals as numbers, and other text as a hash of its `label_key`."""
    written = is_text(values)
    if not written.any():
        return values
    places, which = np.unique(payload(values[written]), return_inverse=True)
    strings = [texts.strings[place] for place in places.tolist()]
    codes = np.array(list(map(_code, strings)))
    if numerals := [place for place, text in enumerate(strings) if _NUMERAL.fullmatch(text)]:
        numbers = _numbers(tuple(strings[place] for place in numerals))
        codes[numerals] = np.where(np.isnan(numbers), codes[numerals], numbers)
    values = values.copy()
    values[written] = codes[which]
    return values


@lru_cache(4096)
def _code(text: str) -> float:
    return from_bits(TEXT_TAG + zlib.crc32(label_key(text).encode())) if text.strip() else BLANK


@lru_cache(64)
def _numbers(texts: tuple[str, ...]) -> Boxed:
    return read_column(texts, mark=".").values
