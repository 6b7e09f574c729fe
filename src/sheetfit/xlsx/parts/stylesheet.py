"""A workbook's table of styles. Cells refer to it by index, so it is only ever added to."""

import re
from copy import deepcopy
from functools import cached_property, lru_cache
from typing import NamedTuple

from sheetfit.xlsx.container.markup import (
    DECLARATION,
    SPREADSHEET,
    Element,
    add,
    add_counted,
    parse,
)
from sheetfit.xlsx.container.package import SPREADSHEET_TYPE, Package
from sheetfit.xlsx.container.schema_order import child, put_in_order


class Style(NamedTuple):
    """Changes to a cell's look. None keeps what the cell has. Colours are "RRGGBB"."""

    bold: bool | None = None
    italic: bool | None = None
    color: str | None = None
    fill: str | None = None
    number_format: str | None = None
    align: str | None = None  # "left", "center", "right" or "centerContinuous"
    wrap: bool | None = None
    top: str | None = None  # each cell's borders: "thin", "medium", "double" or "none"
    bottom: str | None = None
    left: str | None = None
    right: str | None = None
    size: float | None = None  # of the font, in points
    vertical: str | None = None  # "top", "center" or "bottom"
    strike: bool | None = None


_BUILT_IN = {
    0: "General",
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    14: "mm-dd-yy",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: "m/d/yy h:mm",
    37: "#,##0 ;(#,##0)",
    38: "#,##0 ;[Red](#,##0)",
    39: "#,##0.00;(#,##0.00)",
    40: "#,##0.00;[Red](#,##0.00)",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mmss.0",
    48: "##0.0E+0",
    49: "@",
}
# Dates and times whose spelling depends on the East Asian language of the reader's Excel.
_EAST_ASIAN = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy/m/d") | {32: "h:m", 33: "h:m:s"}
_FIRST_CUSTOM = 164

# The lists that Excel needs, for a new workbook and for one whose writer left some out.
_DEFAULT_STYLES = (
    f'<styleSheet xmlns="{SPREADSHEET}">'
    '<fonts count="1"><font><sz val="11"/><name val="Calibri"/><family val="2"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
).encode()


def add_default_styles(package: Package) -> str:
    """Add the default stylesheet to a package that has none, and return its part."""
    part, content_type = "xl/styles.xml", SPREADSHEET_TYPE.format("styles")
    package.add(package.workbook_part, "styles", part, DECLARATION + _DEFAULT_STYLES, content_type)
    return part


@lru_cache(256)
def is_date_format(code: str) -> bool:
    """True if the number format shows a date or a time."""
    literal = r'(?i)"[^"]*"|[\\_*].|\[(?!h+\]|m+\]|s+\])[^]]*\]|General'
    return bool(re.search("(?i)[dmyhs]", re.sub(literal, "", code)))


