"""Number formats for the values that are written, with columns wide enough to show dates."""

import re
from typing import Literal, TypeAlias

import numpy as np

from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.values import Mask
from sheetfit.xlsx.formatting.styles import Style, apply_style, is_date_format, set_widths
from sheetfit.xlsx.loaded_file import LoadedFile

TimeKind: TypeAlias = Literal["date", "time"]

_WIDEST, _LONGEST_FORMAT, _MOST_SECTIONS = 255, 255, 4  # Excel's limits
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^]]*\]')
_MARGIN = 1  # a character, for the padding of a cell
# The longest text of each part of a date. Excel shows "yy" in its own short date as four digits.
_LONGEST = {"mmmm": "September", "dddd": "Wednesday", "yy": "2000", "am/pm": "PM"}
_PART = re.compile(r"(?i)am/pm|([ymdhs])\1*")
_DIRECTIVES = re.compile(r'\[(?![hms]+\])[^]]*\]|["\\]')


def show_as(
    document: LoadedFile, sheet: Sheet, area: Area, code: str, where: Mask | None = None
) -> None:
    """Give cells, or those in `where`, the format that their values need, unless theirs will do.

    Any format but General will do for a number, and only a date's format for a date.
    """
    stylesheet, is_date = document.stylesheet, is_date_format(code)
    styles = document.styles_in(sheet, area)
    chosen = np.broadcast_to(True if where is None else where, styles.shape)
    held = {style: stylesheet.number_format(style) for style in np.unique(styles[chosen]).tolist()}
    unfit = [
        s for s, own in held.items() if own == "General" or (is_date and not is_date_format(own))
    ]
    if unfit:
        apply_style(
            document, sheet, area, Style(number_format=code), chosen & np.isin(styles, unfit)
        )
    for shown in {code if style in unfit else own for style, own in held.items()}:
        fit_dates(document, sheet, area, shown)


def set_format(document: LoadedFile, sheet: Sheet, area: Area, code: str) -> None:
    """Give cells a number format. Whole columns and rows get it as far as they hold values."""
    _check_format(code)
    area = document.workbook.occupied(sheet, area)
    document.workbook.read(sheet, area)  # it refuses a range past the limits
    apply_style(document, sheet, area, Style(number_format=code))
    fit_dates(document, sheet, area, code)


def set_width(document: LoadedFile, sheet: Sheet, area: Area, width: float) -> None:
    """Set the width of an area's columns, in characters."""
    if not 0 <= width <= _WIDEST:
        raise SheetfitError("template.bad_width", width=width, most=_WIDEST)
    widths = dict.fromkeys(range(area.left, area.right + 1), width)
    set_widths(document, sheet, widths, only_wider=False)


def time_kind(code: str) -> TimeKind | None:
    """Whether a number format shows a date, or only a time; None if it shows neither."""
    if not is_date_format(code):
        return None
    letters = set(_LITERALS.sub("", code).lower())
    return "date" if letters & {"d", "y"} or not letters & {"h", "s"} else "time"


def _check_format(code: str) -> None:
    """Refuse a format for which Excel would repair the file."""
    bare = re.sub(r'"[^"]*"|[\\_*].|\[[^][]+\]', "", code)
    is_whole = not {*bare} & {*'"[]\\'} and bare.count(";") < _MOST_SECTIONS
    if not (0 < len(code) <= _LONGEST_FORMAT and is_whole and code.isprintable()):
        raise SheetfitError("template.bad_format", code=code)


def fit_dates(document: LoadedFile, sheet: Sheet, area: Area, code: str) -> None:
    """Widen the area's columns if they would show dates in this format as ###."""
    if not is_date_format(code):
        return
    pattern = _DIRECTIVES.sub("", code).partition(";")[0]
    longest = _PART.sub(lambda part: _LONGEST.get(part[0].lower(), part[0].ljust(2)), pattern)
    width = len(longest) + sum(not letter.isascii() for letter in longest)  # 年 is twice as wide
    columns = range(area.left, area.right + 1)
    set_widths(document, sheet, dict.fromkeys(columns, width + _MARGIN))
