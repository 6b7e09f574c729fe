"""Formulas that share a compiled shape keep their own cells, texts, names and workbooks."""

import numpy as np
import pytest

import sheetfit
from sheetfit.engine.model.names import DefinedName
from sheetfit.formula.address import Area
from sheetfit.values import Error
from tests.sheets import Cells


def test_workbooks_share_no_text():
    formulas = {"B1": '=IF(A1>1,"big","small")', "B2": '=INDEX({"x","y"},A1)'}
    one, other = Cells(A1=2, **formulas), Cells(C1=["other", "texts", "first"], A1=1, **formulas)
    assert (one.column("B1:B2"), other.column("B1:B2")) == (["big", "y"], ["small", "x"])


def test_a_name_means_what_it_does_on_each_sheet_and_after_each_definition():
    cells = Cells(A1=2, B1="=A1*rate")
    cells["Other!A1"], cells["Other!B1"] = 2, "=A1*rate"
    workbook = cells.workbook
    workbook.define(DefinedName("rate", "10"))
    workbook.define(DefinedName("rate", "100", workbook.sheet("Other")))
    assert (cells["B1"], cells["Other!B1"]) == (20, 200)
    workbook.define(DefinedName("rate", "3"))
    cells["B2"] = "=A1*rate"
    assert cells.column("B1:B2") == [6, 6]


def test_sheets_that_read_each_other_in_a_ring():
    cells = Cells(A1=1)
    cells["Two!A1"], cells["Three!A1"] = 2, 3
    home = cells.workbook.sheets[0].name
    cells["B1"], cells["Two!B1"], cells["Three!B1"] = "=Two!B1+1", "=Three!B1*5", f"={home}!A1+A1"
    cells.workbook.calculate()
    assert cells["B1"] == 21


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ('=A1&"-"&A2&A3&A4', "1.5-TRUE"),
        ('="a"&1/0&NA()', Error.DIV0),
        ('=1+1&"x"&2*3', "2x6"),
        ('=CONCAT({1,2}&"-"&{"a";"b"})', "1-a2-a1-b2-b"),
    ],
)
def test_a_chain_of_texts(formula, expected):
    assert Cells(A1=[1.5, None, True], B1=formula)["B1"] == expected


def test_one_scenario_at_a_time_gives_the_closed_form_of_a_long_recurrence():
    book = sheetfit.open()
    book.fill({"A1": 0.0, "B1": 100, "B2:B301": "=B1*(1+$A$1)"})
    workbook = book.document.workbook
    sheet = workbook.sheets[0]
    model = workbook.scenarios([(sheet, Area.parse("A1"))], [(sheet, Area.parse("B301"))])
    for rate in (0.01, 0.02, 0.03):
        assert model(np.array([[rate]])).item() == pytest.approx(100 * (1 + rate) ** 300)
    assert model.has_edited and book["B301"] == 100
