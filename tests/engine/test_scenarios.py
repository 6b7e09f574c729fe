"""Scenarios give what editing one set of inputs at a time gives."""

import random

import numpy as np
import pytest

import sheetfit
from sheetfit.errors import SheetfitError

# {a} and {b} are earlier cells, and {r} is a range of five earlier cells.
FORMULAS = """
    {a}*{b}+1 | {a}/{b} | IF({a}>{b},{a},"low") | IFERROR({a}^0.5,{b}) | MAX({a},{b},0) | SUM({r})
    AVERAGE({r}) | MEDIAN({r}) | COUNT({r},{a}) | COUNTA({r}) | COUNTBLANK({r}) | NPV(0.1,{r})
    SUMPRODUCT({r},H1:H5) | SUM({r}*H1:H5) | SUMIF({r},">"&{a}) | SUMIF(H1:H5,">2",{r})
    SUMIF(H1:H5,">1",A1) | COUNTIFS({r},"<3",H1:H5,">1") | MATCH({a},{r},0) | INDEX({r},A2)
    VLOOKUP({a},H1:I5,2) | VLOOKUP(A2,B1:C9,2,FALSE) | XLOOKUP({a},{r},H1:H5,-1,-1)
    XLOOKUP(A2,H1:H5,{r}) | LOOKUP(A2,H1:H5,A1) | OFFSET(B1,A2,0) | SUM(OFFSET(C1,0,0,A2))
    SUM(B1:INDEX(B1:B9,A2)) | INDIRECT("C"&A2) | ROW(INDEX({r},A2)) | {a}&"-"&{b} | LEN({a})
    TEXTJOIN(",",TRUE,{r}) | UPPER(A3) | SUBTOTAL(9,{r}) | AGGREGATE(4,6,{r}) | SUM(B:B)
    SLOPE({r},H1:H5) | INDEX(LINEST(B1:B5,H1:H5),2) | LARGE({r},A2) | RANK({a},{r}) | N({a})
    SUM(MAP({r},LAMBDA(v,v*A1))) | LET(v,{r},SUM(v)/ROWS(v)) | CHOOSE(A2,{a},{b},3) | SUM(D1#)
    SUM(IF(A2>2,{r},H1:H5)) | SUM(({r},{a})) | ISBLANK({a}) | ISFORMULA({a}) | RAND()*{a}
    SUM(SUMIF(OFFSET(B1,H1:H3,0),">0")) | SUM(N(OFFSET(H1,H1:H3-1,0))*A1) | INDEX(SORT({r}),2)
    SUM(N(OFFSET(H1,H1:H2+A2-2,0))) | SUM(SEQUENCE(A2)) | SUM(MMULT(TRANSPOSE(B1:B5),H1:H5))
    AND({r}) | EDATE({a},1) | SUM(BYROW(B1:C3,SUM)) | SUM(COUNTIF(INDIRECT("B"&H1:H3),">"&A1))
"""
TEMPLATES = [part.strip() for line in FORMULAS.strip().splitlines() for part in line.split("|")]


def model(formulas):
    book = sheetfit.open(seed=1)
    book.fill({"A1": [2, 3, "x", 1, 5], "H1": [1, 2, 3, 4, 5], "I1": list("abcde")})
    book.fill({"B1:B40": "=$A$1*ROW()", "C1": "=A4", "C2:C40": "=C1/2+B2", "D1": "=H1:H3*A1"})
    book.fill({"E1:E40": "=SUM(B$1:B1)/SUM($C$1:$C$40)"})
    book.fill({f"F{row}": f"={formula}" for row, formula in enumerate(formulas, 1)})
    return book


def assert_as_editing(book, inputs, outputs):
    results = book.scenarios(inputs, outputs)
    for index, values in enumerate(zip(*inputs.values())):
        book.fill({cell: [value] for cell, value in zip(inputs, values)})
        for cells in outputs:
            got, wanted = np.ravel(results[cells][index : index + 1]), book[cells]
            wanted = np.array(wanted, object).ravel().tolist()
            wanted = [pytest.approx(v, rel=1e-12) if type(v) is float else v for v in wanted]
            assert got.tolist() == wanted, (book.formula(cells), values)


