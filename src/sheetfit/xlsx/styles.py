"""How cells look: their styles, number formats and column widths."""

import re
from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache

import numpy as np

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Area
from sheetfit.values import Mask
from sheetfit.xlsx.document import Document
from sheetfit.xlsx.markup import MAIN, Element
from sheetfit.xlsx.ordering import child
from sheetfit.xlsx.stylesheet import Style

__all__ = ["Style", "apply_style", "is_date", "is_date_format", "number_format", "set_widths"]

_USUAL_WIDTH, _WIDEST = 9.14, 255


def apply_style(
    document: Document, sheet: Sheet, area: Area, style: Style, where: Mask | None = None
) -> None:
    """Each cell keeps what the style leaves open. `where` chooses among the area's cells."""
    stylesheet = document.stylesheet
    if area.size == 1 and where is None:
        old = document.style_at(sheet, area.top, area.left)
        document.restyle(sheet, area, stylesheet.derived(old, style))
        return
    indexes = np.array(document.styles_in(sheet, area))
    chosen = np.broadcast_to(True if where is None else where, indexes.shape)
    olds, which = np.unique(indexes[chosen], return_inverse=True)
    news = [stylesheet.derived(old, style) for old in olds.tolist()]
    indexes[chosen] = np.array(news, int)[which]
    document.restyle(sheet, area, indexes)


def number_format(document: Document, sheet: Sheet, row: int, column: int) -> str:
    return document.number_format(sheet, row, column)


def is_date(document: Document, sheet: Sheet, row: int, column: int) -> bool:
    """Whether the cell shows a number as a date or a time."""
    return is_date_format(number_format(document, sheet, row, column))


@lru_cache(256)
def is_date_format(code: str) -> bool:
    literal = r'(?i)"[^"]*"|[\\_*].|\[(?!h+\]|m+\]|s+\])[^]]*\]|General'
    return bool(re.search("(?i)[dmyhs]", re.sub(literal, "", code)))


def set_widths(
    document: Document, sheet: Sheet, widths: Mapping[int, float], only_wider: bool = True
) -> None:
    """Widths are in characters."""
    frame = document.frame(sheet)
    plain = frame.makeelement(MAIN + "col")
    defaults = frame.find("{*}sheetFormatPr[@defaultColWidth]")
    usual = _USUAL_WIDTH if defaults is None else float(defaults.attrib["defaultColWidth"])
    spans = sorted(frame.iterfind("{*}cols/{*}col"), key=lambda span: -_ends(span)[0])
    done = []
    for column, width in sorted(widths.items()):
        while spans and _ends(spans[-1])[1] < column:
            done.append(spans.pop())
        held = spans[-1] if spans and _ends(spans[-1])[0] <= column else None
        if only_wider and width <= float(usual if held is None else held.get("width", usual)):
            continue
        if held is not None:
            first, last = _ends(spans.pop())
            done += [_part(held, first, column - 1)] if first < column else []
            spans += [_part(held, column + 1, last)] if column < last else []
        done.append(own := _part(plain if held is None else held, column, column))
        own.attrib.update({"width": f"{min(width, _WIDEST):.2f}", "customWidth": "1"})
        own.attrib.pop("bestFit", "")
    if done:
        for extra in frame.findall("{*}cols")[1:]:
            frame.remove(extra)
        child(frame, "cols")[:] = done + spans[::-1]


def _ends(span: Element) -> tuple[int, int]:
    return int(span.get("min", 1)), int(span.get("max", 1))


def _part(span: Element, first: int, last: int) -> Element:
    part = deepcopy(span)
    part.attrib.update({"min": str(first), "max": str(last)})
    return part
