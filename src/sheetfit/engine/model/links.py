"""Links to other files, answered from the values that the workbook has cached. None is followed."""

import re
from collections.abc import Callable
from typing import NamedTuple

from sheetfit.engine.model.formulas import Formula
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.parser import FormulaError, parse
from sheetfit.formula.tree import External, Name, Node, Reference, calls

# They ask for more than values, and values are all that a link keeps.
_BEYOND_VALUES = {"AGGREGATE", "CELL", "FORMULATEXT", "ISFORMULA", "SHEET", "SHEETS", "SUBTOTAL"}


class Link(NamedTuple):
    """What is cached of one file. Keys are in lower case."""

    sheets: dict[str, Sheet]  # those of which some value is cached
    names: dict[tuple[str | None, str], str]  # each name's formula, by its sheet and its name


class Links:
    """The links of a workbook. Each is read when a formula first needs it."""

    def __init__(self, read: Callable[[int], Link | None] = lambda number: None) -> None:
        self._read = read
        self._links: dict[int, Link | None] = {}

    def loaded_sheets(self) -> list[Sheet]:
        return [sheet for link in self._links.values() if link for sheet in link.sheets.values()]

    def cached(self, node: External, formula: Formula) -> tuple[Reference, Sheet] | None:
        """The range that a link in this formula stands for, if its cached values will do."""
        match = re.fullmatch(r"(?s)('?)\[(\d+)\]!?(.+)", node.text)
        if match is None or any(
            call.name in _BEYOND_VALUES for call in calls(formula.shaped[0].tree)
        ):
            return None
        quote, number, rest = match[1], int(match[2]), match[3]
        if number not in self._links:
            self._links[number] = self._read(number)
        if (link := self._links[number]) is None:
            return None
        try:
            target = parse(quote + rest)
            if type(target) is Name:
                target = _meaning(target, link)
        except FormulaError:
            return None
        if type(target) is not Reference or target.last_sheet:
            return None
        sheet = link.sheets.get((target.sheet or "").lower())
        return (target, sheet) if sheet else None


def _meaning(name: Name, link: Link) -> Node:
    """A name's fixed range, or else the name itself."""
    word, scope = name.name.lower(), name.sheet.lower() if name.sheet else None
    text = link.names.get((scope, word)) or link.names.get((None, word))
    meaning = parse(text) if text else name
    return meaning if type(meaning) is Reference and all(meaning.fixed) else name
