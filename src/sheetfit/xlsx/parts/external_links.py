"""External links: the copy that a workbook keeps of other files' values."""

from contextlib import suppress

import numpy as np

from sheetfit.engine.model.links import Link
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.formula.address import Area
from sheetfit.values import Error, Texts, Value
from sheetfit.xlsx.container.markup import RELATIONSHIP_ID, TRUTHS, Element, decode_controls
from sheetfit.xlsx.container.package import Package


def read_link(package: Package, workbook: Workbook, number: int) -> Link | None:
    """The link that formulas call [number], unless it is missing or damaged."""
    main = package.workbook_part
    entries = package.xml(main).findall("{*}externalReferences/*")
    if not 0 < number <= len(entries):
        return None
    part = package.related(main, "externalLink").get(entries[number - 1].get(RELATIONSHIP_ID, ""))
    with suppress(SheetfitError, ValueError, KeyError):
        return _link(package.xml(part), workbook.texts, number) if part else None
    return None


def _link(root: Element, texts: Texts, number: int) -> Link:
    """The cached sheets and defined names in an external link's part."""
    titles = {
        str(place): decode_controls(entry.get("val", "")).lower()
        for place, entry in enumerate(root.findall("{*}externalBook/{*}sheetNames/*"))
    }
    sheets = {}
    for data in root.findall("{*}externalBook/{*}sheetDataSet/*"):
        if cells := list(data.iter("{*}cell")):
            title = titles[data.get("sheetId", "")]
            sheets[title] = sheet = Sheet(f"[{number}]{title}", -1)
            rows, columns = np.array([Area.parse(cell.get("r", ""))[:2] for cell in cells]).T
            sheet.saved.scatter(rows, columns, texts.box_all(map(_value, cells)))
    names = {
        (titles.get(name.get("sheetId", "")), name.get("name", "").lower()): formula
        for name in root.findall("{*}externalBook/{*}definedNames/*")
        if (formula := name.get("refersTo"))
    }
    return Link(sheets, names)


def _value(cell: Element) -> Value:
    if not len(cell):
        return None
    kind, text = cell.get("t", "n"), cell[0].text or ""
    if kind == "n":
        return float(text)
    if kind == "b":
        return text in TRUTHS
    return Error(text) if kind == "e" else decode_controls(text)
