"""Keeping a table part's calculated columns and totals row the same as its cells."""

from collections import Counter

import numpy as np

from sheetfit.engine.model.names import Table
from sheetfit.engine.model.runs import Mode
from sheetfit.engine.workbook import Workbook
from sheetfit.formula.address import Area
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.tree import Call, Constant, Node, TableReference
from sheetfit.xlsx import markup
from sheetfit.xlsx.markup import Element
from sheetfit.xlsx.package import Package
from sheetfit.xlsx.tables.parts import attribute_text

# SUBTOTAL's first argument, for the functions that a totals row offers.
_TOTALS_FUNCTIONS = {
    101: "average",
    102: "countNums",
    103: "count",
    104: "max",
    105: "min",
    107: "stdDev",
    109: "sum",
    110: "var",
}
_CALCULATED, _TOTALS = "calculatedColumnFormula", "totalsRowFormula"


def describe_columns(package: Package, part: str, workbook: Workbook, table: Table) -> None:
    """Update each `tableColumn` whose cells are edited. An unchanged part keeps its bytes."""
    edited = [area for area in table.sheet.edited if area.overlap(table.area)]
    if not edited:
        return
    root = package.xml(part)
    before = markup.serialized(root)
    for column, element in enumerate(root.findall("{*}tableColumns/*"), table.area.left):
        cells = table.data._replace(left=column, right=column)
        if any(map(cells.overlap, edited)):
            _describe_calculation(table, cells, element)
        if table.totals_rows and any(area.holds(table.area.bottom, column) for area in edited):
            _describe_total(workbook, table, column, element)
    if markup.serialized(root) != before:
        package.edit(part)


def _describe_calculation(table: Table, cells: Area, element: Element) -> None:
    """Set the column's formula: that of most cells, or the old one while any cell has it."""
    ids = table.sheet.run_ids(cells)
    counts: Counter[str] = Counter()
    modes: dict[str, Mode] = {}
    for run in table.sheet.runs_in(cells):
        text = run.formula.text_at(cells.top, cells.left)
        counts[text] += 1 if run.size == 1 else int(np.count_nonzero(ids == run.id))
        modes[text] = run.formula.mode
    old = element.findtext("{*}" + _CALCULATED)
    commonest = max(counts, key=counts.__getitem__, default=None)
    if commonest is not None and 2 * counts[commonest] > cells.height and "#REF!" not in commonest:
        if old is None or _tree(old) != _tree(commonest):
            _set_formula(element, _CALCULATED, commonest, modes[commonest])
    elif old is not None and _tree(old) not in map(_tree, counts):
        _set_formula(element, _CALCULATED, None)


def _describe_total(workbook: Workbook, table: Table, column: int, element: Element) -> None:
    row, name = table.area.bottom, table.columns[column - table.area.left]
    run, function, label = table.sheet.run_at(row, column), None, None
    if run:
        text = run.formula.text_at(row, column)
        function = _offered_function(_tree(text), name) or "custom"
        _set_formula(element, _TOTALS, text if function == "custom" else None, run.formula.mode)
    else:
        _set_formula(element, _TOTALS, None)
        value = workbook.value(table.sheet, row, column)
        if isinstance(value, str):
            label = attribute_text(value)
    for key, setting in (("totalsRowFunction", function), ("totalsRowLabel", label)):
        if setting is not None:
            element.set(key, setting)
        else:
            element.attrib.pop(key, "")


def _offered_function(tree: Node | str, column: str) -> str | None:
    """The totals row's name for the formula, if it is a SUBTOTAL of this column."""
    match tree:
        case Call("SUBTOTAL", (Constant(float(code)), TableReference(_, (), first, last))):
            if str(first).lower() == str(last).lower() == column.lower():
                return _TOTALS_FUNCTIONS.get(int(code))
    return None


def _set_formula(element: Element, tag: str, text: str | None, mode: Mode = Mode.PLAIN) -> None:
    for old in element.findall("{*}" + tag):
        element.remove(old)
    if text is None:
        return
    formula = markup.add(element, tag)
    if mode is not Mode.PLAIN:
        formula.set("array", "1")
    formula.text = text
    follows = tag == _TOTALS and element.find("{*}" + _CALCULATED) is not None
    element.insert(int(follows), formula)  # the schema has the two first, in this order


def _tree(text: str) -> Node | str:
    """The formula's tree, or its text if that cannot be parsed."""
    try:
        return parse(text)
    except FormulaError:
        return text
