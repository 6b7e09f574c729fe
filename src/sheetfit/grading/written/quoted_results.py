"""Recognising a workbook's results where they are typed again, rounded, in cells or in texts."""

import re
from collections.abc import Iterator

import numpy as np

from sheetfit.formula.address import Address
from sheetfit.grading.workbook.indexed import IndexedWorkbook
from sheetfit.values import Floats, Mask, is_number

_NUMERAL = re.compile(r"(?<![\w.,])(\d[\d,]*\.\d+|\d+,\d+|\.\d+|\d+)(?:[eE]([-+]?\d{1,3}))?")
_FEWEST_DIGITS = 3  # with fewer, some result agrees by chance
_LONGEST_ANSWER = 30  # cells; among the many values of a filled column, some agree by chance too
_ALL_DIGITS = 12
_USUAL_LEVELS = ("0.95", "0.99", "0.025", "0.975")  # which an exercise gives, and formulas repeat


class CalculatedResults:
    """The absolute values that a workbook's formulas, ToolPak output and trendlines give."""

    def __init__(self, book: IndexedWorkbook) -> None:
        long = [f.address for f in book.formulas if f.address.area.size > _LONGEST_ANSWER]
        for fit in book.fits:
            long += [address for address in fit.results if address.area.height > _LONGEST_ANSWER]
        tools = book.mask(address for tool in book.tools for address in tool.areas)
        is_result = (book.is_calculated | tools) & is_number(book.values)
        is_result &= ~book.mask(_sorted_data(book))
        given = np.abs(book.values[book.is_typed & book.is_read & ~tools])
        self._all = np.unique(np.abs(book.values[is_result]))
        sizes = np.abs(book.values[is_result & ~book.mask(long)])
        # A formula that only repeats a given number, or picks one of the data, makes it no secret.
        self._sizes = np.setdiff1d(sizes, given)

    def are_quoted_in(self, text: str) -> bool:
        for numeral, exponent in _NUMERAL.findall(text):
            readings = {numeral.replace(",", ""), numeral.replace(",", ".")}
            for reading in (reading for reading in readings if reading.count(".") < 2):
                whole, _, decimals = reading.partition(".")
                digits = (whole + decimals).lstrip("0")
                fewest = _FEWEST_DIGITS - bool(decimals and not whole.strip("0"))  # as in r = 0.87
                if len(digits.rstrip("0")) < fewest or reading in _USUAL_LEVELS:
                    continue
                scale = float(f"1e{exponent or 0}")
                number, unit = float(reading) * scale, 10.0 ** -len(decimals) * scale
                shares = (1, 0.01) if "%" in text else (1,)
                if any(self._has(number * share, unit * share) for share in shares):
                    return True
        return False

    def are_pasted(self, numbers: Floats) -> Mask:
        """The numbers that have many digits, and are results to the last of them."""
        sizes = np.abs(numbers)
        if not len(self._all):
            return np.zeros(len(sizes), bool)
        margin = sizes * 10.0**-_ALL_DIGITS
        nearest = self._all[
            np.minimum(np.searchsorted(self._all, sizes - margin), len(self._all) - 1)
        ]
        return np.logical_and(np.abs(nearest - sizes) <= margin, sizes != sizes.round(4))

    def _has(self, number: float, unit: float) -> bool:
        """Whether a result gives this number when it is rounded to the unit, or cut off there."""
        first, last = np.searchsorted(self._sizes, [number - unit / 2, number + unit])
        return bool(last > first)


def _sorted_data(book: IndexedWorkbook) -> Iterator[Address]:
    """The ToolPak output that only lists the data again."""
    for block in (fit.block for fit in book.fits):
        if block and block.probability:
            yield Address(block.sheet, block.probability)
    for tool in book.tools:
        if tool.tool == "rank and percentile":
            yield from tool.areas