def random_inputs(rng, count):
    choices = {"A1": [-1.5, 0, 2, 7], "A2": [1, 2, 3, 4], "A3": ["x", "7", 2, None, True]}
    return {cell: rng.choices(values, k=count) for cell, values in choices.items()}


@pytest.mark.parametrize("seed", range(24))
def test_random_models_give_what_editing_gives(seed):
    rng, formulas = random.Random(seed), []
    for template in rng.sample(TEMPLATES[seed % 6 :: 6], len(TEMPLATES[seed % 6 :: 6])):
        done = len(formulas)
        cells = ["A1", "A2", "A3", "B3", "C7", "D2", "E9", *(f"F{n + 1}" for n in range(done))]
        ranges = ["A1:A5", "B1:B5", "C3:C7", "D1:D5", *["F1:F5"] * (done > 4)]
        formulas.append(
            template.format(a=rng.choice(cells), b=rng.choice(cells), r=rng.choice(ranges))
        )
    outputs = [*(f"F{row + 1}" for row in range(len(formulas))), "E1:E40", "D1:D4"]
    assert_as_editing(model(formulas), random_inputs(rng, [12, 1, 3, 45][seed // 6]), outputs)


def test_a_large_batch_gives_what_small_ones_give():
    book = model(["C9+B2", "F1*OFFSET(C1,A2,0)", "IF(A2>2,F2,F1)+C20", "SUM(F2:F3)+F3"])
    inputs, outputs = random_inputs(random.Random(0), 10), ["F4", "C5"]
    few = book.scenarios(inputs, outputs)
    many = book.scenarios({cell: values * 2000 for cell, values in inputs.items()}, outputs)
    assert all(many[cell].tolist() == few[cell].tolist() * 2000 for cell in outputs)


def test_a_spill_that_grows_into_the_cells_that_are_read():
    book = sheetfit.open()
    book.fill({"A1": 2, "B1": "=SEQUENCE(A1)", "C1": "=SUM(B3:B9)"})
    assert book.scenarios({"A1": [2, 4]}, ["C1"])["C1"].tolist() == [0, 7]


def test_the_book_stays_as_it_was():
    book = model(["A1*2"])
    before = book.to_bytes()
    assert book.scenarios({"A1": np.arange(3), "B2": 0}, "F1")["F1"].tolist() == [0, 2, 4]
    assert (book["F1"], book.to_bytes()) == (4, before)


def test_a_range_as_input():
    results = model(["SUM(H1:H2)"]).scenarios({"H1:H2": [[1, 2], [30, 40]]}, ["F1"])
    assert results["F1"].tolist() == [3, 70]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, "give the inputs"),
        ({"A1": [1, 2], "A2": [1]}, "unequal numbers"),
        ({"A1": [1], "A1:A2": [[1, 2]]}, "overlaps another input"),
        ({"A1:A2": [1, 2, 3]}, "needs 2 by 1"),
        ({"A1": [1, 9]}, "cannot be calculated in scenario 2"),
    ],
)
def test_bad_input_is_refused(inputs, message):
    with pytest.raises(SheetfitError, match=message):
        model(["IF(A1>5,BAHTTEXT(A1),1)"]).scenarios(inputs, ["F1"])


def test_varying_each_input_gives_only_the_nonzeros():
    book = sheetfit.open()
    book.fill({"A1:A300": 0, "B1:B299": "=A1+2*A2", "C1": "=SUM(A1:A300)"})
    workbook = book.document.workbook
    cells = [workbook.names.locate(text, workbook.sheets[0]) for text in ("A1:A300", "B1:B299")]
    scenarios = workbook.scenarios(cells[:1], cells[1:])
    outputs, inputs, results = scenarios.vary_each(np.zeros(300), np.ones(300))
    assert len(results) == 2 * 299
    assert (results == 1 + inputs - outputs).all()
    assert not scenarios.has_edited
