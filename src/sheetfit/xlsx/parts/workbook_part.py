"""The workbook part: its sheets, its defined names, and whether Excel must calculate on opening."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from sheetfit.engine.model.contents import Iteration
from sheetfit.engine.model.names import DefinedName
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.xlsx.container import markup, schema_order
from sheetfit.xlsx.container.archive import Member
from sheetfit.xlsx.container.markup import (
    DECLARATION,
    RELATIONSHIP_ID,
    RELATIONSHIPS,
    SPREADSHEET,
    TRUTHS,
    Element,
)
from sheetfit.xlsx.container.package import CONTENT_TYPES, SPREADSHEET_TYPE, Package

_PACKAGING = "http://schemas.openxmlformats.org/package/2006"
_EMPTY_WORKBOOK = {
    CONTENT_TYPES: f'<Types xmlns="{_PACKAGING}/content-types"><Default Extension="rels" '
    'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{SPREADSHEET_TYPE.format("sheet.main")}"/>'
    "</Types>",
    "_rels/.rels": f'<Relationships xmlns="{_PACKAGING}/relationships"><Relationship Id="rId1" '
    f'Type="{RELATIONSHIPS}/officeDocument" Target="xl/workbook.xml"/></Relationships>',
    "xl/workbook.xml": f'<workbook xmlns="{SPREADSHEET}" xmlns:r="{RELATIONSHIPS}"><workbookPr/>'
    '<bookViews><workbookView/></bookViews><sheets/><calcPr calcId="191029"/></workbook>',
}
_EMPTY_SHEET = (
    f'<worksheet xmlns="{SPREADSHEET}" xmlns:r="{RELATIONSHIPS}"><dimension ref="A1"/>'
    '<sheetViews><sheetView workbookViewId="0"/></sheetViews><sheetData/></worksheet>'
)
_LONGEST_SHEET_NAME = 31
_MOST_PASSES = 32_767  # Excel's limit


class Tab(NamedTuple):
    """A sheet as the workbook part lists it."""

    name: str
    part: str | None  # None unless it is a worksheet
    is_visible: bool


def new_package(name: str, sheet: str) -> Package:
    """The package of a new workbook with one empty sheet."""
    from sheetfit.xlsx.parts.stylesheet import add_default_styles

    parts = {part: Member.of([DECLARATION, xml.encode()]) for part, xml in _EMPTY_WORKBOOK.items()}
    package = Package(parts, name)
    add_default_styles(package)
    add_worksheet(package, sheet)
    return package


def tabs(package: Package) -> list[Tab]:
    """All sheets in order, chart sheets too."""
    main = package.workbook_part
    worksheets, everything = package.related(main, "worksheet"), package.related(main)
    found = []
    for entry in _elements(package, "sheet"):
        name, key = markup.decode_controls(entry.get("name", "")), entry.get(RELATIONSHIP_ID)
        if key and key not in everything:
            raise package.damaged("xlsx.missing_sheet", sheet=name)
        is_visible = entry.get("state", "visible") == "visible"
        found.append(Tab(name, worksheets.get(key or ""), is_visible))
    return found


def active_tab(package: Package) -> int:
    number = _setting(package, "workbookView", "activeTab") or ""
    return int(number) if number.isdecimal() else 0


def uses_1904(package: Package) -> bool:
    return _setting(package, "workbookPr", "date1904") in TRUTHS


def rounds_as_displayed(package: Package) -> bool:
    return _setting(package, "calcPr", "fullPrecision") not in (None, *TRUTHS)


def iteration(package: Package) -> Iteration | None:
    """How circular references are calculated, if the workbook allows them."""
    if _setting(package, "calcPr", "iterate") not in TRUTHS:
        return None
    usual = Iteration()
    try:
        passes = int(_setting(package, "calcPr", "iterateCount") or usual.passes)
        tolerance = float(_setting(package, "calcPr", "iterateDelta") or usual.tolerance)
    except ValueError:
        return usual
    return Iteration(min(max(passes, 1), _MOST_PASSES), tolerance)


def _setting(package: Package, tag: str, name: str) -> str | None:
    """An attribute of the first element with this tag."""
    found = next(_elements(package, tag), None)
    return None if found is None else found.get(name)


def _elements(package: Package, tag: str) -> Iterator[Element]:
    """The elements with this tag, in the workbook's own namespace."""
    root = package.xml(package.workbook_part)
    return root.iter(root.tag.removesuffix("workbook") + tag)


# Sheets


