"""Checks of the distributions' arguments."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sheetfit.stats.elementwise import where
from sheetfit.values import NUM, Boxed, Floats, Mask

_MOST_FREEDOM = 1e10  # Excel's limit on degrees of freedom


def num_error_unless(valid: Mask, result: Any) -> Boxed:
    return where(valid, result, NUM)


def cumulative_or_density(
    cumulative: Mask, below: Callable[[], Any], density: Callable[[], Any]
) -> Any:
    """The one that each cell asks for. If all ask for the same, the other is not calculated."""
    if type(cumulative) is np.ndarray:
        return np.where(cumulative, below(), density())
    return below() if cumulative else density()


def is_probability(p: Floats) -> Mask:
    return (p >= 0) & (p <= 1)


def is_inside_0_1(p: Floats) -> Mask:
    return (p > 0) & (p < 1)


def is_valid_df(df: Floats) -> Mask:
    return (df >= 1) & (df <= _MOST_FREEDOM)
