"""Reading and writing references: `$A$1:B2`, `'Ark 1'!` and `Sales[@Q1]`."""

import re
from functools import lru_cache

from sheetfit.formula.address import column_letters, column_number, quote_sheet
from sheetfit.formula.tree import Call, Constant, Node, Reference, TableReference
from sheetfit.limits import COLUMNS, ROWS

_TABLE_PARTS = {
    part.upper(): part for part in ("#All", "#Data", "#Headers", "#Totals", "#This Row")
}


def sheets_in(prefix: str) -> tuple[str | None, str | None]:
    """The first and last sheet that are named before a "!", without their quotes."""
    if prefix.startswith("'"):
        prefix = prefix[1:-1].replace("''", "'")
    first, _, last = prefix.partition(":")
    return first or None, last or None


def range_node(text: str, sheet: str | None = None, last_sheet: str | None = None) -> Node:
    """The node for `A1`, `$A$1:B2`, `A:B`, `1:2` or the trimmed `A1.:.B9`."""
    start, _, end = text.partition(":")
    head = start.rstrip("0123456789.")
    if not end:
        return cell_node(head, int(start[len(head) :]), sheet, last_sheet)
    left, fixed = _corner_head(head)
    top = int(start[len(head) :].rstrip(".") or 0)
    head = end.rstrip("0123456789")
    right, end_fixed = _corner_head(head.lstrip("."))
    if not top:
        edges, fixed = (1, left, ROWS, right), (True, fixed[1], True, end_fixed[1])
    elif not left:
        edges, fixed = (
            (top, 1, int(end[len(head) :]), COLUMNS),
            (fixed[0], True, end_fixed[0], True),
        )
    else:
        edges, fixed = (top, left, int(end[len(head) :]), right), fixed[:2] + end_fixed[2:]
    reference = Reference(*edges, fixed, sheet, last_sheet)
    if "." in text:
        return trimmed(reference, start.endswith("."), end.startswith("."))
    return reference


def cell_node(
    head: str, row: int, sheet: str | None = None, last_sheet: str | None = None
) -> Reference:
    """The node for one cell. `head` is what stands before its row number."""
    column, fixed = _corner_head(head)
    # Every formula comes here, and the constructor of a named tuple takes three times as long.
    return tuple.__new__(Reference, (row, column, row, column, fixed, sheet, last_sheet))


@lru_cache(4096)
def _corner_head(head: str) -> tuple[int, tuple[bool, bool, bool, bool]]:
    """The column, or 0, and what is fixed in a cell that has this before its row number."""
    letters = head.strip("$")
    row_fixed, column_fixed = head.endswith("$"), head.startswith("$")
    return column_number(letters) if letters else 0, (row_fixed, column_fixed) * 2


def trimmed(reference: Node, leading: bool, trailing: bool) -> Call:
    """The call of TRIMRANGE that `A1.:.B9` is short for."""
    ends = Constant(float(leading + 2 * trailing))
    return Call("TRIMRANGE", (reference, ends, ends))


def table_node(table: str | None, brackets: str) -> TableReference:
    """The node for the brackets after a table's name. Malformed ones are a ValueError."""
    inside = brackets[1:-1]
    parts = []
    if inside.lstrip().startswith("@"):
        inside = inside.lstrip()[1:]
        parts.append("#This Row")
    items = [inside] if inside else []
    if inside.lstrip().startswith("["):
        # After a keyword a plain name needs no brackets, as in XlsxWriter's [[#This Row],Price].
        inside = re.sub(r"(?<=\][,;])\s*(\w[\w ]*)$", r"[\1]", inside)
        before, *rest = re.split(r"(?s)\[((?:[^\[\]']|'.)*)\]", inside)
        items, gaps = rest[::2], "".join(gap.strip() or "?" for gap in rest[1:-1:2])
        if before.strip() or rest[-1].strip() or not re.fullmatch("[,;]*:?", gaps):
            raise ValueError(brackets)
    columns = [re.sub(r"(?s)'(.)", r"\1", item) for item in items if not item.startswith("#")]
    parts += [_TABLE_PARTS.get(item.upper().strip(), "") for item in items if item.startswith("#")]
    most_columns = 2 if "]:" in inside.replace(" ", "") else 1
    if not all(parts) or not all(columns) or len(columns) > most_columns:
        raise ValueError(brackets)
    first, last = (columns[0], columns[-1]) if columns else (None, None)
    return TableReference(table, tuple(parts), first, last)


def sheet_prefix(sheet: str | None, last_sheet: str | None = None) -> str:
    """The `Sheet1!` or `Jan:Dec!` before a reference, quoted if need be."""
    if sheet is None:
        return ""
    if last_sheet and (quote_sheet(sheet), quote_sheet(last_sheet)) == (sheet, last_sheet):
        return f"{sheet}:{last_sheet}!"
    return quote_sheet(f"{sheet}:{last_sheet}" if last_sheet else sheet) + "!"


def range_text(node: Reference) -> str:
    """A reference in A1 notation, with its $ signs and without its sheet."""
    plain = node.top, column_letters(node.left), node.bottom, column_letters(node.right)
    top, left, bottom, right = ("$" * fixed + str(part) for fixed, part in zip(node.fixed, plain))
    if (left, right) == ("$A", f"${column_letters(COLUMNS)}"):
        return f"{top}:{bottom}"
    if (top, bottom) == ("$1", f"${ROWS}"):
        return f"{left}:{right}"
    return left + top if (top, left) == (bottom, right) else f"{left}{top}:{right}{bottom}"


def table_text(node: TableReference, separator: str, short: bool) -> str:
    """A table reference as text. With `short`, "#This Row" is an @, which files never have."""
    ends = dict.fromkeys(filter(None, (node.first_column, node.last_column)))
    columns = ":".join("[" + re.sub(r"[\[\]#'@]", r"'\g<0>", name) + "]" for name in ends)
    table = node.table or ""
    if short and node.parts == ("#This Row",):
        return f"{table}[@{columns[1:-1] if columns[1:-1].isalnum() else columns}]"
    items = [f"[{part}]" for part in node.parts]
    if columns:
        items.append(columns)
    if len(node.parts) + len(ends) == 1 and all(name == name.strip() for name in ends):
        return table + items[0]
    return f"{table}[{separator.join(items)}]"
