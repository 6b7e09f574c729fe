"""Differences that the regional settings of the computer that saved the file may explain."""

import re

import numpy as np

from sheetfit.data.detection.cell_kinds import texts_where
from sheetfit.engine.model import precedents
from sheetfit.engine.model.runs import Run
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.tree import Constant, Node, calls, walk
from sheetfit.values import VALUE, Boxed, Ints, Mask, identical, is_text

_SEPARATORS = r"[.,'\s]"
_NUMBER_OR_DATE = re.compile(r"\W*\d[\d\s]*(?:[-.,/]\s*\d[\d\s]*)+\W*")
_FORMATTERS = {"TEXT", "DOLLAR", "FIXED"}
_NUMBER_READERS = {"VALUE", "NUMBERVALUE"}
# Any result of these may be local: the order of day and month, function names, a file's path.
_LOCAL = {"DATEVALUE", "TIMEVALUE", "FORMULATEXT", "CELL", "INFO"}


def is_regional(
    workbook: Workbook, run: Run, rows: Ints, columns: Ints, saved: Boxed, ours: Boxed
) -> Mask:
    """True for the cells of a run that read text such as "1,5" or "2/3/2023", or write it."""
    called = {call.name for call in calls(run.formula.tree)}
    if called & _LOCAL:
        return np.ones(len(rows), bool)
    found = _reads_number_as_text(workbook, run, rows, columns)
    found |= any(map(_is_number_as_text, walk(run.formula.tree)))
    found &= ~is_text(saved) & ~is_text(ours)
    if called & (_NUMBER_READERS | _FORMATTERS):  # one region reads what another cannot
        found |= identical(saved, VALUE) | identical(ours, VALUE)
    texts = np.flatnonzero(is_text(saved) & is_text(ours))
    if len(texts):
        is_formatted = bool(called & _FORMATTERS)
        pairs = zip(*(workbook.texts.unbox_all(values[texts]) for values in (saved, ours)))
        found[texts] = [_differ_by_region(one, other, is_formatted) for one, other in pairs]
    return found


def _is_number_as_text(node: Node) -> bool:
    """True for a number or date in quotes, as in `"1,5"*2` or the criterion `">1.5"`."""
    if type(node) is not Constant or not isinstance(node.value, str):
        return False
    return _NUMBER_OR_DATE.fullmatch(node.value) is not None


def _differ_by_region(one: str, other: str, is_formatted: bool) -> bool:
    """True if two texts differ only in their separators, or in what a number format adds.

    Format codes and month names are local too, so a formatted text counts as wrong only if it has
    the same pattern and other digits.
    """
    if not re.search(r"\d", one + other):
        return is_formatted
    if re.sub(_SEPARATORS, "", one) == re.sub(_SEPARATORS, "", other):
        return len(one) == len(other) or is_formatted
    return is_formatted and re.sub(r"\d+", "0", one) != re.sub(r"\d+", "0", other)


def _reads_number_as_text(workbook: Workbook, run: Run, rows: Ints, columns: Ints) -> Mask:
    """True for the cells that refer to one cell with such a text. Text in a range is skipped."""
    found = np.zeros(len(rows), bool)
    places = (run.rows, run.columns) if run.block else (rows, columns)
    for precedent in precedents.read(run, workbook.names).precedents:
        ref = precedent.at(*places)
        if np.all(ref.height * ref.width == 1):
            cells = precedent.sheet.values.gather(ref.top, ref.left)
            found |= texts_where(workbook, cells, _NUMBER_OR_DATE.fullmatch)
    return found
