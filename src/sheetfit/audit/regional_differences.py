"""Differences that the regional settings of the computer that saved the file may explain."""

import re

import numpy as np

from sheetfit.data.detection.cell_kinds import texts_where
from sheetfit.engine.model import precedents
from sheetfit.engine.model.runs import Run
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.tree import Call, Constant, Node, walk
from sheetfit.values import VALUE, Boxed, Ints, Mask, identical, is_text

_SEPARATORS = r"[.,'\s]"
_NUMBER_OR_DATE = r"\W*\d[\d\s]*(?:[-.,/]\s*\d[\d\s]*)+\W*"
_FORMATTERS = {"TEXT", "DOLLAR", "FIXED"}
_NUMBER_READERS = {"VALUE", "NUMBERVALUE"}
# Any result of these may be local: the order of day and month, function names, a file's path.
_LOCAL = {"DATEVALUE", "TIMEVALUE", "FORMULATEXT", "CELL", "INFO"}


def is_regional(
    workbook: Workbook, run: Run, rows: Ints, columns: Ints, saved: Boxed, ours: Boxed
) -> Mask:
    """For some cells of a run: whether they read "1,5" or "2/3/2023", or write the like."""
    nodes = list(walk(run.formula.tree))
    called = {node.name for node in nodes if type(node) is Call}
    if called & _LOCAL:
        return np.ones(len(rows), bool)
    found = _reads_spelled_number(workbook, run, rows, columns) | any(
        map(_is_spelled_number, nodes)
    )
    found &= ~is_text(saved) & ~is_text(ours)
    if called & (_NUMBER_READERS | _FORMATTERS):  # one region reads what another cannot
        found |= identical(saved, VALUE) | identical(ours, VALUE)
    texts = np.flatnonzero(is_text(saved) & is_text(ours))
    if len(texts):
        formats = bool(called & _FORMATTERS)
        pairs = zip(*(workbook.texts.unbox_all(values[texts]) for values in (saved, ours)))
        found[texts] = [_are_alike(one, other, formats) for one, other in pairs]
    return found


def _is_spelled_number(node: Node) -> bool:
    """As in `"1,5"*2`, or the criterion `">1.5"`."""
    if type(node) is not Constant or not isinstance(node.value, str):
        return False
    return re.fullmatch(_NUMBER_OR_DATE, node.value) is not None


def _are_alike(one: str, other: str, is_formatted: bool) -> bool:
    """Format codes and month names are local too, so there only other digits count."""
    if not re.search(r"\d", one + other):
        return is_formatted
    if re.sub(_SEPARATORS, "", one) == re.sub(_SEPARATORS, "", other):
        return len(one) == len(other) or is_formatted
    return is_formatted and re.sub(r"\d+", "0", one) != re.sub(r"\d+", "0", other)


def _reads_spelled_number(workbook: Workbook, run: Run, rows: Ints, columns: Ints) -> Mask:
    """Text in a range is skipped, but a single cell's is converted."""
    found, spelled = np.zeros(len(rows), bool), re.compile(_NUMBER_OR_DATE).fullmatch
    for precedent in precedents.read(run, workbook.names).precedents:
        ref = precedent.at(*((run.rows, run.columns) if run.block else (rows, columns)))
        if np.all(ref.height * ref.width == 1):
            found |= texts_where(
                workbook, precedent.sheet.values.gather(ref.top, ref.left), spelled
            )
    return found
