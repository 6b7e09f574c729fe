"""From the names in a description's formulas to the addresses of cells."""

import re
from collections.abc import Mapping

from sheetfit.formula.address import Address, Area, column_letters, quote_sheet

_QUOTED = r""""[^"]*"|'[^']*'|[\w.]+!"""
_NAME = re.compile(rf"{_QUOTED}|(?P<moving>@?)\b(?P<name>[a-z]\w*)(?:\[(?P<index>[^]]*)\])?")


def with_addresses(formula: str, names: Mapping[str, Address], sheet: str) -> str:
    """A formula with its names replaced by addresses, as its first cell on that sheet has it."""

    def reference(match: re.Match[str]) -> str:
        if match["name"] is None:
            return match[0]
        home, area = names[match["name"]]
        area = _part(area, match["index"] or ("0,:" if match["moving"] else ":,:"))
        prefix = "" if home == sheet else quote_sheet(home) + "!"
        return prefix + _text(area, "" if match["moving"] else "$")

    return _NAME.sub(reference, formula)


def address_of(name: str, names: Mapping[str, Address]) -> Address:
    """The cells that `y` or `y[1:]` stands for."""
    bare, _, index = name.removesuffix("]").partition("[")
    sheet, area = names[bare]
    return Address(sheet, _part(area, index or ":,:"))


def _part(area: Area, index: str) -> Area:
    """The part of an area that an index such as `1:` or `2,0` picks."""
    if "," not in index:
        index = f":,{index}" if area.height == 1 else f"{index},:"
    down, across = index.split(",")
    rows = _picked(range(area.top, area.bottom + 1), down)
    columns = _picked(range(area.left, area.right + 1), across)
    return Area(rows[0], columns[0], rows[-1], columns[-1])


def _picked(places: range, index: str) -> range | list[int]:
    """The row or column numbers that an index or a slice picks."""
    if ":" not in index:
        return [places[int(index)]]
    return places[slice(*(int(end) if end else None for end in index.split(":")))]


def _text(area: Area, row_mark: str) -> str:
    """An area as a reference with fixed columns. Its rows are fixed if `row_mark` is `$`."""
    corners = dict.fromkeys([(area.top, area.left), (area.bottom, area.right)])
    return ":".join(f"${column_letters(column)}{row_mark}{row}" for row, column in corners)