class Stylesheet:
    """The styles part: number formats, fonts, fills, borders and cell formats."""

    def __init__(self, package: Package) -> None:
        self._package, part = package, package.find("styles")
        root = package.xml(part) if part else parse(_DEFAULT_STYLES)
        self._codes = {
            int(entry.get("numFmtId", 0)): entry.get("formatCode", "General")
            for entry in root.iterfind("{*}numFmts/{*}numFmt")
        }
        self._format_ids = [int(xf.get("numFmtId", 0)) for xf in root.iterfind("{*}cellXfs/{*}xf")]
        self._derived: dict[tuple[int, Style], int] = {}

    def number_format(self, index: int) -> str:
        key = self._format_ids[index] if index < len(self._format_ids) else 0
        return self._codes.get(key) or _BUILT_IN.get(key) or _EAST_ASIAN.get(key, "General")

    def derived(self, index: int, style: Style) -> int:
        """The index of the style at `index` with these changes."""
        if (index, style) in self._derived:
            return self._derived[index, style]
        xf = self._lists["cellXfs"].copy(index)
        font = style.bold, style.italic, style.strike, style.size, style.color
        for tag, change, settings in (
            ("font", _change_font, font),
            ("fill", _change_fill, (style.fill,)),
            ("border", _change_border, (style.left, style.right, style.top, style.bottom)),
        ):
            if any(setting is not None for setting in settings):
                entries = self._lists[f"{tag}s"]
                entry = entries.copy(int(xf.get(f"{tag}Id", 0)))
                change(entry, style)
                xf.set(f"{tag}Id", str(entries.add(entry)))
                xf.set(f"apply{tag.title()}", "1")
        if style.number_format is not None:
            xf.set("numFmtId", str(self._format_id(style.number_format)))
            xf.set("applyNumberFormat", "1")
        _change_alignment(xf, style)
        new = self._derived[index, style] = self._lists["cellXfs"].add(xf)
        self._format_ids[new : new + 1] = [int(xf.get("numFmtId", 0))]
        return new

    def differential(self, style: Style) -> int:
        """The index, for a conditional format, of the style's font and number format."""
        holder = child(self._root, "dxfs")
        entries, entry = _Entries(holder), add(holder, "dxf")
        holder.remove(entry)
        _change_font(add(entry, "font"), style)
        code = style.number_format
        if code is not None:
            add(entry, "numFmt", numFmtId=self._format_id(code), formatCode=code)
        return entries.add(entry)

    @cached_property
    def _root(self) -> Element:
        """The stylesheet's tree to edit, with the default for each list that it lacks."""
        root = self._package.edit(self._package.find("styles") or add_default_styles(self._package))
        for default in parse(_DEFAULT_STYLES).findall("*"):
            holder = child(root, default.tag)
            if not len(holder):
                root.replace(holder, default)
        return root

    @cached_property
    def _lists(self) -> dict[str, "_Entries"]:
        tags = ("fonts", "fills", "borders", "cellXfs")
        return {tag: _Entries(child(self._root, tag)) for tag in tags}

    def _format_id(self, code: str) -> int:
        for key, known in (_BUILT_IN | self._codes).items():
            if known == code:
                return key
        key = max(_FIRST_CUSTOM - 1, 0, *self._codes) + 1
        add_counted(child(self._root, "numFmts"), "numFmt", numFmtId=key, formatCode=code)
        self._codes[key] = code
        return key


class _Entries:
    """The fonts, fills, borders or cell formats, each held once."""

    def __init__(self, holder: Element) -> None:
        self._holder, self._entries = holder, holder.findall("{*}*")
        self._indexes: dict[object, int] = {}

    def copy(self, index: int) -> Element:
        return deepcopy(self._entries[index if index < len(self._entries) else 0])

    def add(self, entry: Element) -> int:
        """The index of an entry like this one, which is appended if there is none."""
        if not self._indexes:
            for index, known in enumerate(self._entries):
                self._indexes.setdefault(_content(known), index)
        index = self._indexes.setdefault(_content(entry), len(self._entries))
        if index == len(self._entries):
            self._entries.append(entry)
            self._holder.append(entry)
            self._holder.set("count", str(len(self._entries)))
        return index


def _content(entry: Element) -> object:
    return tuple([(element.tag, frozenset(element.items())) for element in entry.iter("{*}*")])


def _argb(color: str) -> str:
    return "FF" + color.upper()[-6:]


def _change_font(font: Element, style: Style) -> None:
    for tag, wanted in (("b", style.bold), ("i", style.italic), ("strike", style.strike)):
        if wanted:
            child(font, tag).clear()
        elif wanted is not None:
            font.remove(child(font, tag))
    if style.size is not None:
        child(font, "sz").set("val", f"{style.size:g}")
    if style.color is not None:
        color = child(font, "color")
        color.clear()
        color.set("rgb", _argb(style.color))
    put_in_order(font)  # openpyxl writes them in an order that validators object to


def _change_fill(fill: Element, style: Style) -> None:
    fill.clear()
    pattern = add(fill, "patternFill", patternType="solid")
    add(pattern, "fgColor", rgb=_argb(str(style.fill)))
    add(pattern, "bgColor", indexed=64)


def _change_border(border: Element, style: Style) -> None:
    lines = {side: getattr(style, side) for side in ("left", "right", "top", "bottom")}
    for side, line in lines.items():
        if line is not None:
            edge = child(border, side)
            edge.clear()
            if line != "none":
                edge.set("style", line)
                add(edge, "color", indexed=64)


def _change_alignment(xf: Element, style: Style) -> None:
    wrap = None if style.wrap is None else str(int(style.wrap))
    wanted = {"horizontal": style.align, "vertical": style.vertical, "wrapText": wrap}
    for attribute, value in wanted.items():
        if value is not None:
            child(xf, "alignment").set(attribute, value)
            xf.set("applyAlignment", "1")
