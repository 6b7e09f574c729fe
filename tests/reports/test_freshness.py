"""A report follows our own edits. After another program's, it shows that it is stale."""

import io

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from lxml import etree
from scipy import stats

import sheetfit
from sheetfit import Book, SheetfitError
from sheetfit.cli import run
from sheetfit.formula.address import Address, Area
from sheetfit.reports.model.description import Figure, ReportTable
from sheetfit.reports.model.layout import ReportLayout
from sheetfit.reports.sheet import guard_formulas, records
from sheetfit.xlsx.charts import add_chart, charts_in, remove_chart
from sheetfit.xlsx.charts.description import Chart, Series
from tests.reports.books import book_of, cells_of, reopened
from tests.tables import CARS, put

HEAD = ["y", "x", "z", "shop"]
ROWS = [[3 * x + x * x % 7, x, 2 * x, "abc"[x % 3]] for x in range(1, 13)]
MORE = [[16, 95], [18, 60]]


def reported(rows=CARS, y="Pris", x="Kjørelengde", **options):
    book = book_of(rows)
    book.regress(y, x, to="Fit", **options)
    return reopened(book)


def elsewhere(book, cell, rows):
    """The workbook after an edit that sheetfit took no part in."""
    book = reopened(book)
    put(book.document, cell, rows)
    return reopened(book)


def warns(book):
    """Whether the sheet shows it: by its conditional format, and in words if it is live."""
    [record] = records.load(book.document)
    is_raised = guard_formulas.is_raised(book.document.workbook, record.guard(book.document))
    if not record.values:
        assert is_raised == ("sheetfit refresh" in str(cells_of(book, "Fit")))
    return is_raised


def slope_of(rows):
    return pytest.approx(np.polyfit(*zip(*rows), 1)[0])


def with_gap(rows):
    return [*rows[:3], [None, *rows[3][1:]], *rows[4:]]


# The rows and options of a report, and an edit that its formulas cannot follow.
OUTRUN = {
    "new rows": (ROWS, {}, "A14", [[50, 13, 26, "a"]]),
    "constants": (ROWS, {"values": True}, "A5", [[15.001]]),
    "constants, new rows": (ROWS, {"values": True}, "A14", [[50, 13, 26, "a"]]),
    "constants, recoded": (ROWS, {"values": True, "x": ["x", "shop"]}, "D5", [["c"]]),
    "no longer collinear": (ROWS, {"x": ["x", "z"]}, "C5", [[1]]),
    "sorted exclusion": (ROWS, {"exclude": "3"}, "A2", ROWS[::-1]),
    "sorted gap": (with_gap(ROWS), {}, "A2", with_gap(ROWS)[::-1]),
    "new category": (ROWS, {"x": ["x", "shop"]}, "D5", [["d"]]),
    "filled gap": (with_gap(ROWS), {}, "A5", [[40]]),
    "emptied value": (ROWS, {}, "A5", [[None]]),
    "renamed header": (ROWS, {}, "B1", [["km"]]),
}


@pytest.mark.parametrize("case", OUTRUN)
def test_a_regression_shows_that_it_is_stale_until_it_is_refreshed(case):
    rows, options, cell, edit = OUTRUN[case]
    book = reported([HEAD, *rows], "y", **{"x": "x"} | options)
    assert not warns(book) and not book.check().found_something
    stale = elsewhere(book, cell, edit)
    assert warns(stale) and [str(found.address) for found in stale.check().reports] == ["Fit!A1"]
    stale.refresh()
    book[f"Ark1!{cell}"] = edit
    for fresh in map(reopened, (stale, book)):
        assert not warns(fresh) and not fresh.check().found_something


@pytest.mark.parametrize("values", [False, True])
@pytest.mark.parametrize(
    "tool",
    ["descriptive", "correlation", "t-test-paired", "anova", "histogram", "moving-average"],
)
def test_an_analysis_shows_that_it_lacks_rows_and_follows_our_own(tool, values):
    book = book_of(CARS)
    book.analyze(tool, ["Kjørelengde", "Pris"], to="Fit", values=values)
    assert not warns(book)
    stale = elsewhere(book, "A10", MORE)
    assert warns(stale) and "A10:A11" in stale.check().reports[0].reason
    book.append(io.BytesIO(b"16,95\n18,60\n"), sheet="Ark1")
    fresh = book_of(CARS + MORE)
    fresh.analyze(tool, ["Kjørelengde", "Pris"], to="Fit", values=values)
    assert cells_of(reopened(book), "Fit") == cells_of(fresh, "Fit")


