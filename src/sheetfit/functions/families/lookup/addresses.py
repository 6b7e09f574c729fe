"""References as text: ADDRESS writes them, and INDIRECT reads them."""

import re
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from sheetfit import limits
from sheetfit.formula import tree
from sheetfit.formula.address import Area, column_letters, quote_sheet
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.references import sheets_in
from sheetfit.functions.caller import caller
from sheetfit.functions.declare import function
from sheetfit.functions.kinds import Logical, Operand, Text
from sheetfit.functions.operands import with_cell_errors
from sheetfit.functions.references import Ref, as_place
from sheetfit.functions.signals import Unsupported, common_value
from sheetfit.values import REF, Error, Ints, Mask

_R1C1 = r"(?ai)(?:(R)(?:\[([-+]?\d{1,7})\]|(\d{1,7}))?)?(?:(C)(?:\[([-+]?\d{1,7})\]|(\d{1,7}))?)?"
_COLUMNS = r"(?ai)(\$?[A-Z]+\$?)\d+(?:(:\$?[A-Z]+\$?)\d+)?"  # what stands before each row
_ROW = "([1-9][0-9]{0,6})"
_FEW_TEXTS = 20  # up to so many are quicker to read one by one
_SIZE = (limits.ROWS, limits.COLUMNS)


class _Target(NamedTuple):
    """A range that INDIRECT has read from a text."""

    sheet: int  # its place among the sheets
    edges: tuple[int, ...]  # top, left, bottom and right
    relative: tuple[bool, ...] = (False,) * 4  # which of them count from the calling cell


_NOWHERE = _Target(-1, (1, 1, 1, 1))


@function("ADDRESS", empty_is_default=True)
def address(
    row: int, column: int, fixing: int = 1, a1: bool = True, sheet: str | None = None
) -> str | Error:
    parts = [(row, fixing in (1, 2), limits.ROWS), (column, fixing in (1, 3), limits.COLUMNS)]
    fits = all(1 <= n <= most if fixed or a1 else abs(n) < most for n, fixed, most in parts)
    if not (fits and 1 <= fixing <= 4):
        return Error.VALUE
    prefix = "" if sheet is None else f"{_quoted(sheet)}!"
    if a1:
        row_sign, column_sign = ("$" if fixed else "" for _, fixed, _ in parts)
        return f"{prefix}{column_sign}{column_letters(column)}{row_sign}{row}"
    down, across = (str(n) if fixed else f"[{n}]" if n else "" for n, fixed, _ in parts)
    return f"{prefix}R{down}C{across}"


def _quoted(sheet: str) -> str:
    """A sheet's name for ADDRESS. An empty one, or one like `[Book1]Sheet1`, gets no quotes."""
    return sheet if re.fullmatch(r"\[[\w.]+\]\w+|", sheet) else quote_sheet(sheet)


@function("INDIRECT", has_dynamic_references=True)
def indirect(text: Text, a1: Logical = True) -> Operand:
    context, in_a1 = caller(), common_value(a1)
    sheets = {sheet.name.lower(): place for place, sheet in enumerate(context.sheets)}
    sheets[""] = sheets[context.sheet.name.lower()]
    texts = [text] if type(text) is str else text.ravel().tolist()
    if in_a1 and len(texts) > _FEW_TEXTS and (ranges := _parse_alike(texts, sheets)):
        return _reference(*ranges)
    targets = {each: _parse_target(each, in_a1, sheets) for each in set(texts)}
    others = {each: _resolve_name(each) for each, target in targets.items() if target is None}
    if any(type(meaning) is Ref for meaning in others.values()):
        return others[common_value(text)]
    if len(targets) == 1 and in_a1:
        sheet, edges, _ = targets[texts[0]] or _NOWHERE
        return REF if sheet < 0 else Ref(context.sheets[sheet], *edges)  # type: ignore[arg-type]
    return _reference(*map(np.array, zip(*(targets[each] or _NOWHERE for each in texts))))


