"""Which cells of a report are still as we wrote them, and which the user has typed over.

A mark is "area/kind/digests": of a formula's outline, of each constant, or, for a long column of
constants, of the texts in it.
"""

from collections.abc import Iterator
from zlib import crc32

import numpy as np

from sheetfit.engine.model.runs import Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Area
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.tree import Call, Operation, walk
from sheetfit.reports.sheet.records import absolute, relative
from sheetfit.values import Boxed, Mask, Value, is_blank, is_number, is_text

_FORMULA, _CONSTANTS, _MANY = "f", "c", "m"
_IGNORED = ("()", ":", "TRUE", "FALSE")  # LibreOffice saves TRUE as TRUE()
_MOST_CONSTANTS, _DIGEST = 50, 4


def mark(workbook: Workbook, sheet: Sheet, area: Area, corner: Area) -> str:
    values = sheet.read(area).ravel()
    if run := sheet.run_at(area.top, area.left):
        kind, digests = _FORMULA, [_structure_digest(run)]
    elif area.size <= _MOST_CONSTANTS:
        kind, digests = _CONSTANTS, _digests(workbook, values)
    else:
        kind, digests = _MANY, sorted(set(_digests(workbook, values[is_text(values)])))
    return "/".join([relative(area, corner), kind, "".join(digests[:_MOST_CONSTANTS])])


def area_of(mark: str, corner: Area) -> Area:
    return absolute(mark.partition("/")[0], corner)


def untouched(workbook: Workbook, sheet: Sheet, mark: str, corner: Area) -> Mask:
    """Which of the marked cells hold what was written."""
    area, (kind, _, joined) = area_of(mark, corner), mark.partition("/")[2].partition("/")
    digests = [joined[at : at + _DIGEST] for at in range(0, len(joined), _DIGEST)]
    owners, values = sheet.owners.read(area), sheet.read(area)
    if kind == _FORMULA:
        return np.isin(
            owners, [run.id for run in sheet.runs_in(area) if _structure_digest(run) in digests]
        )
    same = ~is_text(values)
    if kind == _CONSTANTS and len(digests) == area.size:
        matches = [
            np.equal(_digests(workbook, near), digests)
            for near in _rounding_variants(values.ravel())
        ]
        same = np.any(matches, axis=0).reshape(values.shape)
    else:
        same[~same] = np.isin(_digests(workbook, values[~same]), digests)
        same |= len(digests) == _MOST_CONSTANTS  # too many texts to remember
    # LibreOffice saves a constant error as a formula.
    formulas = [run.id for run in sheet.runs_in(area) if not run.formula.text.startswith("#")]
    return same & ~np.isin(owners, formulas) & ~is_blank(values)


def stretches(area: Area, chosen: Mask) -> Iterator[Area]:
    """The chosen cells of an area, as few areas."""
    if chosen.all():
        yield area
        return
    for column, cells in enumerate(chosen.T, area.left):
        edges = np.flatnonzero(np.diff(cells, prepend=False, append=False)) + area.top
        for top, end in edges.reshape(-1, 2).tolist():
            yield Area(top, column, end - 1, column)


def _structure_digest(run: Run) -> str:
    """Its functions and operators, which stay the same when its references are moved."""
    try:
        nodes = [node for node in walk(run.formula.tree) if isinstance(node, Call | Operation)]
    except FormulaError:
        return ""
    return _digest(" ".join(node[0] for node in nodes if node[0] not in _IGNORED))


def _rounding_variants(values: Boxed) -> Iterator[Boxed]:
    """The values, and them a step off in the 15th digit, which LibreOffice may round otherwise."""
    yield values
    numbers = is_number(values) & (values != 0)
    step = 10.0 ** (np.floor(np.log10(np.abs(values[numbers]))) - 14)
    for sign in (-1, 1):
        near = values.copy()
        near[numbers] += sign * step
        yield near


def _digests(workbook: Workbook, values: Boxed) -> list[str]:
    return list(map(_digest, workbook.texts.unbox_all(values)))


def _digest(value: Value) -> str:
    text = f"{value:.15g}" if isinstance(value, float) else str(value)  # as LibreOffice saves it
    return f"{crc32(text.encode(errors='replace')):08x}"[:_DIGEST]
