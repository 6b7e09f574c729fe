"""The regression formulas in a workbook, and the ranges that they read."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sheetfit.engine.model.sheet import Run
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address, AddressSet
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.printer import to_file
from sheetfit.formula.regression_signatures import REGRESSION_SIGNATURES
from sheetfit.formula.shifting import shifted
from sheetfit.formula.tree import Call, Constant, Name, Node, Reference, TableReference, calls

_FALSE = (Constant(False), Call("FALSE", ()))


class RegressionCall(NamedTuple):
    """A call of SLOPE, LINEST, CORREL or a relative, and the cells that it stands in."""

    cells: Address
    function: str
    y: Address
    x: Address
    const: bool


def regression_calls(workbook: Workbook, excluded: AddressSet) -> Iterator[RegressionCall]:
    """The calls whose y and x are plain ranges. Windows that move as they are filled are not."""
    mentions = re.compile("|".join(REGRESSION_SIGNATURES), re.IGNORECASE).search
    for sheet in workbook.sheets:
        for run in sheet.runs:
            if not mentions(run.formula.text) or not run.owned().any():
                continue
            cells = Address(sheet.name, run.bounds)
            if not excluded.overlaps(cells):
                yield from _calls_in(workbook, run, cells)


def _calls_in(workbook: Workbook, run: Run, cells: Address) -> Iterator[RegressionCall]:
    try:
        tree = run.formula.tree
    except FormulaError:
        return
    for call in calls(tree):
        if signature := REGRESSION_SIGNATURES.get(call.name):
            arguments: dict[int | None, Node] = dict(enumerate(call.operands))
            y = _fixed_range(workbook, run, arguments.get(signature.y))
            x = _fixed_range(workbook, run, arguments.get(signature.x))
            if y and x:
                const = arguments.get(signature.const) not in _FALSE
                yield RegressionCall(cells, call.name, y, x, const)


def _fixed_range(workbook: Workbook, run: Run, argument: Node | None) -> Address | None:
    """The range that an argument names, if it is the same in all the cells of the run."""
    if isinstance(argument, Name | TableReference):
        text = to_file(argument)
    elif isinstance(argument, Reference) and not _moves(argument, run):
        rows, columns = run.bounds.top - run.formula.row, run.bounds.left - run.formula.column
        text = shifted(to_file(argument), rows, columns)
    else:
        return None
    try:
        sheet, area = workbook.names.locate(text, run.sheet)
    except SheetfitError:
        return None
    return Address(sheet.name, area) if area.size > 1 else None


def _moves(reference: Reference, run: Run) -> bool:
    """True if the reference lacks a $ in a direction that the run is filled in."""
    moves_down = run.bounds.height > 1 and not all(reference.fixed[::2])
    moves_across = run.bounds.width > 1 and not all(reference.fixed[1::2])
    return run.size > 1 and (moves_down or moves_across)
