"""A number's digits, rounded as Excel shows them: to 15, and then with halves away from zero."""

from sheetfit.formula.coercion import significant_digits

_GENERAL_WIDTH = 11
_EXACT_POWERS = 22  # of ten, in a double
_LAST_DIGIT = 1e-14  # relative; at least one unit in the 15th digit


def _rounded_units(number: float, power: int) -> int:
    """The size of number * 10**power, rounded to a whole number."""
    if 0 <= power <= _EXACT_POWERS:
        size = abs(number) * 10.0**power
        if abs(size % 1 - 0.5) > size * _LAST_DIGIT:  # far from a half, so no digit is in doubt
            return int(size + 0.5)
    digits, exponent = significant_digits(number)
    kept = exponent + power + 1
    rounded = int(digits[:kept].ljust(kept, "0") or 0) if kept > 0 else 0
    return rounded + (kept >= 0 and digits[kept : kept + 1] >= "5")


def fixed_digits(number: float, decimals: int, scale: int = 0) -> tuple[str, str]:
    """The digits of number * 10**scale before the point, with no leading zero, and after it."""
    rounded = _rounded_units(number, decimals + scale)
    if decimals <= 0:
        return str(rounded) + "0" * -decimals if rounded else "", ""
    text = str(rounded).zfill(decimals)
    return text[:-decimals], text[-decimals:]


def scientific_digits(number: float, decimals: int, step: int = 1) -> tuple[str, str, int]:
    """The digits before and after the point, and an exponent that `step` divides."""
    exponent = significant_digits(number)[1] // step * step
    if len(fixed_digits(number, decimals, -exponent)[0]) > step:
        exponent += step
    return *fixed_digits(number, decimals, -exponent), exponent


def grouped(digits: str) -> str:
    first = len(digits) % 3 or 3
    return ",".join(
        [digits[:first], *(digits[start : start + 3] for start in range(first, len(digits), 3))]
    )


def general(number: float) -> str:
    """A number's absolute value in the General format, which has at most 11 characters."""
    digits, exponent = significant_digits(number)
    fits_whole = exponent < 0 and len(digits) - exponent + 1 <= _GENERAL_WIDTH
    if -4 <= exponent < _GENERAL_WIDTH or fits_whole:
        whole, fraction = fixed_digits(number, max(0, _GENERAL_WIDTH - 2 - max(exponent, 0)))
        if len(whole) <= _GENERAL_WIDTH:
            return f"{whole or 0}.{fraction}".rstrip("0").rstrip(".")
    whole, fraction, exponent = scientific_digits(number, 5 if abs(exponent) < 100 else 4)
    return f"{whole}.{fraction}".rstrip("0").rstrip(".") + f"E{exponent:+03}"
