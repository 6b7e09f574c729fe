"""The part that holds a workbook's texts, which cells refer to by number."""

import re

from sheetfit.xlsx.cells.scanning import is_plain
from sheetfit.xlsx.cells.strings import shared_strings
from sheetfit.xlsx.container import markup
from sheetfit.xlsx.container.archive import Damaged
from sheetfit.xlsx.container.package import Package

_MACRO_SHEETS = ("xlMacrosheet", "xlIntlMacrosheet")


def read_texts(package: Package) -> list[str]:
    part = package.find("sharedStrings")
    try:
        return shared_strings(package.read(part)) if part else []
    except (Damaged, UnicodeDecodeError):
        raise package.damaged("xlsx.bad_texts") from None


def erase_texts(package: Package, texts: list[str], removed: set[str]) -> None:
    """Empty the items that hold a removed text. All keep their numbers, so no sheet changes."""
    part = package.find("sharedStrings") if removed else None
    if part is None:
        return
    numbers = {number for number, text in enumerate(texts) if text in removed and text}
    numbers -= _used_by_macros(package)
    if not numbers:
        return
    xml = package.read(part)
    if not is_plain(xml):
        xml = markup.serialized(markup.parse(xml))
    first = re.search(rb"<([^\s<>:/]+:|)si[\s/>]", xml)
    prefix = first[1] if first else b""
    start = b"<%bsi" % prefix
    # Nothing else in the part has a tag that begins so.
    head, *items = xml.split(start)
    for number in numbers:
        tag, _, rest = items[number].partition(b">")
        items[number] = b"%b><%bt/>%b" % (tag, prefix, rest[rest.index(b"</%bsi" % prefix) :])
    package.write(part, [start.join([head, *items])])


def _used_by_macros(package: Package) -> set[int]:
    """The numbers of the texts in macro sheets, which are not loaded."""
    main = package.workbook_part
    parts = [part for kind in _MACRO_SHEETS for part in package.related(main, kind).values()]
    values = (v for part in parts for v in package.xml(part).iterfind(".//{*}c[@t='s']/{*}v"))
    return {int(value.text) for value in values if value.text and value.text.isdecimal()}