def test_sorted_row_labels_of_a_table_are_noticed():
    rows = [["a", 1, 4], ["b", 3, 9], ["c", 8, 7]]
    book = book_of([["plot", "wet", "dry"], *rows])
    book.analyze("anova-two-factor", "A1:C4", labels=True, to="Fit")
    stale = elsewhere(book, "A2", rows[::-1])
    assert warns(stale) and stale.check().reports


@pytest.mark.parametrize(
    "options", [{}, {"exclude": "3"}, {"x": ["x", "shop"], "plots": True, "explain": True}]
)
def test_a_correction_that_formulas_follow_raises_no_alarm(options):
    book = reported([HEAD, *ROWS], "y", **{"x": "x"} | options)
    book = elsewhere(book, "A6", [[77, 4.5, 0, "a"]])
    assert not warns(book) and not book.check().found_something


def test_a_total_under_the_data_raises_no_alarm():
    book = elsewhere(reported(), "A10", [["=SUM(A2:A9)", "=SUM(B2:B9)"]])
    assert not warns(book) and not book.check().reports


def test_a_constant_that_another_program_rounded_the_other_way_is_still_ours():
    book = reported(values=True)
    book = elsewhere(book, "Fit!B5", [[float(f"{book['Fit!B5']:.15g}") + 1e-15]])
    book["Ark1!B2"] = 300
    assert not book.stale_reports()


def test_constants_have_no_formula_but_a_conditional_format():
    book = reported(values=True)
    book["Ark1!B2"] = 300
    sheet = openpyxl.load_workbook(io.BytesIO(book.to_bytes()))["Fit"]
    assert sheet["B18"].value == slope_of([[2, 300], *CARS[2:]])
    assert not any(cell.data_type == "f" for row in sheet for cell in row)
    title, tables = (holder.rules[0].dxf for holder in sheet.conditional_formatting)
    assert "sheetfit refresh" in title.numFmt.formatCode and tables.font.strike


def test_an_edit_elsewhere_leaves_a_stale_report_of_constants_alone():
    book = elsewhere(reported(values=True), "B2", [[300]])
    book["Ark1!H1"] = "a remark"
    assert book["Fit!B18"] == slope_of(CARS[1:]) and book.check().reports


def test_an_edit_that_is_undone_is_followed_both_ways():
    book = reported(values=True)
    for price in (300, 290):
        book["Ark1!B2"] = price
        assert book["Fit!B18"] == slope_of([[2, price], *CARS[2:]])


@pytest.mark.parametrize("cell", ["Fit!C33", "Ark1!H1"])
def test_a_report_is_left_stale_where_following_would_harm_the_users_formula(cell):
    book = reported(residuals=True)
    book.fill({cell: "=SUM(Fit!C25:C32)", "Ark1!A10": MORE})
    [stale] = book.stale_reports()
    assert cell in stale.reason and book["Fit!B8"] == 8 and warns(book)


@pytest.mark.parametrize("tool", ["regress", "descriptive"])
def test_subtotals_old_and_new_stay_out_of_a_refreshed_report(tool):
    first = [["car", *CARS[0]], *(["a", *row] for row in CARS[1:5])]
    rest = [["b", *row] for row in CARS[5:]]
    book = book_of([*first, ["Sum", "=SUM(B2:B5)", "=SUM(C2:C5)"], *rest])
    if tool == "regress":
        book.regress("Pris", "Kjørelengde", to="Fit")
    else:
        book.analyze(tool, "Pris", to="Fit")
    book.fill({"A11": "Sum", "B11:C11": "=SUM(B7:B10)", "B12": MORE}, "Ark1")
    for _ in range(2):
        assert book["Fit!B8" if tool == "regress" else "Fit!B15"] == 10
        book.refresh()


@pytest.mark.parametrize(("typed", "code", "rows"), [("Fit!H1", 0, 10), ("Fit!C33", 1, 8)])
def test_the_fill_command_says_what_became_of_a_report(tmp_path, capsys, typed, code, rows):
    book, path, more = reported(residuals=True), tmp_path / "cars.xlsx", tmp_path / "more.csv"
    book[typed] = "mine"
    book.save(path)
    more.write_text("Kjørelengde,Pris\n16,95\n18,60\n", "utf-8")
    assert run(["fill", str(path), "--append", str(more), "--in-place"]) == code
    assert "The report at Fit!A1" in capsys.readouterr().err
    book = Book.open(path)
    assert (book["Fit!B8"], book[typed], warns(book)) == (rows, "mine", bool(code))


