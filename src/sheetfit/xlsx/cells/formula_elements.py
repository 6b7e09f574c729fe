"""One <f> element: its formula, its block, and the shared formula that it belongs to."""

from functools import lru_cache
from typing import NamedTuple

from sheetfit import limits
from sheetfit.engine.model.formulas import Formula, Mode
from sheetfit.formula.address import Area
from sheetfit.formula.vocabulary import DATA_TABLE
from sheetfit.xlsx.cells.scanning import attributes_in
from sheetfit.xlsx.cells.strings import plain_text
from sheetfit.xlsx.cells.templates import FormulaPattern, Piece, block_pieces, formula_pieces
from sheetfit.xlsx.container.archive import Damaged
from sheetfit.xlsx.container.markup import TRUTHS, encode_controls

_ONE_CELL = (1, 1)
_ESCAPES = (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ('"', "&quot;"), ("'", "&apos;"))

_attributes_in = lru_cache(4096)(attributes_in)


class FormulaElement(NamedTuple):
    """What an <f> element says."""

    xml: bytes  # all that follows "<f"
    formula: Formula | None
    block_size: tuple[int, int] | None  # of a data table, or an array formula of several cells
    group: bytes | None  # the number of its shared formula

    def pattern(self) -> FormulaPattern:
        """How the same program would write a fill of it. Programs escape different characters."""
        assert self.formula
        tag, _, text = self.xml.partition(b">")
        escapes = [pair for pair in _ESCAPES if pair[1].encode() in text] if b"&" in text else []

        def escape(text: str) -> bytes:
            for character, entity in escapes:
                text = text.replace(character, entity)
            return encode_controls(text).encode()

        opening: list[Piece] = [tag, b">"]
        before, name, rest = tag.partition(b' ref="')
        if name:
            block = block_pieces(*self.block_size or _ONE_CELL)
            opening = [before, name, *block, b'"', rest.partition(b'"')[2], b">"]
        return FormulaPattern([*opening, *formula_pieces(self.formula, escape)])


def read_element(xml: bytes, row: int, column: int, is_dynamic: bool) -> FormulaElement:
    """Read all that follows "<f" in a cell. With `is_dynamic`, an array formula may spill."""
    tag, end, content = xml.partition(b">")
    text = plain_text(content).removeprefix("=") if content and not tag.endswith(b"/") else None
    attributes = _attributes_in(tag + end) if tag else {}
    kind, mode, size = attributes.get(b"t"), Mode.PLAIN, None
    if kind == b"dataTable":
        text, mode = _table_formula(attributes), Mode.ARRAY
        size = _block_size(attributes, row, column)
    elif kind == b"array":
        mode = Mode.DYNAMIC if is_dynamic else Mode.ARRAY
        if (size := _block_size(attributes, row, column)) == _ONE_CELL:
            size = None
    formula = None if text is None else Formula(text, row, column, mode)
    return FormulaElement(xml, formula, size, attributes.get(b"si") if kind == b"shared" else None)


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
