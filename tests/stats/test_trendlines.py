"""Trendlines, against NumPy's polynomial fits."""

import numpy as np
import pytest

from sheetfit.stats.trendlines import TRENDLINE_KINDS, fit_trendline, polynomial

X, Y = np.array([1.0, 2, 3, 5, 8]), np.array([2.0, 3, 7, 11, 30])


def test_a_power_trendline_is_a_line_in_the_logarithms():
    slope, constant = np.polyfit(np.log(X), np.log(Y), 1)
    r_squared, coefficients = fit_trendline(TRENDLINE_KINDS["power"], Y, X)
    assert coefficients == pytest.approx([np.exp(constant), slope])
    assert r_squared == pytest.approx(np.corrcoef(np.log(X), np.log(Y))[0, 1] ** 2)


def test_a_polynomial_has_its_constant_first():
    assert fit_trendline(polynomial(2), Y, X)[1] == pytest.approx(np.polyfit(X, Y, 2)[::-1])


def test_there_is_no_exponential_trendline_through_a_negative_y():
    assert fit_trendline(TRENDLINE_KINDS["exponential"], -Y, X) is None