def _parse_alike(texts: list[str], sheets: dict[str, int]) -> tuple[Ints, Ints, Mask] | None:
    """The parts of the targets, if the texts are addresses that differ only in their rows."""
    prefix, mark, cells = texts[0].rpartition("!")
    target, columns = _parse_target(texts[0], True, sheets), re.fullmatch(_COLUMNS, cells)
    if target is None or columns is None:
        return None
    corners = "".join(f"{re.escape(column)}{_ROW}" for column in columns.groups() if column)
    joined = "\n".join(texts)
    found = re.findall(f"(?m)^{re.escape(prefix + mark)}{corners}$", joined)
    if len(found) != len(texts) or joined.count("\n") >= len(texts):
        return None
    numbers = chain.from_iterable(found) if columns[2] else found
    rows = np.fromiter(map(int, numbers), np.int64).reshape(len(texts), -1)
    if rows.max() > limits.ROWS:
        return None
    edges = np.tile(target.edges, (len(texts), 1))
    edges[:, ::2] = rows
    return np.full(len(texts), target.sheet), edges, np.zeros(edges.shape, np.bool_)


def _reference(sheets: Ints, edges: Ints, relative: Mask) -> Any:
    """One reference with each cell's target, and #REF! for those that have none."""
    context = caller()
    is_invalid = sheets < 0
    if is_invalid.all():
        return REF
    valid = is_invalid.argmin()  # the invalid ones copy it, so that the batch keeps one shape
    sheet = context.sheets[common_value(np.where(is_invalid, sheets[valid], sheets))]
    edges[is_invalid], relative[is_invalid] = edges[valid], relative[valid]
    top, left, bottom, right = (
        (edge + moves * origin - 1) % size + 1  # R1C1 goes round the edge of the sheet
        for edge, moves, origin, size in zip(
            edges.T, relative.T, (context.rows, context.columns) * 2, _SIZE * 2
        )
    )
    first = np.minimum(top, bottom), np.minimum(left, right)
    last = np.maximum(top, bottom), np.maximum(left, right)
    return with_cell_errors(Ref(sheet, *map(as_place, first + last)), is_invalid, REF)


def _parse_target(text: str, a1: bool, sheets: dict[str, int]) -> _Target | None:
    """The range that a text is the address of, or None."""
    prefix, mark, cells = text.rpartition("!")
    if "[" in prefix:
        raise Unsupported("functions.other_file")
    sheet = _sheet_index(prefix, sheets) if mark else sheets[""]
    if not a1:
        return _parse_r1c1(sheet, cells.strip())
    try:
        return _Target(sheet, Area.parse(cells.strip()))
    except ValueError:
        return None


def _sheet_index(prefix: str, sheets: dict[str, int]) -> int:
    """The position of the sheet that is named before a "!", or -1."""
    name, last = sheets_in(prefix)
    quoted = prefix.startswith("'") and prefix.endswith("'")
    return sheets.get(name.lower(), -1) if name and not last and (quoted or " " not in name) else -1


def _parse_r1c1(sheet: int, text: str) -> _Target | None:
    corners = [re.fullmatch(_R1C1, part) for part in text.split(":")]
    first, last = corners[0], corners[-1]
    if len(corners) > 2 or not (first and last and first[0]):
        return None
    if (bool(first[1]), bool(first[4])) != (bool(last[1]), bool(last[4])):
        return None
    edges = []
    for corner, whole in ((first, (1, 1)), (last, _SIZE)):
        for group, end, size in zip((1, 4), whole, _SIZE):
            letter, offset, number = corner.group(group, group + 1, group + 2)
            edge = int(offset or number or 0) if letter else end
            if not (1 <= edge <= size if number or not letter else abs(edge) < size):
                return None
            edges.append((edge, bool(letter and not number)))
    return _Target(sheet, *zip(*edges))


def _resolve_name(text: str) -> Any:
    """The range that a name, a table or a spill stands for."""
    try:
        node = parse(f"={text}")
    except FormulaError:
        return REF
    is_spill = type(node) is tree.Operation and node.symbol == "#"
    if not is_spill and type(node) not in (tree.Name, tree.TableReference):
        return REF
    meaning = caller().resolve(node)
    return meaning if type(meaning) is Ref else REF
