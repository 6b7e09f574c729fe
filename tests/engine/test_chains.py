"""Loops of edits, which replay a calculation chain; and short runs, which are taken as floats."""

import numpy as np
import pytest

import sheetfit


@pytest.fixture
def book(tmp_path):
    import openpyxl

    openpyxl.Workbook().save(tmp_path / "empty.xlsx")
    return sheetfit.open(tmp_path / "empty.xlsx")


def test_a_loop_of_edits_follows_the_branch_that_each_takes(book):
    book.fill({"A1": 0, "B1:K1": "=A1+1", "B2:K2": "=B1*2", "B3:K3": "=B1*3"})
    book["A4"] = "=IF(A1>5,SUM(B2:K2),SUM(B3:K3))"
    for start in [1, 2, 3, 4, 9, 8, 1, 7]:
        book["A1"] = start
        assert book["A4"] == (10 * start + 55) * (2 if start > 5 else 3)


@pytest.mark.parametrize(("content", "added"), [("=A1*100", None), (7, 7), (None, 0)])
def test_a_chain_is_dropped_when_one_of_its_formulas_is_replaced(book, content, added):
    book.fill({"A1": 0, "B1": "=A1+1", "C1": "=B1+A1"})
    for start in range(1, 5):
        book["A1"] = start
        assert book["C1"] == 2 * start + 1
    book["B1"] = content
    for start in range(5, 10):
        book["A1"] = start
        assert book["C1"] == start + (100 * start if added is None else added)


def test_a_loop_of_edits_follows_a_moving_offset(book):
    book.fill({"A1": 0, "B1:B6": "=$C$1*ROW()", "C1": 1, "D1": "=OFFSET(B1,A1,0)"})
    for step in range(12):
        book.fill({"A1": step % 6, "C1": step + 1})
        assert book["D1"] == (step % 6 + 1) * (step + 1)


def test_errors_and_texts_pass_through_a_replayed_chain(book):
    book.fill({"A1": 1, "B1": "=1/A1", "C1": '=IFERROR(B1+1,"none")'})
    for given, expected in [(2, 1.5), (4, 1.25), (1, 2), (0, "none"), ("x", "none"), (2, 1.5)]:
        book["A1"] = given
        assert book["C1"] == expected


@pytest.mark.parametrize(("last", "years"), [("F", 5), ("BI", 60)])
def test_a_balance_that_runs_to_the_right(book, last, years):
    book.fill({"A1": 0, "A4": 100, f"B2:{last}2": "=A4", f"B3:{last}3": "=B2*$A$1"})
    book[f"B4:{last}4"] = "=B2+B3"
    for rate in [0.01, 0.02, 0.03, 0.04]:
        book["A1"] = rate
        assert book[f"{last}4"] == pytest.approx(100 * (1 + rate) ** years)


@pytest.mark.parametrize("const", [True, False])
def test_a_growing_fit_on_two_predictors(book, const):
    table = np.random.default_rng(3).normal(10, 3, (70, 3))
    book["A1"] = table
    fit = f"LINEST($C$1:C5,$A$1:B5,{const},TRUE)"
    for column, place in zip("DEFG", ["1,1", "3,1", "4,2", "5,2"]):
        book[f"{column}5:{column}70"] = f"=INDEX({fit},{place})"
    for row, found in enumerate(book["D5:G70"], 5):
        y, x = table[:row, 2], np.column_stack([np.ones(row)] * const + [table[:row, :2]])
        beta, (unexplained,), *_ = np.linalg.lstsq(x, y)
        total = np.square(y - y.mean() * const).sum()
        expected = [beta[-1], 1 - unexplained / total, row - 2 - const, unexplained]
        assert found == pytest.approx(expected)
