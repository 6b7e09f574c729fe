"""NumPy's elementwise steps, for code that gets arrays or single numbers.

On single numbers NumPy's own take twenty times as long, and give arrays.
"""

from typing import Any

import numpy as np
from numpy import ndarray  # `np.ndarray` is looked up anew each time, which is slow

from sheetfit.values import Floats


def where(test: Any, yes: Any, no: Any) -> Any:
    if type(test) is ndarray or type(yes) is ndarray or type(no) is ndarray:
        return np.where(test, yes, no)
    return yes if test else no


def any_true(test: Any) -> Any:
    return np.count_nonzero(test) > 0 if type(test) is ndarray else test


def all_true(test: Any) -> Any:
    return np.count_nonzero(test) == test.size if type(test) is ndarray else test


def largest_size(values: Floats) -> float:
    """The largest absolute value; 0 if there is none."""
    if not values.size:
        return 0.0
    flat = values.ravel("K")  # in the order of memory, so as to copy nothing
    return max(flat.item(flat.argmax()), -flat.item(flat.argmin()))


def clipped(values: Any, low: Any, high: Any) -> Any:
    """The values, brought within two single numbers. A NaN stays a NaN."""
    if type(values) is ndarray:
        return np.minimum(np.maximum(values, low), high)
    if values < low:
        return type(values)(low)
    return type(values)(high) if values > high else values
