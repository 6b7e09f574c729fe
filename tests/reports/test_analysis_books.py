"""The tools on workbooks: untidy data, live sheets, refreshing, the command and its refusals."""

import numpy as np
import pytest

from sheetfit import Book, SheetfitError, analyze
from sheetfit.cli import run
from sheetfit.reports.analysis.tools import TOOLS
from sheetfit.xlsx.charts import charts_in
from tests.reports.books import as_json, assert_same_cells, book_of, cells_of, printed, reopened

NUMBERS = np.random.default_rng(3).normal(20, 4, (16, 2)).round(1).tolist()
HEAD = ["Before", "After"]
OPTIONS = {
    "descriptive": {"confidence": 0.95},
    "histogram": {"cumulative": True, "pareto": True, "chart": True},
    "z-test": {"variances": "4;9,5"},
    "moving-average": {"standard_errors": True, "chart": True},
    "exponential-smoothing": {"standard_errors": True, "chart": True},
}
every_tool = pytest.mark.parametrize("tool", TOOLS)


def run_on(book, tool, inputs=HEAD, **options):
    return book.analyze(tool, inputs, **OPTIONS.get(tool, {}), **options)


def figures(result):
    """All that a report says, apart from where its data are."""
    elsewhere = ("variables", "noted_cells", "notes", "data_in_words", "address")
    return {key: part for key, part in result.to_json().items() if key not in elsewhere}


def clean(tool, numbers=NUMBERS):
    return figures(run_on(book_of([HEAD, *numbers]), tool))


def sheet_of(book, tool, **options):
    run_on(book, tool, to="Report", **options)
    return cells_of(book, "Report")


@every_tool
def test_text_numbers_totals_and_rows_give_what_clean_columns_do(tool):
    typed = [[str(a).replace(".", ","), b] for a, b in NUMBERS[:5]] + NUMBERS[5:]
    rows = [["Week", *HEAD], *([None, *row] for row in typed)]
    untidy = run_on(book_of([*rows, ["Total", "=SUM(B2:B17)", "=SUM(C2:C17)"]]), tool)
    assert figures(untidy) == clean(tool)
    assert "Ark1!B2:B6" in untidy.to_json()["noted_cells"]["converted"]
    turned = book_of(list(zip(HEAD, *NUMBERS)))
    assert figures(run_on(turned, tool, "A1:Q2", grouped_by="rows")) == clean(tool)


@every_tool
def test_the_sheet_follows_a_corrected_number_and_equals_its_constants(tool):
    live, fresh = book_of([HEAD, *NUMBERS]), book_of([HEAD, *NUMBERS])
    run_on(live, tool, to="Report")
    live = reopened(live)
    for book in (live, fresh):
        book["Ark1!A4"] = 44.5
    constants, cells = sheet_of(fresh, tool, values=True), cells_of(live, "Report")
    assert not fresh.document.workbook.sheet("Report").runs
    assert_same_cells({cell: cells[cell] for cell in constants}, constants)


@every_tool
def test_refresh_takes_in_new_rows(tool):
    book = book_of([HEAD, *NUMBERS[:9]])
    run_on(book, tool, to="Report", language="nb")
    book = reopened(book)
    book["Ark1!A11"] = NUMBERS[9:]
    book.refresh()
    expected = sheet_of(book_of([HEAD, *NUMBERS]), tool, language="nb")
    assert_same_cells(cells_of(reopened(book), "Report"), expected)


def test_refresh_keeps_bins_row_labels_and_what_was_left_out():
    rows = [["Shift", *HEAD, None, "Limit"], *([f"s{n // 2}", *r] for n, r in enumerate(NUMBERS))]
    book = book_of(rows[:13])
    book["E2"] = [[22], [18]]
    book.analyze("histogram", "Before", bins="Limit", exclude=3, to="Bins")
    book.analyze("anova-two-factor", "A1:C13", to="Factors")
    book.fill({"A14": rows[13:], "E4": 25})
    book.refresh()
    assert book["Bins!A1:A5"] == [["Limit"], [18], [22], [25], ["More"]]
    assert book.evaluate("SUM(Bins!B2:B5)") == 15
    assert book["Factors!A1"].endswith("With Replication") and book["Factors!A46"] == "s7"


def test_numbers_that_are_taken_as_row_labels_are_named():
    book = book_of([["Year", *HEAD], *([2000 + n, *row] for n, row in enumerate(NUMBERS))])
    result = book.analyze("anova-two-factor", "A1:C17", labels=True)
    assert result.to_json()["anova"] == clean("anova-two-factor")["anova"]
    assert result.notes == ["Ark1!A2:A17 is taken as the rows' labels."]


def test_a_new_row_with_one_value_is_left_out_of_pairs():
    book = book_of([HEAD, *NUMBERS[:9]])
    run_on(book, "t-test-paired", to="Report")
    book["Ark1!A11"] = [NUMBERS[9], [7, None]]
    book.refresh()
    assert book["Report!B6:C6"] == [[10, 10]]


