"""Cell styles, number formats and column widths."""

from collections.abc import Mapping
from copy import deepcopy

import numpy as np

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.values import Mask
from sheetfit.xlsx.container.markup import MAIN, Element
from sheetfit.xlsx.container.schema_order import child
from sheetfit.xlsx.loaded_file import LoadedFile
from sheetfit.xlsx.parts.stylesheet import Style, is_date_format

__all__ = ["Style", "apply_style", "is_date", "is_date_format", "set_widths"]

_USUAL_WIDTH, _WIDEST = 9.14, 255  # Excel's, in characters


def apply_style(
    document: LoadedFile, sheet: Sheet, area: Area, style: Style, where: Mask | None = None
) -> None:
    """Style an area, or its cells in `where`. Each keeps what the style does not set."""
    stylesheet = document.stylesheet
    if area.size == 1 and where is None:
        old = document.style_at(sheet, area.top, area.left)
        document.restyle(sheet, area, stylesheet.derived(old, style))
        return
    indexes = document.styles_in(sheet, area)
    chosen = np.broadcast_to(where, indexes.shape) if where is not None else ...
    olds = indexes[chosen]
    if olds.size and olds.min() == olds.max():  # as they mostly are, which spares sorting
        indexes[chosen] = stylesheet.derived(olds.item(0), style)
    else:
        distinct, which = np.unique(olds, return_inverse=True)
        news = [stylesheet.derived(old, style) for old in distinct.tolist()]
        indexes[chosen] = np.array(news, int)[which].reshape(olds.shape)
    document.restyle(sheet, area, indexes)


def is_date(document: LoadedFile, sheet: Sheet, row: int, column: int) -> bool:
    """Whether the cell shows a number as a date or a time."""
    return is_date_format(document.number_format(sheet, row, column))


def set_widths(
    document: LoadedFile, sheet: Sheet, widths: Mapping[int, float], only_wider: bool = True
) -> None:
    """Set the widths of columns, in characters. With `only_wider`, none gets narrower."""
    frame = document.frame(sheet)
    plain = frame.makeelement(MAIN + "col")
    defaults = frame.find("{*}sheetFormatPr[@defaultColWidth]")
    usual = _USUAL_WIDTH if defaults is None else float(defaults.attrib["defaultColWidth"])
    spans = sorted(frame.iterfind("{*}cols/{*}col"), key=lambda span: -_bounds(span)[0])
    done = []  # a <col> spans several columns, and is split around each that is set
    for column, width in sorted(widths.items()):
        while spans and _bounds(spans[-1])[1] < column:
            done.append(spans.pop())
        held = spans[-1] if spans and _bounds(spans[-1])[0] <= column else None
        if only_wider and width <= float(usual if held is None else held.get("width", usual)):
            continue
        if held is not None:
            first, last = _bounds(spans.pop())
            if first < column:
                done.append(_copy_for(held, first, column - 1))
            if column < last:
                spans.append(_copy_for(held, column + 1, last))
        own = _copy_for(plain if held is None else held, column, column)
        done.append(own)
        own.attrib.update({"width": f"{min(width, _WIDEST):.2f}", "customWidth": "1"})
        own.attrib.pop("bestFit", "")
    if done:
        for extra in frame.findall("{*}cols")[1:]:
            frame.remove(extra)
        child(frame, "cols")[:] = done + spans[::-1]


def _bounds(span: Element) -> tuple[int, int]:
    return int(span.get("min", 1)), int(span.get("max", 1))


def _copy_for(span: Element, first: int, last: int) -> Element:
    part = deepcopy(span)
    part.attrib.update({"min": str(first), "max": str(last)})
    return part
