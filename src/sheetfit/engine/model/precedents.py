"""The cells that a formula names, found by reading it and not by evaluating it."""

from collections.abc import Iterator
from typing import NamedTuple

from sheetfit.engine.evaluation.reference_operators import Origin, placed
from sheetfit.engine.model.names import Names, as_reference
from sheetfit.engine.model.runs import Run
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula import tree
from sheetfit.formula.parser import FormulaError
from sheetfit.functions import catalogue
from sheetfit.functions.caller import Place
from sheetfit.functions.references import Ref

DATA_TABLE = "TABLE"  # stands for a what-if table: its input cells, then the cells around it


class Precedent(NamedTuple):
    sheet: Sheet
    reference: tree.Reference
    origin: Origin

    def at(self, rows: Place, columns: Place) -> Ref:
        return placed(self.reference, self.origin, self.sheet, rows, columns)


class Reading(NamedTuple):
    precedents: list[Precedent]
    volatile: bool  # it is random, or tells the time or the file's path
    has_dynamic_references: bool  # it may read cells that it does not name


def read(run: Run, names: Names) -> Reading:
    """What a run's formula refers to, through any defined names."""
    precedents, volatile, has_dynamic_references = [], False, False
    try:
        for node, origin in _nodes(run, names):
            if type(node) is tree.Reference:
                sheets = names.sheets_of(node, run.sheet)
                precedents += [Precedent(sheet, node, origin) for sheet in sheets]
            elif type(node) is tree.Call and node.name == DATA_TABLE:
                # With other inputs, its model may read other cells.
                has_dynamic_references = is_called(names, "OFFSET", "INDIRECT")
            elif type(node) is tree.Call and (function := catalogue.find(node.name)):
                volatile, has_dynamic_references = (
                    volatile or function.volatile,
                    has_dynamic_references or function.has_dynamic_references,
                )
                volatile = volatile or _asks_for_filename(node)
            elif type(node) is tree.Operation and node.symbol in ":#":
                has_dynamic_references = True
    except FormulaError:
        has_dynamic_references = True
    return Reading(precedents, volatile, has_dynamic_references)


def is_called(names: Names, *functions: str) -> bool:
    """Whether any formula or name of the workbook may call one of these."""
    texts = [run.formula.text for sheet in names.sheets.values() for run in sheet.runs]
    everything = "".join([*texts, *(name.text for name in names.defined.values())]).upper()
    return any(f"{function}(" in everything for function in functions)


def _asks_for_filename(call: tree.Call) -> bool:
    if call.name != "CELL" or not call.operands:
        return False
    first = call.operands[0]
    return type(first) is tree.Constant and str(first.value).lower() == "filename"


def _nodes(run: Run, names: Names) -> Iterator[tuple[tree.Node, Origin]]:
    formula, seen = run.formula, set()
    unread: list[tuple[tree.Node, Origin]] = [(formula.tree, (formula.row, formula.column))]
    for root, origin in unread:
        for node in tree.walk(root):
            if type(node) is tree.TableReference:
                table = names.table_of(node, run.sheet, formula.row, formula.column)
                node = as_reference(node, table, (origin or (1, 1))[0])
            elif type(node) in (tree.Name, tree.Call) and (names.defined or names.tables):
                name = node if type(node) is tree.Name else tree.Name(node.name)  # type: ignore[union-attr]
                if name not in seen and (meaning := names.meaning(name, run.sheet)) is not None:
                    seen.add(name)
                    unread.append((meaning, None))
            yield node, origin
