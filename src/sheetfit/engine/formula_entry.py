"""A formula as it is typed: whether Excel would accept it, and in which mode it is stored."""

from typing import TypeGuard

from sheetfit.engine.evaluation import let_lambda
from sheetfit.engine.model.data_tables import data_table, is_table_call
from sheetfit.engine.model.formulas import Mode
from sheetfit.engine.model.names import Names, Table
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.recalc.spills import is_barred
from sheetfit.errors import SheetfitError
from sheetfit.formula import syntax, tree
from sheetfit.formula.address import Area
from sheetfit.formula.tree import Node
from sheetfit.functions import catalogue
from sheetfit.values import Error

# In a plain formula, Excel gives these one cell of a range, even inside SUM.
_ONE_AT_A_TIME = ("ROW", "COLUMN", "TRANSPOSE", "ISFORMULA", "FORMULATEXT", "N", "T")
_ON_REFERENCES = (":", " ", ",", "#")


def check(root: Node, names: Names) -> None:
    """Raise if Excel would not let one type the formula. In a file, it would call for a repair."""
    for node in tree.walk(root):
        if type(node) is tree.Call:
            _check_call(node)
        elif type(node) is tree.Operation and node.symbol in _ON_REFERENCES:
            if not all(map(_may_be_reference, node.operands)):
                raise SheetfitError("engine.joins_values")
        elif type(node) is tree.Reference:
            for name in filter(None, (node.sheet, node.last_sheet)):
                names.sheet(name)  # raises if there is none
        elif type(node) is tree.TableReference and node.table is not None:
            _check_table(node, names)
        elif type(node) is tree.External:
            raise SheetfitError("engine.new_link", text=node.text)


def as_data_table(call: tree.Call, names: Names, sheet: Sheet, block: Area) -> Node:
    """A typed TABLE(row input, column input) as it is stored. Raises if Excel would refuse it."""
    if 1 in (block.top, block.left):
        raise SheetfitError("what_if.table_needs_margins")
    operands = [*call.operands, tree.Constant(None)] if len(call.operands) == 1 else call.operands
    plain = []
    for node in operands:
        meant = names.meaning(node, sheet) if type(node) is tree.Name else node
        if type(meant) is tree.Reference and names.sheets_of(meant, sheet) == [sheet]:
            node = tree.Reference(*meant.area, (False,) * 4)
        plain.append(node)
    call = call._replace(operands=tuple(plain))
    table = data_table(call, block)
    if table is None or table.row_input == table.column_input:
        raise SheetfitError("what_if.table_inputs")
    for cell in table.inputs:
        if any(cell.overlap(area) for area in (block, table.formulas, *table.trials)):
            raise SheetfitError("what_if.input_in_table", cell=str(cell))
    if is_barred(names, sheet, block):
        raise SheetfitError("what_if.table_barred")
    return call


def _check_call(call: tree.Call) -> None:
    if is_table_call(call):
        raise SheetfitError("what_if.table_alone")
    if call.name in syntax.BINDING_FORMS:
        if let_lambda.bound_names(call.name, call.operands) is None:
            raise SheetfitError("engine.malformed_binding", name=call.name)
        return
    if (function := catalogue.find(call.name)) is None:
        return
    if problem := function.miscount(len(call.operands)):
        raise SheetfitError("engine.miscount", name=call.name, problem=problem)
    for position, argument in enumerate(call.operands):
        if argument == tree.Constant(None) and function.least <= position < len(function.kinds):
            continue
        if function.kind_at(position).demands_reference and not _may_be_reference(argument):
            raise SheetfitError("engine.needs_range", position=position + 1, name=function.name)


def _may_be_reference(node: Node) -> bool:
    match node:
        case tree.Constant(value):
            return value is Error.REF  # what is left of a deleted range
        case tree.Operation("()" | "@", (inner,)):
            return _may_be_reference(inner)
        case tree.Operation(symbol):
            return symbol in _ON_REFERENCES
        case tree.Call(name):
            function = catalogue.find(name)
            return function is None or function.may_refer
    return type(node) is not tree.ArrayConstant


