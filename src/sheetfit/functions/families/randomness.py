"""Random numbers. With one seed they are the same whatever the order of calculation."""

import numpy as np

from sheetfit.functions.caller import caller, per_cell
from sheetfit.functions.declare import function
from sheetfit.functions.kinds import Array, Integer, Logical, Number, StrictNumber
from sheetfit.functions.operands import first_values
from sheetfit.functions.signals import ExcelError, common_value
from sheetfit.values import NUM, VALUE, Error, Floats


@function("RAND", volatile=True)
def uniform() -> Number:
    return caller().random()


@function("RANDBETWEEN", volatile=True)
def whole_between(bottom: StrictNumber, top: StrictNumber) -> Number:
    _, rows, columns = np.broadcast_shapes(bottom.shape, top.shape, (1, 1, 1))
    return np.where(
        bottom > top, NUM, _integers_between(caller().random(rows, columns), bottom, top)
    )


@function("RANDARRAY", volatile=True, empty_is_default=True)
def random_array(
    rows: Integer = 1,
    columns: Integer = 1,
    low: Number = 0,
    high: Number = 1,
    whole: Logical = False,
) -> Array:
    shape = int(common_value(first_values(rows))), int(common_value(first_values(columns)))
    if min(shape) < 1:
        raise ExcelError(Error.VALUE if min(shape) < 0 else Error.CALC)
    draws = caller().random(*shape)
    low, high, whole = (per_cell(first_values(given)) for given in (low, high, whole))
    invalid = (low > high) | (whole & ((low % 1 != 0) | (high % 1 != 0)))
    if invalid.all():
        raise ExcelError(Error.VALUE)
    numbers = np.where(whole, _integers_between(draws, low, high), low + draws * (high - low))
    return np.where(invalid, VALUE, numbers)


def _integers_between(draws: Floats, low: Floats, high: Floats) -> Floats:
    return np.ceil(low) + np.floor(draws * np.maximum(np.floor(high) - np.ceil(low) + 1, 0))
