"""The regression formulas in a workbook, and the ranges that they read."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sheetfit.engine.model.runs import Run
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Address
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.printer import to_file
from sheetfit.formula.shifting import shifted
from sheetfit.formula.tree import Call, Constant, Name, Node, Reference, TableReference, walk


class Signature(NamedTuple):
    y: int  # the place of this argument; x follows it
    const: int | None = None  # only those that refuse text have this argument
    tells_y: bool = True  # the others give the same if y and x are swapped


_SYMMETRIC = ("CORREL", "PEARSON", "RSQ", "COVAR", "COVARIANCE.P", "COVARIANCE.S")
SIGNATURES = {
    **dict.fromkeys(("SLOPE", "INTERCEPT", "STEYX"), Signature(0)),
    **dict.fromkeys(("FORECAST", "FORECAST.LINEAR"), Signature(1)),
    **dict.fromkeys(("LINEST", "LOGEST"), Signature(0, const=2)),
    **dict.fromkeys(("TREND", "GROWTH"), Signature(0, const=3)),
    **dict.fromkeys(_SYMMETRIC, Signature(0, tells_y=False)),
}


class Regression(NamedTuple):
    cells: Address
    function: str
    y: Address
    x: Address
    const: bool


def regressions_in(workbook: Workbook, avoid: Sequence[Address] = ()) -> list[Regression]:
    """Calls whose y and x are plain ranges. Windows that move as they are filled do not count."""
    mentions = re.compile("|".join(SIGNATURES), re.IGNORECASE).search
    runs = (run for sheet in workbook.sheets for run in sheet.runs if mentions(run.formula.text))
    return [
        found
        for run in runs
        if not any(a.sheet == run.sheet.name and a.area.overlap(run.bounds) for a in avoid)
        for found in _calls(workbook, run)
    ]


def _calls(workbook: Workbook, run: Run) -> Iterator[Regression]:
    try:
        nodes = list(walk(run.formula.tree)) if run.owned().any() else []
    except FormulaError:
        return
    for node in nodes:
        if type(node) is Call and (signature := SIGNATURES.get(node.name)):
            arguments = dict(enumerate(node.operands))
            y, x = (_range(workbook, run, arguments.get(signature.y + step)) for step in (0, 1))
            if y and x:
                cells = Address(run.sheet.name, run.bounds)
                yield Regression(
                    cells, node.name, y, x, _is_true(arguments.get(signature.const or -1))
                )


def _is_true(node: Node | None) -> bool:
    return node not in (Constant(False), Call("FALSE", ()))


def _range(workbook: Workbook, run: Run, node: Node | None) -> Address | None:
    if type(node) is Reference:
        down, across = (run.bounds.height > 1, run.bounds.width > 1) if run.size > 1 else (0, 0)
        if (down and not all(node.fixed[::2])) or (across and not all(node.fixed[1::2])):
            return None
        rows, columns = run.bounds.top - run.formula.row, run.bounds.left - run.formula.column
        text = shifted(to_file(node), rows, columns)
    elif type(node) in (Name, TableReference) and node is not None:
        text = to_file(node)
    else:
        return None
    try:
        sheet, area = workbook.names.locate(text, run.sheet)
    except SheetfitError:
        return None
    return Address(sheet.name, area) if area.size > 1 else None