def add_worksheet(package: Package, name: str) -> str:
    """Put an empty sheet last, and return its part."""
    check_sheet_name(name, [tab.name for tab in tabs(package)])
    part, xml = package.free_name("xl/worksheets/sheet{}.xml"), DECLARATION + _EMPTY_SHEET.encode()
    main, content_type = package.workbook_part, SPREADSHEET_TYPE.format("worksheet")
    sheets = schema_order.child(package.edit(main), "sheets")
    ids = [entry.get("sheetId", "") for entry in sheets]
    last_id = max(map(int, filter(str.isdecimal, ids)), default=0)
    attributes = {"name": markup.encode_controls(name), "sheetId": str(last_id + 1)}
    attributes[RELATIONSHIP_ID] = package.add(main, "worksheet", part, xml, content_type)
    _remove_title_list(package)
    # Last, and in one step, so that an interruption leaves no tab without its part.
    sheets.append(sheets.makeelement(sheets.tag.removesuffix("s"), attributes))
    return part


def rename_tab(package: Package, old: str, new: str) -> None:
    for entry in package.edit(package.workbook_part).iterfind("{*}sheets/{*}sheet"):
        if markup.decode_controls(entry.get("name", "")) == old:
            entry.set("name", markup.encode_controls(new))
    _remove_title_list(package)


def check_sheet_name(name: str, taken: list[str]) -> None:
    """Refuse a name that is taken, or that Excel does not allow."""
    if name.lower() in map(str.lower, taken):
        raise SheetfitError("xlsx.sheet_name_taken", name=name)
    if not 0 < len(name.encode("utf-16-le", "surrogatepass")) <= 2 * _LONGEST_SHEET_NAME:
        raise SheetfitError("xlsx.sheet_name_length", name=name, most=_LONGEST_SHEET_NAME)
    if re.search(r"[][:*?/\\\x00-\x1f]|^'|'$", name):
        raise SheetfitError("xlsx.sheet_name_characters", name=name)
    if name.lower() == "history":
        raise SheetfitError("xlsx.sheet_name_reserved", name=name)


def _remove_title_list(package: Package) -> None:
    """Remove the summary's optional list of sheets and names. A wrong one makes Excel repair."""
    part = package.find("extended-properties", "") or package.find("extendedProperties", "")
    if part:
        etree.strip_elements(package.edit(part), "{*}HeadingPairs", "{*}TitlesOfParts")


# Defined names


def defined_names(package: Package, workbook: Workbook) -> list[tuple[DefinedName, Element]]:
    """Each defined name with its element. Those that belong to a chart sheet are left out."""
    entries = list(_elements(package, "definedName"))
    scopes = _scopes(package, workbook) if entries else {}
    found = []
    for entry in entries:
        scope, text = entry.get("localSheetId"), markup.decode_controls(entry.text or "")
        if scope in scopes:
            found.append((DefinedName(entry.get("name", ""), text, scopes[scope]), entry))
    return found


def save_names(package: Package, workbook: Workbook) -> None:
    """Write the workbook's defined names into the part."""
    wanted = workbook.names.defined
    entries = schema_order.child(package.edit(package.workbook_part), "definedNames")
    old = {
        (name.sheet, name.name.lower()): entry for name, entry in defined_names(package, workbook)
    }
    numbers = {sheet: number for number, sheet in _scopes(package, workbook).items()}
    for key, name in wanted.items():
        entry = old[key] if key in old else markup.add(entries, "definedName")
        entry.set("name", name.name)
        entry.text = markup.encode_controls(name.text)
        if name.name.startswith(("_sheetfit.", "solver_")):  # settings of reports and of Solver
            entry.set("hidden", "1")
        if number := numbers[name.sheet]:
            entry.set("localSheetId", number)
    if wanted.keys() != old.keys():
        _remove_title_list(package)


def _scopes(package: Package, workbook: Workbook) -> dict[str | None, Sheet | None]:
    """The sheet for each `localSheetId`, which counts chart sheets too. None is the workbook."""
    numbers = [str(number) for number, tab in enumerate(tabs(package)) if tab.part]
    return {None: None, **dict(zip(numbers, workbook.sheets))}


# Calculation


def calculates_on_opening(package: Package) -> bool:
    return _setting(package, "calcPr", "fullCalcOnLoad") in TRUTHS


def calculate_on_opening(package: Package, is_needed: bool) -> None:
    """Set whether Excel calculates on opening. It then also asks to save on closing."""
    part = package.workbook_part
    if is_needed:
        schema_order.child(package.edit(part), "calcPr").set("fullCalcOnLoad", "1")
    else:
        package.write(part, re.sub(rb'\sfullCalcOnLoad="\w+"(?=[^<>]*>)', b"", package.read(part)))
