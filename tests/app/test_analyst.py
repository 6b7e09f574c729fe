"""The analyst's work in a browser, from the first page to the download."""

import io
import re

import openpyxl
import pytest
from scipy import stats

import sheetfit
from sheetfit.app.analyst import CHOICES
from sheetfit.app.analyst.tasks import TASKS
from sheetfit.i18n.catalogue import templates
from sheetfit.i18n.languages import ENGLISH
from sheetfit.reports.analysis.tools import TOOLS
from tests.app.steps import click, download, drop, open_tab
from tests.places import WORKBOOKS

DOSES, EFFECTS = [0.5, 1.5, 2.5, 3.5, 4.5, 6.0], [2.1, 3.9, 6.2, 7.7, 10.4, 12.9]
ROWS = "".join(f"{n};{x};{y}\n" for n, (x, y) in enumerate(zip(DOSES, EFFECTS))).replace(".", ",")
CSV = ("måling.csv", f"Nr;Dose;<b>Effekt</b>\n{ROWS}".encode())


def report(page):
    return page.frame_locator("#result iframe").locator("body")


def test_a_norwegian_gets_a_report_and_a_workbook_from_a_csv_file(page):
    line = stats.linregress(DOSES, EFFECTS)
    click(page, "Norsk")
    drop(page, "arbeidsbok her", CSV)
    page.get_by_label("Y: det som forklares").select_option("<b>Effekt</b>")
    page.get_by_role("checkbox", name="Dose").check()
    page.get_by_label("Anslå Y for X").fill("2,25")
    page.get_by_text("Flere valg").click()
    page.get_by_label("Konfidensnivå").fill("0,9")
    click(page, "Lag rapporten")
    text = report(page).inner_text()
    for figure in (line.slope, line.intercept + 2.25 * line.slope):
        assert f"{figure:.7g}".replace(".", ",") in text
    assert "90" in text and "<b>Effekt</b>" in text and report(page).locator("svg").count() > 1

    name, data = download(page, "Last ned arbeidsboka")
    sheet = openpyxl.load_workbook(io.BytesIO(data), data_only=True).worksheets[1]
    assert name == "måling (Regresjon).xlsx" and sheet._charts
    assert pytest.approx(line.slope) in [cell for row in sheet.values for cell in row]
    assert b"<svg" in download(page, "Last ned som nettside")[1]


def test_a_refusal_is_in_the_users_language_and_keeps_the_form(page):
    click(page, "繁體中文")
    drop(page, "活頁簿拖到這裡", CSV)
    page.get_by_role("checkbox", name="Dose").check()
    page.get_by_text("更多選項").click()
    page.get_by_label("信賴水準").fill("high")
    click(page, "產生報表")
    assert "數字" in page.inner_text(".notice.bad")
    assert page.get_by_role("checkbox", name="Dose").is_checked()


def test_a_file_that_is_no_workbook_is_refused_where_it_was_dropped(page):
    drop(page, "Drop a workbook", ("report.xlsx", b"%PDF-1.7"))
    assert "PDF" in page.inner_text(".drop .notice")


def test_another_tool_shows_and_takes_only_its_own_settings(page):
    drop(page, "Drop a workbook", CSV)
    open_tab(page, "Other tools")
    page.get_by_label("Kth largest").fill("2")
    page.get_by_label("Tool", exact=True).select_option("correlation")
    assert page.get_by_label("Kth largest").is_hidden()
    for name in ("Dose", "Effekt"):
        page.get_by_role("checkbox", name=name).check()
    click(page, "Make the report")
    assert f"{stats.pearsonr(DOSES, EFFECTS).statistic:.7g}" in report(page).inner_text()


def test_a_stale_report_is_found_and_refreshed(page):
    book = sheetfit.open(WORKBOOKS / "bruktbiler.xlsx")
    book.regress(to=True, values=True)
    edited = openpyxl.load_workbook(io.BytesIO(book.to_bytes()))
    edited.worksheets[0]["B2"] = 400
    edited.save(stale := io.BytesIO())
    line = stats.linregress(*zip(*edited.worksheets[0].iter_rows(2, 9, 1, 2, values_only=True)))

    drop(page, "Drop a workbook", ("cars.xlsx", stale.getvalue()))
    open_tab(page, "Check")
    assert "needs your attention" in page.inner_text("#result")
    open_tab(page, "Refresh")
    click(page, "Refresh")
    assert f"{line.slope:.7g}" in page.inner_text("#result")
    assert sheetfit.open(download(page, "Download the workbook")[1]).check().reports == []


def test_every_declared_option_has_a_field_and_words(page):
    click(page, "Try example data")
    words = templates(ENGLISH, "app")
    for name, task in TASKS.items():
        open_tab(page, words[f"task_{name}"])
        assert [f for f in task.fields if not page.locator(f"[name={f}]").count()] == []
        assert [f for f in task.fields if f"option_{f}" not in words] == []
    names = [f"tool_{tool}" for tool in TOOLS]
    names += [f"choice_{choice}" for choices in CHOICES.values() for choice in choices]
    assert [name for name in names if re.sub("[-:]", "_", name) not in words] == []


def test_a_worksheet_is_completed(page):
    book = sheetfit.open()
    book["A1:B7"] = [["x", "y"], *zip(DOSES, EFFECTS)]
    book["D2:D3"] = ["Slope", "Intercept"]
    drop(page, "Drop a workbook", ("exercise.xlsx", book.to_bytes()))
    open_tab(page, "Complete a sheet")
    click(page, "Fill in the blanks")
    assert "=SLOPE(" in page.inner_text("#result")
    completed = sheetfit.open(download(page, "Download the workbook")[1])
    assert completed["E2"] == pytest.approx(stats.linregress(DOSES, EFFECTS).slope)


def test_solver_finds_the_corner_where_two_constraints_meet(page):
    book = sheetfit.open()
    book["A1:A2"] = 0
    book.fill({"B1": "=3*A1+2*A2", "B2": "=A1+A2"})
    drop(page, "Drop a workbook", ("plan.xlsx", book.to_bytes()))
    open_tab(page, "Solver")
    page.get_by_label("Cell to maximise").fill("B1")
    page.get_by_label("Cells to change").fill("A1:A2")
    page.get_by_label("Constraints").fill("B2<=4\nA1<=2,5")
    click(page, "Solve")
    assert page.inner_text("[data-cell=B1]") == "10.5"
    assert sheetfit.open(download(page, "Download the workbook")[1])["A1:A2"] == [[2.5], [1.5]]


@pytest.mark.parametrize(
    "options",
    [
        "y=Effekt&x=Dose&curve=%3Da*x%5Eb&start=a%3D2%0Ab%3D1",
        "y=Effekt&other_x=%3DLN(Dose)&robust=yes&weights=%3D1/Dose",
        "y=Effekt&other_y=Nr&x=Dose",
        "y=Effekt&x=Dose&model=compare",
    ],
)
def test_other_models_run_with_the_forms_defaults(app, options):
    added = app.upload("workbooks/", {"doses.csv": f"Nr;Dose;Effekt\n{ROWS}".encode()})
    address, query = added.headers["Location"], f"?run=1&plots=yes&intercept=yes&{options}"
    assert 'id="result"' in app.text(address + query)
    assert len(sheetfit.open(app.request("GET", f"{address}/workbook{query}").body).sheets) > 1
