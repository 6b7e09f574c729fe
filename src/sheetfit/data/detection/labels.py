"""Labels: a cell's text as a name, and the forms in which two names are compared."""

import re
import unicodedata

from sheetfit.engine.workbook import Workbook
from sheetfit.formula.user_input.patterns import LOOKALIKES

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
