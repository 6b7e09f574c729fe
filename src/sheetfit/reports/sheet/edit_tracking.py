"""Edit tracking: telling a report's cells as we wrote them from those the user typed over.

A mark is "area/kind/digests": of a formula's structure, of each constant, or, for a long column of
constants, of the texts in it.
"""

from collections.abc import Iterator
from zlib import crc32

import numpy as np

from sheetfit.engine.model.sheet import Run, Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Area, areas_of
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.tree import Call, Operation, walk
from sheetfit.reports.sheet.records import absolute, relative
from sheetfit.values import Boxed, Mask, Value, is_blank, is_number, is_text

_FORMULA, _CONSTANTS, _MANY = "f", "c", "m"
_IGNORED = ("()", ":", "TRUE", "FALSE")  # LibreOffice saves TRUE as TRUE()
_MOST_CONSTANTS, _DIGEST_LENGTH = 50, 4  # small, since marks are stored in the workbook


def mark(workbook: Workbook, sheet: Sheet, area: Area, corner: Area) -> str:
    """The mark that records what an area holds now."""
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
    """A mask of the marked cells that still hold what was written."""
    area, (_, kind, joined) = area_of(mark, corner), mark.split("/")
    digests = [joined[i : i + _DIGEST_LENGTH] for i in range(0, len(joined), _DIGEST_LENGTH)]
    run_ids, values = sheet.run_ids(area), sheet.read(area)
    if kind == _FORMULA:
        ours = [run.id for run in sheet.runs_in(area) if _structure_digest(run) in digests]
        return np.isin(run_ids, ours)
    if kind == _CONSTANTS and len(digests) == area.size:
        variants = _rounding_variants(values.ravel())
        matches = [np.equal(_digests(workbook, variant), digests) for variant in variants]
        same = np.any(matches, axis=0).reshape(values.shape)
    else:
        texts = is_text(values)
        same = np.ones(values.shape, bool)
        if len(digests) != _MOST_CONSTANTS:  # else there were too many texts to remember
            same[texts] = np.isin(_digests(workbook, values[texts]), digests)
    # LibreOffice saves a constant error as a formula.
    formulas = [run.id for run in sheet.runs_in(area) if not run.formula.text.startswith("#")]
    return same & ~np.isin(run_ids, formulas) & ~is_blank(values)


def masked_areas(area: Area, mask: Mask) -> list[Area]:
    """The cells of an area where the mask is True: the whole area, or pieces of its columns."""
    return [area] if mask.all() else areas_of(mask, area)


def _structure_digest(run: Run) -> str:
    """A digest of a formula's functions and operators, which moving its cells leaves alone."""
    try:
        nodes = [node for node in walk(run.formula.tree) if isinstance(node, Call | Operation)]
    except FormulaError:
        return ""
    return _digest(" ".join(node[0] for node in nodes if node[0] not in _IGNORED))


def _rounding_variants(values: Boxed) -> Iterator[Boxed]:
    """The values, then one step down and up in the 15th digit, as LibreOffice may save them."""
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
    return f"{crc32(text.encode(errors='replace')):08x}"[:_DIGEST_LENGTH]
