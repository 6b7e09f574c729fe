"""Makes the app's example class in each language: the grading example, and two more students."""

import tempfile
import zipfile
from pathlib import Path

from make import CARS, CLASS, QUESTION, SOLUTION, make

EXAMPLE = Path(__file__).parents[2] / "src/sheetfit/app/example"
LANGUAGES = ("en", "zh-TW")
WORDS = {
    "Elev": ("Student", "學生"),
    "Ark1": ("Sheet1", "工作表1"),
    "Biler": ("Cars", "二手車"),
    "Kjørelengde": ("Mileage", "里程"),
    "Pris": ("Price", "價格"),
    "Residual": ("Residual", "殘差"),
    "Stigningstall": ("Slope", "斜率"),
    "Konstantledd": ("Intercept", "截距"),
    "Korrelasjon": ("Correlation", "相關係數"),
    "Forklaringsgrad": ("R squared", "判定係數"),
    "Ny kjørelengde": ("New mileage", "新的里程"),
    "Anslått pris": ("Estimated price", "預估價格"),
    QUESTION: ("What does the slope mean?", "斜率代表什麼意思？"),
    SOLUTION[QUESTION]: (
        "The price falls by about 14,400 for each 10,000 km that the car has run.",
        "車子每多跑 10,000 公里，價格約下降 14,400 元。",
    ),
    "Bilen taper ca. 14 000 kr i verdi per 10 000 km.": (
        "A car loses some 14,000 in value per 10,000 km.",
        "每跑一萬公里，車價大約少一萬四千元。",
    ),
    "Hvor bratt linja er.": ("How steep the line is.", "就是這條線有多陡。"),
    "sterk og negativ": ("strong and negative", "高度負相關"),
    "Jo lenger bilen har kjørt, jo billigere blir den, sånn omtrent.": (
        "The further a car has run, the cheaper it gets, more or less.",
        "車子跑得越遠就越便宜，大致上是這樣。",
    ),
}
COPIED = {
    "answers": {
        "Stigningstall": "=(B9-B2)/(A9-A2)",
        "Konstantledd": "=B2+14.6*2",
        "Korrelasjon": "sterk og negativ",
        "Forklaringsgrad": "=RSQ(B2:B9,A2:A9)*100",
        QUESTION: "Jo lenger bilen har kjørt, jo billigere blir den, sånn omtrent.",
    }
}


def make_class(language):
    def translate(text):
        is_translated = text in WORDS and language in LANGUAGES
        return WORDS[text][LANGUAGES.index(language)] if is_translated else text

    folder = EXAMPLE / language
    folder.mkdir(parents=True, exist_ok=True)
    make(folder / "key.xlsx", SOLUTION, translate=translate)
    with tempfile.TemporaryDirectory() as drafts, zipfile.ZipFile(folder / "class.zip", "w") as zip:
        for number, habits in enumerate([*CLASS.values(), COPIED, COPIED | {"moved": 2}], 1):
            path = Path(drafts, f"{translate('Elev')} {number:02}.xlsx")
            make(path, **habits, translate=translate)
            zip.write(path, path.name, zipfile.ZIP_DEFLATED)
    rows = [[translate("Kjørelengde"), translate("Pris")], *CARS]
    (folder / "cars.csv").write_text("".join(f"{x},{y}\n" for x, y in rows), "utf-8")


if __name__ == "__main__":
    for code in ("nb", *LANGUAGES):
        make_class(code)
