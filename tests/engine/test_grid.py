"""The grid holds what a dictionary of cells would."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sheetfit.engine.model.grid import EVERYWHERE, Grid
from sheetfit.formula.address import Area

areas = st.builds(
    Area.sized, st.integers(1, 90), st.integers(1, 80), st.integers(1, 70), st.integers(1, 3)
)
edits = st.lists(st.tuples(st.sampled_from(["write", "scatter", "set", "clear", "copy"]), areas))


@given(edits, areas)
def test_edits_in_any_order(edits, window):
    grid, cells = Grid(), {}
    for number, (edit, area) in enumerate(edits):
        places = list(area.cells())
        if edit == "write":
            grid.write(area, float(number))
        elif edit == "scatter":
            grid.scatter(*np.array(places := places[::2]).T, float(number))
        elif edit == "set":
            grid.set(*(places := places[:1])[0], float(number))
        elif edit == "clear":
            grid.clear(area)
        else:
            grid, places = grid.copy(), []
        cells |= dict.fromkeys(places, np.nan if edit == "clear" else number)

    expected = [cells.get(cell, np.nan) for cell in window.cells()]
    np.testing.assert_array_equal(grid.read(window).ravel(), expected)
    np.testing.assert_array_equal([grid.get(*cell) for cell in window.cells()], expected)
    total = np.nansum(list(cells.values()))
    assert sum(np.nansum(grid.read(block)) for block in grid.blocks()) == total
    assert sum(np.nansum(values) for _, values in grid.columns()) == total


def test_a_stray_cell_in_the_far_corner_takes_no_room():
    grid = Grid()
    grid.scatter(np.array([1, EVERYWHERE.bottom]), np.array([1, EVERYWHERE.right]), 1.0)
    assert grid.used(EVERYWHERE) == EVERYWHERE
    assert sum(block.size for block in grid.blocks()) == 2
