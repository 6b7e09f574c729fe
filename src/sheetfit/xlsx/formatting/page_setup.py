"""Page setup: which cells of a sheet are printed, and how they fit the paper."""

from collections.abc import Sequence

from sheetfit.engine.model.names import DefinedName
from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import Address, Area
from sheetfit.xlsx.container.markup import add
from sheetfit.xlsx.container.schema_order import child
from sheetfit.xlsx.loaded_file import LoadedFile

_PRINT_AREA = "_xlnm.Print_Area"
_A4 = "9"
_MARGINS = {"left": 0.5, "right": 0.5, "top": 0.6, "bottom": 0.6, "header": 0.3, "footer": 0.3}


def print_area(document: LoadedFile, sheet: Sheet) -> list[Area]:
    """The ranges of a sheet's print area; none if it has none, or they are not plain ranges."""
    name = document.workbook.names.defined.get((sheet, _PRINT_AREA.lower()))
    if name is None:
        return []
    after_sheet = name.text.split("!")[1:]  # a sheet's name may hold a comma
    try:
        return [Area.parse(part.partition(",")[0]) for part in after_sheet]
    except ValueError:
        return []


def set_print_area(document: LoadedFile, sheet: Sheet, areas: Sequence[Area]) -> None:
    """Print only these ranges. Each begins a new page."""
    text = ",".join(Address(sheet.name, area).absolute() for area in areas)
    name = DefinedName(_PRINT_AREA, text, sheet)
    document.workbook.names.defined[sheet, _PRINT_AREA.lower()] = name


def fit_to_a4(document: LoadedFile, sheet: Sheet, is_landscape: bool) -> None:
    """Set up a new sheet to print one A4 page wide, on as many pages as its rows need."""
    frame = document.frame(sheet)
    add(child(frame, "sheetPr"), "pageSetUpPr", fitToPage=1)
    child(frame, "pageMargins").attrib.update({side: str(n) for side, n in _MARGINS.items()})
    orientation = "landscape" if is_landscape else "portrait"
    child(frame, "pageSetup").attrib.update(
        {"paperSize": _A4, "orientation": orientation, "fitToWidth": "1", "fitToHeight": "0"}
    )