# Exclusions


def test_an_excluded_value_may_be_corrected_to_that_of_another_row():
    book = book_of([["v"], [1], [5], [2], [5], [9]])
    book.analyze("descriptive", "v", exclude="3", to="Fit")
    book["Ark1!A3"] = 70
    assert book["Fit!B3"] == pytest.approx(np.mean([1, 2, 5, 9]))


def test_an_excluded_error_follows_a_sort_of_data_in_rows():
    book = book_of([["x", 1, 2, 3, 4, 5], ["y", 2, sheetfit.Error.NA, 5, 9, 10]])
    book.regress("y", "x", exclude="C", values=True, to="Fit")
    book["Ark1!B1:F2"] = [[5, 4, 3, 2, 1], [10, 9, 5, sheetfit.Error.NA, 4]]
    assert book["Fit!B18"] == slope_of([[5, 10], [4, 9], [3, 5], [1, 4]])


def test_an_exclusion_that_cannot_be_found_again_is_not_guessed():
    book = elsewhere(reported(exclude="3"), "A2", [[x, y + 1] for x, y in CARS[:0:-1]])
    assert warns(book) and book.check().reports
    with pytest.raises(SheetfitError, match="excluded at Ark1!B3"):
        book.refresh()


# Charts


def test_a_refresh_keeps_what_the_user_changed_in_a_chart():
    book = reported(plots=True)
    package, (first, *_, deleted) = book.document.package, charts_in(book.document)
    root = package.edit(first.part)
    next(root.iter("{*}t")).text = "My title"
    next(root.find(".//{*}ser").iter("{*}srgbClr")).set("val", "FF00FF")
    x = root.find(".//{*}xVal")
    x.addprevious(etree.Element(x.tag.replace("xVal", "trendline")))
    [drawing] = package.related(
        book.document.part_of(book.document.workbook.sheet("Fit")), "drawing"
    ).values()
    package.edit(drawing).find(".//{*}to/{*}colOff").text = "12345"
    remove_chart(book.document, deleted)
    anchors = etree.tostring(package.xml(drawing))

    book.fill({"A10": MORE, "B1": "Price"}, "Ark1")
    book = reopened(book)
    package, (first, residuals, second) = book.document.package, charts_in(book.document)
    assert first.title == "My title" and first.series[0].trendlines
    assert b"FF00FF" in package.read(first.part)
    assert etree.tostring(package.xml(drawing)) == anchors
    assert [series.name for series in second.series] == ["Price", "Predicted Price"]
    plotted = [first.series[0], *residuals.series, *second.series]
    ranges = [cells for s in plotted for cells in (s.x, s.y)]
    assert {cells.area.height for cells in ranges} == {10}


def test_charts_that_another_program_renamed_are_not_drawn_twice():
    theirs = openpyxl.load_workbook(io.BytesIO(reported(plots=True).to_bytes()))
    theirs["Ark1"].append(MORE[0])
    theirs.save(saved := io.BytesIO())
    (book := Book.open(saved.getvalue())).refresh()
    assert [chart.series[0].y.area.height for chart in charts_in(book.document)] == [9] * 4


def test_the_users_own_chart_of_a_table_that_grows_is_named():
    book = reported(residuals=True)
    chart = Chart("line", [Series("e", None, Address("Fit", Area.parse("C25:C32")))])
    add_chart(book.document, book.document.active_sheet, chart, Area.parse("H2:M9"), "Mine")
    put(book.document, "A10", MORE)
    assert list(map(str, book.refresh()[0].misled)) == ["Ark1!H2:M9"]


# Names, and cells that cannot be calculated


def test_each_of_a_hundred_terms_has_its_own_limits():
    random = np.random.default_rng(1)
    x, y = random.normal(size=(130, 100)), random.normal(size=130)
    report = sheetfit.regress(y, x).to_json()
    design = np.column_stack([np.ones(130), x])
    b, (sse,), *_ = np.linalg.lstsq(design, y, rcond=None)
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * sse / 29)
    lower = [row["lower_95"] for row in report["coefficients"]]
    assert lower == pytest.approx(b - stats.t.isf(0.025, 29) * errors)
    assert [row["t"] for row in report["tests"]] == pytest.approx((b / errors)[1:])


