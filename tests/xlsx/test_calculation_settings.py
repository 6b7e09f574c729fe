"""Settings of a file that change results, and saved results that stand in for our own."""

import pytest

import sheetfit
from sheetfit.engine.workbook import NotCalculated
from sheetfit.values import Error
from tests.xlsx.packages import parts, with_rows, written, zipped


def as_displayed(fill):
    contents = parts(written(fill))
    main = contents["xl/workbook.xml"].replace(b"<calcPr", b'<calcPr fullPrecision="0"')
    return sheetfit.open(zipped(contents | {"xl/workbook.xml": main}))


def in_rows(*rows, after=""):
    """Each row is its cells' XML, from column A on."""
    cells = (
        "".join(f'<c r="{c}{n}"{x}</c>' for c, x in zip("ABCD", row))
        for n, row in enumerate(rows, 1)
    )
    xml = "".join(f'<row r="{n}">{row}</row>' for n, row in enumerate(cells, 1))
    return sheetfit.open(with_rows(xml, after=after))


def number(value):
    return f"><v>{value}</v>"


def formula(text, value):
    return f"><f>{text}</f><v>{value}</v>"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("0.00", 1234.57),
        ('#,##0 "kr."', 1235),
        ("0.0%", 1234.568),
        ("0.0,", 1200),
        ("0.00E+00", 1230),
        ("General", 1234.5678),
        ("yyyy-mm-dd", 1234.5678),
    ],
)
def test_precision_as_displayed_rounds_results_and_entries(code, expected):
    def fill(workbook, sheet):
        sheet.set_column("A:A", None, workbook.add_format({"num_format": code}))
        sheet.write("A1", "=1234.5678")

    book = as_displayed(fill)
    book["A2"] = 1234.5678
    assert book["A1:A2"] == [[expected]] * 2
    assert book.evaluate("=1234.5678") == 1234.5678


def test_precision_as_displayed_holds_in_runs_chains_and_arrays():
    def fill(workbook, sheet):
        sheet.set_column("A:D", None, workbook.add_format({"num_format": "0.0"}))

    book = as_displayed(fill)
    book.fill({"A1:A9": "=1/3", "B1": 1, "B2:B9": "=B1+0.26", "C1": "=SEQUENCE(3)/3"})
    assert book.evaluate("=SUM(A1:A9)") == pytest.approx(2.7)
    assert book["B9"] == 3.4
    assert book["C1:C3"] == [[0.3], [0.7], [1]]


@pytest.mark.parametrize("read_first", [False, True])
@pytest.mark.parametrize(("edited", "first"), [("A1", 16), ("A3", 7), ("D9", 11)])
def test_a_data_table_follows_its_whole_model(edited, first, read_first):
    book = in_rows(
        [number(2), number(10), formula("A1*B1", 20)],
        [">", formula("C1+1", 21)],
        [number(5), '><f t="dataTable" ref="B3:B4" dt2D="0" dtr="0" r1="B1"/><v>11</v>'],
        [number(6), number(13)],
    )
    if read_first:
        assert book["B4"] == 13
    book[edited] = 3
    assert (book.recalc(), book["B3"]) == ([], first)


@pytest.mark.parametrize("read_first", [False, True])
@pytest.mark.parametrize("text", ["_xll.F(OFFSET(A1,0,1))", "_xll.F(C1)", "(D1+C1)/2"])
def test_an_edit_reaches_a_kept_result_through_offset(text, read_first):
    book = in_rows([number(1), number(2), formula("OFFSET(A1,0,1)", 2), formula(text, 2)])
    if read_first:
        assert book["D1"] == 2
    book["B1"] = 3
    with pytest.raises(NotCalculated):
        book["D1"]


def test_a_function_that_excel_did_not_know_is_an_error_and_no_failure():
    name = ' t="e"' + formula("_xlfn.IFNA(SUMM(A1),0)", "#NAME?")
    book = in_rows([number(1), name, formula("IFERROR(B1,5)", 5)])
    book["A1"] = 2
    assert book.recalc() == []
    assert book["B1:C1"] == [[Error.NAME, 5]]


@pytest.mark.parametrize("text", ["_xll.F(A1)", "_xludf.F(A1)", "_xlfn.NEWER(A1)"])
def test_a_function_that_another_excel_may_know_is_reported(text):
    book = in_rows([number(1), ' t="e"' + formula(text, "#NAME?")])
    assert [str(problem.address) for problem in book.recalc()] == ["Data!B1"]


@pytest.mark.parametrize(("columns", "total"), [("", 3), ('<filterColumn colId="0"/>', 2)])
def test_hidden_rows_count_as_filtered_only_under_a_filter_in_use(columns, total):
    rows = f'<row r="2" hidden="1"><c r="A2"{number(1)}</c></row>'
    rows += f'<row r="3"><c r="A3"{number(2)}</c></row>'
    book = sheetfit.open(with_rows(rows, after=f'<autoFilter ref="A1:A3">{columns}</autoFilter>'))
    assert book.evaluate("=SUBTOTAL(9,A2:A3)") == total


def test_chart_sheets_are_counted_but_hold_no_cells():
    def fill(workbook, sheet):
        chart = workbook.add_chart({"type": "line"})
        chart.add_series({"values": "=Data!$A$1:$A$2"})
        workbook.add_chartsheet("Chart").set_chart(chart)
        for each in (sheet, workbook.add_worksheet("Last")):
            each.write("A1", 2)

    book = sheetfit.open(written(fill))
    assert book.evaluate("=HSTACK(SHEET(Last!A1),SHEETS(),SUM(Data:Last!A1))") == [[3, 3, 4]]
