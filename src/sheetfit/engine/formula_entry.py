"""A formula as it is typed: whether Excel would accept it, and in which mode it is stored."""

from sheetfit.engine.evaluation import let_lambda
from sheetfit.engine.model.names import Names, Table
from sheetfit.engine.model.runs import Mode
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.formula import tree
from sheetfit.formula.tree import Node
from sheetfit.functions import catalogue
from sheetfit.functions.declare import Function
from sheetfit.values import Error

# In a plain formula, Excel gives these one cell of a range, even inside SUM.
_ONE_AT_A_TIME = ("ROW", "COLUMN", "TRANSPOSE", "ISFORMULA", "FORMULATEXT", "N", "T")
_ON_REFERENCES = (":", " ", ",", "#")


def check(root: Node, names: Names, home: Sheet) -> None:
    """Refuse what Excel would not let one type; in a file, it would call for a repair."""
    for node in tree.walk(root):
        if type(node) is tree.Call and node.name in let_lambda.FORMS:
            if not let_lambda.is_well_formed(node.name, node.operands):
                raise SheetfitError(f"{node.name} takes names first, and ends with a calculation")
        elif type(node) is tree.Call:
            function = catalogue.find(node.name)
            if function and (problem := function.miscount(len(node.operands))):
                raise SheetfitError(f"{node.name} {problem}")
            if function:
                _check_references(function, node.operands)
        elif type(node) is tree.Operation and node.symbol in _ON_REFERENCES:
            if not all(map(_may_be_reference, node.operands)):
                raise SheetfitError("only ranges can be joined by a colon, a space or a union")
        elif type(node) is tree.Reference and not names.sheets_of(node, home):
            known = ", ".join(sheet.name for sheet in names.sheets.values())
            missing = node.last_sheet if str(node.sheet).lower() in names.sheets else node.sheet
            raise SheetfitError(f"there is no sheet named {missing}; the sheets are {known}")
        elif type(node) is tree.TableReference and node.table is not None:
            _check_table(node, names)
        elif type(node) is tree.External:
            raise SheetfitError(f"{node.text} is in another file; sheetfit makes no such links")


def _check_references(function: Function, arguments: tuple[Node, ...]) -> None:
    for position, argument in enumerate(arguments):
        if argument == tree.Constant(None) and function.least <= position < len(function.kinds):
            continue
        if function.kind_at(position).demands_reference and not _may_be_reference(argument):
            raise SheetfitError(
                f"argument {position + 1} of {function.name} must be a range, not a value or a "
                "calculation; put the values in cells first"
            )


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


def with_table_named(node: Node, table: Table | None) -> Node:
    """Inside a table one types [@x], but files need the table's name."""
    if not any(type(n) is tree.TableReference and n.table is None for n in tree.walk(node)):
        return node
    if table is None:
        raise SheetfitError("outside a table, a column in [ ] needs the table's name before it")
    if type(node) is tree.TableReference:
        return node._replace(table=table.name)
    operands = tuple(with_table_named(operand, table) for operand in node.operands)  # type: ignore[union-attr]
    return node._replace(operands=operands)  # type: ignore[call-arg]


def _check_table(node: tree.TableReference, names: Names) -> None:
    table = names.tables.get(str(node.table).lower())
    if table is None:
        raise SheetfitError(f"there is no table named {node.table}")
    for column in filter(None, (node.first_column, node.last_column)):
        if column.lower() not in map(str.lower, table.columns):
            known = ", ".join(table.columns)
            raise SheetfitError(f"{table.name} has no column {column}; its columns are {known}")


def mode_of(root: Node, names: Names, home: Sheet) -> Mode:
    """Plain if that surely means the same, since every version of Excel reads plain formulas."""
    several: dict[int, bool] = {}  # for each node, whether it may be more than one value
    for node in reversed(list(tree.walk(root))):
        given = [several[id(operand)] for operand in getattr(node, "operands", ())]
        if _works_on_arrays(node, given):
            return Mode.DYNAMIC
        several[id(node)] = _may_be_several(node, given, names, home)
    return Mode.DYNAMIC if several[id(root)] else Mode.PLAIN


def _works_on_arrays(node: Node, several: list[bool]) -> bool:
    """Whether several values stand where a plain formula would take one of them."""
    if type(node) is tree.Operation:
        return node.symbol == "@" or (node.symbol not in (*_ON_REFERENCES, "()") and any(several))
    function = catalogue.find(node.name) if type(node) is tree.Call else None
    if function is None or function.name in _ONE_AT_A_TIME:
        return any(several)
    return any(many and function.kind_at(place).scalar for place, many in enumerate(several))


def _may_be_several(node: Node, several: list[bool], names: Names, home: Sheet) -> bool:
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
    if type(node) is tree.TableReference:
        return node.first_column is not None and node.last_column in (None, node.first_column)
    return type(node) is tree.Reference and (node.top == node.bottom or node.left == node.right)
