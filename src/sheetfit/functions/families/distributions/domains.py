"""Checks of the distributions' arguments."""

from typing import Any

import numpy as np

from sheetfit.values import NUM, Boxed, Floats, Mask

_MOST_FREEDOM = 1e10  # Excel's limit on degrees of freedom


def num_error_unless(valid: Mask, result: Any) -> Boxed:
    return np.where(valid, result, NUM)


def is_probability(p: Floats) -> Mask:
    return (p >= 0) & (p <= 1)


def is_inside_0_1(p: Floats) -> Mask:
    return (p > 0) & (p < 1)


def is_valid_df(df: Floats) -> Mask:
    return (df >= 1) & (df <= _MOST_FREEDOM)
