"""The order of calculation, spills, edits, and cells that cannot be calculated."""

import numpy as np
import pytest

from sheetfit.engine.evaluation.evaluator import Evaluator
from sheetfit.engine.model.formulas import Formula
from sheetfit.values import Error
from tests.sheets import Cells


def problems(cells):
    cells.workbook.calculate()
    return {str(problem.address): problem.reason for problem in cells.workbook.problems()}


def test_a_filled_chain_of_100_000_cells():
    cells = Cells(A1=1)
    cells["A2:A100000"] = "=A1+1"
    assert cells["A100000"] == 100_000
    cells["A1"] = 11
    assert cells["A100000"] == 100_010


def test_a_long_chain_of_different_formulas_asked_from_its_far_end():
    cells, length = Cells(A1=0), 5_000
    for row in range(2, length + 1):
        cells.sheet.add_run(Formula(f"A{row - 1}+{row}", row, 1), row, 1)
    assert cells[f"A{length}"] == sum(range(2, length + 1))


def test_chains_that_run_upwards_sideways_and_between_columns():
    cells = Cells(A50=1, C1=100, E1=1)
    cells["A1:A49"] = "=A2+1"
    cells["B2:B50"] = "=C1*0.1"
    cells["C2:C50"] = "=C1+B2"
    cells["F1:Z1"] = "=E1*2"
    assert cells["A1"] == 50
    assert cells["C50"] == pytest.approx(100 * 1.1**49)
    assert cells["Z1"] == 2**21


def test_circular_references_are_reported_by_address():
    cells = Cells(A1="=B1", B1="=A1+1", C1="=A1*2", D1="=2+2", E1="=SUM(E:E)")
    found = problems(cells)
    assert all("circular" in found[f"Sheet1!{cell}"] for cell in ("A1", "B1", "E1"))
    assert "depends" in found["Sheet1!C1"]
    assert (cells["A1"], cells["C1"], cells["D1"]) == (None, None, 4)
    cells["B1"] = 5
    assert cells["C1"] == 10
    assert list(problems(cells)) == ["Sheet1!E1"]


def test_a_loop_in_a_branch_that_is_not_taken_is_no_loop():
    assert Cells(A1="=IF(TRUE,1,B1)", B1="=A1+1")["B1"] == 2


def test_an_unknown_function_disturbs_only_what_depends_on_it():
    cells = Cells(A1=[1, 2, 3, 4, 5, 6])
    cells["B1:B6"] = "=IF(A1=3,FORECAST.ETS(1,A1,A1),A1)"
    cells["C1:C6"] = "=IFERROR(B1*2,0)"
    assert cells.column("C1:C6") == [2, 4, None, 8, 10, 12]
    assert list(problems(cells)) == ["Sheet1!B3", "Sheet1!C3"]


def test_a_spill_follows_its_size_and_its_obstacles():
    cells = Cells(A1=3, B1="=SEQUENCE(A1)", C1="=SUM(B1#)", D1="=B3*10")
    assert (cells["D1"], cells["C1"]) == (30, 6)
    cells["A1"] = 2
    assert (cells["D1"], cells["C1"], cells["B3"]) == (0, 3, None)
    cells["B2"] = "in the way"
    assert (cells["B1"], cells["B2"]) == (Error.SPILL, "in the way")
    cells["B2"] = None
    assert (cells["B2"], cells["C1"]) == (2, 3)


def test_an_edit_recalculates_only_what_depends_on_it(monkeypatch):
    cells = Cells(A1=list(range(1000)))
    cells["B1:B1000"] = "=SQRT(A1)"
    cells["C1:C1000"] = "=EXP(B1)"
    cells["D1"] = "=LN(A9)"
    cells.workbook.calculate()
    calls, evaluate = [], Evaluator.evaluate

    def counting(self, compiled, rows, columns):
        calls.append((compiled.run.formula.text, np.size(rows)))
        return evaluate(self, compiled, rows, columns)

    monkeypatch.setattr(Evaluator, "evaluate", counting)
    cells["A500"] = 4
    cells.workbook.calculate()
    assert calls == [("SQRT(A1)", 1), ("EXP(B1)", 1)]
    assert cells["C500"] == pytest.approx(np.exp(2))


def test_edits_reach_through_offset_and_indirect():
    cells = Cells(A1=[1, 2, 3], B1="=OFFSET(A1,2,0)", B2='=INDIRECT("A"&2)')
    assert cells.column("B1:B2") == [3, 2]
    cells["A2:A3"] = [20, 30]
    assert cells.column("B1:B2") == [30, 20]


def test_a_bug_in_a_function_is_raised_under_tests_and_costs_users_one_cell(monkeypatch):
    monkeypatch.setattr(Evaluator, "rounded", lambda *_: lambda context: {}["bug"])
    with pytest.raises(KeyError):
        Cells(A1="=ABS(1)").workbook.calculate()
    monkeypatch.setattr("sheetfit.engine.evaluation.evaluator.FAULTS", (KeyError,))
    monkeypatch.setattr("sheetfit.engine.scheduling.cell_loop.OBSTACLES", (KeyError,))
    cells = Cells(A1="=ABS(1)", A2=2)
    assert cells.column("A1:A2") == [None, 2]
    assert [problem.reason.code for problem in cells.workbook.problems()] == ["engine.fault"]


def test_random_numbers_follow_the_seed_and_not_the_order_of_asking():
    def draws(seed, first):
        cells = Cells(seed=seed)
        cells["A1:A50"] = "=RAND()"
        cells["B1:B50"] = "=B2+RAND()"
        cells[first]
        return cells["A1:B50"]

    assert draws(1, "A1") == draws(1, "B30") != draws(2, "A1")
    assert len({a for a, _ in draws(1, "A1")}) == 50
