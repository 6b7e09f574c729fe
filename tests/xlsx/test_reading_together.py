"""Sheets are read when needed, and the region is inferred only where it matters."""

import io
import zipfile

import openpyxl
import pytest

import sheetfit
from sheetfit.xlsx.calculation import region_inference


def workbook(*sheets, replacing=()):
    """A file with these rows on each sheet, and then (part, old, new) replaced in its XML."""
    book, saved, changed = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"S{number}")
        for row in rows:
            sheet.append(row)
    book.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            xml = old.read(name).decode()
            for part, before, after in replacing:
                if name.endswith(part):
                    assert before in xml
                    xml = xml.replace(before, after)
            new.writestr(name, xml)
    return changed.getvalue()


def saved_values(book):
    return [
        list(s.values) for s in openpyxl.load_workbook(io.BytesIO(book.to_bytes()), data_only=True)
    ]


@pytest.mark.parametrize("replacing", [(), [("sheet3.xml", '<c r="A1"', "<c r='A1'")]])
def test_each_sheet_keeps_its_own_cells_and_results(replacing):
    sheets = [[1, "=A1*2"], [2, "=A2*2"]], [], [[5, "=A1+S1!B2"]], [["text"]]
    book = sheetfit.open(workbook(*sheets, replacing=replacing))
    assert saved_values(book) == [[(1, 2), (2, 4)], [], [(5, 9)], [("text",)]]


DAMAGE = [("sheet2.xml", "<v>7</v>", "<v>x</v>")]


def test_a_damaged_sheet_that_a_formula_names_is_refused_on_opening():
    with pytest.raises(sheetfit.SheetfitError, match="S2"):
        sheetfit.open(workbook([["=S2!A1"]], [[7]], [[3]], replacing=DAMAGE))


@pytest.mark.parametrize("formula", ['INDIRECT("S"&2&"!A1")', 'SUM(INDIRECT("S"&2&"!A:A"))'])
def test_another_damaged_sheet_is_refused_each_time_that_it_is_needed(formula):
    book = sheetfit.open(workbook([[f"=IFERROR({formula},0)"]], [[7]], [[3]], replacing=DAMAGE))
    for use in (lambda: book["S2!A1"], lambda: book["A1"], book.recalc, book.to_bytes):
        with pytest.raises(sheetfit.SheetfitError, match="S2"):
            use()
    assert book["S3!A1"] == 3


def test_a_sheet_that_is_cut_short_is_refused_on_opening():
    cut = [("sheet2.xml", "</worksheet>", "")]
    with pytest.raises(sheetfit.SheetfitError, match="S2"):
        sheetfit.open(workbook([["=1"]], [[7]], replacing=cut))


def test_a_sheet_is_read_only_once_it_is_needed():
    book = sheetfit.open(workbook([["=S2!A1*2"]], [[7]], [[3]]))
    assert (book.recalc(), saved_values(book)) == ([], [[(14,)], [(7,)], [(3,)]])
    assert [sheet.is_read for sheet in book.document.workbook.sheets] == [True, True, False]
    book["S3!B1"] = "=A1+1"
    assert saved_values(book)[2] == [(3, 4)]


def test_texts_of_an_unread_sheet_outlive_a_collection():
    inline = [
        ("sheet2.xml", '<c r="A1" t="n"><v>7</v>', '<c r="A1" t="inlineStr"><is><t>x</t></is>')
    ]
    book = sheetfit.open(workbook([[1]], [[7]], replacing=inline))
    for number in range(80):
        book["A1"] = f"text {number} " * 3000
    assert book["S2!A1"] == "x"


def test_a_recalculation_that_changes_nothing_gives_the_same_file():
    first = sheetfit.open(workbook([[2, "=A1/3"]], [["text"]])).to_bytes()
    with zipfile.ZipFile(file := io.BytesIO(first), "a") as archive:
        archive.comment = b"kept"
    book = sheetfit.open(file.getvalue())
    assert (book.recalc(), book.to_bytes()) == ([], file.getvalue())


def test_formulas_that_differ_only_in_spelling_or_across_sheets_stay_apart():
    formulas = ["=B1*1", "=B2*1.0", "=b3*1", "=SUM(S1:S2!B1)", "=SUM(S1:S2!B1)", "=SUM(S1:S2!B3)"]
    book = sheetfit.open(workbook([[formula] for formula in formulas], []))
    sheet = book.document.active_sheet
    assert [f"={sheet.formula_text(row, 1)}" for row in range(1, 7)] == formulas


def test_formulas_of_one_shape_are_fills_only_if_their_references_move_alike():
    formulas = ["=B1+$C$1", "=B2+$C$1", "=B3+$C$1", "=B4+$C$2", "=B4+$C$1", "=B6+$C$1", "=SUM(7:7)"]
    book = sheetfit.open(workbook([[formula] for formula in formulas]))
    assert [book.formula(f"A{row}") for row in range(1, 8)] == formulas


def with_result(rows, result):
    saved = ('"A1"><f>', '"A1" t="str"><f>'), ("</f><v></v>", f"</f><v>{result}</v>")
    return workbook(rows, replacing=[("sheet1.xml", *pair) for pair in saved])


@pytest.mark.parametrize(
    ("formula", "result"), [('=B1&""', "1.5"), ('=COUNTIF(B1:C1,"yes")&IFERROR(-"-","")', "0")]
)
def test_no_trial_is_needed_where_the_usual_region_fits(monkeypatch, formula, result):
    monkeypatch.delattr(region_inference, "infer_region")
    book = sheetfit.open(with_result([[formula, 1.5, "1,000 units"]], result))
    assert (book.recalc(), book["A1"]) == ([], result)


def test_a_recalculation_that_refutes_the_usual_region_is_made_again():
    book = sheetfit.open(with_result([['=B1&""', 1.5]], "1,5"))
    assert (book.recalc(), book["A1"]) == ([], "1,5")


def test_an_outdated_result_sets_off_no_inference(monkeypatch):
    monkeypatch.delattr(region_inference, "infer_region")
    book = sheetfit.open(with_result([['=B1&""', 1.5, "1,000 units"]], "2.5"))
    assert (book.recalc(), book["A1"]) == ([], "1.5")


def test_check_reads_every_sheet():
    book = sheetfit.open(workbook([["=1"]], [[7]], replacing=DAMAGE))
    with pytest.raises(sheetfit.SheetfitError, match="S2"):
        book.check()


def test_a_spill_may_shrink_in_a_region_that_is_tried():
    formula = '<f t="array" ref="A1:A2">_xlfn.TEXTSPLIT(B1&amp;"",,".")</f><v>1</v>'
    spilling = [("sheet1.xml", '"A1" t="n"><v>0</v>', f'"A1" t="str" cm="1">{formula}')]
    book = sheetfit.open(workbook([[0, 1.5, "1,000 units"], [9]], replacing=spilling))
    assert (book.recalc(), book["A1:A2"]) == ([], [["1"], ["5"]])