def with_table_named(root: Node, table: Table | None) -> Node:
    """The formula with the table's name before each [@x], as files need it."""

    def lacks_name(node: Node) -> TypeGuard[tree.TableReference]:
        return type(node) is tree.TableReference and node.table is None

    if not any(map(lacks_name, tree.walk(root))):
        return root
    if table is None:
        raise SheetfitError("engine.needs_table_name")
    return tree.transform(root, lambda n: n._replace(table=table.name) if lacks_name(n) else n)


def _check_table(node: tree.TableReference, names: Names) -> None:
    table = names.tables.get(str(node.table).lower())
    if table is None:
        raise SheetfitError("engine.no_table", name=node.table)
    for name in filter(None, (node.first_column, node.last_column)):
        if name.lower() not in map(str.lower, table.columns):
            known = ", ".join(table.columns)
            raise SheetfitError(
                "engine.no_table_column", table=table.name, name=name, columns=known
            )


def mode_of(root: Node, names: Names, home: Sheet) -> Mode:
    """The mode to store a typed formula in: plain, which any Excel reads, if it means the same."""
    several: dict[int, bool] = {}  # for each node, whether it may be more than one value
    for node in reversed(list(tree.walk(root))):
        given = [several[id(operand)] for operand in getattr(node, "operands", ())]
        if _works_on_arrays(node, given):
            return Mode.DYNAMIC
        several[id(node)] = _may_be_several(node, given, names, home)
    return Mode.DYNAMIC if several[id(root)] else Mode.PLAIN


def _works_on_arrays(node: Node, several: list[bool]) -> bool:
    """True if several values stand where a plain formula would take one of them."""
    if type(node) is tree.Operation:
        return node.symbol == "@" or (node.symbol not in (*_ON_REFERENCES, "()") and any(several))
    function = catalogue.find(node.name) if type(node) is tree.Call else None
    if function is None or function.name in _ONE_AT_A_TIME:
        return any(several)
    return any(many and function.kind_at(place).scalar for place, many in enumerate(several))


def _may_be_several(node: Node, several: list[bool], names: Names, home: Sheet) -> bool:
    """True if the node may give more than one value. `several` says so of its operands."""
    match node:
        case tree.Reference(top, left, bottom, right, fixed):
            return (top, left, fixed[:2]) != (bottom, right, fixed[2:])
        case tree.TableReference(_, parts, first, last):
            return "#This Row" not in parts or first is None or last not in (None, first)
        case tree.Name():
            meaning = names.meaning(node, home)
            simple = type(meaning) in (tree.Reference, tree.Constant, tree.TableReference)
            return meaning is not None and (not simple or _may_be_several(meaning, [], names, home))
        case tree.Operation(symbol):
            return symbol in (":", "#") or any(several)
        case tree.Call("INDEX", (_, *indexes)) if indexes and all(map(_is_above_zero, indexes)):
            return len(indexes) == 1 and not _is_line(node.operands[0])
        case tree.Call("ROW" | "COLUMN" | "N" | "T" | "LET"):
            return any(several)
        case tree.Call("CELL" | "LAMBDA"):
            return True
        case tree.Call(name):
            if (function := catalogue.find(name)) is None:
                return not name.startswith("FORECAST.")
            return any(several) if function.chooses else function.may_spill
    return type(node) in (tree.ArrayConstant, tree.Application)


def _is_above_zero(index: Node) -> bool:
    if type(index) is tree.Constant:
        return type(index.value) is float and index.value >= 1
    return type(index) is tree.Call and index.name in ("MATCH", "XMATCH")


def _is_line(node: Node) -> bool:
    """True if the node is a range of one row or one column."""
    if type(node) is tree.TableReference:
        return node.first_column is not None and node.last_column in (None, node.first_column)
    return type(node) is tree.Reference and (node.top == node.bottom or node.left == node.right)
