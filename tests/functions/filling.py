"""Comparing a filled formula with its cells calculated one by one."""

from unittest.mock import patch

import pytest

from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.scheduling import executor
from sheetfit.values import Error
from tests.sheets import Cells


def close_to(value, **tolerance):
    """As pytest.approx, for a value or list that may hold errors."""
    if isinstance(value, list):
        return [close_to(item, **tolerance) for item in value]
    return value if isinstance(value, Error | str) else pytest.approx(value, **tolerance)


def assert_fills_as_lone_cells(template, rows, **contents):
    """The template has {r} for the row, {w} for the row 5 further down, and {e} for 24."""
    formulas = [template.format(r=row, w=row + 5, e=row + 24) for row in range(1, rows + 1)]
    filled, lone = Cells(**contents), Cells(**contents)
    filled.put(f"Z1:Z{rows}", formulas[0], Mode.PLAIN)
    for row, formula in enumerate(formulas, 1):
        lone.put(f"Z{row}", formula, Mode.PLAIN)
    expected = [lone[f"Z{row}"] for row in range(1, rows + 1)]
    assert any(type(value) is float for value in expected)
    with patch.object(executor, "_SMALLEST_FLOAT_BATCH", rows):  # so that it is a batch
        assert filled.column(f"Z1:Z{rows}") == close_to(expected, rel=1e-9, abs=1e-11)
