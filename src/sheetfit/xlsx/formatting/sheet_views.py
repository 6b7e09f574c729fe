"""Sheet views: how a sheet's window is laid out."""

from sheetfit.engine.model.sheet import Sheet
from sheetfit.formula.address import cell_name
from sheetfit.xlsx.container.markup import Element, add
from sheetfit.xlsx.container.schema_order import child
from sheetfit.xlsx.loaded_file import LoadedFile


def freeze_panes(document: LoadedFile, sheet: Sheet, rows: int, columns: int) -> None:
    """Keep the first rows and columns, at least one of each, in view while the rest scrolls."""
    view = _view_of(document, sheet)
    pane = add(view, "pane", xSplit=columns, ySplit=rows, activePane="bottomRight", state="frozen")
    pane.set("topLeftCell", cell_name(rows + 1, columns + 1))
    view[:] = [pane]  # the old pane and its selections go


def hide_gridlines(document: LoadedFile, sheet: Sheet) -> None:
    _view_of(document, sheet).set("showGridLines", "0")


def _view_of(document: LoadedFile, sheet: Sheet) -> Element:
    views = child(document.frame(sheet), "sheetViews")
    return views[0] if len(views) else add(views, "sheetView", workbookViewId=0)