@pytest.mark.parametrize("name", ["t_0", "source_y"])
def test_a_description_cannot_use_a_name_twice(name):
    report = book_of(CARS).regress().report
    report = report._replace(blocks=[*report.blocks, ReportTable("more", [[Figure(1, name)]])])
    with pytest.raises(ValueError, match=name):
        ReportLayout(report, Address("Fit", Area.cell(1, 1)))


@pytest.mark.parametrize(("price", "code"), [("=290", 0), ("=Other!A2", 1)])
def test_only_an_uncalculated_cell_that_the_data_need_fails_a_printed_report(tmp_path, price, code):
    with xlsxwriter.Workbook(path := tmp_path / "cars.xlsx") as book:
        sheet, other = book.add_worksheet(), book.add_worksheet("Other")
        for row, cells in enumerate(CARS):
            sheet.write_row(row, 0, cells)
        sheet.write_formula("B2", price, None, 290)
        other.write_formula("A1", '=_xll.Quote("a")', None, 290)
        other.write_formula("A2", "=A1", None, 290)
    assert run(["regress", str(path), "--y", "Pris", "--x", "Kjørelengde"]) == code
    assert run(["analyze", "descriptive", str(path), "--input", "Pris"]) == code


# Edit sequences


def edited(random, rows, excluded):
    """The rows after one edit. `excluded` is the very row that the report leaves out."""
    row = random.choice([at for at, row in enumerate(rows) if row is not excluded])
    number = round(random.uniform(1, 50), 3)
    match random.choice(["correct", "empty", "recode", "unlink", "sort", "add"]):
        case "correct":
            rows[row][0] = number
        case "empty":
            rows[row][0] = None
        case "recode":
            rows[row][3] = str(random.choice(["b", "c", "d"]))
        case "unlink":
            rows[row][2] = number
        case "sort":
            return [rows[at] for at in random.permutation(len(rows))]
        case "add":
            return [*rows, [number, number / 3, 2 * number / 3, "a"]]
    return rows


def shows(book, kind, rows):
    """Whether the report has the figures that NumPy or SciPy gives for these rows."""
    y, x, z, shops = zip(*(row for row in rows if row[0] is not None))
    if kind == "regress":
        design = np.column_stack([x, z, *(np.equal(shops, shop) for shop in set(shops))])
        misses = y - design @ np.linalg.lstsq(design, y, rcond=1e-10)[0]
        expected = {"B8": len(y), "C13": misses @ misses}
    elif kind == "t-test-paired":
        expected = {"B6": len(y), "B10": stats.ttest_rel(y, x).statistic}
    else:
        expected = {"B3": np.mean(y), "B15": len(y)}
    return {cell: book[f"Fit!{cell}"] for cell in expected} == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(12))
def test_after_any_edits_a_report_is_right_or_shows_that_it_is_not(seed):
    random = np.random.default_rng(seed)
    kind = ["regress", "t-test-paired", "descriptive"][seed % 3]
    rows = [[round(random.uniform(1, 50), 3), x, 2 * x, "abc"[x % 3]] for x in range(1, 19)]
    excluded = rows[4] if seed // 6 else None
    options = {"to": "Fit", "values": bool(seed % 2), "exclude": "6" if excluded else ()}
    book = book_of([HEAD, *rows])
    if kind == "regress":
        book.regress("y", ["x", "z", "shop"], **options)
    else:
        book.analyze(kind, ["y", "x"], **options)
    for _ in range(6):
        before, rows = [[*row] for row in rows], edited(random, rows, excluded)
        used = [row for row in rows if row is not excluded]
        if random.random() < 0.5 and rows != before:
            if len(rows) > len(before):
                book.append(
                    io.BytesIO(",".join(map(repr, rows[-1][:3])).encode() + b",a"), sheet="Ark1"
                )
            else:
                book["Ark1!A2"] = rows
            assert shows(book, kind, used) or rows == before
        else:
            book = elsewhere(book, "A2", rows)
            assert shows(book, kind, used) or (warns(book) and book.check().found_something)
        if random.random() < 0.5:
            book.refresh()
            assert shows(book, kind, used) and not warns(book) and not book.check().reports
        if random.random() < 0.5:
            book = reopened(book)
