"""Labels: a cell's text as a name, comparing names, and the words that announce totals."""

import re
import unicodedata
from enum import IntEnum
from weakref import WeakKeyDictionary

import numpy as np

from sheetfit.engine.workbook import Workbook
from sheetfit.formula.user_input.patterns import LOOKALIKES
from sheetfit.values import Boxed, Ints, Texts, is_text, payload

YEARS = range(1900, 2101)  # numbers that may be headers
_UNIT = r"(?s)(.+?)\s*[(\[（]([^()\[\]（）]+)[)\]）]"
_FUNCTIONS = ("ln", "log", "log10", "lg", "exp", "sqrt", "sin", "cos", "abs")


def cell_label(workbook: Workbook, cell: float) -> str:
    """A boxed value as a name: on one line, with no stray spaces."""
    value = workbook.texts.unbox(cell)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else " ".join(str(value).split())


def normalise_label(text: str) -> str:
    """The label in a form that ignores case, spacing and how its letters are encoded."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(LOOKALIKES).casefold().split())


def label_letters(text: str) -> str:
    """The normalised label without spaces and punctuation, so that `R^2:` equals `r²`."""
    return re.sub(r"[\s:=^_.,;!?()\[\]'\"。]+", "", normalise_label(text))


def name_and_unit(header: str) -> tuple[str, str]:
    """A header split into its name and its unit: `Pris (kr)` has a unit, and `ln(Pris)` none."""
    match = re.fullmatch(_UNIT, header)
    if match is None or match[1].lower() in _FUNCTIONS or len(header) == len("f(x)"):
        return header, ""
    return match[1], match[2].strip()


class LabelKind(IntEnum):
    """The kind of a row's label: whether it names a total, a mean or another statistic."""

    NOTHING = 0
    TOTAL = 1  # no firm, person or category is called this
    SUM = 2  # probably a total, but "Total" is also a firm
    MEAN = 3
    STATISTIC = 4


_WORDS = re.compile(  # a group for each kind, in their order
    r"(?is)\W*(?:"
    r"((?:sums?|totals|totalsum|sub-?total|grand total|delsum|i alt|til sammen|insgesamt|итого)\b"
    r"|st\w*\W*(?:dev|avv)|[合總总小][計计]|[總总]和|加總|標準差|标准差)"
    r"|((?:tota(?:l|lt|al|le)|summ?[ae]|somm?[ae]|samlet|gesamt|всего|сумма|σ)\b|∑"
    r"|.*+(?:(?<=\stotal)|(?<=\stotalt)|(?<=\ssum)|(?<=\si alt)|(?<=[合總总小][計计])))"
    r"|((?:average|avg|mean|(?:gjennom)?snitt|gennemsnit|middel(?:verdi)?|medel(?:värde)?"
    r"|mittelwert|durchschnitt|moyenne|promedio|média|gemiddelde|среднее)\b|平均)"
    r"|((?:(?:min|max|maks)(?:imum)?|lowest|highest|lavest|høyest|median|count|antall|n|sd|var"
    r"|vari[aâ]n\w+)\b|最[大小]|中位數|變異數))"
)
_NOT_CACHED = -1
# The kind of each text in a pool, since every column of a table asks about the same labels.
_CACHE: WeakKeyDictionary[Texts, Ints] = WeakKeyDictionary()


def label_kinds(texts: Texts, cells: Boxed) -> np.ndarray:
    """The `LabelKind` of each cell."""
    kinds, has_text = np.zeros(cells.shape, np.int8), is_text(cells)
    if not has_text.any():
        return kinds
    known = _CACHE.get(texts, np.zeros(0, np.int64))
    if added := len(texts.strings) - len(known):
        known = _CACHE[texts] = np.append(known, np.full(added, _NOT_CACHED))
    places = payload(cells[has_text])
    new = np.unique(places[known[places] == _NOT_CACHED])
    matches = (_WORDS.match(texts.strings[place].rstrip(" :：")) for place in new.tolist())
    known[new] = np.array([match.lastindex if match else LabelKind.NOTHING for match in matches])
    kinds[has_text] = known[places]
    return kinds
