"""The workbook part: its sheets, its defined names, and whether Excel must calculate on opening."""

import re
from typing import NamedTuple

from sheetfit.engine.model.names import DefinedName
from sheetfit.engine.model.sheet import Sheet
from sheetfit.engine.workbook import Workbook
from sheetfit.errors import SheetfitError
from sheetfit.xlsx import file_errors, markup, ordering
from sheetfit.xlsx.markup import RELATIONSHIP_ID, SPREADSHEET, TRUTHS, Element, local_name
from sheetfit.xlsx.package import SPREADSHEET_TYPE, Package

_EMPTY_SHEET = (
    f'<worksheet xmlns="{SPREADSHEET}" xmlns:r="{markup.RELATIONSHIPS}"><dimension ref="A1"/>'
    '<sheetViews><sheetView workbookViewId="0"/></sheetViews><sheetData/></worksheet>'
)
_LONGEST_SHEET_NAME = 31


class Tab(NamedTuple):
    name: str
    part: str | None  # None unless it is a worksheet
    is_visible: bool


def tabs(package: Package) -> list[Tab]:
    """All sheets in order, chart sheets too."""
    main = package.workbook_part
    worksheets, everything = package.related(main, "worksheet"), package.related(main)
    found = []
    for entry in package.skim(main).findall("{*}sheets/{*}sheet"):
        name, key = markup.decode_controls(entry.get("name", "")), entry.get(RELATIONSHIP_ID)
        if key and key not in everything:
            raise file_errors.damaged(package.name, f"the sheet {name} is missing from it")
        found.append(
            Tab(name, worksheets.get(key or ""), entry.get("state", "visible") == "visible")
        )
    return found


def active_tab(package: Package) -> int:
    view = package.skim(package.workbook_part).find("{*}bookViews/*")
    number = "" if view is None else view.get("activeTab", "")
    return int(number) if number.isdecimal() else 0


def uses_1904(package: Package) -> bool:
    properties = package.skim(package.workbook_part).find("{*}workbookPr")
    return properties is not None and properties.get("date1904") in TRUTHS


def rounds_as_displayed(package: Package) -> bool:
    settings = package.skim(package.workbook_part).find("{*}calcPr")
    return settings is not None and settings.get("fullPrecision", "1") not in TRUTHS


# Sheets


def add_worksheet(package: Package, name: str) -> str:
    """Put an empty sheet last, and return its part."""
    old = tabs(package)
    _check_sheet_name(name, [tab.name for tab in old])
    part = package.free_name("xl/worksheets/sheet{}.xml")
    package.write(
        part, markup.DECLARATION + _EMPTY_SHEET.encode(), SPREADSHEET_TYPE.format("worksheet")
    )
    sheets = ordering.child(package.edit(package.workbook_part), "sheets")
    taken = [int(number) for entry in sheets if (number := entry.get("sheetId", "")).isdecimal()]
    attributes = {"name": markup.encode_controls(name), "sheetId": str(max(taken, default=0) + 1)}
    attributes[RELATIONSHIP_ID] = package.relate(package.workbook_part, "worksheet", part)
    _forget_titles(package)
    # Last, and in one step, so that an interruption leaves no tab without its part.
    sheets.append(sheets.makeelement(sheets.tag.removesuffix("s"), attributes))
    return part


def _check_sheet_name(name: str, taken: list[str]) -> None:
    if name.lower() in map(str.lower, taken):
        fault = "the workbook has a sheet of that name"
    elif not 0 < len(name.encode("utf-16-le", "surrogatepass")) <= 2 * _LONGEST_SHEET_NAME:
        fault = f"Excel allows 1 to {_LONGEST_SHEET_NAME} characters"
    elif re.search(r"[][:*?/\\\x00-\x1f]|^'|'$", name):
        fault = r"Excel allows none of [ ] : * ? / \, and no apostrophe at either end"
    elif name.lower() == "history":
        fault = "Excel keeps that name for itself"
    else:
        return
    raise SheetfitError(f"a new sheet cannot be named {name!r}: {fault}; choose another name")


def _forget_titles(package: Package) -> None:
    """The summary's list of sheets and names is optional, but a wrong one makes Excel repair."""
    for part in (
        p
        for kind in ("extended-properties", "extendedProperties")
        for p in package.related("", kind).values()
    ):
        for element in list(summary := package.edit(part)):
            if local_name(element.tag) in ("HeadingPairs", "TitlesOfParts"):
                summary.remove(element)


# Defined names


def defined_names(package: Package, workbook: Workbook) -> list[tuple[DefinedName, Element]]:
    entries = package.skim(package.workbook_part).findall("{*}definedNames/*")
    scopes = _scopes(package, workbook) if entries else {}
    return [
        (
            DefinedName(
                entry.get("name", ""), markup.decode_controls(entry.text or ""), scopes[scope]
            ),
            entry,
        )
        for entry in entries
        if (scope := entry.get("localSheetId")) in scopes
    ]


def save_names(package: Package, workbook: Workbook) -> None:
    wanted = workbook.names.defined
    if wanted == {_key(name): name for name, _ in defined_names(package, workbook)}:
        return
    entries = ordering.child(package.edit(package.workbook_part), "definedNames")
    old = {_key(name): entry for name, entry in defined_names(package, workbook)}
    numbers = {sheet: number for number, sheet in _scopes(package, workbook).items()}
    for key, name in wanted.items():
        entry = old[key] if key in old else markup.add(entries, "definedName")
        entry.set("name", name.name)
        entry.text = markup.encode_controls(name.text)
        if name.name.startswith("_sheetfit."):  # where a report and its data are
            entry.set("hidden", "1")
        if number := numbers[name.sheet]:
            entry.set("localSheetId", number)
    if wanted.keys() != old.keys():
        _forget_titles(package)


def _key(name: DefinedName) -> tuple[Sheet | None, str]:
    return name.sheet, name.name.lower()


def _scopes(package: Package, workbook: Workbook) -> dict[str | None, Sheet | None]:
    worksheets = [(number, tab) for number, tab in enumerate(tabs(package)) if tab.part]
    return {None: None} | {
        str(number): sheet for (number, _), sheet in zip(worksheets, workbook.sheets)
    }


# Calculation


def calculates_on_opening(package: Package) -> bool:
    settings = package.skim(package.workbook_part).find("{*}calcPr")
    return settings is not None and settings.get("fullCalcOnLoad") in TRUTHS


def calculate_on_opening(package: Package, is_needed: bool) -> None:
    """Ask only when a result is missing, since Excel then also asks to save on closing."""
    part = package.workbook_part
    if is_needed == calculates_on_opening(package):
        return
    if is_needed:
        ordering.child(package.edit(part), "calcPr").set("fullCalcOnLoad", "1")
    else:
        package.write(part, re.sub(rb'\sfullCalcOnLoad="\w+"(?=[^<>]*>)', b"", package.read(part)))
