"""Factorials, combinations, GCD and LCM, and whole numbers in other notations."""

import math
import re
from typing import Annotated, Any, TypeAlias

import numpy as np

from sheetfit.functions.coercion import to_numbers
from sheetfit.functions.declare import function
from sheetfit.functions.kinds import NUMBER, StrictFloat
from sheetfit.functions.operands import as_value
from sheetfit.functions.references import Ref
from sheetfit.functions.sample import NumberSample, sample_kind
from sheetfit.functions.signals import ExcelError
from sheetfit.values import BLANK, VALUE, Boxed, Error, is_blank, is_logical

_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_NUMERALS = {"M": 1000, "D": 500, "C": 100, "L": 50, "X": 10, "V": 5, "I": 1}
_EXACT = 2**53  # doubles hold every whole number below it
_LARGEST_FACTORIAL = 170  # 171! is beyond any double


def _strict_numbers(values: Boxed) -> Boxed:
    numbers = to_numbers(np.where(is_logical(values), VALUE, values))
    return np.where(is_blank(values), BLANK, numbers) if values[0].size == 1 else numbers


def _collect_counts(operands: list[Any]) -> NumberSample:
    """The numbers for GCD and its like. A single blank is skipped; one in a range is 0."""
    if operands[0] is None:
        raise ExcelError(Error.NA)
    return _STRICT_SAMPLE.convert([as_value(o) if type(o) is Ref else o for o in operands])


def _roman_form(values: Boxed) -> Boxed:
    numbers = to_numbers(values)
    return np.where(is_logical(values), 4 - 4 * numbers, numbers)


_STRICT_SAMPLE = sample_kind(_strict_numbers, _strict_numbers)
Counts: TypeAlias = Annotated[Any, _STRICT_SAMPLE._replace(convert=_collect_counts, per_value=True)]
# TRUE is the classic form, and FALSE the shortest.
RomanForm: TypeAlias = Annotated[
    Any, NUMBER._replace(coerce=_roman_form, per_value=True, convert_one=float)
]


def _natural_numbers(*numbers: float) -> list[int]:
    """The numbers cut to ints. One that is negative or inexact is #NUM!."""
    if not all(0 <= number < _EXACT for number in numbers):
        raise ExcelError(Error.NUM)
    return list(map(int, numbers))


@function("FACT")
def factorial(number: float) -> float | Error:
    (n,) = _natural_numbers(number)
    return float(math.factorial(n)) if n <= _LARGEST_FACTORIAL else Error.NUM


@function("FACTDOUBLE")
def double_factorial(number: StrictFloat) -> float | Error:
    return float(math.prod(range(int(number), 0, -2))) if -1 <= number < 301 else Error.NUM


@function("COMBIN")
def combinations(number: float, chosen: float) -> float | Error:
    n, k = _natural_numbers(number, chosen)
    # Choosing more than 515 of twice as many overflows, and would take long to find out.
    return float(math.comb(n, k)) if k <= n and min(k, n - k) <= 515 else Error.NUM


@function("COMBINA")
def combinations_with_repeats(number: float, chosen: float) -> float | Error:
    n, k = _natural_numbers(number, chosen)
    return combinations(n + k - 1, k) if n or k else 1.0


@function("MULTINOMIAL")
def multinomial(numbers: Counts) -> float | Error:
    counts = _natural_numbers(*numbers)
    if sum(counts) > _LARGEST_FACTORIAL:
        return Error.NUM
    return float(math.factorial(sum(counts)) // math.prod(map(math.factorial, counts)))


@function("GCD")
def greatest_common_divisor(numbers: Counts) -> float | Error:
    return float(math.gcd(*_natural_numbers(*numbers))) if len(numbers) else Error.VALUE


@function("LCM")
def least_common_multiple(numbers: Counts) -> float | Error:
    multiple = 1
    for number in _natural_numbers(*numbers):
        multiple = min(math.lcm(multiple, number), _EXACT)
    return float(*_natural_numbers(multiple)) if len(numbers) else Error.VALUE


@function("BASE")
def in_base(number: float, radix: int, least_length: int = 0) -> str | Error:
    if not (2 <= radix <= 36 and 0 <= least_length <= 255):
        return Error.NUM
    return np.base_repr(_natural_numbers(number)[0], radix).zfill(least_length)


@function("DECIMAL")
def from_base(text: str, radix: int) -> float | Error:
    digits = text.strip().upper()
    if not (2 <= radix <= 36 and len(digits) <= 255 and set(digits) <= set(_DIGITS[:radix])):
        return Error.NUM
    return float(int(digits or "0", radix))


@function("ROMAN")
def roman(number: int, brevity: RomanForm = 0) -> str | Error:
    if not (0 <= number < 4000 and 0 <= brevity < 5):
        return Error.VALUE
    symbols, written = list(_NUMERALS.items()), ""
    for place, (symbol, worth) in enumerate(symbols):
        times, number = divmod(number, worth)
        written += symbol * times
        # Classically only the next power of ten is subtracted; each form allows one more symbol.
        first = place + 2 - place % 2
        allowed = symbols[first : first + 1 + int(brevity)]
        fitting = [(s, w) for s, w in allowed if number >= worth - w]
        if fitting:
            written += fitting[-1][0] + symbol
            number -= worth - fitting[-1][1]
    return written


@function("ARABIC")
def arabic(text: str) -> float | Error:
    match = re.fullmatch(r"(-?)([MDCLXVI]{0,255})", text.strip().upper())
    if match is None:
        return Error.VALUE
    total = largest = 0
    for worth in map(_NUMERALS.__getitem__, reversed(match[2])):
        total += worth if worth >= largest else -worth
        largest = max(largest, worth)
    return float(-total if match[1] else total)
