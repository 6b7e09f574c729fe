"""The start tag of an <f> element: how its formula is entered, and which one it shares."""

from functools import lru_cache
from typing import NamedTuple

from sheetfit import limits
from sheetfit.engine.model.formulas import Mode
from sheetfit.formula.address import Area
from sheetfit.formula.vocabulary import DATA_TABLE
from sheetfit.xlsx.cells.scanning import attributes_in
from sheetfit.xlsx.cells.templates import Piece, block_pieces
from sheetfit.xlsx.container.archive import Damaged
from sheetfit.xlsx.container.markup import TRUTHS

_ONE_CELL = (1, 1)

_attributes_in = lru_cache(4096)(attributes_in)


class Entry(NamedTuple):
    """How a formula is entered."""

    mode: Mode
    block_size: tuple[int, int] | None  # of a data table, or an array formula of several cells


PLAIN_ENTRY = Entry(Mode.PLAIN, None)


class FormulaTag(NamedTuple):
    """What the start tag of an <f> element says."""

    entry: Entry = PLAIN_ENTRY
    group: bytes | None = None  # the number of its shared formula
    table_formula: str | None = None  # of a data table


def read_tag(tag: bytes, row: int, column: int, is_dynamic: bool) -> FormulaTag:
    """Read what stands between "<f" and ">". With `is_dynamic`, an array formula may spill."""
    attributes = _attributes_in(tag + b">")
    kind = attributes.get(b"t")
    if kind == b"shared":
        return FormulaTag(group=attributes.get(b"si"))
    if kind not in (b"array", b"dataTable"):
        return FormulaTag()
    size = _block_size(attributes, row, column)
    if kind == b"dataTable":
        return FormulaTag(Entry(Mode.ARRAY, size), table_formula=_table_formula(attributes))
    mode = Mode.DYNAMIC if is_dynamic else Mode.ARRAY
    return FormulaTag(Entry(mode, None if size == _ONE_CELL else size))


def tag_pieces(tag: bytes, block_size: tuple[int, int] | None) -> list[Piece]:
    """The same tag for any cell, with a block that moves along."""
    before, name, rest = tag.partition(b' ref="')
    if not name:
        return [tag, b">"]
    block = block_pieces(*block_size or _ONE_CELL)
    return [before, name, *block, b'"', rest.partition(b'"')[2], b">"]


def _table_formula(tag: dict[bytes, bytes]) -> str:
    """A data table's formula as Excel shows it: TABLE(row input, column input)."""
    is_set = {key for key, value in tag.items() if value.decode() in TRUTHS}
    first, second = (
        "#REF!" if b"del" + number in is_set else tag.get(b"r" + number, b"").decode()
        for number in (b"1", b"2")
    )
    if b"dt2D" in is_set:
        return f"{DATA_TABLE}({first},{second})"
    return f"{DATA_TABLE}({first},)" if b"dtr" in is_set else f"{DATA_TABLE}(,{first})"


def _block_size(tag: dict[bytes, bytes], row: int, column: int) -> tuple[int, int]:
    try:
        block = Area.parse(tag.get(b"ref", b"").decode())
    except ValueError:
        return _ONE_CELL
    if block.size > limits.ARRAY_CELLS:
        raise Damaged("xlsx.large_array", area=str(block), most=limits.ARRAY_CELLS)
    return (block.height, block.width) if block[:2] == (row, column) else _ONE_CELL
