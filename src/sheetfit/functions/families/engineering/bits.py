"""BITAND and the other bitwise functions, on whole numbers of up to 48 bits."""

import numpy as np

from sheetfit.functions.declare import function
from sheetfit.functions.kinds import Integer, Number
from sheetfit.values import NUM, Floats, Mask


def _fits(number: Floats) -> Mask:
    return (number >= 0) & (number < 2**48) & (number == np.floor(number))


def _declare(name: str, operation: np.ufunc) -> None:
    @function(name)
    def combine(first: Number, second: Number) -> Number:
        combined = operation(first.astype(np.int64), second.astype(np.int64))
        return np.where(_fits(first) & _fits(second), combined, NUM)


_declare("BITAND", np.bitwise_and)
_declare("BITOR", np.bitwise_or)
_declare("BITXOR", np.bitwise_xor)


@function("BITLSHIFT")
def shift_left(number: Number, places: Integer) -> Number:
    shifted = np.floor(number * 2**places)
    return np.where(_fits(number) & _fits(shifted) & (np.abs(places) <= 53), shifted, NUM)


@function("BITRSHIFT")
def shift_right(number: Number, places: Integer) -> Number:
    return shift_left(number, -places)
