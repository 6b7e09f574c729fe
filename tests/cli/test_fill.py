import re
import shutil
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from tests.commands import sheetfit
from tests.libreoffice import resave
from tests.xlsx.packages import SHEET, parts, with_rows, zipped

pytestmark = pytest.mark.usefixtures("folder")

EXCEL = {"STIGNINGSTALL": -14.3608, "SKJÆRINGSPUNKT": 311.2268, "KORRELASJON": -0.9912}
REGRESSION = {f"K{row}": f"={name}(B2:B9;A2:A9)" for row, name in enumerate(EXCEL, 1)}


def fill(entries, book="cars.xlsx"):
    settings = [word for entry in entries.items() for word in ("--set", *entry)]
    return sheetfit("fill", book, *settings, "-o", "out.xlsx")


def saved(cells, path="out.xlsx"):
    sheet = openpyxl.load_workbook(path, data_only=True).active
    return [cell.value for row in sheet[cells] for cell in row]


def test_formulas_are_saved_in_english_with_their_results():
    assert fill(REGRESSION) == (0, "", "")
    assert saved("K1:K3") == pytest.approx(list(EXCEL.values()), abs=5e-5)
    assert openpyxl.load_workbook("out.xlsx").active["K1"].value == "=SLOPE(B2:B9,A2:A9)"


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_calculates_the_same(folder):
    fill(REGRESSION | {"K4": "=RETTLINJE(B2:B9;A2:A9)"})
    contents = parts(Path("out.xlsx").read_bytes())
    contents[SHEET], count = re.subn(
        rb'(<c r="[KL]\d"[^v]*?(?:</f>|>))<v>[^<]*</v>', rb"\1", contents[SHEET]
    )
    Path("bare.xlsx").write_bytes(zipped(contents))
    assert (count, saved("K1:L4", "bare.xlsx")) == (5, [None] * 8)
    resave(["bare.xlsx"], folder / "office")
    for cells in ("K1:K4", "L4:L4"):
        assert saved(cells, "office/bare.xlsx") == pytest.approx(saved(cells), rel=1e-12)


def test_a_range_is_filled_and_constants_follow_the_formulas_language():
    assert fill({"K1": "12,5", "K2:K3": "=AVRUND(A2+$K$1;1)", "K4": "-5"}).code == 0
    assert saved("K1:K4") == [12.5, 14.5, 16.5, -5]


def test_dates_percentages_text_and_clearing():
    fill({"K1": "2024-05-17", "K2": "5%", "K3": "'=1+1", "A2": ""})
    assert saved("K1:K3") + saved("A2:A2") == [datetime(2024, 5, 17), 0.05, "=1+1", None]


def test_a_formula_spills_and_a_blocked_one_says_so():
    assert fill({"K1": "=A2:A3*{1,10}", "M1": "=SUM(K1#)", "N1": "=A2:A3", "N2": "1"}).code == 0
    assert saved("K1:M2") == [2, 20, 66, 4, 40, None]
    assert sheetfit("eval", "=N1", "out.xlsx").out == "#SPILL!\n"


@pytest.fixture
def with_add_in():
    Path("add-in.xlsx").write_bytes(
        with_rows(
            '<row r="1"><c r="A1"><v>2</v></c><c r="B1"><f>_xll.RISK(A1)</f><v>7</v></c>'
            '<c r="C1"><f>B1+1</f><v>8</v></c><c r="D1"><f>A1*2</f><v>4</v></c></row>'
        )
    )
    return "add-in.xlsx"


def asks_excel_to_calculate():
    return b'fullCalcOnLoad="1"' in parts(Path("out.xlsx").read_bytes())["xl/workbook.xml"]


def test_a_result_that_we_cannot_calculate_is_kept_while_its_inputs_are(with_add_in):
    for outcome in (
        lambda: fill({"E1": "=C1*2", "A1": "2"}, with_add_in),
        lambda: sheetfit("recalc", with_add_in, "-o", "out.xlsx"),
    ):
        code, _, err = outcome()
        assert (code, saved("A1:D1")) == (1, [2, 7, 8, 4])
        assert re.fullmatch(r"Data!B1 .*RISK.*kept\n", err)


def test_it_and_its_dependants_lose_their_results_when_an_input_changes(with_add_in):
    code, _, err = fill({"A1": "3"}, with_add_in)
    assert (code, saved("A1:D1")) == (1, [3, None, None, 6])
    assert re.findall(r"Data!\w+", err) == ["Data!B1", "Data!C1"]
    assert asks_excel_to_calculate()


def test_the_report_stays_short_however_many_cells_there_are():
    code, _, err = fill({"K1:K2000": "=IF(ISODD(ROW()),FORECAST.ETS(1,A1,B1),0)"})
    assert (code, err.count("\n")) == (1, 1)
    assert re.match(r"Ark1!K1 .*Ark1!K3, .* and 959 more cells", err)
