"""External links: the copy that a workbook keeps of other files' values."""

import re
from contextlib import suppress

from sheetfit.engine.model.links import Link
from sheetfit.engine.model.sheet import Sheet
from sheetfit.errors import SheetfitError
from sheetfit.xlsx.cells.normalising import without_prefix
from sheetfit.xlsx.cells.scanning import is_plain
from sheetfit.xlsx.cells.value_reading import ValueReader
from sheetfit.xlsx.container import markup
from sheetfit.xlsx.container.markup import RELATIONSHIP_ID, decode_controls
from sheetfit.xlsx.container.package import Package
from sheetfit.xlsx.parts.sheet_part import SheetPart

# The start tag of a sheet that has rows, with the sheet's number.
_SHEET_DATA = re.compile(rb"""<sheetData\s[^<>]*?sheetId\s*=\s*["'](\d+)[^<>]*(?<!/)>""")


def read_link(package: Package, reader: ValueReader, number: int) -> Link | None:
    """The link that formulas call [number], unless it is missing or damaged."""
    main = package.workbook_part
    entries = package.xml(main).findall("{*}externalReferences/*")
    if not 0 < number <= len(entries):
        return None
    part = package.related(main, "externalLink").get(entries[number - 1].get(RELATIONSHIP_ID, ""))
    with suppress(SheetfitError, ValueError, KeyError):
        return _link(package, part, reader, number) if part else None
    return None


def _link(package: Package, part: str, reader: ValueReader, number: int) -> Link:
    """The cached sheets and defined names in an external link's part."""
    xml = package.read(part)
    if not is_plain(xml):
        xml = markup.serialized(markup.parse(xml))
    *pieces, end = re.split(rb"</sheetData\s*>", without_prefix(xml))
    cached = [_SHEET_DATA.split(piece, 1) for piece in pieces]
    root = markup.parse(b"".join(before for before, _, _ in cached) + end)
    titles = {
        str(place): decode_controls(entry.get("val", "")).lower()
        for place, entry in enumerate(root.findall("{*}externalBook/{*}sheetNames/*"))
    }
    sheets = {}
    for _, place, rows in cached:
        if b"<cell" in rows:
            title = titles[place.decode()]
            sheets[title] = Sheet(f"[{number}]{title}", -1)
            SheetPart(package, part, sheets[title], reader, _as_worksheet(rows)).load()
    names = {
        (titles.get(name.get("sheetId", "")), name.get("name", "").lower()): formula
        for name in root.findall("{*}externalBook/{*}definedNames/*")
        if (formula := name.get("refersTo"))
    }
    return Link(sheets, names)


def _as_worksheet(rows: bytes) -> bytes:
    """Cached rows differ from a worksheet's only in what their cells are called."""
    rows = rows.replace(b"<cell", b"<c").replace(b"</cell", b"</c")
    return b"<worksheet><sheetData>%b</sheetData></worksheet>" % rows
