"""Fills: telling whether a cell's formula is one that is known, filled into that cell."""

from collections.abc import Hashable
from functools import lru_cache

from sheetfit import limits
from sheetfit.engine.model.formulas import Formula, Mode
from sheetfit.formula.parser import FormulaError
from sheetfit.formula.shifting import relative_key
from sheetfit.xlsx.cells.formula_tags import Entry
from sheetfit.xlsx.cells.strings import plain_text
from sheetfit.xlsx.cells.templates import FormulaPattern, formula_pieces
from sheetfit.xlsx.container.markup import encode_controls

_ADDRESS_CHARACTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
_ESCAPES = (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ('"', "&quot;"), ("'", "&apos;"))
# Monthly sheets, and the workbooks of a class, have the same formulas in the same cells.
_REMEMBERED = 2048


class Fills:
    """The different formulas of a sheet. A fill has exactly the text that filling would give."""

    def __init__(self) -> None:
        self.formulas: list[Formula] = []
        self.block_sizes: dict[int, tuple[int, int]] = {}  # of those that fill a block
        self._known: dict[Hashable, int] = {}  # by what all fills of a formula have in common
        # For each text without its addresses, the latest such formula that proved to be filled.
        self._latest: dict[Hashable, tuple[int, FormulaPattern]] = {}

    def index_of(self, text: bytes, row: int, column: int, entry: Entry) -> int:
        """The index of the formula that has this text in this cell. It is added if it is new."""
        kind = entry, text.translate(None, _ADDRESS_CHARACTERS)
        latest = self._latest.get(kind)
        if latest and latest[1].text_at(row, column) == text:
            return latest[0]
        formula, key = _read(text, row, column, entry.mode)
        which = self._known.setdefault((entry, key), len(self.formulas))
        if which < len(self.formulas):
            pattern = self.pattern(which, text)
            if pattern.text_at(row, column) == text:
                self._latest[kind] = which, pattern
                return which
            # Some spellings no pattern has, such as a leading "=", or &#229; for a letter.
            if self.formulas[which].text_at(row, column) == formula.text:
                return which
        return self.add(formula, entry)

    def add(self, formula: Formula, entry: Entry) -> int:
        if entry.block_size:
            self.block_sizes[len(self.formulas)] = entry.block_size
        self.formulas.append(formula)
        return len(self.formulas) - 1

    def pattern(self, which: int, sample: bytes) -> FormulaPattern:
        """A formula's pattern, escaping the same characters as the sample: programs differ."""
        escapes = (
            [pair for pair in _ESCAPES if pair[1].encode() in sample] if b"&" in sample else []
        )
        return _pattern(self.formulas[which], *escapes)


@lru_cache(_REMEMBERED)
def _read(text: bytes, row: int, column: int, mode: Mode) -> tuple[Formula, Hashable]:
    """A cell's formula, and a key that its fills have too, and hardly any other formula."""
    formula = Formula(plain_text(text).removeprefix("="), row, column, mode)
    return formula, _key_from_shape(formula) or relative_key(formula.text, row, column)


def _key_from_shape(formula: Formula) -> int | None:
    """A key from the parameters, which calculation reads anyway. None if they lack a reference."""
    try:
        shape, parameters = formula.shaped
    except FormulaError:
        return None
    key: list[Hashable] = [shape]
    down, across = limits.ROWS - formula.row, limits.COLUMNS - formula.column  # to the last cell
    sheets_left = formula.text.count("!")  # a link or a range of sheets is no parameter
    for each in parameters:
        if isinstance(each, float):
            key.append(each)
            continue
        top, left, bottom, right, fixed, sheet, _ = each
        sheets_left -= sheet is not None
        key += (
            top if fixed[0] else top + down,
            left if fixed[1] else left + across,
            bottom if fixed[2] else bottom + down,
            right if fixed[3] else right + across,
            fixed,
            sheet,
        )
    return hash(tuple(key)) if shape.is_shared and not sheets_left else None


@lru_cache(_REMEMBERED)
def _pattern(formula: Formula, *escapes: tuple[str, str]) -> FormulaPattern:
    def escape(text: str) -> bytes:
        for character, entity in escapes:
            text = text.replace(character, entity)
        return encode_controls(text).encode()

    return FormulaPattern(formula_pieces(formula, escape))
