"""Makes the grading example: a key, and a synthetic class that no real student wrote."""

import re
from pathlib import Path

from openpyxl import Workbook
from openpyxl.chart import Reference, ScatterChart, Series
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.chart.trendline import Trendline
from openpyxl.styles import Font

import sheetfit

HERE = Path(__file__).parent
CARS = list(zip((2, 4, 5, 7, 9, 11, 13, 15), (290, 248, 230, 215, 183, 165, 111, 100)))
OWN_CARS = list(zip((1, 3, 4, 6, 8, 9, 12, 14), (340, 301, 296, 255, 221, 219, 160, 131)))
QUESTION = "Hva betyr stigningstallet?"
SOLUTION = {
    "Stigningstall": "=SLOPE(B2:B9,A2:A9)",
    "Konstantledd": "=INTERCEPT(B2:B9,A2:A9)",
    "Korrelasjon": "=CORREL(A2:A9,B2:B9)",
    "Forklaringsgrad": "=RSQ(B2:B9,A2:A9)",
    "Ny kjørelengde": 10,
    "Anslått pris": "=F2*F6+F3",
    QUESTION: "Prisen faller med om lag 14 400 kr for hver 10 000 km bilen har kjørt.",
}
CLASS = {
    "student-01": {"answers": {QUESTION: "Bilen taper ca. 14 000 kr i verdi per 10 000 km."}},
    "student-02": {
        "answers": {
            "Stigningstall": "=SLOPE(A2:A9,B2:B9)",
            "Konstantledd": "=INTERCEPT(A2:A9,B2:B9)",
        },
        "swaps_axes": True,
    },
    "student-03": {"answers": {"Stigningstall": -14.36, "Forklaringsgrad": "=CORREL(A2:A9,B2:B9)"}},
    "student-04": {
        "residual": "=B{row}-(F{row}*A{row}+$F$3)",
        "answers": {"Korrelasjon": "=SQRT(F5)"},
    },
    "student-05": {
        "answers": {
            "Stigningstall": "=F4*STDEV(B2:B9)/STDEV(A2:A9)",
            "Konstantledd": "=INDEX(LINEST(B2:B9,A2:A9),2)",
            "Anslått pris": "=-14.361*10+311.23",
            QUESTION: "Hvor bratt linja er.",
        },
    },
    "student-06": {"cars": OWN_CARS, "answers": {"Korrelasjon": "=CORREL(A2:A8,B2:B8)"}},
    "student-07": {"answers": {"Korrelasjon": "sterk og negativ", "Forklaringsgrad": None}},
    "student-08": {"moved": 3, "answers": {"Anslått pris": "=FORECAST(F6,B2:B9,A2:A9)"}},
}


def make(
    path,
    answers,
    cars=CARS,
    residual="=B{row}-($F$2*A{row}+$F$3)",
    swaps_axes=False,
    moved=0,
    translate=lambda text: text,
):
    workbook = Workbook()
    sheet = workbook.active
    sheet.title = translate("Biler" if moved else "Ark1")
    sheet.append([translate(header) for header in ("Kjørelengde", "Pris", "Residual")])
    for row, car in enumerate(cars, 2):
        sheet.append([*car, residual.format(row=row)])
    for row, (label, answer) in enumerate((SOLUTION | {QUESTION: None} | answers).items(), 2):
        sheet.cell(row, 5, translate(label))
        sheet.cell(row, 6, translate(answer))
    for cell in (*sheet[1], *sheet["E"]):
        cell.font = Font(name="Calibri", size=11, bold=True)
    for column, width in {"A": 13, "C": 11, "E": 27, "F": 13}.items():
        sheet.column_dimensions[column].width = width
    if moved:
        sheet.move_range("E2:F8", rows=moved)
        for cell in (*sheet["C"], *sheet["F"]):
            if isinstance(cell.value, str):
                cell.value = re.sub(
                    r"(F\$?)(\d)", lambda m: f"{m[1]}{int(m[2]) + moved}", cell.value
                )
    sheet.add_chart(_chart(sheet, swaps_axes), "A14")
    book = sheetfit.open(workbook)
    book.recalc()
    book.save(path)


def _chart(sheet, swaps_axes):
    x, y = (Reference(sheet, column, 2, column, 9) for column in ((2, 1) if swaps_axes else (1, 2)))
    series = Series(y, x)
    series.marker.symbol, series.graphicalProperties.line.noFill = "circle", True
    series.marker.graphicalProperties = GraphicalProperties(solidFill="1F77B4")
    series.trendline = Trendline(trendlineType="linear", dispEq=True, dispRSqr=False)
    chart = ScatterChart(scatterStyle="lineMarker")
    chart.series.append(series)
    chart.legend, chart.varyColors = None, False
    chart.x_axis.delete = chart.y_axis.delete = False
    return chart


if __name__ == "__main__":
    (HERE / "handed-in").mkdir(exist_ok=True)
    make(HERE / "key.xlsx", SOLUTION)
    for name, habits in CLASS.items():
        make(HERE / "handed-in" / f"{name}.xlsx", **habits)
