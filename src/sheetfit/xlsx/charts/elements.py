"""The XML elements that charts are made of: settings, fills, lines, fonts and titles."""

from collections.abc import Iterable
from typing import TypeAlias

from lxml import etree

from sheetfit.xlsx.charts.caches import printable
from sheetfit.xlsx.container.markup import Element

Content: TypeAlias = "Element | str | list[Content] | None"

_NAMESPACES = {
    None: "http://schemas.openxmlformats.org/drawingml/2006/chart",
    "a": "http://schemas.openxmlformats.org/drawingml/2006/main",
}
_EMU_PER_POINT = 12_700
_QUARTER_TURN = -5_400_000  # anticlockwise, in 60,000ths of a degree
TEXT_COLOR = "404040"


def element(tag: str, *contents: Content, **attributes: object) -> Element:
    """An element of a chart, or with "a:" of its drawing. A content is its text, or children."""
    prefix, _, name = tag.rpartition(":")
    texts = {key: str(value) for key, value in attributes.items()}
    made = etree.Element(f"{{{_NAMESPACES[prefix or None]}}}{name}", texts, _NAMESPACES)  # type: ignore[arg-type]
    _add(made, contents)
    return made


def _add(parent: Element, contents: Iterable[Content]) -> None:
    for content in contents:
        if isinstance(content, list):
            _add(parent, content)
        elif isinstance(content, str):
            parent.text = content or None
        elif content is not None:
            parent.append(content)


def settings(**values: str | float | None) -> list[Content]:
    """An element such as `<smooth val="0"/>` for each value that is not None."""
    return [
        element(tag, val=int(value) if isinstance(value, bool) else value)
        for tag, value in values.items()
        if value is not None
    ]


def fill(color: str) -> Element:
    return element("a:solidFill", element("a:srgbClr", val=color))


def line(color: str, points: float, dash: str = "solid") -> Element:
    width = int(points * _EMU_PER_POINT)
    return element("a:ln", fill(color), element("a:prstDash", val=dash), w=width)


def no_line() -> Element:
    return element("a:ln", element("a:noFill"))


def number_format(code: str) -> Element:
    return element("numFmt", formatCode=code, sourceLinked=0)


def label_font(points: int = 9) -> Element:
    paragraph = element("a:p", element("a:pPr", _font("a:defRPr", points)))
    return element("txPr", element("a:bodyPr"), paragraph)


def title(text: str, points: int = 10, is_upright: bool = False) -> Element | None:
    if not text:
        return None
    body = (
        element("a:bodyPr", rot=_QUARTER_TURN, vert="horz") if is_upright else element("a:bodyPr")
    )
    run = element("a:r", _font("a:rPr", points), element("a:t", printable(text)))
    paragraph = element("a:p", element("a:pPr", _font("a:defRPr", points)), run)
    return element("title", element("tx", element("rich", body, paragraph)), settings(overlay=0))


def _font(tag: str, points: int) -> Element:
    return element(tag, fill(TEXT_COLOR), b=0, sz=points * 100)
