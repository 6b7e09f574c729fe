"""Forking a workbook, and asking for dependants and formula cells."""

import random

import pytest

from sheetfit.engine.model.names import DefinedName, Table
from sheetfit.formula.address import Address, Area
from tests.engine.test_edit_sequences import apply, fresh, play, random_edit, results
from tests.sheets import Cells


def forked(cells):
    fork = Cells()
    fork.workbook = cells.workbook.fork()
    fork.sheet = fork.workbook.sheets[0]
    return fork


@pytest.mark.parametrize("seed", range(10))
def test_a_fork_and_its_original_each_follow_their_own_edits(seed):
    document, edits = play(seed, steps=25)
    rng, workbooks = random.Random(-seed), [document.workbook, document.workbook.fork()]
    histories = [list(edits), list(edits)]
    for workbook, history in 4 * list(zip(workbooks, histories)):
        if apply(workbook, edit := random_edit(rng, loops=False)):
            history.append(edit)
    for workbook, history in zip(workbooks, histories):
        assert results(workbook) == results(fresh(history))


def test_a_fork_has_the_results_so_far_and_compiles_only_what_a_change_reaches():
    cells = Cells(A1=[1, 2], B1="=A1*10", B2="=A2*10", B3="=RAND()")
    cells.workbook.recalculate()
    cells.workbook.recalculate()
    fork = forked(cells)
    fork["A1"] = 5
    assert fork.column("B1:B3") == [50, 20, cells["B3"]] and cells["B1"] == 10
    assert len(fork.workbook._evaluator.compiled) == 1


def test_a_fork_has_the_settings_names_and_tables():
    cells = Cells(date1904=True, A1=["x", 1.26], B1="=YEAR(0)")
    workbook = cells.workbook
    workbook.define(DefinedName("own", "Sheet1!$A$2", cells.sheet))
    workbook.set_table(Table("Tb", cells.sheet, Area.parse("A1:A2"), ("x",)))
    cells["B2"] = "=own+SUM(Tb[x])"
    workbook.settings = workbook.settings._replace(
        display_rounding=lambda sheet, rows, columns, values: values.round(
            1 if sheet is cells.sheet else 9
        )
    )
    fork = forked(cells)
    fork["A2"] = 2.44
    assert fork.column("B1:B2") == [1904, 4.8] and cells["B2"] == 2.5


def test_dependants_are_found_through_other_cells_and_offset():
    cells = Cells(A1=[1, 2, 3], C1="=B2+1", D1="=OFFSET(A1,1,0)", E1="=A3")
    cells["B1:B3"] = "=A1*2"
    found = cells.workbook.dependants_of([Address("Sheet1", Area.parse("A2"))])
    assert [str(address.area) for address in found] == ["B2", "C1", "D1"]


def test_formula_cells_include_spills_and_leave_out_what_was_typed_over():
    cells = Cells(B1="=_xlfn.SEQUENCE(2)")
    cells["A1:A3"] = "=1"
    cells["A2"] = 7
    rows, columns = cells.workbook.formula_cells(cells.sheet)
    assert (rows.tolist(), columns.tolist()) == ([1, 3, 1, 2], [1, 1, 2, 2])
