"""Aggregates of a range that grows over their own column, and spills among merged cells."""

import itertools
import random

import pytest

from sheetfit.engine.model.grid import AreaIndex, Grid
from sheetfit.formula.address import Area
from sheetfit.formula.shifting import shifted
from sheetfit.values import Error
from tests.sheets import Cells

AGGREGATES = [
    *(f"{name}({{}})" for name in ("MAX", "MIN", "SUM", "PRODUCT", "AVERAGE", "SUMSQ")),
    *(f"{name}({{}})" for name in ("COUNT", "COUNTA", "COUNTBLANK")),
    *('COUNTIF({},">1")', 'SUMIF({},"<"&$B$1)', "MAX(-9,{},B1)", "LET(x,2,x*MIN({}))"),
]
STEPS = ["a", "b", "", -3, -1, 2, True, 0, 3, "c", 1, 4, Error.NA, 2, Error.DIV0, 1]


@pytest.mark.parametrize("aggregate", AGGREGATES)
@pytest.mark.parametrize("cells", ["D$1:D1", "D3:D$18", "C$1:D1"])
def test_a_filled_aggregate_gives_what_each_cell_does_alone(aggregate, cells):
    steps = STEPS[::-1] if cells == "D3:D$18" else STEPS
    formula = f"IF(ISNUMBER(A2),MOD({aggregate.format(cells)},7)-A2,A2)"
    filled, alone = Cells(A2=steps, B1=2), Cells(A2=steps, B1=2)
    filled["D2:D17"] = f"={formula}"
    for down in range(16):
        alone[f"D{down + 2}"] = f"={shifted(formula, down, 0)}"
    assert filled.column("D2:D17") == alone.column("D2:D17")


def test_a_running_number_goes_across_too():
    cells = Cells(A1=5)
    cells["B1:K1"] = "=MAX($A1:A1)+1"
    assert cells["A1:K1"] == [list(range(5, 16))]


@pytest.mark.parametrize("aggregate", AGGREGATES)
def test_a_running_aggregate_reads_each_cell_a_few_times(aggregate, monkeypatch):
    read, sizes = Grid.read, []
    monkeypatch.setattr(
        Grid, "read", lambda grid, area: sizes.append(area.size) or read(grid, area)
    )
    cells = Cells(D1=1, B1=2)
    cells["D2:D1000"] = f"=MOD({aggregate.format('D$1:D1')},3)"
    assert 0 <= cells["D1000"] < 3
    assert sum(sizes) < 50 * 1000  # reading each range whole takes 500 times


def test_the_index_of_areas_finds_every_overlap():
    rng = random.Random(1)

    def area(most):
        return Area.sized(*(rng.randint(1, limit) for limit in (200, 20, most, 3)))

    areas = [area(most) for most in (1, 3, 90) for _ in range(12)]
    index = AreaIndex(areas)
    for wanted in map(area, itertools.repeat(5, 500)):
        assert index.overlaps(wanted) == any(map(wanted.overlap, areas))


def test_a_spill_does_not_look_at_each_merged_cell(monkeypatch):
    cells = Cells()
    cells.sheet.merged = [Area(row, 5, row, 6) for row in range(1, 301)] + [Area(7, 2, 7, 3)]
    cells["A1:A300"] = "=_xlfn.SEQUENCE(1,2)"
    overlap, looks = Area.overlap, []
    monkeypatch.setattr(Area, "overlap", lambda *areas: looks.append(1) or overlap(*areas))
    assert cells.column("A6:A8") == [1, Error.SPILL, 1] and cells["B300"] == 2
    assert len(looks) < 10 * 300