@pytest.mark.parametrize("tool", ["descriptive", "correlation", "anova"])
def test_the_total_under_a_short_column_is_no_value(tool):
    rows = [[a, b, b * a if row < 10 else None] for row, (a, b) in enumerate(NUMBERS)]
    expected = figures(run_on(book_of([[*HEAD, "Short"], *rows]), tool, [*HEAD, "Short"]))
    rows[10][2] = "=SUM(C2:C11)"
    book = book_of([[*HEAD, "Short"], *rows])
    assert figures(run_on(book, tool, [*HEAD, "Short"], to="Report")) == expected
    before = book["Report!A1:D15"]
    book.refresh()
    assert book["Report!A1:D15"] == before


def test_gaps_are_named_and_treated_as_each_tool_needs():
    rows = [list(row) for row in NUMBERS]
    rows[2][0], rows[5][1] = None, "n/a"
    book = book_of([HEAD, *rows])
    apart, paired = run_on(book, "t-test-equal"), run_on(book, "t-test-paired")
    assert apart["observations"] == [15, 15] and "Ark1!A4, B7" in apart.notes[0]
    whole = [row for place, row in enumerate(NUMBERS) if place not in (2, 5)]
    assert figures(paired) == clean("t-test-paired", whole) and "Ark1!A4, B7" in paired.notes[0]
    for tool in ("moving-average", "exponential-smoothing", "anova-two-factor"):
        with pytest.raises(SheetfitError, match="no number in Ark1!A4, B7"):
            run_on(book, tool)
        assert figures(run_on(book, tool, exclude="4,7")) == clean(tool, whole)


def test_a_report_with_a_row_for_each_value_tells_when_one_is_emptied():
    book = book_of([HEAD, *NUMBERS])
    assert not any("refresh" in str(cell) for cell in sheet_of(book, "rank-percentile").values())
    book["Ark1!A3"] = None
    assert any("sheetfit refresh" in str(cell) for cell in cells_of(book, "Report").values())


def test_a_series_has_the_toolpaks_formulas_and_a_chart():
    book = book_of([HEAD, *NUMBERS])
    run_on(book, "exponential-smoothing", "After", to="Ark1!D2")
    assert book.formula("D4") == "=0.7*$B3+0.3*$D3"
    assert book.formula("E6") == "=SQRT(SUMXMY2($B3:$B5,$D3:$D5)/3)"
    assert [chart.title for chart in charts_in(book.document)] == ["Exponential Smoothing"]


def test_the_command_on_a_csv_file(tmp_path, capsys):
    source, out, page = (tmp_path / name for name in ("marks.csv", "out.xlsx", "out.html"))
    source.write_text("<b>Før</b>;=Etter\n1,5;2\n2,5;4\n4;5,5\n;7\n")
    asked = ("analyze", "t-test-unequal", source, "--input", "A:B", "--language", "nb")
    report = as_json(capsys, *asked, "-o", out, "--html", page)
    assert report["test"]["observations"] == [3, 4] and report["test"]["mean"][1] == 4.625
    assert Book.open(out)[report["address"].replace("A1", "C3")] == "=Etter"
    assert "<b>" not in page.read_text() and "4,625" in printed(capsys, *asked)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("descriptive --input Before --alpha 0.1", "--alpha does not apply to descriptive"),
        ("correlation --input A:B --chart", "--chart does not apply"),
        ("f-test --input A:B --difference 0", "--difference does not apply"),
        ("anova --input A:B --alpha 5", "between 0 and 1"),
        ("t-test-equal --input A:B --difference nan", "not a number"),
        ("t-test-equal --input Before", "takes 2 variables, but has 1: Ark1!A2:A17"),
        ("t-test-equal --input A2:B2 --input A3", "Ark1!A3 has 1"),
        ("t-test-paired --input A2:A9 --input B2:B8", "Ark1!B2:B8 has 7"),
        ("correlation --input A1:C17", 'Kind (Ark1!C2:C17) holds text such as "red"'),
        ("z-test --input A:B", "--variances"),
        ("z-test --input A:B --variances 4,0", "two numbers above zero"),
        ("descriptive --input Before --largest 17", "--largest 17 needs at least 17"),
        ("moving-average --input Before --interval 0", "from 1 up"),
        ("moving-average --input Before --interval 20", "Ark1!A2:A17"),
        ("anova-two-factor --input A:B --rows-per-sample 5", "do not make samples of 5"),
        ("histogram --input Before --bins A2:B5", "one column or one row"),
        ("histogram --input Before --bins 1,inf", "no header, range or name"),
        ("histogram --input Before --bins 10,2O", "10,2O"),
    ],
)
def test_refusals(arguments, message, tmp_path, capsys):
    source, out = tmp_path / "in.xlsx", tmp_path / "out.xlsx"
    book_of([[*HEAD, "Kind"], *([*row, "red"] for row in NUMBERS)]).save(source)
    tool, *rest = arguments.split()
    assert run(["analyze", tool, str(source), *rest, "-o", str(out)]) == 2
    assert message in capsys.readouterr().err and not out.exists()


def test_lists_mappings_and_arrays_are_variables():
    a, b = [1, 2, None, 4], [2.0, 5.0, 9.0]
    for data in ([a, b], [[a, b]], [{"x": a, "y": b}], [np.array([a, [*b, None]], float).T]):
        assert analyze("t-test-equal", *data)["mean"] == pytest.approx([7 / 3, 16 / 3])
    assert "Variable 2" in analyze("f-test", a, b)._repr_html_()
    with pytest.raises(SheetfitError, match="there is no tool"):
        analyze("t-test", a, b)
