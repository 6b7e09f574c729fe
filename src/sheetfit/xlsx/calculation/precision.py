"""The setting "precision as displayed": a cell holds only the digits that its format shows."""

import re

import numpy as np

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.functions.caller import Place
from sheetfit.functions.families.rounding import round_
from sheetfit.functions.references import highest, lowest
from sheetfit.functions.signals import Unsupported
from sheetfit.values import Boxed, Floats, is_number
from sheetfit.xlsx.loaded_file import LoadedFile
from sheetfit.xlsx.parts.stylesheet import is_date_format

_LITERAL = r'"[^"]*"|[\\_*].|\[[^]]*\]'


def round_as_displayed(
    document: LoadedFile, sheet: Sheet, rows: Place, columns: Place, values: Boxed
) -> Boxed:
    """Values rounded as their cells' formats show them. The three arrays broadcast together."""
    area = Area(lowest(rows), lowest(columns), highest(rows), highest(columns))
    styles = document.styles_in(sheet, area)[rows - area.top, columns - area.left]
    styles, rounded = np.broadcast_arrays(styles, values)
    rounded = rounded.copy()
    for style in np.unique(styles).tolist():
        code = document.stylesheet.number_format(style)
        chosen = (styles == style) & is_number(rounded) & (rounded != 0)
        if chosen.any() and not is_date_format(code):
            rounded[chosen] = _round_to_format(rounded[chosen], code)
    return rounded


def _round_to_format(numbers: Floats, code: str) -> Floats:
    sections = re.sub(_LITERAL, "", code).split(";")
    if re.search(r"\[[<>=]", code) or re.search("[0#?]/", sections[0]):
        raise Unsupported("xlsx.precision_format", format=code)
    for_negative = sections[1] if len(sections) > 1 else sections[0]
    with np.errstate(all="ignore"):
        return np.where(
            numbers < 0,
            _round_to_section(numbers, for_negative),
            _round_to_section(numbers, sections[0]),
        )


def _round_to_section(numbers: Floats, section: str) -> Floats:
    """Numbers rounded to the digits of one section of a number format."""
    mantissa, is_scientific, _ = section.upper().replace("E-", "E+").partition("E+")
    if not re.search("[0#?]", mantissa):
        return numbers
    whole, _, fraction = (re.sub("[^0#?.]", "", mantissa)).partition(".")
    if is_scientific:
        step = max(len(whole), 1)
        return round_(numbers, len(fraction) - np.log10(abs(numbers)) // step * step)
    # A comma after the last digit divides by 1,000.
    dividers = "".join(re.findall(r"(?<=[0#?]),++(?![0#?])", mantissa))
    return round_(numbers, len(fraction) + 2 * mantissa.count("%") - 3 * len(dividers))
