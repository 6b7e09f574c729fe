"""Makes the example workbooks: `python workbooks/make.py`.

They follow a Norwegian school text on linear regression. It prints the results for the used cars
but not their data, so those eight points were reconstructed to give all of its figures.
"""

from pathlib import Path

import sheetfit
from sheetfit.formula.address import Area
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.formatting.styles import Style, apply_style, set_widths

HERE = Path(__file__).parent
SLOPE = "=STIGNINGSTALL(B2:B9;A2:A9)"
INTERCEPT = "=SKJÆRINGSPUNKT(B2:B9;A2:A9)"
SHOPS = {"Ansatte": (2, 4, 6, 8, 10, 12, 14, 16), "Omsetning": (3, 5, 4, 7, 6, 9, 8, 10)}


def make(name, columns, answers, remark):
    """`answers` are a label, a formula as typed in Norwegian Excel, and the printed figure."""
    document = Document.new("Ark1")
    sheet = document.active_sheet
    set_widths(document, sheet, {1: 14, 2: 14, 4: 26, 5: 14, 6: 14})
    apply_style(document, sheet, Area.parse("A1:F1"), Style(bold=True, align="right"))
    apply_style(document, sheet, Area.parse("E2:F4"), Style(number_format="0.0000"))

    book = sheetfit.Book(document, locale="nb")
    book["A1"] = [list(columns), *zip(*columns.values())]
    book["E1:F1"] = ["sheetfit", "I læreboka"]
    for row, (label, formula, printed) in enumerate(answers, 2):
        book.fill({f"D{row}": label, f"E{row}": formula, f"F{row}": printed})
    book["H1"] = [remark]
    book.save(HERE / name)


def make_worksheet():
    """The shops as a pupil gets them: the data and the labels, and no formulas."""
    document = Document.new("Oppgave")
    sheet = document.active_sheet
    set_widths(document, sheet, {1: 14, 2: 12, 3: 15, 4: 9, 5: 9, 6: 9, 7: 10, 8: 3, 9: 26, 10: 9})
    styles = {
        "A1": Style(bold=True, size=14),
        "A3:G3": Style(bold=True, bottom="thin"),
        "B3:G3": Style(align="right"),
        "A12:G12": Style(top="thin"),
        "I3": Style(bold=True, bottom="thin"),
        "J3": Style(bottom="thin"),
        **dict.fromkeys(("D4:G12", "B12:C13", "J4:J10"), Style(fill="FFF8DC")),
        "F4:G12": Style(number_format="0.00"),
        "J4:J9": Style(number_format="0.000"),
    }
    for cells, style in styles.items():
        apply_style(document, sheet, Area.parse(cells), style)

    book = sheetfit.Book(document, locale="nb")
    book["A1"] = ["Ansatte og omsetning i åtte butikker"]
    book["A3:G3"] = ["Butikk", "Ansatte (x)", "Omsetning (y)", "x·y", "x²", "ŷ", "Residual"]
    book["A4"] = list(zip("ABCDEFGH", *SHOPS.values()))
    book["A12"] = ["Sum", "Gjennomsnitt"]
    book["I3"] = [
        "Regresjonslinja y = ax + b",
        "a",
        "b",
        "Korrelasjon",
        "Forklaringsgrad R²",
        "Standardfeil",
        "Omsetning med 11 ansatte",
        "Antall observasjoner",
    ]
    book.save(HERE / "arbeidsark.xlsx")


make_worksheet()
make(
    "bruktbiler.xlsx",
    {"Kjørelengde": (2, 4, 5, 7, 9, 11, 13, 15), "Pris": (290, 248, 230, 215, 183, 165, 111, 100)},
    [
        ("Stigningstall", SLOPE, -14.3608),
        ("Skjæringspunkt", INTERCEPT, 311.2268),
        ("Korrelasjon", "=KORRELASJON(A2:A9;B2:B9)", -0.9912),
    ],
    "Kjørelengde i 10 000 km, pris i 1000 kr. Punktene er rekonstruert fra lærebokas resultater.",
)
make(
    "butikker.xlsx",
    SHOPS,
    [
        ("Stigningstall", SLOPE, 13 / 28),
        ("Skjæringspunkt", INTERCEPT, 65 / 28),
        ("Omsetning med 11 ansatte", "=E3+E2*11", 7.4286),
    ],
    "Omsetning i millioner kroner.",
)
